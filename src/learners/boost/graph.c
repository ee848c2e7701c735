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

/* A copy of a tapped network, whose output layer holds the head's weights on its units. */
static void copy_tap(const kf_boost_state *state, size_t tap, const float *weights, double factor,
                     kf_graph_layer *layer, kf_arena *arena) {
    const kf_layout *layout = &state->ensemble.layout;
    const kf_units *units = &state->head->units;
    copy_network(layout, weights, layer, arena);
    if (arena->failed)
        return;
    const kf_graph_layer *output = &layer[layout->depth];
    memset(output->weights, 0, layout->width * layout->outputs * sizeof(float));
    for (size_t k = 0, first = tap * KF_TAPPED_UNITS; k < layout->outputs; k++) {
        double bias = 0;
        for (size_t unit = 0; unit < kf_least(layout->width, KF_TAPPED_UNITS); unit++) {
            double weight =
                units->weights[k * KF_HEAD_UNITS + first + unit] * units->scale / factor;
            output->weights[unit * layout->outputs + k] = (float)weight;
            bias -= weight * units->centre[first + unit];
        }
        output->bias[k] = (float)bias;
    }
}

/* A network that the ensemble lacks is one of zeros, so that no array is empty. */
static void copy_networks(const kf_boost_state *state, kf_graph *graph, kf_arena *arena) {
    const kf_ensemble *ensemble = &state->ensemble;
    size_t count = ensemble->chains * ensemble->rounds;
    size_t slow = kf_most(count, 1);
    const float *zeros = KF_NEW(arena, float, ensemble->layout.size);
    graph->networks = slow + graph->head.networks;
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

static void tabulate_curve(const kf_head *head, size_t feature, size_t part, float *table) {
    size_t outputs = head->basis.loss.outputs;
    for (size_t slot = 0; slot < head->basis.grid.axis[feature].slots; slot++)
        for (size_t k = 0; k < outputs; k++)
            *table++ = (float)kf_curve_at(head, feature, slot, kf_weights_at(part, outputs) + k);
}

static kf_graph_part part_of(const kf_head *head, size_t part, const kf_graph_feature *feature,
                             size_t level_rows, kf_arena *arena) {
    const kf_grid *grid = &head->basis.grid;
    size_t outputs = head->basis.loss.outputs, at = kf_weights_at(part, outputs);
    size_t row_bytes = outputs * sizeof(float);
    float *constant = kf_alloc(arena, 1, row_bytes);
    float *levels = kf_alloc(arena, level_rows, row_bytes);
    float *curves = kf_alloc(arena, (size_t)grid->first_slot[grid->features] + 1, row_bytes);
    kf_graph_part made = {0, constant, levels, curves};
    for (size_t j = 0; !arena->failed && j < kf_head_features(head); j++) {
        const kf_head_group *group = kf_group_of(head, j);
        for (size_t slot = 0; slot < feature[j].levels; slot++)
            memcpy(levels + (feature[j].first_level + slot) * outputs,
                   kf_record(&group->slots, slot) + at, row_bytes);
        if (!head->levels_only && kf_head_has_curve(head, j))
            tabulate_curve(head, j, part, curves + grid->first_slot[j] * outputs);
    }
    if (arena->failed || head->levels_only)
        return made;
    memcpy(constant, kf_record(&head->group[KF_CONSTANT].slots, 0) + at, row_bytes);
    made.slope = kf_record(&head->group[KF_SCORE].slots, 0)[at];
    return made;
}

/* A head has weights on the units as soon as it has any that fade. */
static kf_graph_head head_of(const kf_head *head, kf_graph_feature *feature, kf_arena *arena) {
    if (head->levels_only && !kf_head_has_levels(head))
        return (kf_graph_head){0};
    bool fades = !head->levels_only && head->units.weights;
    kf_graph_head made = {fades ? KF_PARTS : 1, .levels = 1, .networks = fades ? KF_TAPS : 0,
                          .fade = head->present.fade};
    for (size_t j = 0; j < kf_head_features(head); j++) {
        const kf_head_group *group = kf_group_of(head, j);
        bool counts = head->levels_only ? group->is_wide : group->kind == KF_LEVELS;
        feature[j].first_level = made.levels;
        made.levels += feature[j].levels = counts ? group->slots.count : 0;
    }
    for (size_t part = 0; part < made.parts; part++)
        made.part[part] = part_of(head, part, feature, made.levels, arena);
    return made;
}

kf_status kf_boost_graph(const void *opaque, const kf_shape *shape, kf_graph_feature *feature,
                         kf_arena *arena, kf_error *error, kf_graph *graph) {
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
                        .link = kf_classifies(&ensemble->loss)     ? KF_LINK_SOFTMAX
                                : kf_has_log_link(&ensemble->loss) ? KF_LINK_EXP
                                                                   : KF_LINK_LINEAR,
                        .centre = ensemble->loss.centre,
                        .scale = ensemble->loss.scale,
                        .head = head_of(state->head, feature, arena)};
    copy_networks(state, graph, arena);
    find_steps(graph, arena);
    return kf_arena_check(arena, error);
}
