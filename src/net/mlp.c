#include "net/mlp.h"

#include <math.h>
#include <string.h>

static const float LARGEST_WEIGHT = 1e15F;

/* The block has a row for each input, one for the hidden biases and one for each output. The
 * output biases follow. */
static size_t rows_of(const kf_mlp *net) {
    return net->inputs + 1 + net->layers.outputs;
}

static float *row_at(const kf_mlp *net, size_t row) {
    return net->layers.input + row * net->layers.width;
}

size_t kf_mlp_size(const kf_mlp *net) {
    return rows_of(net) * net->layers.width + kf_padded(net->layers.outputs);
}

kf_mlp kf_mlp_new(size_t inputs, size_t units, size_t outputs, kf_arena *arena) {
    kf_mlp net = {inputs, units, {.width = kf_padded(units), .outputs = outputs}};
    size_t size = kf_mlp_size(&net);
    net.layers.input = KF_NEW(arena, float, size);
    if (!net.layers.input)
        return net;
    for (size_t i = 0; i < size; i++)
        net.layers.input[i] = KF_ABSENT;
    net.layers.hidden_bias = row_at(&net, inputs);
    net.layers.output = row_at(&net, inputs + 1);
    net.layers.output_bias = row_at(&net, rows_of(&net));
    return net;
}

kf_mlp kf_mlp_copy(const kf_mlp *net, kf_arena *arena) {
    kf_mlp copy = kf_mlp_new(net->inputs, net->units, net->layers.outputs, arena);
    if (copy.layers.input)
        memcpy(copy.layers.input, net->layers.input, kf_mlp_size(net) * sizeof(float));
    return copy;
}

static void draw(float *weights, size_t count, const kf_component_settings *range,
                 double connectivity, kf_random *random) {
    for (size_t i = 0; i < count; i++) {
        double weight = kf_random_uniform(random) * (range->above + range->below) - range->below;
        weight = fabs(weight) < KF_NEGLIGIBLE ? 0 : weight;
        weights[i] = kf_random_uniform(random) < connectivity ? (float)weight : KF_ABSENT;
    }
}

void kf_mlp_draw(kf_mlp *net, const kf_dual_settings *settings, kf_random *random) {
    const kf_layers *layers = &net->layers;
    for (size_t i = 0; i < net->inputs; i++)
        draw(row_at(net, i), net->units, &settings->input, settings->input_connectivity, random);
    draw(layers->hidden_bias, net->units, &settings->hidden_bias, 1, random);
    for (size_t k = 0; k < layers->outputs; k++)
        draw(layers->output + k * layers->width, net->units, &settings->output,
             settings->output_connectivity, random);
    draw(layers->output_bias, layers->outputs, &settings->output_bias, 1, random);
}

void kf_mlp_inherit(kf_mlp *net, const kf_mlp_inputs *inputs, const kf_mlp *old,
                    const kf_mlp_inputs *old_inputs) {
    size_t row_bytes = old->layers.width * sizeof(float), outputs = old->layers.outputs;
    for (size_t j = 0; j < old_inputs->features; j++)
        memcpy(row_at(net, inputs->feature[j].first), row_at(old, old_inputs->feature[j].first),
               old_inputs->feature[j].units * row_bytes);
    memcpy(net->layers.hidden_bias, old->layers.hidden_bias, (1 + outputs) * row_bytes);
    memcpy(net->layers.output_bias, old->layers.output_bias, outputs * sizeof(float));
}

bool kf_mlp_is_sound(const kf_mlp *net) {
    size_t size = kf_mlp_size(net), sound = 0;
    for (size_t i = 0; i < size; i++)
        sound += fabsf(net->layers.input[i]) <= LARGEST_WEIGHT;
    return sound == size;
}

/* Padding stays out of the file. */
void kf_mlp_save(const kf_mlp *net, kf_writer *out) {
    for (size_t row = 0; row < rows_of(net); row++)
        kf_write(out, row_at(net, row), net->units * sizeof(float));
    kf_write(out, net->layers.output_bias, net->layers.outputs * sizeof(float));
}

kf_mlp kf_mlp_load(kf_reader *in, size_t inputs, size_t units, size_t outputs, kf_arena *arena) {
    size_t rows = inputs + 1 + outputs, row_bytes = units * sizeof(float);
    if (!kf_expect(in, units > 0 && outputs > 0 && rows <= in->left / row_bytes))
        return (kf_mlp){0};
    const char *bytes = kf_read(in, rows * row_bytes + outputs * sizeof(float));
    kf_mlp net = kf_mlp_new(inputs, units, outputs, arena);
    if (!bytes || !net.layers.input)
        return net;
    for (size_t row = 0; row < rows; row++)
        memcpy(row_at(&net, row), bytes + row * row_bytes, row_bytes);
    memcpy(net.layers.output_bias, bytes + rows * row_bytes, outputs * sizeof(float));
    kf_expect(in, kf_mlp_is_sound(&net));
    return net;
}
