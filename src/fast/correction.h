/* What the fast layer does to the networks' scores, with its filters blended into one:
 *
 *     score += slope * (score - base) + weights . (1, hidden units)
 *              + the offset of each category + the curve of each number
 *
 * This is all that a prediction, a slim model or an export needs of it. */
#ifndef KF_FAST_CORRECTION_H
#define KF_FAST_CORRECTION_H

#include "fast/clock.h"
#include "fast/curves.h"
#include "fast/filter.h"

/* Starts as {0}, which corrects nothing. */
typedef struct {
    size_t outputs;
    kf_offset_index index;
    kf_clock clock; /* only rows of the present are corrected */
    float slope;
    float *weights; /* [outputs][KF_FAST_INPUTS] */
    float *offset;  /* [slots][outputs] */
    float *curve;   /* [features][KF_CURVE_SLOTS][outputs] */
} kf_correction;

static inline bool kf_corrects(const kf_correction *correction) {
    return correction->outputs > 0;
}

static inline size_t kf_curve_floats(const kf_correction *correction) {
    return correction->index.features * KF_CURVE_SLOTS * correction->outputs;
}

/* Adds the value of a feature's curve at a position on its axis, if it has one. */
void kf_correct_by_curve(const kf_correction *correction, const kf_grid *grid, size_t feature,
                         float position, float *scores);

/* A row, and what the networks make of it. */
typedef struct {
    const double *cells;
    const float *positions; /* on the grid */
    const float *hidden;    /* KF_FAST_UNITS values */
} kf_network_row;

void kf_correct(const kf_correction *correction, const kf_grid *grid, const float *base,
                kf_network_row row, float *scores);

void kf_correction_save(const kf_correction *correction, kf_writer *out);

/* Check the reader and the arena afterwards. */
kf_correction kf_correction_load(kf_reader *in, const kf_shape *shape, const kf_grid *grid,
                                 kf_arena *arena);

#endif
