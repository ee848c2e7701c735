/* The graph of a `boost` model. */
#include <math.h>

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

static void copy_network(const kf_layout *layout, const float *weights, kf_graph_layer *layer,
                         kf_arena *arena) {
    size_t slots = (size_t)layout->grid.first_slot[layout->grid.features] + 1;
    for (size_t l = 0; l < layout->depth; l++) {
        layer[l] = kf_graph_layer_new(l ? layout->units : slots, layout->units, arena);
        kf_graph_layer_fill(&layer[l], weights + layout->weights[l], layout->width, 1,
                            weights + layout->bias[l]);
    }
    layer[layout->depth] = kf_graph_layer_new(layout->units, layout->outputs, arena);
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

static kf_graph graph_of(const void *state, const kf_shape *shape, kf_graph_feature *feature,
                         kf_arena *arena) {
    static const kf_link LINKS[KF_LOSS_KINDS] = {
        [KF_TWEEDIE] = KF_LINK_EXP, [KF_SOFTMAX] = KF_LINK_SOFTMAX};
    const kf_ensemble *ensemble = &((const kf_boost_state *)state)->ensemble;
    const kf_layout *layout = &ensemble->layout;
    kf_graph graph = {.float_positions = true,
                      .networks = ensemble->chains * ensemble->rounds,
                      .layers = layout->depth + 1,
                      .activation = KF_SILU,
                      .base = ensemble->base,
                      .factor = ensemble->inverse_temperature / (double)ensemble->chains,
                      .link = LINKS[ensemble->loss.kind],
                      .centre = ensemble->loss.centre,
                      .scale = ensemble->loss.scale};
    for (size_t j = 0; j < shape->features; j++)
        feature[j] = feature_of_axis(&layout->grid.axis[j], &shape->feature[j],
                                     layout->grid.first_slot[j], arena);
    /* A model without networks is its base. It gets one of zeros, so that no array is empty. */
    const float *zeros = graph.networks ? NULL : KF_NEW(arena, float, layout->size);
    graph.networks += zeros != NULL;
    graph.layer = kf_alloc(arena, graph.networks, graph.layers * sizeof *graph.layer);
    for (size_t n = 0; graph.layer && n < graph.networks; n++)
        copy_network(layout, zeros ? zeros : ensemble->network[n], graph.layer + n * graph.layers,
                     arena);
    find_steps(&graph, arena);
    return graph;
}

kf_status kf_boost_graph(const void *state, const kf_shape *shape, kf_graph_feature *feature,
                         kf_arena *arena, kf_error *error, kf_graph *graph) {
    *graph = graph_of(state, shape, feature, arena);
    return kf_arena_check(arena, error);
}
