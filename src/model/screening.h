/* Leaving out of a table what must not be learned: rows whose keys are known, labels that are
 * not final, and outliers. */
#ifndef KF_MODEL_SCREENING_H
#define KF_MODEL_SCREENING_H

#include "history/intake.h"
#include "model/model.h"

/* Whether a batch equals one that was learned, and if so, whether that may be chance. */
typedef enum { KF_NEW_BATCH, KF_EQUAL_BATCH, KF_DUPLICATE_BATCH } kf_likeness;

/* Starts as {0}. */
typedef struct {
    uint64_t fingerprint; /* of all the rows */
    kf_likeness likeness;
    size_t repeated;  /* rows whose keys were known */
    size_t corrected; /* rows that give a known key another label */
    bool revises;     /* those are so many that all known rows are taken back, and learned anew */
    size_t relearned; /* either kind */
    const double *former; /* by entry: the label that a row was learned with, or NaN; or NULL */
    kf_outliers outliers;
    kf_intake intake; /* of a model with events */
} kf_screening;

/* Narrows `rows`, which were read from `table`, and gives `model` its keys, its sketch, its
 * suspects and the `events`, unless those are NULL. `old` is NULL for a first table. */
kf_status kf_screen(const kf_model *old, kf_model *model, kf_events *events, const kf_table *table,
                    bool force, kf_rows *rows, kf_arena *scratch, kf_notices *notices, kf_job *job,
                    kf_screening *found);

/* Notes what a model predicts for the rows that wait for their labels, to judge it by later. */
kf_status kf_note_predictions(kf_predictor predictor, kf_screening *found, kf_job *job);

/* Adds "outliers" to an open object. */
void kf_outliers_write(const kf_model *model, const kf_outliers *outliers, bool with_values,
                       kf_json *json);

#endif
