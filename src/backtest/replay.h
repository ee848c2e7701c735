/* Splitting a table into the batches that a kf_replay asks for. */
#ifndef KF_BACKTEST_REPLAY_H
#define KF_BACKTEST_REPLAY_H

#include "base/job.h"
#include "table/table.h"

typedef struct {
    const kf_table *table;
    const kf_column *marker; /* the `batch_by` column if it is no feature, or NULL */
    kf_groups groups;        /* a group for each batch, none of them empty */
} kf_batches;

/* `replay` is the caller's own struct. The batches borrow from `table` and `arena`. */
kf_status kf_replay_split(const kf_table *table, const kf_replay *replay,
                          const kf_settings *settings, kf_arena *arena, kf_error *error,
                          kf_batches *batches);

/* A table of batches `first` up to `end`, without the marker. */
kf_status kf_batches_view(const kf_batches *batches, size_t first, size_t end, kf_arena *arena,
                          kf_error *error, const kf_table **view);

/* Sets `task` to what the whole table shows, since the first batch alone may mislead. */
kf_status kf_replay_settle_task(const kf_batches *batches, kf_settings *settings, kf_job *job);

#endif
