#include "support/mlp_twin.h"

const kf_dual_settings TWIN_SETTINGS = {.input_connectivity = 0.8,
                                        .output_connectivity = 0.8,
                                        .input = {0.01, 1, 1},
                                        .hidden_bias = {0.02, 1, 1},
                                        .output = {0.03, 0.3, 0.3},
                                        .output_bias = {0.04, 1, 1}};

twin twin_of(const kf_mlp *net, kf_arena *arena) {
    twin t = {net, KF_NEW(arena, double, kf_mlp_size(net)), KF_NEW(arena, double, net->units),
              KF_NEW(arena, double, net->layers.outputs)};
    for (size_t i = 0; i < kf_mlp_size(net); i++)
        t.weights[i] = net->layers.input[i];
    return t;
}

static const double *part_of(const twin *t, const float *part) {
    return t->weights + (part - t->net->layers.input);
}

void twin_forward(const twin *t, const kf_signal *x, size_t signals) {
    const kf_layers *layers = &t->net->layers;
    for (size_t j = 0; j < t->net->units; j++) {
        double sum = part_of(t, layers->hidden_bias)[j];
        for (size_t i = 0; i < signals; i++)
            sum += x[i].value * t->weights[x[i].unit * layers->width + j];
        t->hidden[j] = 1 / (1 + exp(-sum));
    }
    for (size_t k = 0; k < layers->outputs; k++) {
        t->scores[k] = part_of(t, layers->output_bias)[k];
        for (size_t j = 0; j < t->net->units; j++)
            t->scores[k] += t->hidden[j] * part_of(t, layers->output)[k * layers->width + j];
    }
}

static double cross_entropy(const twin *t, const kf_signal *x, size_t signals, size_t target) {
    twin_forward(t, x, signals);
    double loss = 0;
    for (size_t k = 0; k < t->net->layers.outputs; k++)
        loss += log1p(exp(k == target ? -t->scores[k] : t->scores[k]));
    return loss;
}

double twin_gradient(const twin *t, const kf_signal *x, size_t signals, size_t target,
                     size_t index) {
    const double nudge = 1e-5, weight = t->weights[index];
    t->weights[index] = weight + nudge;
    double above = cross_entropy(t, x, signals, target);
    t->weights[index] = weight - nudge;
    double below = cross_entropy(t, x, signals, target);
    t->weights[index] = weight;
    return (above - below) / (2 * nudge);
}

double twin_rate(const twin *t, const kf_dual_settings *settings, size_t index) {
    const kf_layers *layers = &t->net->layers;
    const float *weight = layers->input + index;
    if (*weight == 0 && signbit(*weight))
        return 0;
    if (weight < layers->output)
        return weight < layers->hidden_bias ? settings->input.rate : settings->hidden_bias.rate;
    return weight < layers->output_bias ? settings->output.rate : settings->output_bias.rate;
}
