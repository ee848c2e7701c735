/* Where a number lies on the head's curves, which bend at only a few of the grid's knots. */
#ifndef KF_HEAD_CURVES_H
#define KF_HEAD_CURVES_H

#include <math.h>

#include "base/sizes.h"
#include "net/knots.h"

/* A slot for a missing value, one at each end of a segment, and one that is never read. */
enum { KF_CURVE_SEGMENTS = 12, KF_CURVE_SLOTS = KF_CURVE_SEGMENTS + 3 };

/* The gaps between a number's knots. */
static inline size_t kf_axis_gaps(const kf_axis *axis) {
    return kf_most(axis->slots - KF_FIRST_KNOT_SLOT - 1, 1);
}

/* The gaps that make one segment. */
static inline size_t kf_curve_stride(const kf_axis *axis) {
    return kf_blocks(kf_axis_gaps(axis), KF_CURVE_SEGMENTS);
}

/* The slots that values other than a missing one read. */
static inline size_t kf_curve_bends(const kf_axis *axis) {
    return kf_blocks(kf_axis_gaps(axis), kf_curve_stride(axis)) + 1;
}

/* A slot of the curve plus the fraction of the way to the next, for a position on the axis. */
static inline float kf_curve_position(const kf_axis *axis, float position) {
    if (position < KF_FIRST_KNOT_SLOT)
        return KF_MISSING_SLOT;
    return KF_FIRST_KNOT_SLOT + (position - KF_FIRST_KNOT_SLOT) / (float)kf_curve_stride(axis);
}

/* What a slope multiplies. The knots are at quantiles, so its variance is near 1. */
static inline float kf_centred_rank(const kf_axis *axis, float position) {
    if (position < KF_FIRST_KNOT_SLOT)
        return 0;
    return sqrtf(12) * ((position - KF_FIRST_KNOT_SLOT) / (float)kf_axis_gaps(axis) - 0.5F);
}

#endif
