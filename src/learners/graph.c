#include "learners/graph.h"

#include <string.h>

kf_graph_layer kf_graph_layer_new(size_t inputs, size_t outputs, kf_arena *arena) {
    return (kf_graph_layer){inputs, outputs, kf_alloc(arena, inputs, outputs * sizeof(float)),
                            KF_NEW(arena, float, outputs)};
}

void kf_graph_layer_fill(const kf_graph_layer *layer, const float *weights, size_t input_stride,
                         size_t output_stride, const float *bias) {
    if (!layer->weights || !layer->bias)
        return;
    for (size_t i = 0; i < layer->inputs; i++)
        for (size_t o = 0; o < layer->outputs; o++)
            layer->weights[i * layer->outputs + o] = weights[i * input_stride + o * output_stride];
    memcpy(layer->bias, bias, layer->outputs * sizeof *bias);
}
