/* Replaying batches whose labels become final later, as the setting `label_delay` says. */
#ifndef KF_BACKTEST_LATE_LABELS_H
#define KF_BACKTEST_LATE_LABELS_H

#include "backtest/replay.h"
#include "model/model.h"

/* The table's rows that have been sent, and whose labels were not final. It starts as {0}. */
typedef struct {
    size_t count;
    uint32_t *row;
} kf_open_rows;

/* A table of the open rows and new `rows`, which are then all open. It lies in `scratch`. */
kf_status kf_reopen(const kf_batches *batches, const uint32_t *rows, size_t count,
                    kf_open_rows *open, kf_arena *arena, kf_arena *scratch, kf_error *error,
                    const kf_table **sent);

/* Closes the rows that `model` has learned from `sent`. */
kf_status kf_close_final(const kf_model *model, const kf_table *sent, kf_arena *scratch,
                         kf_job *job, kf_open_rows *open);

#endif
