#include "net/optimizer.h"

#include <math.h>
#include <string.h>

/* Uniform, with mean 0 and this standard deviation. */
static float noise(kf_random *random, double deviation) {
    return (float)((2 * kf_random_uniform(random) - 1) * sqrt(3) * deviation);
}

/* One unit's curve: a random slope, and a random walk over the knots. */
static void start_curve(const kf_examples *examples, size_t first, size_t knots, double deviation,
                        double bend, kf_random *random, float *table, size_t width) {
    float slope = noise(random, deviation);
    float walk = 0;
    float mean_walk = 0;
    for (size_t k = first; k < first + knots; k++) {
        float increment = k > first ? noise(random, bend * deviation / sqrt((double)knots)) : 0;
        mean_walk += examples->above[k] * increment;
        table[k * width] = slope * examples->basis[k] + (walk += increment);
    }
    for (size_t k = first; k < first + knots; k++)
        table[k * width] -= mean_walk;
}

static void start_table(const kf_layout *layout, const kf_examples *examples, double bend,
                        kf_random *random, float *table) {
    const kf_grid *grid = &layout->grid;
    double deviation = 1 / sqrt((double)grid->features);
    for (size_t j = 0; j < grid->features; j++) {
        size_t first = grid->first_slot[j] + KF_FIRST_KNOT_SLOT;
        size_t slots = grid->axis[j].slots - KF_FIRST_KNOT_SLOT;
        for (size_t unit = 0; grid->axis[j].knot && unit < layout->units; unit++)
            start_curve(examples, first, slots, deviation, 3 * bend, random, table + unit,
                        layout->width);
        for (size_t slot = first; !grid->axis[j].knot && slot < first + slots; slot++)
            for (size_t unit = 0; unit < layout->units; unit++)
                table[slot * layout->width + unit] = noise(random, 0.5 * deviation);
    }
}

void kf_net_start(const kf_layout *layout, const kf_examples *examples, double bend,
                  kf_random *random, float *weights) {
    start_table(layout, examples, bend, random, weights);
    for (size_t unit = 0; unit < layout->units; unit++)
        weights[layout->bias[0] + unit] = noise(random, 0.5);
    for (size_t layer = 1; layer < layout->depth; layer++)
        for (size_t in = 0; in < layout->units; in++)
            for (size_t out = 0; out < layout->units; out++)
                weights[layout->weights[layer] + in * layout->width + out] =
                    noise(random, 2.5 / sqrt((double)layout->units));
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

static kf_curve curve_of(const kf_optimizer *optimizer, size_t feature) {
    const kf_examples *examples = optimizer->examples;
    const kf_grid *grid = &optimizer->layout->grid;
    size_t width = optimizer->layout->width;
    size_t first = grid->first_slot[feature] + KF_FIRST_KNOT_SLOT;
    float *state = optimizer->curves + 3 * feature * width;
    return (kf_curve){.knots = grid->axis[feature].slots - KF_FIRST_KNOT_SLOT,
                      .width = width,
                      .basis = examples->basis + first,
                      .above = examples->above + first,
                      .gain = examples->gain + first,
                      .own = examples->own + first,
                      .table = optimizer->weights + first * width,
                      .gradient = optimizer->gradient + first * width,
                      .slope = state,
                      .slope_power = state + width,
                      .bend_power = state + 2 * width};
}

/* Only the table is ever stored, so its slope is found again by least squares. */
static void recover_slope(const kf_optimizer *optimizer, size_t feature) {
    kf_curve curve = curve_of(optimizer, feature);
    const float *share = optimizer->examples->share + (curve.basis - optimizer->examples->basis);
    float square = 1e-6F;
    for (size_t k = 0; k < curve.knots; k++)
        square += share[k] * curve.basis[k] * curve.basis[k];
    for (size_t k = 0; k < curve.knots; k++)
        for (size_t unit = 0; unit < curve.width; unit++)
            curve.slope[unit] +=
                share[k] * curve.basis[k] / square * curve.table[k * curve.width + unit];
}

kf_status kf_optimizer_new(const kf_layout *layout, const kf_examples *examples, kf_descent descent,
                           float *weights, kf_arena *arena, kf_error *error,
                           kf_optimizer *optimizer) {
    *optimizer = (kf_optimizer){layout, examples, descent, .weights = weights};
    optimizer->gradient = KF_NEW(arena, float, layout->size);
    optimizer->mean = KF_NEW(arena, float, layout->size);
    optimizer->power = KF_NEW(arena, float, layout->size);
    optimizer->curves = KF_NEW(arena, float, 3 * layout->grid.features * layout->width);
    if (descent.fast_scale > 0) {
        optimizer->fast = KF_NEW(arena, float, layout->size);
        optimizer->previous = kf_copy(arena, weights, layout->size, sizeof *weights);
    }
    KF_TRY(kf_arena_check(arena, error));
    for (size_t j = 0; j < layout->grid.features; j++)
        if (layout->grid.axis[j].knot)
            recover_slope(optimizer, j);
    return KF_OK;
}

/* The rate rises over the first tenth of the steps and then falls to 0. */
static double schedule(double progress) {
    const double peak = 0.1;
    return progress < peak ? progress / peak : (1 - progress) / (1 - peak);
}

/* v starts as a plain mean of the squares so far, which needs no correction for its start at 0. */
static kf_step plan_step(const kf_optimizer *optimizer, double progress) {
    const kf_descent *descent = &optimizer->descent;
    if (!descent->adaptive)
        return (kf_step){.rate = (float)descent->rate, .keep = 1};
    double rate = descent->rate * schedule(progress);
    double memory = fmin(1 - 1 / (double)optimizer->steps, 0.98);
    return (kf_step){(float)rate, (float)exp(-rate * descent->decay), (float)0.9, (float)memory,
                     true};
}

static void step_range(const kf_optimizer *optimizer, size_t first, size_t count,
                       const kf_step *step) {
    optimizer->layout->kernels->step(optimizer->weights + first, optimizer->gradient + first,
                                     optimizer->mean + first, optimizer->power + first, count,
                                     step);
}

static void step_table(const kf_optimizer *optimizer, const kf_step *step) {
    const kf_layout *layout = optimizer->layout;
    /* A curve divides its momentum by its own size, not by the gradient's as Adam does. On a noisy
     * gradient that makes a step about four times as long. */
    kf_step slope = *step;
    slope.rate *= step->adaptive ? (float)0.3 : 1;
    kf_step bend = {.keep = (float)exp(-step->rate * optimizer->descent.bend_decay)};
    kf_step rows = *step;
    rows.rate *= (float)1;
    rows.keep =
        (float)exp(-step->rate * (optimizer->descent.decay + 1.5 * optimizer->descent.bend_decay));
    for (size_t j = 0; j < layout->grid.features; j++) {
        const kf_axis *axis = &layout->grid.axis[j];
        size_t plain_slots = axis->knot ? KF_FIRST_KNOT_SLOT : axis->slots;
        step_range(optimizer, layout->grid.first_slot[j] * layout->width,
                   plain_slots * layout->width, &rows);
        if (!axis->knot)
            continue;
        kf_curve curve = curve_of(optimizer, j);
        /* A curve of any number of knots bends about as fast. */
        bend.rate = (float)(slope.rate * optimizer->descent.bend * 12 / (double)(curve.knots + 8));
        if (bend.rate > 0 && optimizer->descent.jagged && optimizer->descent.jagged[j])
            curve.jaggedness = (float)(1 * slope.rate) / bend.rate;
        layout->kernels->step_curve(&curve, &slope, &bend);
    }
}

/* Each weight is slow + fast. The fast part repeats the last step `fast_scale` times, and fades. */
static void move_fast_weights(const kf_optimizer *optimizer) {
    float scale = (float)optimizer->descent.fast_scale;
    float decay = (float)optimizer->descent.fast_decay;
    for (size_t i = 0; i < optimizer->layout->size; i++) {
        float change =
            scale * (optimizer->weights[i] - optimizer->previous[i]) - decay * optimizer->fast[i];
        optimizer->fast[i] += change;
        optimizer->previous[i] = optimizer->weights[i] += change;
    }
}

void kf_optimizer_step(kf_optimizer *optimizer, double progress) {
    const kf_layout *layout = optimizer->layout;
    optimizer->steps++;
    kf_step step = plan_step(optimizer, progress);
    step_table(optimizer, &step);
    step_range(optimizer, layout->bias[0], layout->output_weights - layout->bias[0], &step);
    step.rate *= (float)1.5;
    step_range(optimizer, layout->output_weights, layout->size - layout->output_weights, &step);
    if (optimizer->fast)
        move_fast_weights(optimizer);
}
