#include "metrics/scores.h"

#include <float.h>
#include <math.h>

#include "base/sizes.h"

static const double LEAST_PROBABILITY = 1e-15;

kf_metric kf_metric_of(const kf_settings *settings) {
    if (settings->task == KF_TASK_CLASSIFICATION)
        return (kf_metric){.classifies = true, .chosen = settings->metric};
    kf_objective objective = kf_objective_of(settings);
    return (kf_metric){
        .loss = objective.loss, .parameter = objective.parameter, .chosen = settings->metric};
}

const char *kf_metric_name(kf_metric metric) {
    static const char *const NAMES[] = {"rmse", "poisson_deviance", "tweedie_deviance", "huber",
                                        "pinball"};
    return metric.classifies ? "error_rate" : NAMES[metric.loss];
}

const char *kf_score_name(kf_metric metric) {
    static const char *const NAMES[] = {
        "log_loss", "rmse", "mae", "log_loss", "error_rate", "auc", "average_precision"};
    return metric.chosen == KF_METRIC_AUTO && !metric.classifies ? kf_metric_name(metric)
                                                                 : NAMES[metric.chosen];
}

kf_status kf_check_metric(kf_metric metric, kf_error *error) {
    if (metric.chosen == KF_METRIC_AUTO ||
        metric.classifies == (metric.chosen >= KF_METRIC_LOG_LOSS))
        return KF_OK;
    return kf_fail(error, KF_BAD_ARGUMENT, "metric=%s does not suit a %s", kf_score_name(metric),
                   metric.classifies ? "classifier" : "regression");
}

bool kf_score_worsens(kf_metric metric, double before, double after, double tolerance) {
    if (metric.chosen == KF_METRIC_AUC)
        return 1 - after > (1 - before) * (1 + tolerance);
    if (metric.chosen == KF_METRIC_AVERAGE_PRECISION)
        return after * (1 + tolerance) < before;
    return after > before * (1 + tolerance);
}

kf_scores kf_scores_new(kf_metric metric, size_t rows, kf_arena *arena) {
    kf_scores scores = {metric};
    if (kf_score_ranks(metric))
        scores.auc.points = KF_NEW(arena, kf_auc_point, kf_least(rows, KF_AUC_POINTS));
    return scores;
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

double kf_row_loss(kf_metric metric, const double *prediction, size_t outputs, double target) {
    if (!metric.classifies)
        return regression_loss(metric, *prediction, target);
    bool known = target >= 0 && target < (double)outputs;
    return -log(fmax(known ? prediction[(size_t)target] : 0, LEAST_PROBABILITY));
}

/* A model may know more classes than these rows have. Which two they have is not known yet, so they
 * are ranked by the probability of the first that comes. */
static void rank(kf_scores *scores, const double *probabilities, size_t classes, size_t class,
                 double weight) {
    if (scores->ranked_classes == 0)
        scores->ranked[scores->ranked_classes++] = classes == 2 ? 1 : class;
    if (class != scores->ranked[0] && scores->ranked_classes == 1)
        scores->ranked[scores->ranked_classes++] = class;
    if (class != scores->ranked[0] && class != scores->ranked[1])
        scores->ranked_classes = 3;
    if (scores->ranked_classes <= 2 && scores->ranked[0] < classes)
        kf_auc_add(&scores->auc, probabilities[scores->ranked[0]], class == scores->ranked[0],
                   weight);
}

static void add_class(kf_scores *scores, const double *probabilities, size_t classes, double target,
                      double weight) {
    double predicted = (double)kf_decide(scores->metric.decision, probabilities, classes);
    double positive = (double)kf_positive_class(scores->metric.decision);
    scores->loss += predicted != target ? weight : 0;
    scores->positives += target == positive ? weight : 0;
    scores->flagged += predicted == positive ? weight : 0;
    scores->found += predicted == positive && target == positive ? weight : 0;
    scores->log_loss += weight * kf_row_loss(scores->metric, probabilities, classes, target);
    if (scores->auc.points && classes >= 2 && target >= 0 && target < (double)classes)
        rank(scores, probabilities, classes, (size_t)target, weight);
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

static double area_of(const kf_scores *scores, kf_arena *scratch) {
    return scores->ranked_classes == 2 ? kf_auc_area(&scores->auc, scratch) : NAN;
}

/* Whether the rows are ranked by the probability of their negative class. */
static bool is_reversed(const kf_scores *scores) {
    return (scores->ranked[0] < scores->ranked[1]) != scores->metric.decision.first_is_positive;
}

static double average_precision_of(const kf_scores *scores, kf_arena *scratch) {
    return scores->ranked_classes == 2
               ? kf_average_precision(&scores->auc, is_reversed(scores), scratch)
               : NAN;
}

void kf_scores_write_ranking(const kf_scores *scores, kf_json *json) {
    if (scores->ranked_classes != 2) {
        kf_json_raw(json, "ranking", "null");
        return;
    }
    kf_json_array(json, "ranking");
    kf_auc_write_curve(&scores->auc, is_reversed(scores), json);
    kf_json_end_array(json);
}

double kf_scores_score(const kf_scores *scores, kf_arena *scratch) {
    switch (scores->metric.chosen) {
    case KF_METRIC_RMSE:
        return sqrt(mean_of(scores, scores->squared));
    case KF_METRIC_MAE:
        return mean_of(scores, scores->absolute);
    case KF_METRIC_ERROR_RATE:
        return kf_scores_error(scores);
    case KF_METRIC_AUC:
        return area_of(scores, scratch);
    case KF_METRIC_AVERAGE_PRECISION:
        return average_precision_of(scores, scratch);
    default:
        return scores->metric.classifies ? mean_of(scores, scores->log_loss)
                                         : kf_scores_error(scores);
    }
}

static void write_classification(const kf_scores *scores, kf_json *json) {
    kf_json_number(json, "accuracy", mean_of(scores, scores->weight - scores->loss));
    kf_json_number(json, "log_loss", mean_of(scores, scores->log_loss));
    if (scores->most_outputs == 2) {
        kf_json_number(json, "precision", scores->found / scores->flagged);
        kf_json_number(json, "recall", scores->found / scores->positives);
        kf_json_number(json, "f1", 2 * scores->found / (scores->flagged + scores->positives));
    }
    if (scores->most_outputs != 2 && scores->ranked_classes != 2)
        return;
    kf_arena scratch = {0};
    kf_json_number(json, "auc", area_of(scores, &scratch));
    kf_json_number(json, "average_precision", average_precision_of(scores, &scratch));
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
