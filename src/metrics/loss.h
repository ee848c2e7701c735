/* The losses that boosting minimises.
 *
 * Networks add up scores. A loss links scores to predictions, and brings the target to a scale at
 * which one step size suits every table. */
#ifndef KF_METRICS_LOSS_H
#define KF_METRICS_LOSS_H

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

float kf_scaled_target(const kf_loss *loss, double target);

/* Replaces the scores of `rows` (count x outputs, with room up to a whole vector) by the gradient
 * of `factor` times their weighted loss. */
void kf_loss_gradient(const kf_loss *loss, const kf_batch_kernels *kernels, const kf_labels *labels,
                      const uint32_t *rows, size_t count, float factor, float *scores);

/* The weighted loss of one row. It is 0 for a perfect prediction of a plain target. */
double kf_loss_of(const kf_loss *loss, const kf_labels *labels, size_t row, const float *scores);

/* The weighted error of one row as a user counts it: absolute in the target's units, or 1 for a
 * wrong class. */
double kf_plain_error_of(const kf_loss *loss, const kf_labels *labels, size_t row,
                         const float *scores);

/* One row's value in the target's units, or its probabilities. They are always finite. */
void kf_loss_predict(const kf_loss *loss, const float *scores, double *out);

/* Scores that give this prediction. */
void kf_loss_scores(const kf_loss *loss, const double *prediction, float *scores);

#endif
