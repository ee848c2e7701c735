/* A few targets or weights that lie so far beyond all others that they must be mistakes.
 *
 * The evidence is a gap. In a heavy tail the largest values grow by small factors, so none is
 * taken for a mistake, however far it lies from the mean. */
#ifndef KF_GUARDS_OUTLIERS_H
#define KF_GUARDS_OUTLIERS_H

#include "guards/profile.h"

typedef struct {
    size_t entry; /* the row of the table */
    double value;
    bool is_weight;
} kf_outlier;

typedef struct {
    size_t count;
    kf_outlier *outlier;
} kf_outliers;

/* Takes the rows with such a target out of `rows`, and caps such weights. `past` is NULL for a
 * first table. */
kf_status kf_remove_outliers(const kf_profile *past, bool classifies, kf_rows *rows,
                             kf_arena *arena, kf_error *error, kf_outliers *found);

/* The value of a profile's `recent_outliers` after a batch. */
double kf_recent_outliers(double before, size_t found, size_t rows);

#endif
