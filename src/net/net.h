/* One small network: a table, up to two dense layers, and a linear output. SiLU follows each of
 * the hidden layers, or SmeLU in a monotone network. */
#ifndef KF_NET_NET_H
#define KF_NET_NET_H

#include "kernels/kernels.h"
#include "net/knots.h"

enum { KF_MOST_DEPTH = 3, KF_MOST_UNITS = 512 };

/* A network's weights are one block of `size` floats. This says where each part starts.
 * Units past `units` only fill the last vector: their weights start at 0. */
typedef struct {
    const kf_batch_kernels *kernels;
    kf_grid grid;
    size_t depth, units, width, outputs;
    size_t weights[KF_MOST_DEPTH]; /* the table, [slots + 1][width]; then [width in][width out] */
    size_t bias[KF_MOST_DEPTH];    /* [width] */
    size_t output_weights;         /* [outputs][width] */
    size_t output_bias;            /* [outputs] */
    size_t size;

    /* The features that a pass reads. The table's rows for all others are 0. */
    size_t features_used;
    const uint32_t *used; /* NULL stands for all */
} kf_layout;

kf_layout kf_layout_of(const kf_batch_kernels *kernels, kf_grid grid, size_t depth, size_t units,
                       size_t outputs);

/* Has passes skip the features whose `scale` is 0. Check the arena afterwards. */
void kf_layout_prune(kf_layout *layout, const float *scale, kf_arena *arena);

/* The same for the features that none of the networks heeds. */
void kf_layout_skip_unheeded(kf_layout *layout, float *const *networks, size_t count,
                             kf_arena *arena);

/* The scratch of some rows on their way through a network. */
typedef struct {
    size_t rows;
    uint32_t *slot; /* these two are [rows][features_used] */
    float *fraction;
    float *hidden[KF_MOST_DEPTH];
    float *derivative[KF_MOST_DEPTH], *delta[2], *transposed; /* for learning only */
} kf_pass;

/* A pass of up to `capacity` rows lives in this many floats. */
size_t kf_pass_floats(const kf_layout *layout, size_t capacity, bool learning);
kf_pass kf_pass_in(float *memory, const kf_layout *layout, size_t capacity, bool learning);

/* Takes in the given rows of `positions`, or with NULL its first `count`. Any number of networks
 * can then run on them. */
void kf_pass_load(kf_pass *pass, const kf_layout *layout, const float *positions,
                  const uint32_t *rows, size_t count);

/* Fills `pass->hidden[layer]` with that layer's weighted sums, before the activation. */
void kf_net_sum_inputs(const kf_layout *layout, const float *weights, kf_pass *pass, size_t layer);

/* Adds the network's outputs to `scores`, which is rows x outputs. */
void kf_net_add(const kf_layout *layout, const float *weights, kf_pass *pass, float *scores);

/* The same, keeping what kf_net_backward needs. */
void kf_net_forward(const kf_layout *layout, const float *weights, kf_pass *pass, float *scores);

/* From the gradient of the scores to that of the weights. The table's part is added to what is
 * there; the other parts are overwritten. */
void kf_net_backward(const kf_layout *layout, const float *weights, kf_pass *pass,
                     const float *score_gradient, float *gradient);

/* Multiplies the network's outputs by `factor`. */
void kf_net_scale(const kf_layout *layout, float *weights, float factor);

#endif
