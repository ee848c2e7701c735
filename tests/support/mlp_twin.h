/* A kf_mlp in double precision, written straight from the formulas. */
#ifndef KF_TESTS_MLP_TWIN_H
#define KF_TESTS_MLP_TWIN_H

#include "net/mlp.h"
#include "support/support.h"

/* `weights` are laid out as those of `net`, which only gives the shape. */
typedef struct {
    const kf_mlp *net;
    double *weights, *hidden, *scores;
} twin;

twin twin_of(const kf_mlp *net, kf_arena *arena);
void twin_forward(const twin *t, const kf_signal *x, size_t signals);

/* The gradient of cross-entropy by one weight, by central differences. */
double twin_gradient(const twin *t, const kf_signal *x, size_t signals, size_t target,
                     size_t index);

/* The learning rate of the component that holds a weight; 0 if the connection is absent. */
double twin_rate(const twin *t, const kf_dual_settings *settings, size_t index);

/* Four different rates, and a fifth of the connections absent. */
extern const kf_dual_settings TWIN_SETTINGS;

#endif
