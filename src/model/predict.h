/* What the public calls that predict share. */
#ifndef KF_MODEL_PREDICT_H
#define KF_MODEL_PREDICT_H

#include "model/model.h"

/* Reads every row of `table`, and tells the job's run what is odd about them. */
kf_status kf_read_to_predict(const kf_model *model, const kf_table *table, kf_arena *scratch,
                             kf_job *job, kf_rows *rows);

#endif
