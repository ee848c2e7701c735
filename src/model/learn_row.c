/* kf_learn_row: one row as a table of its own. */
#include <math.h>

#include "cells/cell.h"
#include "model/update.h"

static kf_status add_cell(kf_table *table, const char *name, kf_type type, const double *number,
                          const char *const *text, kf_error *error) {
    static const double MISSING = NAN;
    kf_column column = {sizeof column, name, type, number ? number : &MISSING};
    if (text && *text) {
        column.type = KF_TEXT;
        column.values = text;
    }
    return kf_table_add_column(table, &column, error);
}

static kf_status add_cells(const kf_model *model, const double *numbers, const char *const *texts,
                           size_t columns, const double *weight, kf_table *table, kf_error *error) {
    const kf_schema *schema = model->schema;
    for (size_t j = 0; j < columns; j++) {
        kf_type type =
            kf_type_of_cell(kf_schema_column_kind(schema, j), numbers ? numbers[j] : NAN);
        KF_TRY(add_cell(table, kf_schema_column_name(schema, j), type, numbers ? numbers + j : NULL,
                        texts ? texts + j : NULL, error));
    }
    const char *name = model->settings->weight;
    return name ? add_cell(table, name, KF_FLOAT64, weight, NULL, error) : KF_OK;
}

kf_status kf_learn_row(const kf_model *model, const double *numbers, const char *const *texts,
                       size_t columns, double target, const char *target_text, const kf_run *run,
                       kf_model **updated, kf_error *error) {
    *updated = NULL;
    KF_TRY(kf_model_check_cells(model, columns, error));
    kf_table *table;
    KF_TRY(kf_table_new(1, &table, error));
    /* The row has no weight of its own, and counts as an ordinary one. */
    double weight = kf_model_census(model).mean_weight;
    weight = weight > 0 ? weight : 1;
    kf_status status = add_cells(model, numbers, texts, columns, &weight, table, error);
    if (status == KF_OK)
        status = add_cell(table, kf_schema_target(model->schema), KF_FLOAT64, &target, &target_text,
                          error);
    kf_update_options forced = {.size = sizeof forced, .force = true};
    kf_job job = kf_job_start(run, error);
    if (status == KF_OK)
        status = kf_model_update(model, table, &forced, &job, updated, NULL, NULL);
    if (status != KF_OK && error && error->table == table) {
        error->table = NULL;
        error->row = -1;
    }
    kf_table_free(table);
    return status;
}
