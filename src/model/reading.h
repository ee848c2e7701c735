/* Reading a table as a model does: through its schema, and with what each entity did before. */
#ifndef KF_MODEL_READING_H
#define KF_MODEL_READING_H

#include "model/model.h"

/* As kf_schema_read. */
kf_status kf_read_rows(const kf_model *model, const kf_table *table, kf_reading reading,
                       kf_arena *arena, kf_notices *notices, kf_job *job, kf_rows *rows);

#endif
