/* Which feature, if any, tells the present from the past.
 *
 * Rows often arrive in the order of a column: a date, or whatever a file was sorted by. The fast
 * layer has then met only rows at one end of that column, and knows nothing of the others. So it
 * corrects only rows that lie at the networks' outer knot or beyond. That is a step, so a feature
 * with a monotone constraint is never the clock. */
#ifndef KF_FAST_CLOCK_H
#define KF_FAST_CLOCK_H

#include "net/knots.h"

/* Starts as {0}, which takes every row for the present. */
typedef struct {
    uint32_t feature;
    int32_t direction; /* 1 if it rises, -1 if it falls */
} kf_clock;

static inline float kf_present_position(kf_clock clock, const kf_grid *grid) {
    return clock.direction > 0 ? (float)(grid->axis[clock.feature].slots - 1) : KF_FIRST_KNOT_SLOT;
}

/* `position` has one for each feature of the grid. */
static inline bool kf_is_present(kf_clock clock, const kf_grid *grid, const float *position) {
    return clock.direction == 0 || position[clock.feature] == KF_MISSING_SLOT ||
           position[clock.feature] == kf_present_position(clock, grid);
}

/* Moves each feature's `trend`: the share of recent rows above its knots, less the share below. */
void kf_follow_trends(const kf_grid *grid, const kf_rows *rows, float *trend);

/* Whether all the rows lie beyond one end of some feature's knots. */
bool kf_lie_beyond_knots(const kf_grid *grid, const kf_rows *rows);

kf_clock kf_clock_of(const kf_grid *grid, const float *trend);

#endif
