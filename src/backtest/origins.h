/* A whole table as series, and cutting it into batches by date. */
#ifndef KF_BACKTEST_ORIGINS_H
#define KF_BACKTEST_ORIGINS_H

#include "backtest/replay.h"
#include "history/panel.h"

typedef struct {
    const kf_schema *schema;
    kf_rows rows;     /* the labelled ones */
    kf_place *places; /* of each of those */
    int32_t *step;    /* of each row of the table, or INT32_MIN without a date or a target */
    kf_history history;
} kf_dated_table;

/* Reads the table of `batches`, and fills in the settings `series` and `time`. */
kf_status kf_date_table(const kf_batches *batches, kf_settings *settings, kf_arena *arena,
                        kf_job *job, kf_dated_table *dated);

/* A batch up to each origin, and then the last horizon. `replay->batches` counts the origins. */
kf_status kf_cut_at_origins(const kf_dated_table *dated, const kf_replay *replay, kf_arena *arena,
                            kf_error *error, kf_groups *groups);

#endif
