/* A loss as the fast layer sees it: near given scores, a parabola. */
#ifndef KF_FAST_NEWTON_H
#define KF_FAST_NEWTON_H

#include <math.h>

#include "metrics/loss.h"
#include "settings/constants.h"

/* Writes the negative gradient for each output, and returns the curvature. A residual is bounded by
 * a multiple of the root of `noise`. */
float kf_newton_terms(const kf_loss *loss, double noise, const float *scores, double target,
                      float *descent);

/* The variance of a residual, in a model whose mean loss is `usual_loss`. */
double kf_noise_of(const kf_loss *loss, double usual_loss);

/* A score under a log link bends the loss, so a parabola holds only near by. */
static inline bool kf_has_log_link(const kf_loss *loss) {
    return loss->kind == KF_TWEEDIE || loss->kind == KF_SOFTMAX;
}

/* What a prior variance of 1 stands for. That is the noise, but a logarithm should not move by more
 * for noisier counts. */
static inline float kf_variance_unit(const kf_loss *loss, double noise) {
    return (float)(kf_has_log_link(loss) ? fmin(noise, 1) : noise);
}

/* By which one row may move its own scores. */
static inline float kf_longest_step(const kf_loss *loss) {
    return kf_has_log_link(loss) ? (float)kf_constants.longest_log_step : INFINITY;
}

/* False if any is NaN, or so large that its square would not be a float. */
static inline bool kf_scores_are_sound(const float *scores, size_t count) {
    bool sound = true;
    for (size_t k = 0; k < count; k++)
        sound &= fabsf(scores[k]) < 1e15F;
    return sound;
}

#endif
