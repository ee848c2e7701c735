/* Moving a network's weights down a gradient. */
#ifndef KF_NET_OPTIMIZER_H
#define KF_NET_OPTIMIZER_H

#include "net/examples.h"
#include "net/net.h"

typedef struct {
    bool adaptive; /* AdamW on a schedule; else plain descent at a constant rate */
    double rate;
    double decay;          /* of every weight, for each unit of rate */
    double spline_rate;    /* the rate of a curve's spline, as a share of `rate` */
    double spline_decay;   /* which pulls a curve towards its slope */
    double category_decay; /* of the row of a category or a missing value */
    const bool *jagged;    /* [features] or NULL: the knots of these also move one by one */
    const float
        *feature_scale; /* [features] or NULL: a factor on the rate of each, and on its start */
    double swaps;       /* the share of a batch's cells that take the value of another row */
    double jitter;      /* the share of its knots by which a number is moved, at most */
    double fast_scale, fast_decay;
    bool starts_smooth;
} kf_descent;

static inline float kf_feature_scale_of(const kf_descent *descent, size_t feature) {
    return descent->feature_scale ? descent->feature_scale[feature] : 1;
}

typedef struct {
    const kf_layout *layout;
    const kf_examples *examples;
    kf_descent descent;
    size_t steps;
    float *weights, *gradient, *mean, *power;
    float *curves;          /* each feature's slope and its two running powers */
    float *fast, *previous; /* with fast weights only */
} kf_optimizer;

kf_status kf_optimizer_new(const kf_layout *layout, const kf_examples *examples, kf_descent descent,
                           float *weights, kf_arena *arena, kf_error *error,
                           kf_optimizer *optimizer);

/* Follows `optimizer->gradient`. `progress` runs from 0 to 1 over the planned steps. */
void kf_optimizer_step(kf_optimizer *optimizer, double progress);

/* Gives each of `count` optimizers of one layout the mean of their weights. That keeps any monotone
 * constraint which all of them keep. */
void kf_optimizers_meet(const kf_optimizer *optimizers, size_t count);

#endif
