/* Leaving out of a table what must not be learned: rows whose keys are known, and outliers. */
#ifndef KF_MODEL_SCREENING_H
#define KF_MODEL_SCREENING_H

#include "guards/outliers.h"
#include "model/model.h"

/* Starts as {0}. */
typedef struct {
    uint64_t fingerprint; /* of all the rows */
    size_t repeated;      /* rows whose keys were known */
    kf_outliers outliers;
} kf_screening;

/* Narrows `rows`, which were read from `table`, and gives `model` its keys and its sketch. `old` is
 * NULL for a first table. */
kf_status kf_screen(const kf_model *old, kf_model *model, const kf_table *table, kf_rows *rows,
                    kf_arena *scratch, kf_notices *notices, kf_job *job, kf_screening *found);

/* Adds "outliers" to an open object. */
void kf_outliers_write(const kf_model *model, const kf_outliers *outliers, kf_json *json);

#endif
