/* Predicting and scoring rows that have been read already. */
#ifndef KF_MODEL_PREDICT_H
#define KF_MODEL_PREDICT_H

#include "model/model.h"

/* All that predicting takes. It borrows, and need not belong to a model. */
typedef struct {
    const kf_learner *learner;
    const void *state;
    const kf_shape *shape;
} kf_predictor;

kf_predictor kf_model_predictor(const kf_model *model);

/* Writes count x outputs numbers. The rows may come from a shape that has grown since: later
 * features are left out, and later categories are unseen. */
kf_status kf_predict_rows(kf_predictor predictor, const kf_rows *rows, kf_job *job, double *out);

/* Labelled rows beside their predictions. */
typedef struct {
    kf_rows rows;
    const double *predictions;
    size_t outputs;
} kf_answers;

/* Predicts `rows` into `arena`. */
kf_status kf_answer(kf_predictor predictor, const kf_rows *rows, kf_arena *arena, kf_job *job,
                    kf_answers *answers);

void kf_answers_score(const kf_answers *answers, kf_scores *scores);

/* NaN without rows. */
double kf_answers_error(const kf_answers *answers, kf_metric metric);

#endif
