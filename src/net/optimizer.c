#include "net/optimizer.h"

#include <math.h>
#include <string.h>

#include "net/monotone.h"
#include "settings/constants.h"

static size_t curve_floats(const kf_layout *layout) {
    return 3 * layout->grid.features * layout->width;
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
                      .spline_power = state + 2 * width};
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
    optimizer->curves = KF_NEW(arena, float, curve_floats(layout));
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

/* The rate rises over the first steps and then falls to 0. */
static double schedule(double progress) {
    const double peak = kf_constants.warm_up;
    return progress < peak ? progress / peak : (1 - progress) / (1 - peak);
}

/* Nothing else bounds a plain step, and one outlying residual can throw a network off for good. */
static double clipping(const kf_optimizer *optimizer) {
    const double longest_gradient = 2;
    float square = 0;
    for (size_t i = optimizer->layout->bias[0]; i < optimizer->layout->size; i++)
        square += optimizer->gradient[i] * optimizer->gradient[i];
    return fmin(1, longest_gradient / sqrt((double)square));
}

/* v starts as a plain mean of the squares so far, which needs no correction for its start at 0. */
static kf_step plan_step(const kf_optimizer *optimizer, double progress) {
    const kf_descent *descent = &optimizer->descent;
    if (!descent->adaptive)
        return (kf_step){.rate = (float)(descent->rate * clipping(optimizer)), .keep = 1};
    double rate = descent->rate * schedule(progress);
    double memory = fmin(1 - 1 / (double)optimizer->steps, kf_constants.power_memory);
    return (kf_step){(float)rate, (float)exp(-rate * descent->decay), kf_constants.momentum,
                     (float)memory, true};
}

static void step_range(const kf_optimizer *optimizer, size_t first, size_t count,
                       const kf_step *step) {
    optimizer->layout->kernels->step(optimizer->weights + first, optimizer->gradient + first,
                                     optimizer->mean + first, optimizer->power + first, count,
                                     step);
}

/* A curve decays towards its slope, which must therefore keep the constraint too. */
static void constrain_slope(const kf_layout *layout, size_t feature, float *slope) {
    int8_t direction = layout->grid.axis[feature].direction;
    for (size_t unit = 0; direction != 0 && unit < layout->width; unit++)
        if (slope[unit] * (float)(direction * kf_unit_direction(layout, 0, unit)) <= 0)
            slope[unit] = 0;
}

static void step_number(const kf_optimizer *optimizer, size_t feature, const kf_step *step) {
    const kf_descent *descent = &optimizer->descent;
    kf_curve curve = curve_of(optimizer, feature);
    kf_step slope = *step;
    slope.rate *=
        step->adaptive ? kf_constants.curve_rate * kf_feature_scale_of(descent, feature) : 1;
    /* So that a curve of any number of knots bends about as fast. */
    double spline_rate = descent->spline_rate * 12 / (double)(curve.knots + 8);
    if (spline_rate > 0 && descent->jagged && descent->jagged[feature])
        curve.jaggedness = (float)(1 / spline_rate);
    kf_step spline = {(float)(slope.rate * spline_rate),
                      (float)exp(-step->rate * descent->spline_decay)};
    optimizer->layout->kernels->step_curve(&curve, &slope, &spline);
    constrain_slope(optimizer->layout, feature, curve.slope);
}

static void step_table(const kf_optimizer *optimizer, const kf_step *step) {
    const kf_layout *layout = optimizer->layout;
    kf_step categories = *step;
    categories.keep *= (float)exp(-step->rate * optimizer->descent.category_decay);
    for (size_t at = 0; at < layout->features_used; at++) {
        size_t j = layout->used ? layout->used[at] : at;
        const kf_axis *axis = &layout->grid.axis[j];
        categories.rate = step->rate * kf_feature_scale_of(&optimizer->descent, j);
        size_t plain_slots = axis->knot ? KF_FIRST_KNOT_SLOT : axis->slots;
        step_range(optimizer, layout->grid.first_slot[j] * layout->width,
                   plain_slots * layout->width, &categories);
        if (axis->knot)
            step_number(optimizer, j, step);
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
    step.rate *= kf_constants.output_rate;
    step_range(optimizer, layout->output_weights, layout->size - layout->output_weights, &step);
    if (optimizer->fast)
        move_fast_weights(optimizer);
    kf_net_constrain(layout, optimizer->weights);
}

/* `mean` is that of `count` arrays so far. */
static void add_to_mean(float *restrict mean, size_t count, const float *restrict more,
                        size_t size) {
    float share = 1 / (float)(count + 1);
    for (size_t i = 0; i < size; i++)
        mean[i] = (1 - share) * mean[i] + share * more[i];
}

void kf_optimizers_meet(const kf_optimizer *optimizers, size_t count) {
    const kf_optimizer *first = optimizers;
    size_t weights = first->layout->size, curves = curve_floats(first->layout);
    for (size_t i = 1; i < count; i++) {
        add_to_mean(first->weights, i, optimizers[i].weights, weights);
        add_to_mean(first->curves, i, optimizers[i].curves, curves);
    }
    for (size_t i = 1; i < count; i++) {
        memcpy(optimizers[i].weights, first->weights, weights * sizeof(float));
        memcpy(optimizers[i].curves, first->curves, curves * sizeof(float));
    }
}
