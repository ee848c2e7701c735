/* How a lexicon learns one row: a step of a Kalman filter with independent weights. */
#ifndef KF_TEXT_FILTER_H
#define KF_TEXT_FILTER_H

#include "text/lexicon.h"

typedef struct kf_text_filter kf_text_filter;

/* For texts of at most `longest` bytes. If they `are_labels`, their categories tell them apart, and
 * mostly single words are learned. The lexicon grows in `arena`. NULL if the scratch fails. */
kf_text_filter *kf_text_filter_new(kf_lexicon *lexicon, size_t longest, bool are_labels,
                                   kf_arena *arena, kf_arena *scratch);

/* Finds the terms of a text and, unless `scores` is NULL, what kf_lexicon_score would give. The
 * terms then count one more row. False if there is nothing to learn, or if the arena fails. */
bool kf_text_filter_read(kf_text_filter *filter, kf_span text, double *scores);

/* Learns the target of a row that has the text last read. */
void kf_text_filter_step(kf_text_filter *filter, double target, double weight);

#endif
