/* One reading of a table in the light of a schema. */
#ifndef KF_SCHEMA_READING_H
#define KF_SCHEMA_READING_H

#include "schema/fields.h"
#include "schema/labels.h"

typedef struct {
    const kf_schema *schema;
    const kf_table *table;
    kf_spelling spelling;
    kf_arena *arena;
    kf_notices *notices;
    kf_job *job;
    bool observes; /* rows need no target */
} kf_reading_plan;

/* Writes the features of one cell. For KF_INFINITE it writes the largest number of that sign, which
 * will do for predicting. */
kf_flaw kf_read_features(const kf_field *field, const kf_entry *cell, const kf_spelling *spelling,
                         double *features);

/* For a category that was a number. It is NaN if the cell is no number. */
double kf_number_in_label(const kf_entry *cell, const kf_spelling *spelling);

/* Starts the error for a cell with a flaw. */
void kf_blame_cell(const kf_reading_plan *plan, const kf_column *column, size_t row, kf_flaw flaw,
                   kf_error *error);

/* Adds the targets and weights to `rows`, and drops the rows that cannot be learned. */
kf_status kf_read_targets(const kf_reading_plan *plan, kf_rows *rows);

#endif
