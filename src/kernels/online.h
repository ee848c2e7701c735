/* Kernels for a network with one sigmoid hidden layer that learns after every row. */
#ifndef KF_KERNELS_ONLINE_H
#define KF_KERNELS_ONLINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The weight of a connection that does not exist. Minus zero adds nothing to a sum, and no sum
 * that the kernels make comes to it, so it marks the connection without a mask to keep in cache. */
#define KF_ABSENT (-0.0F)

/* Smaller errors, steps and decayed weights become 0, and a hidden unit stays above this, so that
 * no product is ever subnormal. */
#define KF_NEGLIGIBLE 1e-12F
#define KF_LEAST_NET_INPUT (-27.0F)

/* An input that is not 0. */
typedef struct {
    uint32_t unit;
    float value;
} kf_signal;

/* Hidden units lie across the lanes. Those that pad `width` have only absent connections. */
typedef struct {
    size_t width, outputs;
    float *input;       /* inputs x width */
    float *hidden_bias; /* width */
    float *output;      /* outputs x width */
    float *output_bias; /* outputs */
} kf_layers;

typedef struct {
    float input, hidden_bias, output, output_bias; /* learning rates */
    float prime_offset;
} kf_rates;

/* A weight is slow + fast, and a step is split between them in a fixed ratio. So steps leave
 * anchor = slow - slow_share * weight  alone, and only decay needs to touch both arrays. */
typedef struct {
    float slow_share;
    float slow_left, fast_left; /* the share of each that survives */
} kf_decay;

typedef struct {
    /* hidden = sigmoid(hidden_bias + x input),  scores = output_bias + output hidden */
    void (*forward)(const kf_layers *layers, const kf_signal *x, size_t signals, float *hidden,
                    float *scores);

    /* Turns scores into errors, sigmoid(score) - (1 for class `target`, else 0), with 0 for those
     * within `tolerance`. Returns whether any is left. `scores` is padded like a width. */
    bool (*class_errors)(float *scores, size_t outputs, size_t target, float tolerance);

    /* One step of gradient descent, where `errors` is the loss's gradient by the scores. The
     * slope of a hidden unit h is taken as  h (1 - h) + prime_offset. */
    void (*backward)(const kf_layers *layers, const kf_signal *x, size_t signals,
                     const float *hidden, const float *errors, const kf_rates *rates);

    void (*decay)(float *weights, float *anchors, size_t width, const kf_decay *decay);
} kf_online_kernels;

extern const kf_online_kernels kf_online_plain, kf_online_baseline, kf_online_avx2,
    kf_online_avx512;

#endif
