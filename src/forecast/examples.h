/* Rows as the history model learns them: each with the inputs that it would have been forecast
 * with from an earlier origin, and with its target in that origin's frame. */
#ifndef KF_FORECAST_EXAMPLES_H
#define KF_FORECAST_EXAMPLES_H

#include "forecast/forecaster.h"

/* Labelled rows, and a history that has taken them in whole. */
typedef struct {
    const kf_rows *rows;
    kf_place *places; /* of each row */
    kf_history history;
} kf_timed_rows;

typedef struct {
    uint32_t *row;
    size_t count;
} kf_chosen_rows;

/* A row, seen from the last value of its series at or before `origin`. */
typedef struct {
    uint32_t row;
    int32_t origin;
} kf_lookback;

typedef struct {
    const kf_lookback *lookback;
    size_t count;
} kf_lookbacks;

/* Whether the series has a value at the origin, or not too long before it. */
bool kf_can_look_back(const kf_timed_rows *timed, kf_lookback lookback);

enum { KF_MOST_ORIGINS = 4 };

/* Draws up to that many origins for each row, within reach of it, but no more than `most` in
 * all. Where that is too few, later rows get more. Check the arena afterwards. */
kf_lookbacks kf_draw_origins(const kf_timed_rows *timed, kf_chosen_rows chosen, size_t most,
                             uint64_t seed, kf_arena *arena);

typedef struct {
    kf_rows rows;
    kf_frame *frame; /* of each */

    /* For each, the first example of its stretch of time. All series share what happens on a date,
     * and neighbouring rows share their past. So only a whole stretch is truly held back. */
    uint32_t *stretch;
} kf_forecast_examples;

/* An example for each lookback, in the shape of `model`. */
kf_status kf_make_examples(const kf_history_model *model, const kf_timed_rows *timed,
                           kf_lookbacks lookbacks, kf_arena *arena, kf_job *job,
                           kf_forecast_examples *examples);

#endif
