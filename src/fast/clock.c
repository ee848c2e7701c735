#include "fast/clock.h"

#include <math.h>

#include "base/sizes.h"

/* So a hundred rows on end must lie beyond the knots, which chance does not bring about. */
static const float TREND_ROWS = 64, LEAST_TREND = 0.8F;
enum { MOST_ROWS = 512 };

static double last_knot(const kf_axis *axis) {
    return axis->knot[axis->slots - KF_FIRST_KNOT_SLOT - 1];
}

/* A row on an outer knot tells nothing: it may be of this year, or one of many zeros. */
void kf_follow_trends(const kf_grid *grid, const kf_rows *rows, float *trend) {
    size_t stride = kf_blocks(rows->count, MOST_ROWS);
    for (size_t j = 0; j < grid->features; j++) {
        const kf_axis *axis = &grid->axis[j];
        if (!axis->knot)
            continue;
        double least = axis->knot[0];
        double most = last_knot(axis);
        for (size_t i = 0; i < rows->count; i += stride) {
            double value = kf_cell(rows, i, j);
            if (!isnan(value) && value != least && value != most)
                trend[j] += ((float)((value > most) - (value < least)) - trend[j]) / TREND_ROWS;
        }
    }
}

static bool all_lie_beyond(const kf_axis *axis, const kf_rows *rows, size_t feature) {
    bool below = true;
    bool above = true;
    for (size_t i = 0; i < rows->count && (below || above); i++) {
        below &= kf_cell(rows, i, feature) < axis->knot[0];
        above &= kf_cell(rows, i, feature) > last_knot(axis);
    }
    return below || above;
}

bool kf_lie_beyond_knots(const kf_grid *grid, const kf_rows *rows) {
    for (size_t j = 0; j < grid->features; j++)
        if (grid->axis[j].knot && all_lie_beyond(&grid->axis[j], rows, j))
            return true;
    return false;
}

kf_clock kf_clock_of(const kf_grid *grid, const float *trend) {
    kf_clock clock = {0};
    float strongest = LEAST_TREND;
    for (uint32_t j = 0; j < grid->features; j++)
        if (fabsf(trend[j]) > strongest && !grid->axis[j].direction) {
            strongest = fabsf(trend[j]);
            clock = (kf_clock){j, trend[j] > 0 ? 1 : -1};
        }
    return clock;
}
