/* The weights that training does not set: those that it starts from, and those it never reaches. */
#ifndef KF_NET_START_H
#define KF_NET_START_H

#include "base/random.h"
#include "net/optimizer.h"

/* Random hidden layers and an output of 0, over weights that are all 0. */
void kf_net_start(const kf_layout *layout, const kf_examples *examples, const kf_descent *descent,
                  kf_random *random, float *weights);

/* Sets each slot that no example touched to its feature's mean, so that a missing value or a
 * category that was never met counts as an average one. */
void kf_net_fill_gaps(const kf_layout *layout, const kf_examples *examples, float *weights);

#endif
