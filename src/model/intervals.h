/* Conformal prediction intervals.
 *
 * A score is an error divided by the size that was expected of it, on a row that neither the
 * predicting networks nor the model of sizes had learned. An interval is the prediction plus two
 * quantiles of the recent scores, times the size expected for its row.
 *
 * NULL stands for the intervals of a model that has met no such row, or that classifies. Those that
 * are made live in the arena of `model`, whose schema and history must be in place. */
#ifndef KF_MODEL_INTERVALS_H
#define KF_MODEL_INTERVALS_H

#include "model/predict.h"

typedef struct kf_intervals kf_intervals;

/* `held` are the answers on rows that the learner held back; there may be none. At an update, `old`
 * are the old model's intervals and `before` its answers on the batch. In training both are NULL.
 */
kf_status kf_intervals_learn(kf_model *model, const kf_intervals *old, const kf_answers *before,
                             const kf_answers *held, kf_error *error, const kf_intervals **learned);

typedef struct {
    const kf_intervals *intervals;
    const kf_shape_map *map;
    double rows;
} kf_intervals_part;

kf_status kf_intervals_merge(kf_model *model, const kf_intervals_part *parts, size_t count,
                             kf_error *error, const kf_intervals **merged);

/* kf_predict_interval. */
kf_status kf_intervals_predict(const kf_model *model, const kf_intervals *intervals,
                               const kf_table *table, double level, kf_job *job, double *out,
                               size_t capacity);

void kf_intervals_save(const kf_intervals *intervals, kf_writer *out);

/* Check the reader and the arena afterwards. */
const kf_intervals *kf_intervals_load(kf_reader *in, kf_model *model);

#endif
