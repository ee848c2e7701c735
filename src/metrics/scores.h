/* Scoring predictions one row at a time, in constant memory. */
#ifndef KF_METRICS_SCORES_H
#define KF_METRICS_SCORES_H

#include "metrics/auc.h"
#include "settings/settings.h"

/* The one figure that a model is judged by: the share of wrong classes, or what its loss means. */
typedef struct {
    bool classifies;
    int loss;         /* KF_LOSS_... */
    double parameter; /* the loss's power, delta or quantile */
} kf_metric;

/* `settings` are a model's, so `task` and `huber_delta` are resolved. */
kf_metric kf_metric_of(const kf_settings *settings);
const char *kf_metric_name(kf_metric metric);

/* Weighted sums over the rows so far. Starts as {.metric = ...}; with room in `auc`, it keeps that
 * too, until it meets a third class. */
typedef struct {
    kf_metric metric;
    size_t rows, most_outputs;
    double weight, loss;
    double log_loss;
    double squared, absolute, target_mean, target_squares;
    kf_auc auc;
} kf_scores;

/* The index of the highest probability, or the first of several. */
size_t kf_likeliest(const double *probabilities, size_t classes);

/* A target class below 0 or past the outputs is one that the model has never seen. */
void kf_scores_add(kf_scores *scores, const double *prediction, size_t outputs, double target,
                   double weight);

/* The metric. NaN without rows. */
double kf_scores_error(const kf_scores *scores);

/* Adds the keys of a scores object to an open object. */
void kf_scores_write(const kf_scores *scores, kf_json *json);

#endif
