/* Targets or columns that contradict the model far beyond what drift does. */
#ifndef KF_GUARDS_CONTRADICTION_H
#define KF_GUARDS_CONTRADICTION_H

#include "guards/signal.h"

typedef struct {
    const kf_schema *schema; /* which has seen the batch */
    const kf_profile *past, *now;
    const kf_answers *answers;  /* the old model's */
    kf_association association; /* of those with the targets */
} kf_batch_evidence;

/* Returns "other_units", "relabelled" or "swapped_columns", with the evidence in the message of
 * `finding`, or else NULL. Check the scratch afterwards. */
const char *kf_find_contradiction(const kf_batch_evidence *batch, kf_arena *scratch,
                                  kf_error *finding);

#endif
