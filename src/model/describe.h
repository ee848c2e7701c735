/* The parts of a description that other reports have too. */
#ifndef KF_MODEL_DESCRIBE_H
#define KF_MODEL_DESCRIBE_H

#include "model/model.h"

/* Adds "learner", the schema's keys, "metric" and "series" to an open object. */
void kf_model_write_identity(const kf_model *model, kf_json *json);

/* Adds the "metric" of the score, and its "running" value. */
void kf_model_write_running_score(const kf_model *model, kf_json *json);

/* Adds "networks", "rows_seen" and "pending_rows". */
void kf_model_write_size(const kf_model *model, kf_json *json);

#endif
