/* A backtest with a horizon. After each batch the next steps of every series are forecast, beside
 * the seasonal naive forecast, which repeats the last season. */
#ifndef KF_BACKTEST_ROLLING_H
#define KF_BACKTEST_ROLLING_H

#include "backtest/replay.h"
#include "model/model.h"

typedef struct kf_rolling kf_rolling;

/* Finds the series of the whole table and fixes them in `settings`, since a first batch may be too
 * short to show them. Unless `replay` names a column to batch by, the batches are cut by date. All
 * of it lives in `arena`. */
kf_status kf_rolling_start(const kf_table *table, const kf_replay *replay, kf_settings *settings,
                           kf_arena *arena, kf_job *job, kf_batches *batches, kf_rolling **rolling);

/* Scores the forecasts of models that have learned the batches up to `batch`. `retrained` may be
 * NULL. */
kf_status kf_rolling_score(kf_rolling *rolling, size_t batch, const kf_model *updated,
                           const kf_model *retrained, kf_job *job);

/* Adds "forecasts" to an open object: null without a `rolling`. */
void kf_rolling_write(const kf_rolling *rolling, kf_json *json);

#endif
