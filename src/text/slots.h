/* The table of a lexicon. A term's hash picks a bucket, and the term may take any slot of it. */
#ifndef KF_TEXT_SLOTS_H
#define KF_TEXT_SLOTS_H

#include "text/lexicon.h"

enum { KF_WAYS = 4 };

typedef struct {
    uint32_t hash[KF_WAYS]; /* 0 for a free slot */
    uint32_t rows[KF_WAYS]; /* that had the term, less those that wanted its slot */
    /* For each slot: the weights, the precision that rows have given each and, for classes, the sum
     * of the term's inputs in each. */
    float values[];
} kf_bucket;

static inline size_t kf_slot_width(const kf_lexicon *lexicon) {
    return (lexicon->classifies ? 3 : 2) * lexicon->outputs;
}

static inline size_t kf_bucket_of(const kf_lexicon *lexicon, uint32_t hash) {
    return hash & (lexicon->buckets.count - 1);
}

static inline const kf_bucket *kf_bucket_at(const kf_lexicon *lexicon, size_t index) {
    return (const void *)kf_record(&lexicon->buckets, index);
}

static inline bool kf_slot_counts(const kf_bucket *bucket, size_t way) {
    return bucket->rows[way] > 1;
}

/* The values of a term that counts, or NULL. */
static inline const float *kf_find_slot(const kf_lexicon *lexicon, uint32_t hash) {
    const kf_bucket *bucket = kf_bucket_at(lexicon, kf_bucket_of(lexicon, hash));
    for (size_t way = 0; way < KF_WAYS; way++)
        if (bucket->hash[way] == hash && kf_slot_counts(bucket, way))
            return bucket->values + way * kf_slot_width(lexicon);
    return NULL;
}

/* What is the same for all terms of a row. */
typedef struct {
    const kf_lexicon *lexicon;
    float terms, size[KF_MOST_WORD_CLASSES];
} kf_weigher;

void kf_weigher_start(const kf_lexicon *lexicon, kf_weigher *weigher);

/* The log of how much likelier a term is in each class than in all. */
void kf_bayes_weights(const kf_weigher *weigher, const float *values, float *weights);

/* The whole weights of a slot, which may lie in `room`, and those of the constant. */
const float *kf_whole_weights(const kf_weigher *weigher, const float *values, float *room);
void kf_whole_constant(const kf_lexicon *lexicon, float *weights);

/* Counts so many more rows of a term, and gives its values. It gives NULL if commoner terms fill
 * the bucket, or if the arena fails. */
float *kf_claim_slot(kf_lexicon *lexicon, uint32_t hash, uint32_t rows, kf_arena *arena);

/* The prior variance of a term's weight, in units of the noise. */
float kf_word_variance(const kf_lexicon *lexicon);

/* The share of the target's variance that the words explain. */
double kf_explained_share(const kf_lexicon *lexicon);

#endif
