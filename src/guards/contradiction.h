/* Faults that make a batch contradict the model.
 *
 * A batch that merely differs from the past is sound. It has a fault only if that can be named, and
 * if the old model fits the batch far better once it is undone. */
#ifndef KF_GUARDS_CONTRADICTION_H
#define KF_GUARDS_CONTRADICTION_H

#include "guards/signal.h"

/* Against a shorter past nothing is judged. */
enum { KF_FEWEST_PAST_ROWS = 50 };

typedef struct {
    const kf_schema *schema; /* which has seen the batch */
    const kf_profile *past, *now;
    kf_predictor predictor;     /* the old model */
    const kf_answers *answers;  /* its own */
    kf_association association; /* of those with the targets */
} kf_batch_evidence;

/* Each of these puts the evidence in the message of `finding`. Check the scratch afterwards. */

bool kf_target_has_other_units(const kf_batch_evidence *batch, kf_error *finding);
bool kf_is_relabelled(const kf_batch_evidence *batch, kf_arena *scratch, kf_error *finding);

/* `check` becomes "swapped_columns", "other_units" or NULL. */
kf_status kf_find_broken_columns(const kf_batch_evidence *batch, kf_arena *scratch, kf_job *job,
                                 const char **check, kf_error *finding);

#endif
