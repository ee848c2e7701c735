/* A loss as the fast layer sees it: near given scores, a parabola. */
#ifndef KF_FAST_NEWTON_H
#define KF_FAST_NEWTON_H

#include "metrics/loss.h"

/* Writes the negative gradient for each output, and returns the curvature. A residual counts as no
 * more than a few times the root of `noise`, so that one wild target does little. */
float kf_newton_terms(const kf_loss *loss, double noise, const float *scores, double target,
                      float *descent);

/* The variance of a residual, in a model whose mean loss is `usual_loss`. */
double kf_noise_of(const kf_loss *loss, double usual_loss);

/* A score under a log link bends the loss, so a parabola holds only near by. */
static inline bool kf_has_log_link(const kf_loss *loss) {
    return loss->kind == KF_TWEEDIE || loss->kind == KF_SOFTMAX;
}

#endif
