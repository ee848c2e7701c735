#include "metrics/running.h"

#include <math.h>

static const double ROWS = 1000;

/* Sums are cut off here, since a file holds only finite numbers. */
static const double LARGEST = 1e300;

static void add_to(double *sum, double more) {
    *sum = more > 0 ? fmin(*sum + more, LARGEST) : *sum;
}

void kf_running_age(kf_running *running, size_t rows) {
    double kept = exp(-fmin((double)rows / ROWS, 100));
    running->weight *= kept;
    running->loss *= kept;
    running->log_loss *= kept;
    running->squared *= kept;
    running->absolute *= kept;
    kf_odds_scale(&running->odds, kept);
}

void kf_running_add(kf_running *running, kf_metric metric, const double *prediction, size_t outputs,
                    double target, double weight) {
    kf_scores own = {metric};
    kf_scores_add(&own, prediction, outputs, target, weight);
    add_to(&running->weight, own.weight);
    add_to(&running->loss, own.loss);
    add_to(&running->log_loss, own.log_loss);
    add_to(&running->squared, own.squared);
    add_to(&running->absolute, own.absolute);
    if (metric.classifies && outputs >= 2 && (target == 0 || target == 1))
        kf_odds_add(&running->odds, prediction, (size_t)target, weight);
}

double kf_running_score(const kf_running *running, kf_metric metric, kf_arena *scratch) {
    kf_auc_point points[KF_ODDS_BINS];
    for (size_t b = 0; b < KF_ODDS_BINS; b++)
        points[b] =
            (kf_auc_point){(double)b, running->odds.weight[b][1], running->odds.weight[b][0]};
    kf_scores scores = {metric,
                        .rows = running->weight > 0,
                        .weight = running->weight,
                        .loss = running->loss,
                        .log_loss = running->log_loss,
                        .squared = running->squared,
                        .absolute = running->absolute,
                        .auc = {points, KF_ODDS_BINS},
                        .ranked_classes = 2,
                        .ranked = {1, 0}};
    return kf_scores_score(&scores, scratch);
}

void kf_running_save(const kf_running *running, bool classifies, kf_writer *out) {
    kf_write(out, running, classifies ? sizeof *running : offsetof(kf_running, odds));
}

static double load_sum(kf_reader *in) {
    double sum = kf_read_f64(in);
    return kf_expect(in, sum >= 0 && sum <= LARGEST) ? sum : 0;
}

kf_running kf_running_load(kf_reader *in, bool classifies) {
    kf_running running = {0};
    running.weight = load_sum(in);
    running.loss = load_sum(in);
    running.log_loss = load_sum(in);
    running.squared = load_sum(in);
    running.absolute = load_sum(in);
    if (classifies)
        kf_odds_load(in, &running.odds);
    return running;
}
