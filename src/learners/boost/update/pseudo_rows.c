#include "learners/boost/update/pseudo_rows.h"

#include <math.h>

double kf_draw_from_axis(const kf_axis *axis, kf_random *random) {
    if (!axis->knot)
        return axis->categories ? (double)kf_random_below(random, axis->categories) : NAN;
    size_t knots = axis->slots - KF_FIRST_KNOT_SLOT;
    if (axis->discrete || knots < 2)
        return axis->knot[kf_random_below(random, knots)];
    const double *low = axis->knot + kf_random_below(random, knots - 1);
    double fraction = kf_random_uniform(random);
    return (1 - fraction) * low[0] + fraction * low[1];
}

void kf_draw_from_grid(const kf_grid *grid, size_t features, kf_random *random, double *cells) {
    for (size_t j = 0; j < features; j++)
        cells[j] = j < grid->features ? kf_draw_from_axis(&grid->axis[j], random) : NAN;
}

static bool has_any_slot(const kf_axis *axis) {
    size_t category = 0;
    while (category < axis->categories && !kf_has_slot(axis, category))
        category++;
    return category < axis->categories;
}

size_t kf_find_categorical(const kf_grid *grid, uint32_t *feature) {
    size_t count = 0;
    for (uint32_t j = 0; j < grid->features; j++)
        if (!grid->axis[j].knot && grid->axis[j].categories > 1 && has_any_slot(&grid->axis[j]))
            feature[count++] = j;
    return count;
}
