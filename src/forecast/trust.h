/* How far to trust the history model against the table model, by the steps ahead and by the size of
 * the series. The table model attends most to large series, and may be far off on small ones.
 *
 * A few shares of trust compete. Each is charged the loss that its blend would have had on rows
 * that neither model had learned, and the one with the least recent loss is used. */
#ifndef KF_FORECAST_TRUST_H
#define KF_FORECAST_TRUST_H

#include "base/bytes.h"
#include "metrics/scores.h"

/* The ranges of steps are 1, 2 to 3, 4 to 7 and so on. The shares are 0, 0.1, ..., 1. */
enum { KF_STEP_RANGES = 8, KF_SHARES = 11 };

typedef struct {
    double loss[KF_STEP_RANGES][KF_SHARES];
    double share[KF_STEP_RANGES]; /* follows from the losses: that of the table model */
} kf_contest;

/* Starts as {0}, which trusts history fully. */
typedef struct {
    double mean_scale, rows; /* a series is large if its scale is above that of the recent rows */
    kf_contest small, large;
} kf_trust;

/* One row, with all three values over its series' scale. */
typedef struct {
    int32_t ahead;
    double scale, target, table, history, weight;
} kf_verdict;

static inline double kf_blend(double table, double history, double trust) {
    return (1 - trust) * table + trust * history;
}

double kf_trust_at(const kf_trust *trust, int32_t ahead, double scale);

/* The losses so far count for the share `kept`. */
void kf_trust_learn(kf_trust *trust, double kept, kf_metric metric, const kf_verdict *verdicts,
                    size_t count);

void kf_trust_absorb(kf_trust *trust, const kf_trust *other);
void kf_trust_save(const kf_trust *trust, kf_writer *out);
kf_trust kf_trust_load(kf_reader *in);

#endif
