/* Rows that lie outside the range of those that a model has learned. */
#ifndef KF_MODEL_EXTRAPOLATION_H
#define KF_MODEL_EXTRAPOLATION_H

#include "model/model.h"

/* Names each column in which some row lies far outside. */
void kf_notice_far_columns(const kf_model *model, const kf_rows *rows, kf_notices *notices);

/* Writes the prediction, a lower and an upper bound for each row: the model's intervals, widened
 * with the distance from its data, and within what its target can be. */
kf_status kf_bracket(const kf_model *model, const kf_answers *answers, double level, kf_job *job,
                     double *out);

#endif
