/* Shifts: errors that the rows of some slots share, and that are far too large to be drift.
 *
 * Small variances would learn a shift slowly, and spread it over all the terms of its rows. So it
 * goes to the narrowest group that explains it, whose slots get a variance to match. Each group
 * remembers its most suspect slot, so that a shift is also found in rows that come one by one. */
#ifndef KF_HEAD_SHIFTS_H
#define KF_HEAD_SHIFTS_H

#include "head/errors.h"

/* The floats in a group's `suspicion`. */
size_t kf_shift_sums(size_t outputs);

/* Marks the rows that have shifted, and takes the weight from those that say nothing of the
 * present. Check the scratch afterwards. */
void kf_find_shifts(kf_head *head, kf_errors *errors, kf_arena *scratch);

#endif
