#include "fast/blend.h"

#include <math.h>

static const double LEAST_SLOPE = -0.95, MOST_WEIGHT = 2;

static void scale_sums(kf_blend *blend, double factor) {
    for (size_t a = 0; a < KF_BLEND_TERMS; a++) {
        blend->moment[a] *= factor;
        for (size_t b = 0; b < KF_BLEND_TERMS; b++)
            blend->gram[a][b] *= factor;
    }
}

/* The rows of a batch err together, so however large it is, it is only one of several cases. */
void kf_blend_age(kf_blend *blend, size_t rows) {
    scale_sums(blend,
               exp(-fmin((double)rows / kf_constants.blend_rows, 1 / kf_constants.blend_batches)));
}

void kf_blend_rescale(kf_blend *blend, double factor) {
    scale_sums(blend, factor * factor);
}

void kf_blend_outdate(kf_blend *blend) {
    for (size_t a = 0; a < KF_BLEND_TERMS; a++) {
        blend->moment[a] -= blend->gram[a][KF_SLOPE_TERM] * blend->weight[KF_SLOPE_TERM];
        blend->gram[a][KF_SLOPE_TERM] = blend->gram[KF_SLOPE_TERM][a] = 0;
    }
    blend->moment[KF_SLOPE_TERM] = blend->weight[KF_SLOPE_TERM] = 0;
    blend->weight[KF_ADDITIVE_TERM] = fmin(blend->weight[KF_ADDITIVE_TERM], -LEAST_SLOPE);
    scale_sums(blend, kf_constants.outdated_evidence);
}

void kf_blend_add(kf_blend *blend, const double *term, double descent, double curvature) {
    double blended = 0;
    for (size_t a = 0; a < KF_BLEND_TERMS; a++)
        blended += blend->weight[a] * term[a];
    for (size_t a = 0; a < KF_BLEND_TERMS; a++) {
        blend->moment[a] += term[a] * (descent + curvature * blended);
        for (size_t b = 0; b < KF_BLEND_TERMS; b++)
            blend->gram[a][b] += curvature * term[a] * term[b];
    }
}

/* Each filter corrects the whole error by itself. Weights that were found while the filters all
 * said little could otherwise multiply what they say next. */
static void limit_total(kf_blend *blend) {
    double total = 0;
    for (size_t f = 0; f < KF_FILTERS; f++)
        total += blend->weight[f];
    for (size_t f = 0; total > kf_constants.most_blend && f < KF_FILTERS; f++)
        blend->weight[f] *= kf_constants.most_blend / total;
}

void kf_blend_expect_additive(kf_blend *blend, double noise) {
    double precision = noise / kf_constants.first_additive_variance;
    blend->gram[KF_ADDITIVE_TERM][KF_ADDITIVE_TERM] += precision;
    blend->moment[KF_ADDITIVE_TERM] += precision * kf_constants.first_additive_weight;
}

static double prior_variance(size_t term) {
    return term == KF_SLOPE_TERM      ? kf_constants.slope_variance
           : term == KF_ADDITIVE_TERM ? kf_constants.additive_variance
                                      : kf_constants.blend_variance;
}

/* The slope and the additive model together leave some of the networks' scores standing. */
static double within_bounds(const kf_blend *blend, size_t term, double weight) {
    double least = term == KF_SLOPE_TERM ? LEAST_SLOPE + blend->weight[KF_ADDITIVE_TERM] : 0;
    double most = term == KF_ADDITIVE_TERM ? fmin(blend->weight[KF_SLOPE_TERM] - LEAST_SLOPE, 1)
                                           : MOST_WEIGHT;
    return isfinite(weight) ? fmax(least, fmin(weight, most)) : fmax(least, 0);
}

/* Coordinate descent, from the last solution. */
void kf_blend_solve(kf_blend *blend, double noise) {
    enum { SWEEPS = 30 };
    for (size_t sweep = 0; sweep < SWEEPS; sweep++)
        for (size_t a = 0; a < KF_BLEND_TERMS; a++) {
            double unexplained = blend->moment[a];
            for (size_t b = 0; b < KF_BLEND_TERMS; b++)
                unexplained -= b == a ? 0 : blend->gram[a][b] * blend->weight[b];
            double precision = blend->gram[a][a] + noise / prior_variance(a);
            blend->weight[a] = within_bounds(blend, a, unexplained / precision);
        }
    limit_total(blend);
}

void kf_blend_save(const kf_blend *blend, kf_writer *out) {
    kf_write(out, blend, sizeof *blend);
}

kf_blend kf_blend_load(kf_reader *in) {
    kf_blend blend;
    for (size_t a = 0; a < KF_BLEND_TERMS; a++)
        for (size_t b = 0; b < KF_BLEND_TERMS; b++)
            blend.gram[a][b] = kf_read_f64(in);
    for (size_t a = 0; a < KF_BLEND_TERMS; a++)
        blend.moment[a] = kf_read_f64(in);
    for (size_t a = 0; a < KF_BLEND_TERMS; a++) {
        blend.weight[a] = kf_read_f64(in);
        kf_expect(in, blend.weight[a] >= LEAST_SLOPE && blend.weight[a] <= MOST_WEIGHT);
    }
    return blend;
}
