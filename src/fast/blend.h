/* How much each filter and the additive model count, and whether the networks are too sure or too
 * timid.
 *
 * This is stacking: a small regression of the targets on what each proposed for rows that it had
 * not learned. No filter counts negatively, and a prior pulls all towards 0, which is no
 * correction. */
#ifndef KF_FAST_BLEND_H
#define KF_FAST_BLEND_H

#include "base/bytes.h"
#include "settings/constants.h"

/* The terms are the filters; the networks' own scores, less their base; and the additive model's,
 * less the networks'. */
enum { KF_SLOPE_TERM = KF_FILTERS, KF_ADDITIVE_TERM, KF_BLEND_TERMS };

/* Starts as {0}. */
typedef struct {
    double gram[KF_BLEND_TERMS][KF_BLEND_TERMS], moment[KF_BLEND_TERMS];
    double weight[KF_BLEND_TERMS];
} kf_blend;

/* Makes room for a batch of so many rows. */
void kf_blend_age(kf_blend *blend, size_t rows);

/* Adds one output of one row. `descent` is the negative gradient at the blend's own prediction. */
void kf_blend_add(kf_blend *blend, const double *term, double descent, double curvature);

/* Adds the belief that the additive model is about as good as the networks, which a few noisy rows
 * should not overturn. */
void kf_blend_expect_additive(kf_blend *blend, double noise);

/* `noise` is the variance of a residual. */
void kf_blend_solve(kf_blend *blend, double noise);

/* For networks that have learned so much that the evidence says little about them. They have taken
 * the slope to heart, so it would count twice. */
void kf_blend_outdate(kf_blend *blend);

/* For scores that are now `factor` times as large. */
void kf_blend_rescale(kf_blend *blend, double factor);

void kf_blend_save(const kf_blend *blend, kf_writer *out);
kf_blend kf_blend_load(kf_reader *in);

#endif
