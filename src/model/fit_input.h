/* What training and updating share: preparing the fit input, and taking stock of its outcome. */
#ifndef KF_MODEL_FIT_INPUT_H
#define KF_MODEL_FIT_INPUT_H

#include "model/model.h"

/* KF_BAD_DATA if no labelled row could be read from `table`. */
kf_status kf_require_rows(const kf_table *table, const kf_rows *rows, kf_error *error);

/* The fit input of `rows` for a model whose settings, schema and ledger are in place, and whose
 * profile has taken these rows in. `rows` and `valid` (or NULL) gain the class weights. */
kf_status kf_fit_input_prepare(const kf_model *model, const kf_rows *rows, const kf_rows *valid,
                               kf_arena *scratch, kf_notices *notices, kf_error *error,
                               kf_fit_input *input);

/* The answers that the learner gave for the rows of `source` that it held back. There may be none.
 */
kf_status kf_held_answers(const kf_model *model, const kf_outcome *outcome, const kf_rows *source,
                          kf_arena *scratch, kf_error *error, kf_answers *answers);

/* Adds "curves" to an open object. */
void kf_curves_write(const kf_outcome *outcome, kf_json *json);

#endif
