/* Where a number lies on the fast layer's curves, which bend at only a few of the grid's knots. */
#ifndef KF_FAST_CURVES_H
#define KF_FAST_CURVES_H

#include "base/sizes.h"
#include "net/knots.h"

/* A slot for a missing value, one at each end of a segment, and one that the last reads 0 of. */
enum { KF_CURVE_SEGMENTS = 12, KF_CURVE_SLOTS = KF_CURVE_SEGMENTS + 3 };

/* The gaps between a number's knots. */
static inline size_t kf_axis_gaps(const kf_axis *axis) {
    return kf_most(axis->slots - KF_FIRST_KNOT_SLOT - 1, 1);
}

/* The gaps that make one segment. */
static inline size_t kf_curve_stride(const kf_axis *axis) {
    return kf_blocks(kf_axis_gaps(axis), KF_CURVE_SEGMENTS);
}

/* A slot of the curve plus the fraction of the way to the next, for a position on the axis. */
static inline float kf_curve_position(const kf_axis *axis, float position) {
    if (position < KF_FIRST_KNOT_SLOT)
        return KF_MISSING_SLOT;
    return KF_FIRST_KNOT_SLOT + (position - KF_FIRST_KNOT_SLOT) / (float)kf_curve_stride(axis);
}

/* Adds the value at a position of `curve`, which is [KF_CURVE_SLOTS][outputs]. */
static inline void kf_curve_add(const float *curve, float position, size_t outputs, float *sum) {
    size_t slot = (size_t)position;
    float far = position - (float)slot;
    for (size_t k = 0; k < outputs; k++)
        sum[k] += curve[slot * outputs + k] +
                  far * (curve[(slot + 1) * outputs + k] - curve[slot * outputs + k]);
}

#endif
