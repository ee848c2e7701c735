#include "backtest/late_labels.h"

#include <string.h>

kf_status kf_reopen(const kf_batches *batches, const uint32_t *rows, size_t count,
                    kf_open_rows *open, kf_arena *arena, kf_arena *scratch, kf_error *error,
                    const kf_table **sent) {
    const kf_groups *groups = &batches->groups;
    if (!open->row)
        open->row = KF_NEW(arena, uint32_t, groups->start[groups->count]);
    KF_TRY(kf_arena_check(arena, error));
    memcpy(open->row + open->count, rows, count * sizeof *open->row);
    open->count += count;
    return kf_table_view(batches->table, open->row, open->count, batches->marker, scratch, error,
                         sent);
}

/* A row without a label would never be learned, and would count anew each time that it came. */
kf_status kf_close_final(const kf_model *model, const kf_table *sent, kf_arena *scratch,
                         kf_job *job, kf_open_rows *open) {
    open->count = 0;
    if (!model->events || model->events->delay == 0)
        return KF_OK;
    kf_rows rows;
    KF_TRY(kf_schema_read(model->schema, sent, KF_READ_LABELLED, scratch, NULL, job, &rows));
    for (size_t i = 0; i < rows.count; i++)
        if (kf_cell(&rows, i, model->events->time) > kf_final_until(model->events))
            open->row[open->count++] = open->row[kf_row_entry(&rows, i)];
    return KF_OK;
}
