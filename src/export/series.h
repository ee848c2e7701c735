/* A model of series, as it is exported. Its history does not move on, so the inputs of every row
 * within reach are worked out beforehand, and an export only looks them up. */
#ifndef KF_EXPORT_SERIES_H
#define KF_EXPORT_SERIES_H

#include "forecast/forecaster.h"

enum { KF_MOST_EXPORTED_ROWS = 200000, KF_FRAME_NUMBERS = 4 };

typedef struct {
    double key[KF_MOST_LABELS]; /* a number or a category's index; minus infinity if missing */
    kf_timeline past;
} kf_exported_series;

typedef struct {
    const kf_forecaster *forecaster;
    const kf_panel *panel;
    kf_graph graph; /* of the history model */
    size_t count, reach, inputs;
    kf_exported_series *series; /* in the order of their keys */

    /* For each series, and then for each step ahead. */
    double *frames; /* [KF_FRAME_NUMBERS]: the centre, the scale, the floor and the trust */
    double *values; /* [inputs] */
} kf_outlooks;

/* Fills all but the graph. */
kf_status kf_tabulate_outlooks(const kf_forecaster *forecaster, kf_arena *arena, kf_error *error,
                               kf_outlooks *outlooks);

#endif
