/* The graph of a `dual` model. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "learners/dual/dual.h"

/* A clipped line is a table of three knots: the two limits and, for precision, the centre. */
enum { LINE_KNOTS = 3 };

static size_t slots_of(const kf_mlp_feature *input) {
    return 1 + (input->categorical ? input->units : LINE_KNOTS);
}

static void set_slot(const kf_graph_layer *table, size_t slot, const kf_layers *layers, size_t unit,
                     float signal) {
    for (size_t h = 0; h < table->outputs; h++)
        table->weights[slot * table->outputs + h] =
            signal * layers->input[unit * layers->width + h];
}

static kf_graph_feature tabulate_category(const kf_dual_state *state, const kf_mlp_feature *input,
                                          size_t categories, const kf_graph_layer *table,
                                          size_t first_slot, kf_arena *arena) {
    float *position = KF_NEW(arena, float, categories);
    for (size_t c = 0; position && c < input->units; c++) {
        position[c] = (float)(1 + c);
        set_slot(table, first_slot + 1 + c, &state->net.layers, input->first + c, 1);
    }
    return (kf_graph_feature){first_slot, .position = position};
}

static kf_graph_feature tabulate_number(const kf_dual_state *state, const kf_mlp_feature *input,
                                        const kf_graph_layer *table, size_t first_slot,
                                        kf_arena *arena) {
    const kf_layers *layers = &state->net.layers;
    double *knot = KF_NEW(arena, double, LINE_KNOTS);
    size_t knots = input->scaling.spread > 0 ? LINE_KNOTS : 1;
    if (input->units > 1)
        set_slot(table, first_slot, layers, input->first + 1, 1);
    for (size_t k = 0; knot && knots == LINE_KNOTS && k < knots; k++) {
        float signal = ((float)k - 1) * state->inputs.limit;
        knot[k] =
            fmax(-DBL_MAX, fmin(input->scaling.center + signal * input->scaling.spread, DBL_MAX));
        set_slot(table, first_slot + 1 + k, layers, input->first, signal);
    }
    return (kf_graph_feature){first_slot, knots, knot};
}

static kf_graph graph_of(const void *opaque, const kf_shape *shape, kf_graph_feature *feature,
                         kf_arena *arena) {
    const kf_dual_state *state = opaque;
    const kf_layers *layers = &state->net.layers;
    size_t slots = 1;
    for (size_t j = 0; j < shape->features; j++)
        slots += slots_of(&state->inputs.feature[j]);
    kf_graph_layer layer[] = {kf_graph_layer_new(slots, state->net.units, arena),
                              kf_graph_layer_new(state->net.units, layers->outputs, arena)};
    if (arena->failed)
        return (kf_graph){0};
    memcpy(layer[0].bias, layers->hidden_bias, state->net.units * sizeof(float));
    kf_graph_layer_fill(&layer[1], layers->output, 1, layers->width, layers->output_bias);
    for (size_t j = 0, first = 0; j < shape->features; j++) {
        const kf_mlp_feature *input = &state->inputs.feature[j];
        feature[j] =
            input->categorical
                ? tabulate_category(state, input, shape->feature[j].categories, layer, first, arena)
                : tabulate_number(state, input, layer, first, arena);
        first += slots_of(input);
    }
    return (kf_graph){.networks = 1,
                      .layers = 2,
                      .layer = kf_copy(arena, layer, 2, sizeof *layer),
                      .activation = KF_SIGMOID,
                      .base = KF_NEW(arena, float, layers->outputs),
                      .factor = 1,
                      .link = state->regression ? KF_LINK_LINEAR : KF_LINK_SIGMOIDS,
                      .centre = state->target.center,
                      .scale = state->target.spread};
}

kf_status kf_dual_graph(const void *state, const kf_shape *shape, kf_graph_feature *feature,
                        kf_arena *arena, kf_error *error, kf_graph *graph) {
    *graph = graph_of(state, shape, feature, arena);
    return kf_arena_check(arena, error);
}
