#include "forecast/trust.h"

#include <math.h>

static const double NEIGHBOUR_SHARE = 0.5, OTHER_SIZE_SHARE = 0.02, MOST_LOSS = 1e300;

/* A spike counts as no more scales than this, or a few would decide for whichever model is higher.
 */
static const double FARTHEST = 20;

static size_t range_of(int32_t ahead) {
    size_t range = 0;
    while (range + 1 < KF_STEP_RANGES && ahead >> (range + 1) > 0)
        range++;
    return range;
}

static double share_at(size_t index) {
    return (double)index / (KF_SHARES - 1);
}

double kf_trust_at(const kf_trust *trust, int32_t ahead, double scale) {
    return 1 - (scale > trust->mean_scale ? &trust->large : &trust->small)->share[range_of(ahead)];
}

/* A range has few rows, so it also counts the others', by less the farther they are. So too the
 * other size's, which thus stand in while there are none. */
static void choose_shares(kf_contest *own, const kf_contest *other_size) {
    for (size_t range = 0; range < KF_STEP_RANGES; range++) {
        double least = INFINITY;
        for (size_t k = 0; k < KF_SHARES; k++) {
            double loss = 0;
            for (size_t other = 0; other < KF_STEP_RANGES; other++)
                loss += (own->loss[other][k] + OTHER_SIZE_SHARE * other_size->loss[other][k]) *
                        pow(NEIGHBOUR_SHARE, fabs((double)other - (double)range));
            if (loss < least) {
                least = loss;
                own->share[range] = share_at(k);
            }
        }
    }
}

static void settle(kf_trust *trust) {
    choose_shares(&trust->small, &trust->large);
    choose_shares(&trust->large, &trust->small);
}

/* to = kept * to + from */
static void add_losses(kf_contest *to, double kept, const kf_contest *from) {
    for (size_t range = 0; range < KF_STEP_RANGES; range++)
        for (size_t k = 0; k < KF_SHARES; k++)
            to->loss[range][k] = fmin(kept * to->loss[range][k] + from->loss[range][k], MOST_LOSS);
}

static void add_scales(kf_trust *trust, double mean_scale, double rows) {
    trust->rows += rows;
    if (rows > 0)
        trust->mean_scale += (mean_scale - trust->mean_scale) * (rows / trust->rows);
}

static void charge(kf_contest *contest, kf_metric metric, const kf_verdict *row, double weight) {
    double target = fmax(-FARTHEST, fmin(row->target, FARTHEST));
    for (size_t k = 0; k < KF_SHARES; k++) {
        double blend = kf_blend(row->table, row->history, 1 - share_at(k));
        contest->loss[range_of(row->ahead)][k] += weight * kf_row_loss(metric, &blend, 1, target);
    }
}

void kf_trust_learn(kf_trust *trust, double kept, kf_metric metric, const kf_verdict *verdicts,
                    size_t count) {
    trust->rows *= kept;
    for (size_t i = 0; i < count; i++)
        add_scales(trust, verdicts[i].scale, 1);
    kf_contest small = {0}, large = {0};
    for (const kf_verdict *row = verdicts; row < verdicts + count; row++) {
        double size = row->scale / trust->mean_scale;
        charge(size > 1 ? &large : &small, metric, row, row->weight * fmax(size, 1));
    }
    add_losses(&trust->small, kept, &small);
    add_losses(&trust->large, kept, &large);
    settle(trust);
}

void kf_trust_absorb(kf_trust *trust, const kf_trust *other) {
    add_scales(trust, other->mean_scale, other->rows);
    add_losses(&trust->small, 1, &other->small);
    add_losses(&trust->large, 1, &other->large);
    settle(trust);
}

static void save_losses(const kf_contest *contest, kf_writer *out) {
    for (size_t range = 0; range < KF_STEP_RANGES; range++)
        for (size_t k = 0; k < KF_SHARES; k++)
            kf_write_f64(out, contest->loss[range][k]);
}

static void load_losses(kf_reader *in, kf_contest *contest) {
    for (size_t range = 0; range < KF_STEP_RANGES; range++)
        for (size_t k = 0; k < KF_SHARES; k++)
            kf_expect(in, (contest->loss[range][k] = kf_read_f64(in)) >= 0);
}

void kf_trust_save(const kf_trust *trust, kf_writer *out) {
    kf_write_f64(out, trust->mean_scale);
    kf_write_f64(out, trust->rows);
    save_losses(&trust->small, out);
    save_losses(&trust->large, out);
}

kf_trust kf_trust_load(kf_reader *in) {
    kf_trust trust = {0};
    kf_expect(in, (trust.mean_scale = kf_read_f64(in)) >= 0);
    kf_expect(in, (trust.rows = kf_read_f64(in)) >= 0);
    load_losses(in, &trust.small);
    load_losses(in, &trust.large);
    settle(&trust);
    return trust;
}
