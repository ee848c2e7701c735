#include "fast/newton.h"

#include <math.h>

#include "settings/constants.h"

static double clamp(double value, double limit) {
    return value > limit ? limit : value > -limit ? value : -limit;
}

/* The trace of the Hessian bounds its curvature in any direction, and is exact for two classes. */
static float softmax_terms(const kf_loss *loss, const float *scores, size_t class, float *descent) {
    float top = scores[0];
    for (size_t k = 1; k < loss->outputs; k++)
        top = fmaxf(top, scores[k]);
    float total = 0;
    for (size_t k = 0; k < loss->outputs; k++)
        total += descent[k] = expf((float)clamp(scores[k] - top, 25));
    float curvature = 1;
    for (size_t k = 0; k < loss->outputs; k++) {
        float probability = descent[k] / total;
        curvature -= probability * probability;
        descent[k] = (float)(k == class) - probability;
    }
    return fmaxf(curvature, 0);
}

float kf_newton_terms(const kf_loss *loss, double noise, const float *scores, double target,
                      float *descent) {
    if (loss->kind == KF_SOFTMAX)
        return softmax_terms(loss, scores, (size_t)target, descent);
    double value = kf_scaled_target(loss, target);
    double residual = value - scores[0];
    double curvature = 1;
    if (loss->kind == KF_TWEEDIE) {
        double mean = exp(clamp(scores[0], 20));
        curvature = pow(mean, 2 - loss->parameter);
        residual = (value / mean - 1) * curvature;
    } else if (loss->kind == KF_HUBER) {
        /* A step of iteratively reweighted least squares. */
        curvature = fabs(residual) > loss->parameter ? loss->parameter / fabs(residual) : 1;
        residual *= curvature;
    } else if (loss->kind == KF_PINBALL) {
        /* The loss has no curvature. This is Fisher scoring under an asymmetric Laplace density. */
        double level = loss->parameter;
        *descent = (float)((level - (residual < 0)) * sqrt(noise / (level * (1 - level))));
        return 1;
    }
    *descent =
        (float)clamp(residual, kf_constants.widest_residual * sqrt(noise * fmax(curvature, 1)));
    return (float)curvature;
}

double kf_noise_of(const kf_loss *loss, double usual_loss) {
    double level = loss->parameter;
    double noise = loss->kind == KF_SOFTMAX   ? 1
                   : loss->kind == KF_PINBALL ? usual_loss * usual_loss / (level * (1 - level))
                                              : 2 * usual_loss;
    return fmax(1e-12, fmin(noise, 1e12));
}
