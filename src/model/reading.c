#include "model/reading.h"

kf_status kf_read_rows(const kf_model *model, const kf_table *table, kf_reading reading,
                       kf_arena *arena, kf_notices *notices, kf_job *job, kf_rows *rows) {
    KF_TRY(kf_schema_read(model->schema, table, reading, arena, notices, job, rows));
    if (!model->events)
        return KF_OK;
    return kf_events_read(model->events, model->schema, table, arena, notices, job, rows);
}
