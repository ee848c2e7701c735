/* Conformal prediction intervals.
 *
 * A score is an error divided by the size that was expected of it, on a row that neither the
 * predicting networks nor the model of sizes had learned. An interval is the prediction plus two
 * quantiles of the recent scores, times the size expected for its row.
 *
 * NULL stands for the intervals of a model that has met no such row, or that classifies. */
#ifndef KF_INTERVALS_INTERVALS_H
#define KF_INTERVALS_INTERVALS_H

#include "learners/predictor.h"

typedef struct kf_intervals kf_intervals;

typedef struct {
    const kf_shape *shape;
    uint64_t seed;
    kf_arena *arena; /* for the intervals that are made */
} kf_intervals_context;

/* `held` are the answers on rows that the learner held back; there may be none. At an update, `old`
 * are the old model's intervals and `before` its answers on the batch. In training both are NULL.
 */
kf_status kf_intervals_learn(kf_intervals_context context, const kf_intervals *old,
                             const kf_answers *before, const kf_answers *held, kf_error *error,
                             const kf_intervals **learned);

typedef struct {
    const kf_intervals *intervals;
    const kf_shape_map *map;
    double rows;
} kf_intervals_part;

kf_status kf_intervals_merge(kf_intervals_context context, const kf_intervals_part *parts,
                             size_t count, kf_error *error, const kf_intervals **merged);

/* Writes the prediction, a lower and an upper bound for each row. */
kf_status kf_intervals_predict(const kf_intervals *intervals, const kf_answers *answers,
                               double level, kf_job *job, double *out);

/* Which interval has a quantile as one of its ends. */
typedef struct {
    double level;
    bool upper;
} kf_interval_end;
kf_interval_end kf_intervals_end_at(const kf_intervals *intervals, double quantile);

void kf_intervals_save(const kf_intervals *intervals, kf_writer *out);

/* Check the reader and the arena afterwards. */
const kf_intervals *kf_intervals_load(kf_reader *in, const kf_shape *shape, kf_arena *arena);

#endif
