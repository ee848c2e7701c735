/* Networks that are monotone by construction, in the features whose axes have a direction.
 *
 * Each hidden unit rises with those features, falls with them, or does not see them. The weights
 * between units keep to the signs that this asks for, and the activation only rises. A falling unit
 * with a negative weight is a concave one, so no second activation is needed. Every operation also
 * stays monotone when it is rounded. Of two outputs, the second rises and the first falls. */
#ifndef KF_NET_MONOTONE_H
#define KF_NET_MONOTONE_H

#include "net/net.h"

/* 1 if the unit rises, -1 if it falls, and 0 if it does not see the constrained features. */
int kf_unit_direction(const kf_layout *layout, size_t layer, size_t unit);

static inline int kf_output_direction(size_t outputs, size_t output) {
    return output + 1 == outputs ? 1 : -1;
}

/* Makes `count` values, `stride` apart, rise, fall or vanish: each becomes the mean of the greatest
 * before it and the least after it. There are at most KF_MOST_KNOTS. */
void kf_make_monotone(float *values, size_t count, size_t stride, int direction);

/* Moves the weights to the nearest that keep the constraints, if there are any. */
void kf_net_constrain(const kf_layout *layout, float *weights);

/* The same for random weights, which are flipped so that none is lost. */
void kf_net_orient(const kf_layout *layout, float *weights);

#endif
