#include <float.h>
#include <math.h>

#include "base/sizes.h"
#include "cells/words.h"
#include "settings/constants.h"
#include "text/slots.h"

/* With many classes there are fewer slots, as each is larger. */
enum { MOST_BUCKETS = 1 << 15, FEWEST_BUCKETS = 1 << 13, USUAL_VALUES = 1 << 21 };

/* A term that stops coming loses its slot to so many that want it. */
enum { MOST_ROWS = 64 };

/* In standard deviations. */
static const double LEAST_AGREEMENT = 3;

static size_t buckets_for(size_t width) {
    size_t buckets = MOST_BUCKETS;
    while (buckets > FEWEST_BUCKETS && buckets * KF_WAYS * width > USUAL_VALUES)
        buckets /= 2;
    return buckets;
}

static kf_lexicon *new_lexicon(size_t classes, kf_arena *arena) {
    kf_lexicon made = {classes > 0, kf_lexicon_outputs(classes), .scale = 1,
                       .bayes = classes ? kf_constants.first_bayes_share : 0};
    made.buckets.width = sizeof(kf_bucket) / sizeof(float) + KF_WAYS * kf_slot_width(&made);
    kf_records_grow(&made.buckets, buckets_for(kf_slot_width(&made)), NULL, arena);
    made.constant = KF_NEW(arena, float, kf_slot_width(&made));
    made.total = KF_NEW(arena, kf_class_totals, made.outputs);
    made.base = KF_NEW(arena, float, made.outputs);
    return arena->failed ? NULL : kf_copy(arena, &made, 1, sizeof made);
}

kf_lexicon *kf_lexicon_copy(const kf_lexicon *old, size_t classes, kf_arena *arena) {
    size_t outputs = kf_lexicon_outputs(classes);
    if (old && old->outputs == outputs) {
        kf_lexicon copy = *old;
        copy.buckets = kf_records_copy(&old->buckets, arena);
        copy.constant = kf_copy(arena, old->constant, kf_slot_width(old), sizeof(float));
        copy.total = kf_copy(arena, old->total, outputs, sizeof *old->total);
        copy.base = kf_copy(arena, old->base, outputs, sizeof(float));
        return arena->failed ? NULL : kf_copy(arena, &copy, 1, sizeof copy);
    }
    kf_lexicon *lexicon = new_lexicon(classes, arena);
    if (lexicon && old)
        kf_lexicon_absorb(lexicon, old, NULL, arena);
    return arena->failed ? NULL : lexicon;
}

/* This is how Misra and Gries find the frequent items of a stream. */
float *kf_claim_slot(kf_lexicon *lexicon, uint32_t hash, uint32_t rows, kf_arena *arena) {
    kf_bucket *bucket =
        (void *)kf_record_edit(&lexicon->buckets, kf_bucket_of(lexicon, hash), arena);
    if (!bucket)
        return NULL;
    size_t way = 0, rarest = 0, width = kf_slot_width(lexicon);
    for (; way < KF_WAYS && bucket->hash[way] != hash; way++)
        rarest = bucket->rows[way] < bucket->rows[rarest] ? way : rarest;
    if (way == KF_WAYS) {
        way = rarest;
        if (bucket->rows[way] > rows) {
            bucket->rows[way]--;
            return NULL;
        }
        bucket->hash[way] = hash;
        bucket->rows[way] = 0;
        memset(bucket->values + way * width, 0, width * sizeof(float));
    }
    bucket->rows[way] = (uint32_t)kf_least((size_t)bucket->rows[way] + rows, MOST_ROWS);
    return bucket->values + way * width;
}

double kf_explained_share(const kf_lexicon *lexicon) {
    return lexicon->error < lexicon->base_error ? 1 - lexicon->error / lexicon->base_error : 0;
}

/* The more the words explain, the larger their weights are beside the noise. */
float kf_word_variance(const kf_lexicon *lexicon) {
    double share = fmax(1.0 / 3, fmin(kf_explained_share(lexicon), 0.96));
    return (float)(share / (1 - share)) *
           (lexicon->classifies ? kf_constants.class_word_variance : kf_constants.word_variance);
}

bool kf_lexicon_has_signal(const kf_lexicon *lexicon) {
    return lexicon->agreement > LEAST_AGREEMENT * sqrt(lexicon->agreement_square);
}

/* ---- Scoring -------------------------------------------------------------------------------- */

void kf_lexicon_link(const kf_lexicon *lexicon, const float *sums, double *scores) {
    if (!lexicon->classifies) {
        *scores = fmax(-DBL_MAX, fmin(lexicon->centre + lexicon->scale * *sums, DBL_MAX));
        return;
    }
    double top = -INFINITY, total = 0;
    for (size_t k = 0; k < lexicon->outputs; k++)
        top = fmax(top, sums[k]);
    for (size_t k = 0; k < lexicon->outputs; k++)
        total += scores[k] = exp(sums[k] - top);
    for (size_t k = 0; k < lexicon->outputs; k++) {
        double odds = sums[k] - top - log(fmax(total - scores[k], DBL_MIN));
        scores[k] = fmax(fmin(odds, KF_MOST_LOG_ODDS) - KF_LEAST_LOG_ODDS, 0);
    }
}

void kf_weigher_start(const kf_lexicon *lexicon, kf_weigher *weigher) {
    *weigher = (kf_weigher){.lexicon = lexicon};
    for (size_t k = 0; lexicon->classifies && k < lexicon->outputs; k++) {
        float own = (float)lexicon->total[k].terms / kf_constants.smoothing_terms;
        weigher->size[k] = logf(1 + own);
        weigher->terms += own;
    }
}

/* A class's terms are smoothed towards those of all rows, so a class without rows gets 0. */
void kf_bayes_weights(const kf_weigher *weigher, const float *values, float *weights) {
    size_t classes = weigher->lexicon->outputs;
    const float *count = values + 2 * classes;
    float all = 1e-6F;
    for (size_t k = 0; k < classes; k++)
        all += count[k];
    for (size_t k = 0; k < classes; k++)
        weights[k] =
            (count[k] > 0 ? logf(1 + count[k] * (weigher->terms / all)) : 0) - weigher->size[k];
}

const float *kf_whole_weights(const kf_weigher *weigher, const float *values, float *room) {
    const kf_lexicon *lexicon = weigher->lexicon;
    if (lexicon->bayes == 0)
        return values;
    kf_bayes_weights(weigher, values, room);
    for (size_t k = 0; k < lexicon->outputs; k++)
        room[k] = values[k] + lexicon->bayes * room[k];
    return room;
}

void kf_whole_constant(const kf_lexicon *lexicon, float *weights) {
    for (size_t k = 0; k < lexicon->outputs; k++)
        weights[k] = lexicon->constant[k] + logf(1 + (float)lexicon->total[k].rows);
}

typedef struct {
    kf_weigher weigher;
    float sums[KF_MOST_WORD_CLASSES], room[KF_MOST_WORD_CLASSES];
} summing;

static inline void add_weights(void *context, kf_term_kind kind, uint32_t hash, const char *start,
                               const char *end) {
    (void)kind, (void)start, (void)end;
    summing *work = context;
    const kf_lexicon *lexicon = work->weigher.lexicon;
    const float *values = kf_find_slot(lexicon, hash);
    const float *weights = values ? kf_whole_weights(&work->weigher, values, work->room) : NULL;
    for (size_t k = 0; weights && k < lexicon->outputs; k++)
        work->sums[k] += weights[k];
}

void kf_lexicon_score(const kf_lexicon *lexicon, kf_span text, double *scores) {
    summing work;
    kf_weigher_start(lexicon, &work.weigher);
    memset(work.sums, 0, lexicon->outputs * sizeof(float));
    size_t words =
        text.length ? kf_split_text(text.start, text.start + text.length, add_weights, &work) : 0;
    kf_whole_constant(lexicon, work.room);
    for (size_t k = 0; k < lexicon->outputs; k++) {
        work.sums[k] = work.room[k] + work.sums[k] / sqrtf((float)kf_most(words, 1));
        scores[k] = lexicon->classifies ? 0 : NAN;
    }
    if (words > 0)
        kf_lexicon_link(lexicon, work.sums, scores);
}

/* ---- Forgetting and merging ----------------------------------------------------------------- */

static void scale_evidence(const kf_lexicon *lexicon, float *values, float kept) {
    for (size_t k = lexicon->outputs; k < kf_slot_width(lexicon); k++)
        values[k] *= kept;
}

void kf_lexicon_forget(kf_lexicon *lexicon, double kept, kf_arena *arena) {
    float *all = kf_records_edit(&lexicon->buckets, arena);
    for (size_t index = 0; all && index < lexicon->buckets.count; index++) {
        kf_bucket *bucket = (void *)(all + index * lexicon->buckets.width);
        for (size_t way = 0; way < KF_WAYS; way++)
            scale_evidence(lexicon, bucket->values + way * kf_slot_width(lexicon), (float)kept);
    }
    scale_evidence(lexicon, lexicon->constant, (float)kept);
    for (kf_class_totals *each = lexicon->total; each < lexicon->total + lexicon->outputs; each++)
        *each = (kf_class_totals){kept * each->rows, kept * each->terms};
}

typedef struct {
    kf_lexicon *lexicon;
    const kf_lexicon *other;
    const uint32_t *class;
    float ratio, prior_precision;
} absorbing;

static size_t output_for(const absorbing *work, size_t theirs) {
    return work->class && work->other->classifies ? work->class[theirs] : theirs;
}

static float rescaled(const absorbing *work, float value, float shift) {
    return fmaxf(-1e15F, fminf(shift + work->ratio * value, 1e15F));
}

/* Evidence adds up. The weights are averaged by it: each lexicon has explained the whole of its
 * rows' targets, so the usual sum would count twice what several terms share. */
static void absorb_slot(const absorbing *work, const float *from, float shift, float *to) {
    size_t ours = work->lexicon->outputs, theirs = work->other->outputs;
    for (size_t k = 0; k < theirs; k++) {
        size_t own = output_for(work, k);
        if (own >= ours)
            continue;
        float before = to[ours + own] + (to[own] != 0 ? work->prior_precision : 0);
        float added = from[theirs + k] + work->prior_precision;
        to[own] += (rescaled(work, from[k], shift) - to[own]) * added / (before + added);
        to[ours + own] += from[theirs + k];
        if (work->other->classifies)
            to[2 * ours + own] += from[2 * theirs + k];
    }
}

static void absorb_statistics(const absorbing *work, float shift) {
    kf_lexicon *lexicon = work->lexicon;
    const kf_lexicon *other = work->other;
    double share = other->rows / (lexicon->rows + other->rows);
    double square = (double)work->ratio * work->ratio;
    for (size_t k = 0; k < lexicon->outputs; k++)
        lexicon->base[k] *= (float)(1 - share);
    for (size_t k = 0; k < other->outputs; k++) {
        size_t own = output_for(work, k);
        if (own >= lexicon->outputs)
            continue;
        lexicon->base[own] += (float)share * rescaled(work, other->base[k], shift);
        lexicon->total[own].rows += other->total[k].rows;
        lexicon->total[own].terms += other->total[k].terms;
    }
    lexicon->bayes += (float)share * (other->bayes - lexicon->bayes);
    lexicon->bayes_evidence += other->bayes_evidence;
    lexicon->rows += other->rows;
    lexicon->mean_weight += share * (other->mean_weight - lexicon->mean_weight);
    lexicon->base_error += share * (square * other->base_error - lexicon->base_error);
    lexicon->error += share * (square * other->error - lexicon->error);
    lexicon->agreement += other->agreement;
    lexicon->agreement_square += other->agreement_square;
}

void kf_lexicon_absorb(kf_lexicon *lexicon, const kf_lexicon *other, const uint32_t *class,
                       kf_arena *arena) {
    if (other->rows == 0)
        return;
    if (lexicon->rows == 0) {
        lexicon->centre = other->centre;
        lexicon->scale = other->scale;
    }
    double shift = (other->centre / 2 - lexicon->centre / 2) / lexicon->scale * 2;
    shift = fmax(-1e15, fmin(shift, 1e15));
    absorbing work = {lexicon, other, class, (float)fmin(other->scale / lexicon->scale, 1e15),
                      1 / kf_word_variance(other)};
    absorb_slot(&work, other->constant, (float)shift, lexicon->constant);
    absorb_statistics(&work, (float)shift);
    for (size_t index = 0; index < other->buckets.count; index++) {
        const kf_bucket *bucket = kf_bucket_at(other, index);
        for (size_t way = 0; way < KF_WAYS; way++) {
            float *to = bucket->hash[way]
                            ? kf_claim_slot(lexicon, bucket->hash[way], bucket->rows[way], arena)
                            : NULL;
            if (to)
                absorb_slot(&work, bucket->values + way * kf_slot_width(other), 0, to);
        }
    }
}
