#include "forecast/trust.h"

#include <math.h>

static const double NEIGHBOUR_SHARE = 0.5;

static size_t range_of(int32_t ahead) {
    size_t range = 0;
    while (range + 1 < KF_STEP_RANGES && ahead >> (range + 1) > 0)
        range++;
    return range;
}

static double share_at(size_t index) {
    return (double)index / (KF_SHARES - 1);
}

double kf_trust_at(const kf_trust *trust, int32_t ahead) {
    return 1 - trust->share[range_of(ahead)];
}

/* A range has few rows, so it also counts the others', by less the farther they are. */
static void choose_shares(kf_trust *trust) {
    for (size_t range = 0; range < KF_STEP_RANGES; range++) {
        double least = INFINITY;
        for (size_t k = 0; k < KF_SHARES; k++) {
            double loss = 0;
            for (size_t other = 0; other < KF_STEP_RANGES; other++)
                loss += trust->loss[other][k] *
                        pow(NEIGHBOUR_SHARE, fabs((double)other - (double)range));
            if (loss < least) {
                least = loss;
                trust->share[range] = share_at(k);
            }
        }
    }
}

void kf_trust_learn(kf_trust *trust, double kept, kf_metric metric, const kf_verdict *verdicts,
                    size_t count) {
    for (size_t range = 0; range < KF_STEP_RANGES; range++)
        for (size_t k = 0; k < KF_SHARES; k++)
            trust->loss[range][k] *= kept;
    for (const kf_verdict *row = verdicts; row < verdicts + count; row++)
        for (size_t k = 0; k < KF_SHARES; k++) {
            double blend = kf_blend(row->table, row->history, 1 - share_at(k));
            double *loss = &trust->loss[range_of(row->ahead)][k];
            *loss = fmin(*loss + row->weight * kf_row_loss(metric, &blend, 1, row->target), 1e300);
        }
    choose_shares(trust);
}

void kf_trust_absorb(kf_trust *trust, const kf_trust *other) {
    for (size_t range = 0; range < KF_STEP_RANGES; range++)
        for (size_t k = 0; k < KF_SHARES; k++)
            trust->loss[range][k] = fmin(trust->loss[range][k] + other->loss[range][k], 1e300);
    choose_shares(trust);
}

void kf_trust_save(const kf_trust *trust, kf_writer *out) {
    for (size_t range = 0; range < KF_STEP_RANGES; range++)
        for (size_t k = 0; k < KF_SHARES; k++)
            kf_write_f64(out, trust->loss[range][k]);
}

kf_trust kf_trust_load(kf_reader *in) {
    kf_trust trust = {0};
    for (size_t range = 0; range < KF_STEP_RANGES; range++)
        for (size_t k = 0; k < KF_SHARES; k++)
            kf_expect(in, (trust.loss[range][k] = kf_read_f64(in)) >= 0);
    choose_shares(&trust);
    return trust;
}
