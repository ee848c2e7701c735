/* The time after a batch has overturned the model, while it is open whether the change will last.
 *
 * If the old state of things returns meanwhile, that is no fault, and is learned without delay. */
#ifndef KF_GUARDS_PROBATION_H
#define KF_GUARDS_PROBATION_H

#include "guards/profile.h"

/* Starts as {0}, which is no probation. */
typedef struct {
    uint64_t rows_left;
    uint64_t rows_for, rows_against; /* the change, whose own rows count for it */
    bool was_forced;                 /* past a check of the target */
    double score;                    /* on the rows held back from the change, or 0 */
    kf_summary target;               /* before the change, without counts */
} kf_probation;

/* After a batch of so many rows, which has overturned a model with that past. */
kf_probation kf_probation_start(const kf_profile *past, size_t rows, bool was_forced, double score);

/* Whether a forced change has left the targets of another size than a batch now has again. */
bool kf_has_former_units(const kf_probation *probation, const kf_profile *batch);

/* Counts a batch for or against the change, by its size of target or the model's `score` on it.
 * Returns whether it is against, and such rows are now too many to be stragglers. */
bool kf_probation_hear(kf_probation *probation, const kf_profile *past, const kf_profile *batch,
                       double score);

void kf_probation_save(const kf_probation *probation, kf_writer *out);
kf_probation kf_probation_load(kf_reader *in);

#endif
