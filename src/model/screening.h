/* Leaving out of a table what must not be learned: rows whose keys are known, and outliers. */
#ifndef KF_MODEL_SCREENING_H
#define KF_MODEL_SCREENING_H

#include "model/model.h"

/* Whether a batch equals one that was learned, and if so, whether that may be chance. */
typedef enum { KF_NEW_BATCH, KF_EQUAL_BATCH, KF_DUPLICATE_BATCH } kf_likeness;

/* Starts as {0}. */
typedef struct {
    uint64_t fingerprint; /* of all the rows */
    kf_likeness likeness;
    size_t repeated; /* rows whose keys were known */
    kf_outliers outliers;
} kf_screening;

/* Narrows `rows`, which were read from `table`, and gives `model` its keys, its sketch and its
 * suspects. `old` is NULL for a first table. */
kf_status kf_screen(const kf_model *old, kf_model *model, const kf_table *table, kf_rows *rows,
                    kf_arena *scratch, kf_notices *notices, kf_job *job, kf_screening *found);

/* Adds "outliers" to an open object. */
void kf_outliers_write(const kf_model *model, const kf_outliers *outliers, bool with_values,
                       kf_json *json);

#endif
