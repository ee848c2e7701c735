/* What the row-by-row kernels compute, one number at a time. */
#include <math.h>

#include "kernels/online.h"

static float flushed(float value) {
    return fabsf(value) < KF_NEGLIGIBLE ? 0 : value;
}

static float sigmoid(float x) {
    return 1 / (1 + expf(-x));
}

static bool is_absent(float weight) {
    return weight == 0 && signbit(weight);
}

static void descend(float *weight, float step) {
    if (!is_absent(*weight))
        *weight -= step;
}

static void forward(const kf_layers *layers, const kf_signal *x, size_t signals, float *hidden,
                    float *scores) {
    for (size_t j = 0; j < layers->width; j++) {
        float sum = layers->hidden_bias[j];
        for (size_t i = 0; i < signals; i++)
            sum += x[i].value * layers->input[x[i].unit * layers->width + j];
        hidden[j] = sigmoid(fmaxf(sum, KF_LEAST_NET_INPUT));
    }
    for (size_t k = 0; k < layers->outputs; k++) {
        scores[k] = layers->output_bias[k];
        for (size_t j = 0; j < layers->width; j++)
            scores[k] += hidden[j] * layers->output[k * layers->width + j];
    }
}

static bool class_errors(float *scores, size_t outputs, size_t target, float tolerance) {
    bool any = false;
    for (size_t k = 0; k < outputs; k++) {
        float error = sigmoid(scores[k]) - (float)(k == target);
        scores[k] = fabsf(error) > tolerance + KF_NEGLIGIBLE ? error : 0;
        any = any || scores[k] != 0;
    }
    return any;
}

static void backward(const kf_layers *layers, const kf_signal *x, size_t signals,
                     const float *hidden, const float *errors, const kf_rates *rates) {
    for (size_t j = 0; j < layers->width; j++) {
        float blame = 0;
        for (size_t k = 0; k < layers->outputs; k++) {
            float *weight = &layers->output[k * layers->width + j];
            blame += errors[k] * *weight;
            descend(weight, rates->output * errors[k] * hidden[j]);
        }
        blame *= hidden[j] * (1 - hidden[j]) + rates->prime_offset;
        descend(&layers->hidden_bias[j], flushed(rates->hidden_bias * blame));
        for (size_t i = 0; i < signals; i++)
            descend(&layers->input[x[i].unit * layers->width + j],
                    x[i].value * flushed(rates->input * blame));
    }
    for (size_t k = 0; k < layers->outputs; k++)
        layers->output_bias[k] -= rates->output_bias * errors[k];
}

static void decay(float *weights, float *anchors, size_t width, const kf_decay *by) {
    for (size_t i = 0; i < width; i++) {
        if (is_absent(weights[i]))
            continue;
        float slow = anchors[i] + by->slow_share * weights[i];
        float fast = weights[i] - slow;
        weights[i] = flushed(by->slow_left * slow + by->fast_left * fast);
        anchors[i] = flushed(by->slow_left * slow - by->slow_share * weights[i]);
    }
}

const kf_online_kernels kf_online_plain = {forward, class_errors, backward, decay};
