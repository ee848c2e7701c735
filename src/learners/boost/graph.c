/* The graph of a `boost` model. */
#include <math.h>
#include <string.h>

#include "base/sizes.h"
#include "learners/boost/state.h"

static kf_graph_feature feature_of_axis(const kf_axis *axis, const kf_feature *kind,
                                        size_t first_slot, kf_arena *arena) {
    if (!kind->categorical && axis->knot)
        return (kf_graph_feature){first_slot, axis->slots - KF_FIRST_KNOT_SLOT, axis->knot};
    float *position = KF_NEW(arena, float, kind->categories);
    for (size_t c = 0; position && c < kind->categories; c++)
        position[c] = kf_axis_position(axis, (double)c);
    return (kf_graph_feature){first_slot, .position = position,
                              .unseen_position = kf_axis_position(axis, KF_UNSEEN)};
}

/* The units that fill the last vector start at 0, but learn too, so the graph needs them. */
static void copy_network(const kf_layout *layout, const float *weights, kf_graph_layer *layer,
                         kf_arena *arena) {
    size_t slots = (size_t)layout->grid.first_slot[layout->grid.features] + 1;
    for (size_t l = 0; l < layout->depth; l++) {
        layer[l] = kf_graph_layer_new(l ? layout->width : slots, layout->width, arena);
        kf_graph_layer_fill(&layer[l], weights + layout->weights[l], layout->width, 1,
                            weights + layout->bias[l]);
    }
    layer[layout->depth] = kf_graph_layer_new(layout->width, layout->outputs, arena);
    kf_graph_layer_fill(&layer[layout->depth], weights + layout->output_weights, 1, layout->width,
                        weights + layout->output_bias);
}

/* The step of which all entries are 16-bit multiples, or 0. */
static float common_step(const kf_graph_layer *table) {
    const float *end = table->weights + table->inputs * table->outputs;
    float largest = 0x1p-60F;
    for (const float *entry = table->weights; entry < end; entry++)
        largest = fmaxf(largest, fabsf(*entry));
    float step = ldexpf(1, ilogbf(largest) - 14);
    for (const float *entry = table->weights; entry < end; entry++)
        if (*entry / step != floorf(*entry / step))
            return 0;
    return step;
}

static void find_steps(kf_graph *graph, kf_arena *arena) {
    float *step = KF_NEW(arena, float, graph->networks);
    if (!graph->layer || arena->failed)
        return;
    for (size_t n = 0; n < graph->networks; n++) {
        step[n] = common_step(&graph->layer[n * graph->layers]);
        if (step[n] == 0)
            return;
    }
    graph->step = step;
}

/* A copy of a tapped network, whose output layer holds the correction's weights. */
static void copy_tap(const kf_boost_state *state, size_t tap, const float *weights, double factor,
                     kf_graph_layer *layer, kf_arena *arena) {
    const kf_layout *layout = &state->ensemble.layout;
    copy_network(layout, weights, layer, arena);
    if (arena->failed)
        return;
    const kf_graph_layer *output = &layer[layout->depth];
    for (size_t k = 0; k < layout->outputs; k++) {
        const float *own = state->correction.weights + k * KF_FAST_INPUTS;
        output->bias[k] = tap ? 0 : (float)(own[0] / factor);
        for (size_t unit = 0; unit < layout->width; unit++)
            output->weights[unit * layout->outputs + k] =
                unit < KF_TAPPED_UNITS ? (float)(own[1 + tap * KF_TAPPED_UNITS + unit] / factor)
                                       : 0;
    }
}

/* A network that the ensemble lacks is one of zeros, so that no array is empty. */
static void copy_networks(const kf_boost_state *state, kf_graph *graph, kf_arena *arena) {
    const kf_ensemble *ensemble = &state->ensemble;
    size_t count = ensemble->chains * ensemble->rounds;
    size_t slow = kf_most(count, 1);
    const float *zeros = KF_NEW(arena, float, ensemble->layout.size);
    graph->networks = slow + graph->correction.networks;
    graph->layer = kf_alloc(arena, graph->networks, graph->layers * sizeof *graph->layer);
    for (size_t n = 0; !arena->failed && n < graph->networks; n++) {
        size_t source = n < slow ? n : kf_tapped_network(ensemble, n - slow);
        const float *weights = source < count ? ensemble->network[source] : zeros;
        kf_graph_layer *layer = graph->layer + n * graph->layers;
        if (n < slow)
            copy_network(&ensemble->layout, weights, layer, arena);
        else
            copy_tap(state, n - slow, weights, graph->factor, layer, arena);
    }
}

static const float *curves_on_grid(const kf_correction *own, const kf_grid *grid, kf_arena *arena) {
    float *table =
        kf_alloc(arena, (size_t)grid->first_slot[grid->features] + 1, own->outputs * sizeof *table);
    for (size_t j = 0; table && j < grid->features; j++)
        for (size_t slot = 0; slot < grid->axis[j].slots; slot++)
            kf_correct_by_curve(own, grid, j, (float)slot,
                                table + (grid->first_slot[j] + slot) * own->outputs);
    return table;
}

static kf_graph_correction correction_of(const kf_boost_state *state, kf_graph_feature *feature,
                                         kf_arena *arena) {
    const kf_correction *own = &state->correction;
    if (!kf_corrects(own))
        return (kf_graph_correction){0};
    size_t slots = kf_offset_count(&own->index);
    float *offset = kf_alloc(arena, 1 + slots, own->outputs * sizeof *offset);
    if (offset)
        memcpy(offset + own->outputs, own->offset, slots * own->outputs * sizeof *offset);
    for (size_t j = 0; j < own->index.features; j++) {
        feature[j].first_offset = 1 + own->index.first_slot[j];
        feature[j].offsets = own->index.first_slot[j + 1] - own->index.first_slot[j];
    }
    kf_graph_correction correction = {KF_TAPS, own->slope, 1 + slots, offset,
                                      curves_on_grid(own, &state->ensemble.layout.grid, arena)};
    if (own->clock.direction) {
        correction.clock_feature = own->clock.feature;
        correction.clock_position = kf_present_position(own->clock, &state->ensemble.layout.grid);
    }
    return correction;
}

static void copy_effects(const kf_effects *own, kf_graph_feature *feature, kf_arena *arena,
                         kf_graph *graph) {
    if (own->features == 0)
        return;
    graph->effects = 1;
    for (size_t j = 0; j < own->features; j++) {
        feature[j].first_effect = graph->effects;
        graph->effects += feature[j].effects = own->table[j].categories;
    }
    float *effect = kf_alloc(arena, graph->effects, own->outputs * sizeof *effect);
    graph->effect = effect;
    for (size_t j = 0; effect && j < own->features; j++)
        if (feature[j].effects > 0)
            memcpy(effect + feature[j].first_effect * own->outputs, own->table[j].effect,
                   feature[j].effects * own->outputs * sizeof *effect);
}

kf_status kf_boost_graph(const void *opaque, const kf_shape *shape, kf_graph_feature *feature,
                         kf_arena *arena, kf_error *error, kf_graph *graph) {
    static const kf_link LINKS[KF_LOSS_KINDS] = {
        [KF_TWEEDIE] = KF_LINK_EXP, [KF_SOFTMAX] = KF_LINK_SOFTMAX};
    const kf_boost_state *state = opaque;
    const kf_ensemble *ensemble = &state->ensemble;
    const kf_layout *layout = &ensemble->layout;
    for (size_t j = 0; j < shape->features; j++)
        feature[j] = feature_of_axis(&layout->grid.axis[j], &shape->feature[j],
                                     layout->grid.first_slot[j], arena);
    *graph = (kf_graph){.float_positions = true,
                        .layers = layout->depth + 1,
                        .activation = layout->grid.monotone ? KF_SMELU : KF_SILU,
                        .base = ensemble->base,
                        .factor = ensemble->inverse_temperature / (double)ensemble->chains,
                        .link = LINKS[ensemble->loss.kind],
                        .centre = ensemble->loss.centre,
                        .scale = ensemble->loss.scale,
                        .correction = correction_of(state, feature, arena)};
    copy_effects(&ensemble->effects, feature, arena, graph);
    copy_networks(state, graph, arena);
    find_steps(graph, arena);
    return kf_arena_check(arena, error);
}
