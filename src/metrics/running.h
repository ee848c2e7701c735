/* The scores of about the last thousand rows, each predicted before it was learned. One small batch
 * says little, and a run of them says as much as a large one. */
#ifndef KF_METRICS_RUNNING_H
#define KF_METRICS_RUNNING_H

#include "metrics/scores.h"

/* Starts as {0}. These are the sums of kf_scores, and they fade. */
typedef struct {
    double weight, loss, log_loss, squared, absolute;
    kf_odds_histogram odds;
} kf_running;

/* Makes room for a batch of so many rows. */
void kf_running_age(kf_running *running, size_t rows);

void kf_running_add(kf_running *running, kf_metric metric, const double *prediction, size_t outputs,
                    double target, double weight);

/* NaN without rows. Check the scratch afterwards. */
double kf_running_score(const kf_running *running, kf_metric metric, kf_arena *scratch);

void kf_running_save(const kf_running *running, bool classifies, kf_writer *out);
kf_running kf_running_load(kf_reader *in, bool classifies);

#endif
