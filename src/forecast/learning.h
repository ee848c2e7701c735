/* Making a forecaster. Each call takes the `input` that the table model was given, and the `table`
 * model that came of it, which the forecaster borrows. */
#ifndef KF_FORECAST_LEARNING_H
#define KF_FORECAST_LEARNING_H

#include "forecast/forecaster.h"

kf_status kf_forecaster_train(const kf_panel *panel, const kf_fit_input *input, kf_predictor table,
                              kf_arena *arena, kf_job *job, const kf_forecaster **made);

/* `before` has the old table model's prediction for each of the input's rows. There may be none. */
kf_status kf_forecaster_update(const kf_forecaster *old, const kf_fit_input *input,
                               const double *before, kf_predictor table, kf_arena *arena,
                               kf_job *job, const kf_forecaster **made);

/* The parts' states are forecasters, or NULL, and their maps are those of the table models. If
 * their histories cannot be joined, it makes none, and tells the input's notices why. */
kf_status kf_forecaster_merge(const kf_part *parts, size_t count, const kf_fit_input *input,
                              kf_predictor table, kf_arena *arena, kf_job *job,
                              const kf_forecaster **made);

#endif
