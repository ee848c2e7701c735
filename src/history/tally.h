/* Adding rows and labels to what is kept of an entity. */
#ifndef KF_HISTORY_TALLY_H
#define KF_HISTORY_TALLY_H

#include "history/entity.h"

/* The floats of an entity with one row, or with so many labels whose rates sum to `sums`. */
void kf_tally_of_row(const kf_entity_plan *plan, const double *numbers, float *tally);
void kf_tally_of_label(const kf_entity_plan *plan, double count, const double *sums, double lead,
                       float *tally);

/* Adds `other`, whose last row is so many days later than that of `own`. The sum is as of the later
 * of the two. */
void kf_tally_add(const kf_entity_plan *plan, float *own, const float *other, double later);

#endif
