#include "metrics/loss.h"

#include <float.h>
#include <math.h>

/* A mean of more than e^30 times the average is a score that has run away. */
static const float MOST_LOG_MEAN = 30;

/* Unlike fmin and fmax, this is inlined. NaN becomes `-limit`. */
static double clamp(double value, double limit) {
    return value > limit ? limit : value > -limit ? value : -limit;
}

double kf_loss_ratio(const kf_loss *from, const kf_loss *to) {
    double power = to->kind == KF_TWEEDIE ? 2 - to->parameter : kf_error_power(to);
    return pow(fmin(from->scale / to->scale, 1e30), power);
}

double kf_score_ratio(const kf_loss *from, const kf_loss *to) {
    if (kf_has_log_link(from) || kf_has_log_link(to))
        return kf_has_log_link(from) == kf_has_log_link(to);
    double ratio = from->scale / to->scale;
    return ratio > 1e-3 && ratio < 1e3 ? ratio : 0;
}

float kf_scaled_target(const kf_loss *loss, double target) {
    if (loss->kind == KF_TWEEDIE && target < 0)
        return 0;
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

double kf_loss_at(const kf_loss *loss, const float *scores, double target) {
    float label = kf_classifies(loss) ? (float)target : kf_scaled_target(loss, target);
    return kf_loss_of(loss, &(kf_labels){&label, &(float){1}}, 0, scores);
}

double kf_loss_residual(const kf_loss *loss, double prediction, double target) {
    double excess = (double)kf_scaled_target(loss, target) - kf_scaled_target(loss, prediction);
    if (loss->kind == KF_PINBALL)
        return loss->parameter - (excess < 0);
    return loss->kind == KF_HUBER ? clamp(excess, loss->parameter) : excess;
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

double kf_prediction_deviation(const kf_loss *loss, double prediction, double score_deviation) {
    return kf_has_log_link(loss) ? fabs(prediction) * expm1(fmin(score_deviation, 3))
                                 : loss->scale * score_deviation;
}

/* ---- Parabolas ------------------------------------------------------------------------------ */

/* In deviations. A tighter bound would bias the mean of a heavy tail. */
static const double WIDEST_RESIDUAL = 100;

kf_parabola kf_parabola_new(const kf_loss *loss, kf_arena *arena) {
    return (kf_parabola){loss->outputs, KF_NEW(arena, float, loss->outputs),
                         kf_classifies(loss) ? KF_NEW(arena, float, loss->outputs) : NULL};
}

static void find_probabilities(const float *scores, kf_parabola *parabola) {
    float top = largest(scores, parabola->outputs), total = 0, curvature = 1;
    for (size_t k = 0; k < parabola->outputs; k++)
        total += parabola->probability[k] = expf((float)clamp(scores[k] - top, 25));
    for (size_t k = 0; k < parabola->outputs; k++) {
        parabola->probability[k] /= total;
        curvature -= parabola->probability[k] * parabola->probability[k];
    }
    parabola->curvature = fmaxf(curvature, 0);
    parabola->square = 1;
}

/* The Tweedie loss takes Fisher scoring. Huber's takes iteratively reweighted least squares. The
 * pinball loss has no curvature, and takes Fisher scoring under an asymmetric Laplace density. */
static void value_parabola(const kf_loss *loss, double noise, double score, double value,
                           kf_parabola *parabola) {
    double residual = value - score, curvature = 1, level = loss->parameter;
    if (loss->kind == KF_TWEEDIE) {
        double mean = exp(clamp(score, 20));
        curvature = pow(mean, 2 - loss->parameter);
        residual = (value / mean - 1) * curvature;
    } else if (loss->kind == KF_HUBER && fabs(residual) > loss->parameter) {
        curvature = loss->parameter / fabs(residual);
        residual *= curvature;
    }
    residual = clamp(residual, WIDEST_RESIDUAL * sqrt(noise * fmax(curvature, 1)));
    parabola->square =
        (float)fmin(residual * residual / curvature, WIDEST_RESIDUAL * WIDEST_RESIDUAL * noise);
    if (loss->kind == KF_PINBALL)
        residual = (level - (residual < 0)) * sqrt(noise / (level * (1 - level)));
    parabola->curvature = (float)curvature;
    *parabola->descent = (float)residual;
}

void kf_loss_parabola(const kf_loss *loss, double noise, const float *scores, double target,
                      kf_parabola *parabola) {
    if (!parabola->probability) {
        value_parabola(loss, noise, *scores, kf_scaled_target(loss, target), parabola);
        return;
    }
    find_probabilities(scores, parabola);
    for (size_t k = 0; k < loss->outputs; k++)
        parabola->descent[k] = (float)(k == (size_t)target) - parabola->probability[k];
}

void kf_parabola_towards(const kf_loss *loss, const float *scores, const float *wanted,
                         kf_parabola *parabola) {
    if (!parabola->probability) {
        parabola->curvature =
            loss->kind == KF_TWEEDIE ? (float)exp(clamp(*wanted, 20) * (2 - loss->parameter)) : 1;
        *parabola->descent = parabola->curvature * (*wanted - *scores);
        return;
    }
    find_probabilities(wanted, parabola);
    float mean = 0;
    for (size_t k = 0; k < loss->outputs; k++)
        mean += parabola->probability[k] * (wanted[k] - scores[k]);
    for (size_t k = 0; k < loss->outputs; k++)
        parabola->descent[k] = parabola->probability[k] * (wanted[k] - scores[k] - mean);
}

float kf_parabola_descent(const kf_parabola *parabola, const float *direction) {
    float sum = 0;
    for (size_t k = 0; k < parabola->outputs; k++)
        sum += parabola->descent[k] * direction[k];
    return sum;
}

/* For classes it is the covariance of the two under the probabilities. */
float kf_parabola_curvature(const kf_parabola *parabola, const float *a, const float *b) {
    if (!parabola->probability)
        return parabola->curvature * *a * *b;
    float mean_a = 0, mean_b = 0, sum = 0;
    for (size_t k = 0; k < parabola->outputs; k++) {
        mean_a += parabola->probability[k] * a[k];
        mean_b += parabola->probability[k] * b[k];
    }
    for (size_t k = 0; k < parabola->outputs; k++)
        sum += parabola->probability[k] * (a[k] - mean_a) * (b[k] - mean_b);
    return sum;
}

float kf_curvature_downhill(const kf_parabola *parabola) {
    const float *descent = parabola->descent;
    float square = kf_parabola_descent(parabola, descent);
    return parabola->outputs > 2 && square > 1e-12F
               ? kf_parabola_curvature(parabola, descent, descent) / square
               : parabola->curvature;
}

float kf_cautious_curvature(const kf_parabola *parabola, const float *a, const float *b) {
    float curvature = kf_parabola_curvature(parabola, a, b);
    if (!parabola->probability)
        return curvature;
    return (curvature + kf_parabola_descent(parabola, a) * kf_parabola_descent(parabola, b)) / 2;
}

double kf_noise_of(const kf_loss *loss, double usual_loss) {
    double level = loss->parameter;
    return kf_bounded_noise(loss->kind == KF_SOFTMAX ? 1
                            : loss->kind == KF_PINBALL
                                ? usual_loss * usual_loss / (level * (1 - level))
                                : 2 * usual_loss);
}
