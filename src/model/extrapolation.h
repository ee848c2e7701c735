/* Rows that lie outside the range of those that a model has learned. */
#ifndef KF_MODEL_EXTRAPOLATION_H
#define KF_MODEL_EXTRAPOLATION_H

#include "model/model.h"

/* Names each column in which some row lies far outside. */
void kf_notice_far_columns(const kf_model *model, const kf_rows *rows, kf_notices *notices);

/* `out` has the prediction and the ends of an interval for each row. It widens those with the row's
 * distance from the model's data. */
kf_status kf_widen_outside(const kf_model *model, const kf_answers *answers, double level,
                           kf_job *job, double *out);

#endif
