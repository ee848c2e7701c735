/* The head's weights on hidden units of the networks. They only fade, since the units change when
 * the networks do. The units are much alike, so these weights have a full covariance. */
#ifndef KF_HEAD_UNITS_H
#define KF_HEAD_UNITS_H

#include <math.h>

#include "base/arena.h"

enum { KF_HEAD_UNITS = 64 };

/* How a group's fading weights have fared on rows that they had not learned: the sum of their
 * contributions times the errors, and the variance that chance gives this sum. */
typedef struct {
    double sum, chance;
} kf_agreement;

/* Starts as {.variance}, which reads no unit. */
typedef struct {
    float variance; /* of a weight that no row has taught */
    kf_agreement agreement;
    /* These give the units a mean of 0 and a total variance of 1. */
    float centre[KF_HEAD_UNITS], scale;
    float *weights;    /* [outputs][KF_HEAD_UNITS] */
    float *covariance; /* [KF_HEAD_UNITS][KF_HEAD_UNITS], which all outputs share */
} kf_units;

/* Weights of 0 for units like `hidden`, which is count x KF_HEAD_UNITS. With no rows, the units are
 * read as they are. Check the arena after these two. */
kf_units kf_units_new(float variance, const float *hidden, size_t count, size_t outputs,
                      kf_arena *arena);
kf_units kf_units_copy(const kf_units *units, size_t outputs, kf_arena *arena);

/* Writes the inputs for a row's `hidden` units. */
void kf_units_read(const kf_units *units, const float *hidden, float fade, float *input);

float kf_units_dot(const float *weights, const float *input);

/* Writes the covariance times the input, and returns the variance of the units' contribution. */
float kf_units_gain(const kf_units *units, const float *input, float *gain);

/* Adds `step` times the gain to the weights, and takes `precision` times its square from their
 * covariance. */
void kf_units_step(kf_units *units, const float *gain, const float *step, size_t outputs,
                   float precision);

/* Lets time pass, which leaves a share of the weights. */
void kf_units_age(kf_units *units, size_t outputs, float kept);

/* What has faded to nothing becomes 0, before it would become a slow subnormal number. */
static inline void kf_scale_weights(float *weights, size_t count, float factor) {
    for (size_t i = 0; i < count; i++)
        weights[i] = fabsf(weights[i] * factor) > 1e-15F ? weights[i] * factor : 0;
}

#endif
