#include "metrics/scores.h"

#include <float.h>
#include <math.h>

static const double LEAST_PROBABILITY = 1e-15;

kf_metric kf_metric_of(const kf_settings *settings) {
    if (settings->task == KF_TASK_CLASSIFICATION)
        return (kf_metric){.classifies = true};
    kf_objective objective = kf_objective_of(settings);
    return (kf_metric){.loss = objective.loss, .parameter = objective.parameter};
}

const char *kf_metric_name(kf_metric metric) {
    static const char *const NAMES[] = {"rmse", "poisson_deviance", "tweedie_deviance", "huber",
                                        "pinball"};
    return metric.classifies ? "error_rate" : NAMES[metric.loss];
}

/* The deviances are not defined for a target below 0. */
static double poisson_deviance(double mean, double target) {
    return 2 * ((target != 0 ? target * (log(target) - log(mean)) : 0) - target + mean);
}

static double tweedie_deviance(double mean, double target, double power) {
    return 2 * (pow(target, 2 - power) / ((1 - power) * (2 - power)) -
                target * pow(mean, 1 - power) / (1 - power) + pow(mean, 2 - power) / (2 - power));
}

static double regression_loss(kf_metric metric, double prediction, double target) {
    double residual = target - prediction;
    double parameter = metric.parameter;
    switch (metric.loss) {
    case KF_LOSS_POISSON:
        return poisson_deviance(fmax(prediction, DBL_MIN), target);
    case KF_LOSS_TWEEDIE:
        return tweedie_deviance(fmax(prediction, DBL_MIN), target, parameter);
    case KF_LOSS_HUBER:
        return fabs(residual) <= parameter ? residual * residual / 2
                                           : parameter * (fabs(residual) - parameter / 2);
    case KF_LOSS_QUANTILE:
        return residual * (residual < 0 ? parameter - 1 : parameter);
    default:
        return residual * residual;
    }
}

static void add_value(kf_scores *scores, double prediction, double target, double weight) {
    double residual = target - prediction;
    scores->loss += weight * regression_loss(scores->metric, prediction, target);
    scores->squared += weight * residual * residual;
    scores->absolute += weight * fabs(residual);
    /* Welford's update, which stays exact for a target far from 0. */
    double offset = target - scores->target_mean;
    scores->target_mean += offset * (weight / scores->weight);
    scores->target_squares += weight * offset * (target - scores->target_mean);
}

size_t kf_likeliest(const double *probabilities, size_t classes) {
    size_t best = 0;
    for (size_t c = 1; c < classes; c++)
        if (probabilities[c] > probabilities[best])
            best = c;
    return best;
}

static void add_class(kf_scores *scores, const double *probabilities, size_t classes, double target,
                      double weight) {
    bool known = target >= 0 && target < (double)classes;
    if ((double)kf_likeliest(probabilities, classes) != target)
        scores->loss += weight;
    double probability = known ? probabilities[(size_t)target] : 0;
    scores->log_loss -= weight * log(fmax(probability, LEAST_PROBABILITY));
    if (scores->auc.points && known && classes == 2)
        kf_auc_add(&scores->auc, probabilities[1], target == 1, weight);
}

void kf_scores_add(kf_scores *scores, const double *prediction, size_t outputs, double target,
                   double weight) {
    scores->rows++;
    scores->weight += weight;
    if (outputs > scores->most_outputs)
        scores->most_outputs = outputs;
    if (scores->metric.classifies)
        add_class(scores, prediction, outputs, target, weight);
    else
        add_value(scores, *prediction, target, weight);
}

static double mean_of(const kf_scores *scores, double sum) {
    return scores->rows ? sum / scores->weight : NAN;
}

double kf_scores_error(const kf_scores *scores) {
    double mean = mean_of(scores, scores->loss);
    return !scores->metric.classifies && scores->metric.loss == KF_LOSS_SQUARED ? sqrt(mean) : mean;
}

static void write_classification(const kf_scores *scores, kf_json *json) {
    kf_json_number(json, "accuracy", mean_of(scores, scores->weight - scores->loss));
    kf_json_number(json, "log_loss", mean_of(scores, scores->log_loss));
    if (scores->most_outputs != 2)
        return;
    kf_arena scratch = {0};
    kf_json_number(json, "auc", kf_auc_area(&scores->auc, &scratch));
    json->out.failed = json->out.failed || scratch.failed;
    kf_arena_free(&scratch);
}

static void write_regression(const kf_scores *scores, kf_json *json) {
    kf_json_number(json, "rmse", sqrt(mean_of(scores, scores->squared)));
    kf_json_number(json, "mae", mean_of(scores, scores->absolute));
    bool varies = scores->target_squares > 0;
    kf_json_number(json, "r2", varies ? 1 - scores->squared / scores->target_squares : NAN);
    if (scores->metric.loss != KF_LOSS_SQUARED)
        kf_json_number(json, kf_metric_name(scores->metric), kf_scores_error(scores));
}

void kf_scores_write(const kf_scores *scores, kf_json *json) {
    kf_json_number(json, "rows", (double)scores->rows);
    kf_json_text(json, "metric", kf_metric_name(scores->metric));
    kf_json_number(json, "error", kf_scores_error(scores));
    if (scores->metric.classifies)
        write_classification(scores, json);
    else
        write_regression(scores, json);
}
