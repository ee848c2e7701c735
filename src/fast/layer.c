#include "fast/layer.h"

#include <string.h>

#include "base/sizes.h"
#include "fast/newton.h"
#include "net/monotone.h"

static kf_fast_layer *without_filters(const kf_shape *shape, kf_arena *arena) {
    kf_fast_layer *layer = KF_NEW(arena, kf_fast_layer, 1);
    kf_offset_index index = kf_offset_index_of(shape, arena);
    float *trend = KF_NEW(arena, float, shape->features);
    if (arena->failed)
        return NULL;
    layer->index = index;
    layer->trend = trend;
    layer->outputs = kf_shape_outputs(shape);
    return layer;
}

/* A row has an offset in each categorical column, and together they must not outweigh it. */
static kf_filter_prior prior_for(const kf_fast_layer *layer, size_t filter) {
    size_t columns = 0;
    for (size_t j = 0; j < layer->index.features; j++)
        columns += kf_has_offsets(&layer->index, j);
    kf_filter_prior prior = kf_constants.filter[filter];
    prior.category /= sqrtf((float)kf_most(columns, 1) / 3);
    return prior;
}

static void start_filters(kf_fast_layer *layer, kf_arena *arena) {
    for (size_t f = 0; f < KF_FILTERS; f++)
        layer->filter[f] = kf_filter_new(prior_for(layer, f), kf_offset_count(&layer->index),
                                         layer->outputs, arena);
}

kf_fast_layer *kf_fast_layer_new(const kf_shape *shape, const float *base, kf_arena *arena) {
    kf_fast_layer *layer = without_filters(shape, arena);
    if (!layer)
        return NULL;
    start_filters(layer, arena);
    layer->additive = kf_additive_new(layer->index, layer->outputs, base, arena);
    return arena->failed ? NULL : layer;
}

kf_fast_layer *kf_fast_layer_copy(const kf_fast_layer *old, const kf_shape *shape,
                                  kf_arena *arena) {
    kf_fast_layer *layer = without_filters(shape, arena);
    if (!layer)
        return NULL;
    start_filters(layer, arena);
    layer->additive = kf_additive_copy(&old->additive, layer->index, arena);
    if (arena->failed)
        return NULL;
    for (size_t f = 0; f < KF_FILTERS; f++)
        kf_filter_copy(&old->filter[f], &old->index, &layer->index, &layer->filter[f]);
    memcpy(layer->centre, old->centre, sizeof layer->centre);
    memcpy(layer->trend, old->trend, old->index.features * sizeof *layer->trend);
    layer->has_filters = old->has_filters;
    layer->scale = old->scale;
    layer->blend = old->blend;
    layer->mean_weight = old->mean_weight;
    layer->rows_weighed = old->rows_weighed;
    return layer;
}

/* A few rows may be far more alike than the next will be, so their mean counts as spread too. */
void kf_fast_layer_centre(kf_fast_layer *layer, const float *hidden, size_t count) {
    double variance = 0;
    for (size_t unit = 0; unit < KF_FAST_UNITS; unit++) {
        double mean = 0;
        for (size_t i = 0; i < count; i++)
            mean += hidden[i * KF_FAST_UNITS + unit] / (double)count;
        for (size_t i = 0; i < count; i++)
            variance += pow(hidden[i * KF_FAST_UNITS + unit] - mean, 2) / (double)count;
        variance += mean * mean / (double)count;
        layer->centre[unit] = isfinite(mean) ? (float)mean : 0;
    }
    layer->scale = variance > 1e-12 ? (float)(1 / sqrt(variance)) : 0;
    layer->has_filters = true;
}

/* The correction reads the hidden units as they are, so their centre and scale go into its weights.
 */
static void add_filter(const kf_fast_layer *layer, const kf_filter *filter, float share,
                       kf_correction *correction) {
    for (size_t k = 0; k < layer->outputs; k++) {
        const float *from = filter->weights + k * filter->inputs;
        float *to = correction->weights + k * KF_FAST_INPUTS;
        to[0] += share * from[0];
        for (size_t d = 1; d < filter->inputs; d++) {
            to[d] += share * layer->scale * from[d];
            to[0] -= share * layer->scale * from[d] * layer->centre[d - 1];
        }
    }
    for (size_t i = 0; i < filter->slots * layer->outputs; i++)
        correction->offset[i] += share * filter->offset[i];
}

static void add_additive(const kf_additive *additive, const kf_loss *loss, const kf_grid *grid,
                         const float *base, float share, kf_correction *correction) {
    correction->slope -= share;
    for (size_t k = 0; k < additive->outputs; k++)
        correction->weights[k * KF_FAST_INPUTS] += share * (additive->effect[k] - base[k]);
    correction->weights[0] -= share * kf_additive_level_noise(additive, loss, base);
    kf_additive_add_to(additive, grid, share, correction->curve, correction->offset);
}

static void constrain_curves(const kf_grid *grid, kf_correction *correction) {
    size_t outputs = correction->outputs;
    for (size_t j = 0; j < grid->features; j++) {
        const kf_axis *axis = &grid->axis[j];
        float *curve = correction->curve + (j * KF_CURVE_SLOTS + KF_FIRST_KNOT_SLOT) * outputs;
        for (size_t k = 0; axis->direction && k < outputs; k++)
            kf_make_monotone(curve + k, kf_blocks(kf_axis_gaps(axis), kf_curve_stride(axis)) + 1,
                             outputs, axis->direction * kf_output_direction(outputs, k));
    }
}

kf_correction kf_fast_layer_correction(const kf_fast_layer *layer, const kf_loss *loss,
                                       const kf_grid *grid, const float *base, kf_arena *arena) {
    const double *share = layer->blend.weight;
    bool counts = false;
    for (size_t term = 0; term < KF_BLEND_TERMS; term++)
        counts |= share[term] != 0;
    if (!counts)
        return (kf_correction){0};
    size_t offsets = kf_offset_count(&layer->index) * layer->outputs;
    size_t weights = layer->outputs * KF_FAST_INPUTS;
    kf_correction correction = {layer->outputs,
                                layer->index,
                                kf_clock_of(grid, layer->trend),
                                (float)share[KF_SLOPE_TERM],
                                KF_NEW(arena, float, weights),
                                KF_NEW(arena, float, offsets)};
    correction.curve = KF_NEW(arena, float, kf_curve_floats(&correction));
    if (arena->failed)
        return (kf_correction){0};
    for (size_t f = 0; f < KF_FILTERS; f++)
        add_filter(layer, &layer->filter[f], (float)share[f], &correction);
    add_additive(&layer->additive, loss, grid, base, (float)share[KF_ADDITIVE_TERM], &correction);
    constrain_curves(grid, &correction);
    bool sound = kf_scores_are_sound(correction.weights, weights) &&
                 kf_scores_are_sound(correction.offset, offsets) &&
                 kf_scores_are_sound(correction.curve, kf_curve_floats(&correction));
    return sound ? correction : (kf_correction){0};
}

void kf_fast_layer_save(const kf_fast_layer *layer, kf_writer *out) {
    kf_write_u8(out, layer != NULL);
    if (!layer)
        return;
    kf_write(out, layer->centre, sizeof layer->centre);
    kf_write_f64(out, layer->scale);
    kf_write_f64(out, layer->mean_weight);
    kf_write_f64(out, layer->rows_weighed);
    kf_write(out, layer->trend, layer->index.features * sizeof *layer->trend);
    kf_blend_save(&layer->blend, out);
    kf_additive_save(&layer->additive, out);
    kf_write_u8(out, layer->has_filters);
    for (size_t f = 0; layer->has_filters && f < KF_FILTERS; f++)
        kf_filter_save(&layer->filter[f], out);
}

const kf_fast_layer *kf_fast_layer_load(kf_reader *in, const kf_shape *shape, kf_arena *arena) {
    kf_fast_layer *layer = kf_read_u8(in) ? without_filters(shape, arena) : NULL;
    if (!layer)
        return NULL;
    const float *centre = kf_read_floats(in, arena, KF_FAST_UNITS);
    if (centre)
        memcpy(layer->centre, centre, sizeof layer->centre);
    double scale = kf_read_f64(in);
    layer->scale = kf_expect(in, scale >= 0 && scale < 1e9) ? (float)scale : 0;
    layer->mean_weight = kf_read_f64(in);
    layer->rows_weighed = kf_read_f64(in);
    kf_expect(in, layer->mean_weight >= 0 && layer->rows_weighed >= 0);
    layer->trend = kf_read_floats(in, arena, shape->features);
    layer->blend = kf_blend_load(in);
    layer->additive = kf_additive_load(in, layer->index, layer->outputs, arena);
    layer->has_filters = kf_read_u8(in);
    if (!layer->has_filters && layer->additive.effect)
        start_filters(layer, arena);
    for (size_t f = 0; layer->has_filters && f < KF_FILTERS; f++)
        layer->filter[f] = kf_filter_load(in, prior_for(layer, f), kf_offset_count(&layer->index),
                                          layer->outputs, arena);
    return layer;
}
