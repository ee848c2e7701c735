/* The losses that boosting minimises.
 *
 * Networks add up scores. A loss links scores to predictions, and brings the target to a scale at
 * which one step size suits every table. */
#ifndef KF_METRICS_LOSS_H
#define KF_METRICS_LOSS_H

#include <math.h>

#include "base/arena.h"
#include "kernels/kernels.h"

typedef enum {
    KF_SQUARED,
    KF_TWEEDIE, /* the score is the log of the mean; a power of 1 is Poisson's */
    KF_HUBER,
    KF_PINBALL,
    KF_SOFTMAX,
    KF_LOSS_KINDS
} kf_loss_kind;

typedef struct {
    kf_loss_kind kind;
    size_t outputs;
    double parameter;     /* the power, the scaled delta or the quantile */
    double centre, scale; /* a scaled target is (target - centre) / scale */
} kf_loss;

/* What rows should predict. The first `soft_label_count` rows have a target for each output: class
 * probabilities, or residuals. The others have a scaled value, or the index of a class. */
typedef struct {
    const float *target, *weight;
    const float *soft_labels;
    size_t soft_label_count;
} kf_labels;

static inline bool kf_classifies(const kf_loss *loss) {
    return loss->kind == KF_SOFTMAX;
}

/* The scores are logarithms: of a mean, or of odds. */
static inline bool kf_has_log_link(const kf_loss *loss) {
    return loss->kind == KF_TWEEDIE || loss->kind == KF_SOFTMAX;
}

/* A quantile or a robust mean depends on the residuals' spread as well as on their mean. */
static inline bool kf_needs_spread(const kf_loss *loss) {
    return loss->kind == KF_PINBALL || loss->kind == KF_HUBER;
}

/* A quantile's gradient does not tell the size of a residual, so one pass over a few rows cannot
 * find a level by it. This is the loss that can: a robust mean in that case, and else `loss`. */
static inline kf_loss kf_loss_for_levels(kf_loss loss) {
    return loss.kind == KF_PINBALL ? (kf_loss){KF_HUBER, 1, 1, loss.centre, loss.scale} : loss;
}

/* The scores of the classes matter only by their differences, so one of them is not free. */
static inline size_t kf_free_outputs(const kf_loss *loss) {
    return loss->outputs > 1 ? loss->outputs - 1 : 1;
}

/* The loss goes with this power of a small error. */
static inline double kf_error_power(const kf_loss *loss) {
    return loss->kind == KF_SOFTMAX || loss->kind == KF_PINBALL ? 1 : 2;
}

/* Whether the error behind a mean loss exceeds that behind `usual` by at most a share. */
static inline bool kf_is_within(const kf_loss *loss, double mean, double usual, double tolerance) {
    return mean <= usual * pow(1 + tolerance, kf_error_power(loss));
}

/* By how much a loss, or a difference of scores, grows from one scale to another. The second is 0
 * if nothing carries over: the link differs, or the target was all but constant. */
double kf_loss_ratio(const kf_loss *from, const kf_loss *to);
double kf_score_ratio(const kf_loss *from, const kf_loss *to);

float kf_scaled_target(const kf_loss *loss, double target);

/* Replaces the scores of `rows` (count x outputs, with room up to a whole vector) by the gradient
 * of `factor` times their weighted loss. */
void kf_loss_gradient(const kf_loss *loss, const kf_batch_kernels *kernels, const kf_labels *labels,
                      const uint32_t *rows, size_t count, float factor, float *scores);

/* The weighted loss of one row. It is 0 for a perfect prediction of a plain target. */
double kf_loss_of(const kf_loss *loss, const kf_labels *labels, size_t row, const float *scores);

/* The loss of scores against a target in its own units, or the index of a class. */
double kf_loss_at(const kf_loss *loss, const float *scores, double target);

/* A value's error in the scale of the loss. Where the model is right, these have a mean of 0. */
double kf_loss_residual(const kf_loss *loss, double prediction, double target);

/* The weighted error of one row as a user counts it: absolute in the target's units, or 1 for a
 * wrong class. */
double kf_plain_error_of(const kf_loss *loss, const kf_labels *labels, size_t row,
                         const float *scores);

/* One row's value in the target's units, or its probabilities. They are always finite. */
void kf_loss_predict(const kf_loss *loss, const float *scores, double *out);

/* Scores that give this prediction. */
void kf_loss_scores(const kf_loss *loss, const double *prediction, float *scores);

/* The deviation of a value's prediction whose score has this small one. */
double kf_prediction_deviation(const kf_loss *loss, double prediction, double score_deviation);

/* False if any is NaN, or so large that its square would not be a float. */
static inline bool kf_scores_are_sound(const float *scores, size_t count) {
    bool sound = true;
    for (size_t k = 0; k < count; k++)
        sound &= fabsf(scores[k]) < 1e15F;
    return sound;
}

/* ---- Near given scores, a loss is a parabola ------------------------------------------------ */

typedef struct {
    size_t outputs;
    float *descent;     /* the negative gradient */
    float *probability; /* of each class; NULL for a value */
    float curvature;    /* the trace of the Hessian, which is exact for a value or two classes */
    float square;       /* this row's estimate of the noise */
} kf_parabola;

/* Check the arena afterwards. */
kf_parabola kf_parabola_new(const kf_loss *loss, kf_arena *arena);

/* `noise` is the variance of a residual, and bounds a wild one. */
void kf_loss_parabola(const kf_loss *loss, double noise, const float *scores, double target,
                      kf_parabola *parabola);

/* The parabola whose lowest point is at the scores `wanted`. */
void kf_parabola_towards(const kf_loss *loss, const float *scores, const float *wanted,
                         kf_parabola *parabola);

/* The descent along one direction of the scores, and the curvature between two. */
float kf_parabola_descent(const kf_parabola *parabola, const float *direction);
float kf_parabola_curvature(const kf_parabola *parabola, const float *a, const float *b);

/* The curvature in the direction of the descent. */
float kf_curvature_downhill(const kf_parabola *parabola);

/* A confident mistake has a steep descent and next to no curvature, so a Newton step would
 * overshoot. The squared descent has the same mean and is large just there, so half of each is
 * taken. */
float kf_cautious_curvature(const kf_parabola *parabola, const float *a, const float *b);

static inline double kf_bounded_noise(double noise) {
    return fmax(1e-12, fmin(noise, 1e12));
}

/* The noise in a model whose mean loss is `usual_loss`. */
double kf_noise_of(const kf_loss *loss, double usual_loss);

/* What a score's variance of 1 stands for. That is the noise, but a logarithm should not move by
 * more for noisier counts. */
static inline float kf_variance_unit(const kf_loss *loss, double noise) {
    return (float)(kf_has_log_link(loss) ? fmin(noise, 1) : noise);
}

/* How far the parabola holds. */
static inline float kf_longest_step(const kf_loss *loss) {
    return kf_has_log_link(loss) ? 2 : INFINITY;
}

#endif
