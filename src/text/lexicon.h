/* What the words of one column say of the target: an online Bayesian linear model, like the head,
 * on the hashes of their terms.
 *
 *     score = a constant + the sum of the terms' weights / sqrt(the number of words)
 *
 * For classes, a weight starts from a multiple of what naive Bayes gives the term. Counts do not
 * depend on the order of rows, so classes that never met in a batch are still told apart.
 *
 * Its scores are features, so a learner sees only more numbers. The terms lie in a table of fixed
 * size, in which a new one takes the place of a rare one. A term counts from its second row on, so
 * that a score never tells what one row alone said. docs/guides/text.md has the whole method. */
#ifndef KF_TEXT_LEXICON_H
#define KF_TEXT_LEXICON_H

#include "base/bytes.h"
#include "base/records.h"
#include "base/sizes.h"
#include "cells/text.h"

/* Words say nothing of any later classes. */
enum { KF_MOST_WORD_CLASSES = 256 };

/* The score of a class is how far its log odds lie above the least. So it is 0 where the words rule
 * the class out, as it is for the rows that came before the class did. */
#define KF_LEAST_LOG_ODDS (-10.0)
#define KF_MOST_LOG_ODDS 16.0

typedef struct {
    double rows, terms; /* the weight of its rows, and the sum of their terms' inputs */
} kf_class_totals;

typedef struct {
    bool classifies;
    size_t outputs;
    kf_records buckets; /* see text/slots.h */
    float *constant;    /* the values of a slot that every row has */

    kf_class_totals *total;
    float bayes, bayes_evidence; /* that multiple */

    double centre, scale; /* of a regression's target */
    double rows, mean_weight;

    /* Over rows from before they were learned: the recent mean target or share of each class, the
     * mean squared errors of that and of the scores, and how far the scores have followed the
     * target. */
    float *base;
    double base_error, error;
    double agreement, agreement_square;
} kf_lexicon;

static inline size_t kf_lexicon_outputs(size_t classes) {
    return kf_most(kf_least(classes, KF_MOST_WORD_CLASSES), 1);
}

/* A copy of `old` for so many classes, or an empty one if that is NULL. NULL if the arena fails. */
kf_lexicon *kf_lexicon_copy(const kf_lexicon *old, size_t classes, kf_arena *arena);

/* Writes `outputs` scores: a value in the target's units, or one for each class. A text
 * without words has NaN for a value, and 0 for each class. It allocates nothing. */
void kf_lexicon_score(const kf_lexicon *lexicon, kf_span text, double *scores);

/* The same from the constant and the weights, already summed. */
void kf_lexicon_link(const kf_lexicon *lexicon, const float *sums, double *scores);

/* Whether its scores have followed the target by more than chance. */
bool kf_lexicon_has_signal(const kf_lexicon *lexicon);

/* Leaves a share of the evidence, so that new rows move the weights further. Check the arena after
 * these two. */
void kf_lexicon_forget(kf_lexicon *lexicon, double kept, kf_arena *arena);

/* Adds what another has learned, whose classes lie in its own as `class` says. */
void kf_lexicon_absorb(kf_lexicon *lexicon, const kf_lexicon *other, const uint32_t *class,
                       kf_arena *arena);

/* `slim` keeps only the weights that count. Check the reader and the arena after loading. */
void kf_lexicon_save(const kf_lexicon *lexicon, bool slim, kf_writer *out);
kf_lexicon *kf_lexicon_load(kf_reader *in, size_t classes, kf_arena *arena);

#endif
