#include "metrics/loss.h"

#include <float.h>
#include <math.h>

/* A mean of more than e^30 times the average is a score that has run away. */
static const float MOST_LOG_MEAN = 30;

/* Unlike fmin and fmax, this is inlined. NaN becomes `-limit`. */
static double clamp(double value, double limit) {
    return value > limit ? limit : value > -limit ? value : -limit;
}

float kf_scaled_target(const kf_loss *loss, double target) {
    /* The bound keeps squared gradients within a float. */
    return (float)clamp((target / 2 - loss->centre / 2) / loss->scale * 2, 1e9);
}

static size_t largest_at(const float *values, size_t count) {
    size_t best = 0;
    for (size_t k = 1; k < count; k++)
        best = values[k] > values[best] ? k : best;
    return best;
}

static float largest(const float *values, size_t count) {
    float best = values[0];
    for (size_t k = 1; k < count; k++)
        best = values[k] > best ? values[k] : best;
    return best;
}

static const float *soft_labels_of(const kf_loss *loss, const kf_labels *labels, size_t row) {
    return row < labels->soft_label_count ? labels->soft_labels + row * loss->outputs : NULL;
}

static float value_gradient(const kf_loss *loss, float score, float target) {
    float parameter = (float)loss->parameter;
    switch (loss->kind) {
    case KF_TWEEDIE:
        score = (float)clamp(score, MOST_LOG_MEAN);
        return expf((2 - parameter) * score) - target * expf((1 - parameter) * score);
    case KF_HUBER:
        return (float)clamp(score - target, parameter);
    case KF_PINBALL:
        return score > target ? 1 - parameter : -parameter;
    default:
        return score - target;
    }
}

/* Half the unit deviance. */
static double tweedie_loss(double power, double score, double target) {
    if (power == 1)
        return exp(score) - target + (target > 0 ? target * (log(target) - score) : 0);
    return pow(target, 2 - power) / ((1 - power) * (2 - power)) -
           target * exp((1 - power) * score) / (1 - power) + exp((2 - power) * score) / (2 - power);
}

static double value_loss(const kf_loss *loss, double score, double target) {
    double excess = score - target;
    switch (loss->kind) {
    case KF_TWEEDIE:
        return tweedie_loss(loss->parameter, clamp(score, MOST_LOG_MEAN), target);
    case KF_HUBER: {
        double bounded = clamp(excess, loss->parameter);
        return bounded * (excess - bounded / 2);
    }
    case KF_PINBALL:
        return excess * (excess > 0 ? 1 - loss->parameter : -loss->parameter);
    default:
        return excess * excess / 2;
    }
}

/* Takes e^score for each class, up to a common factor, and leaves weight * (p - target). */
static void finish_softmax_gradient(const kf_loss *loss, const kf_labels *labels, size_t row,
                                    float weight, float *odds) {
    float total = 0;
    for (size_t k = 0; k < loss->outputs; k++)
        total += odds[k];
    for (size_t k = 0; k < loss->outputs; k++)
        odds[k] *= weight / total;
    const float *soft_labels = soft_labels_of(loss, labels, row);
    if (!soft_labels)
        odds[(size_t)labels->target[row]] -= weight;
    for (size_t k = 0; soft_labels && k < loss->outputs; k++)
        odds[k] -= weight * soft_labels[k];
}

static void softmax_gradient(const kf_loss *loss, const kf_batch_kernels *kernels,
                             const kf_labels *labels, const uint32_t *rows, size_t count,
                             float factor, float *scores) {
    /* Odds under e^-25 teach nothing, and their products would be slow subnormal numbers. */
    const float least_score = -25;
    size_t classes = loss->outputs;
    for (float *row = scores; row < scores + count * classes; row += classes) {
        float top = largest(row, classes);
        for (size_t k = 0; k < classes; k++)
            row[k] = row[k] - top < least_score ? least_score : row[k] - top;
    }
    kernels->exponentiate(scores, kf_padded(count * classes));
    for (size_t i = 0; i < count; i++)
        finish_softmax_gradient(loss, labels, rows[i], factor * labels->weight[rows[i]],
                                scores + i * classes);
}

void kf_loss_gradient(const kf_loss *loss, const kf_batch_kernels *kernels, const kf_labels *labels,
                      const uint32_t *rows, size_t count, float factor, float *scores) {
    if (loss->kind == KF_SOFTMAX) {
        softmax_gradient(loss, kernels, labels, rows, count, factor, scores);
        return;
    }
    for (size_t i = 0; i < count; i++, scores += loss->outputs) {
        const float *soft_labels = soft_labels_of(loss, labels, rows[i]);
        const float *targets = soft_labels ? soft_labels : &labels->target[rows[i]];
        for (size_t k = 0; k < loss->outputs; k++)
            scores[k] =
                factor * labels->weight[rows[i]] * value_gradient(loss, scores[k], targets[k]);
    }
}

static double log_sum_exp(const float *scores, size_t count) {
    float top = largest(scores, count);
    double total = 0;
    for (size_t k = 0; k < count; k++)
        total += (double)expf(scores[k] - top);
    return (double)top + log(total);
}

double kf_loss_of(const kf_loss *loss, const kf_labels *labels, size_t row, const float *scores) {
    const float *soft_labels = soft_labels_of(loss, labels, row);
    bool softmax = loss->kind == KF_SOFTMAX;
    double sum = softmax ? log_sum_exp(scores, loss->outputs) : 0;
    if (!soft_labels)
        sum += softmax ? -(double)scores[(size_t)labels->target[row]]
                       : value_loss(loss, scores[0], labels->target[row]);
    for (size_t k = 0; soft_labels && k < loss->outputs; k++)
        sum += softmax ? -(double)soft_labels[k] * scores[k]
                       : value_loss(loss, scores[k], soft_labels[k]);
    return labels->weight[row] * sum;
}

static double scaled_prediction(const kf_loss *loss, float score) {
    return loss->kind == KF_TWEEDIE ? exp(clamp(score, MOST_LOG_MEAN)) : score;
}

double kf_plain_error_of(const kf_loss *loss, const kf_labels *labels, size_t row,
                         const float *scores) {
    if (loss->kind == KF_SOFTMAX)
        return largest_at(scores, loss->outputs) == (size_t)labels->target[row]
                   ? 0
                   : labels->weight[row];
    double residual = scaled_prediction(loss, scores[0]) - labels->target[row];
    return labels->weight[row] * loss->scale * fabs(residual);
}

void kf_loss_predict(const kf_loss *loss, const float *scores, double *out) {
    if (loss->kind != KF_SOFTMAX) {
        out[0] = clamp(loss->centre + loss->scale * scaled_prediction(loss, scores[0]), DBL_MAX);
        return;
    }
    float top = largest(scores, loss->outputs);
    double total = 0;
    for (size_t k = 0; k < loss->outputs; k++)
        total += out[k] = expf((float)clamp(scores[k] - top, 80));
    for (size_t k = 0; k < loss->outputs; k++)
        out[k] /= total;
}

void kf_loss_scores(const kf_loss *loss, const double *prediction, float *scores) {
    if (loss->kind == KF_SOFTMAX) {
        for (size_t k = 0; k < loss->outputs; k++)
            scores[k] = (float)log(prediction[k]);
        return;
    }
    float scaled = kf_scaled_target(loss, *prediction);
    *scores = loss->kind == KF_TWEEDIE ? logf(scaled) : scaled;
}
