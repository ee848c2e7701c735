/* Scoring predictions one row at a time, in constant memory. */
#ifndef KF_METRICS_SCORES_H
#define KF_METRICS_SCORES_H

#include "metrics/auc.h"
#include "metrics/threshold.h"
#include "settings/settings.h"

/* A model's *error* is the share of wrong classes, or what its loss means. Its *score* is what the
 * setting `metric` chooses; by default that is log loss, or a regression's error. */
typedef struct {
    bool classifies;
    int loss;         /* KF_LOSS_... */
    double parameter; /* the loss's power, delta or quantile */
    int chosen;       /* KF_METRIC_... */
    kf_decision decision;
} kf_metric;

/* `settings` are a model's, so `task` and `huber_delta` are resolved. The decision is the default.
 */
kf_metric kf_metric_of(const kf_settings *settings);
const char *kf_metric_name(kf_metric metric);
const char *kf_score_name(kf_metric metric);

/* KF_BAD_ARGUMENT if the chosen metric does not suit the task. */
kf_status kf_check_metric(kf_metric metric, kf_error *error);

static inline bool kf_score_ranks(kf_metric metric) {
    return metric.chosen == KF_METRIC_AUC || metric.chosen == KF_METRIC_AVERAGE_PRECISION;
}

/* Whether a score has become worse by more than a share. That is of 1 - AUC, for an AUC. */
bool kf_score_worsens(kf_metric metric, double before, double after, double tolerance);

/* Weighted sums over the rows so far. Starts as {.metric = ...}; with room in `auc`, it keeps that
 * too, until its rows have a third class. */
typedef struct {
    kf_metric metric;
    size_t rows, most_outputs;
    double weight, loss;
    double log_loss;
    double positives, flagged, found; /* rows of the positive class, predicted so, and both */
    double squared, absolute, target_mean, target_squares;
    kf_auc auc;
    size_t ranked_classes, ranked[2]; /* the first is the one whose probability `auc` holds */
} kf_scores;

/* Scores that can give the chosen metric of so many rows. Check the arena afterwards. */
kf_scores kf_scores_new(kf_metric metric, size_t rows, kf_arena *arena);

/* A target class below 0 or past the outputs is one that the model has never seen. */
void kf_scores_add(kf_scores *scores, const double *prediction, size_t outputs, double target,
                   double weight);

/* The metric. NaN without rows. */
double kf_scores_error(const kf_scores *scores);

/* The score. NaN without rows, or if it is not defined for them. Check the scratch afterwards. */
double kf_scores_score(const kf_scores *scores, kf_arena *scratch);

/* Each is NaN where it is not known. */
typedef struct {
    double error, score;
} kf_figures;

static inline kf_figures kf_scores_figures(const kf_scores *scores, kf_arena *scratch) {
    return (kf_figures){kf_scores_error(scores), kf_scores_score(scores, scratch)};
}

/* One row's share of the default score, before any root is taken. */
double kf_row_loss(kf_metric metric, const double *prediction, size_t outputs, double target);

/* Adds "ranking" to an open object: up to about a hundred points of the ROC and precision-recall
 * curves, or null. */
void kf_scores_write_ranking(const kf_scores *scores, kf_json *json);

/* Adds the keys of a scores object to an open object. */
void kf_scores_write(const kf_scores *scores, kf_json *json);

#endif
