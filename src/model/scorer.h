/* Scoring a model on a table. */
#ifndef KF_MODEL_SCORER_H
#define KF_MODEL_SCORER_H

#include "model/model.h"

/* Predicts the labelled rows of `table` and adds them to each of `count` sets of scores. */
kf_status kf_model_score(const kf_model *model, const kf_table *table, kf_job *job,
                         kf_scores *const *scores, size_t count);

#endif
