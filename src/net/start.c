#include "net/start.h"

#include <math.h>
#include <string.h>

#include "net/monotone.h"

/* Deviations at the start. That of a dense layer is well above the usual sqrt(2): a network that
 * starts far from linear finds sharp features within its short training. */
static const double START_SPLINE = 3, START_BIAS = 0.5, START_DENSE = 2.5, START_SMOOTH = 0.7;

/* Uniform, with mean 0 and this standard deviation. */
static float noise(kf_random *random, double deviation) {
    return (float)((2 * kf_random_uniform(random) - 1) * sqrt(3) * deviation);
}

/* One unit's curve: a random slope, and a random walk over the knots. */
static void start_curve(const kf_examples *examples, size_t first, size_t knots, double deviation,
                        double spline_rate, kf_random *random, float *table, size_t width) {
    float slope = noise(random, deviation);
    float walk = 0;
    float mean_walk = 0;
    for (size_t k = first; k < first + knots; k++) {
        float increment =
            k > first ? noise(random, spline_rate * deviation / sqrt((double)knots)) : 0;
        mean_walk += examples->above[k] * increment;
        table[k * width] = slope * examples->basis[k] + (walk += increment);
    }
    for (size_t k = first; k < first + knots; k++)
        table[k * width] -= mean_walk;
}

static void start_table(const kf_layout *layout, const kf_examples *examples,
                        const kf_descent *descent, kf_random *random, float *table) {
    const kf_grid *grid = &layout->grid;
    for (size_t j = 0; j < grid->features; j++) {
        double deviation = kf_feature_scale_of(descent, j) / sqrt((double)grid->features);
        size_t first = grid->first_slot[j] + KF_FIRST_KNOT_SLOT;
        size_t slots = grid->axis[j].slots - KF_FIRST_KNOT_SLOT;
        for (size_t unit = 0; grid->axis[j].knot && unit < layout->units; unit++)
            start_curve(examples, first, slots, deviation, START_SPLINE * descent->spline_rate,
                        random, table + unit, layout->width);
        for (size_t slot = first; !grid->axis[j].knot && slot < first + slots; slot++)
            for (size_t unit = 0; unit < layout->units; unit++)
                table[slot * layout->width + unit] = noise(random, deviation / 2);
    }
}

void kf_net_start(const kf_layout *layout, const kf_examples *examples, const kf_descent *descent,
                  kf_random *random, float *weights) {
    start_table(layout, examples, descent, random, weights);
    for (size_t unit = 0; unit < layout->units; unit++)
        weights[layout->bias[0] + unit] = noise(random, START_BIAS);
    double dense = descent->starts_smooth ? START_SMOOTH : START_DENSE;
    for (size_t layer = 1; layer < layout->depth; layer++)
        for (size_t in = 0; in < layout->units; in++)
            for (size_t out = 0; out < layout->units; out++)
                weights[layout->weights[layer] + in * layout->width + out] =
                    noise(random, dense / sqrt((double)layout->units));
    kf_net_orient(layout, weights);
}

void kf_net_fill_gaps(const kf_layout *layout, const kf_examples *examples, float *weights) {
    const kf_grid *grid = &layout->grid;
    for (size_t j = 0; j < grid->features; j++) {
        size_t first = grid->first_slot[j];
        size_t end = grid->first_slot[j + 1];
        float mean[KF_MOST_UNITS] = {0};
        for (size_t slot = first; slot < end; slot++)
            for (size_t unit = 0; unit < layout->units; unit++)
                mean[unit] += examples->share[slot] * weights[slot * layout->width + unit];
        size_t last_gap = first + (grid->axis[j].knot ? KF_MISSING_SLOT : KF_RARE_SLOT);
        for (size_t slot = first; slot <= last_gap; slot++)
            if (examples->share[slot] == 0)
                memcpy(weights + slot * layout->width, mean, layout->width * sizeof *mean);
    }
}
