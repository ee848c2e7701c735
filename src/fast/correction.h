/* What the fast layer does to the networks' scores, with its filters blended into one:
 *
 *     score += slope * (score - base) + weights . (1, hidden units) + the offset of each category
 *
 * This is all that a prediction, a slim model or an export needs of it. */
#ifndef KF_FAST_CORRECTION_H
#define KF_FAST_CORRECTION_H

#include "fast/clock.h"
#include "fast/filter.h"

/* Starts as {0}, which corrects nothing. */
typedef struct {
    size_t outputs;
    kf_offset_index index;
    kf_clock clock; /* only rows of the present are corrected */
    float slope;
    float *weights; /* [outputs][KF_FAST_INPUTS] */
    float *offset;  /* [slots][outputs] */
} kf_correction;

static inline bool kf_corrects(const kf_correction *correction) {
    return correction->outputs > 0;
}

/* `hidden` has KF_FAST_UNITS values. */
void kf_correct(const kf_correction *correction, const float *base, const double *cells,
                const float *hidden, float *scores);

void kf_correction_save(const kf_correction *correction, kf_writer *out);

/* Check the reader and the arena afterwards. */
kf_correction kf_correction_load(kf_reader *in, const kf_shape *shape, const kf_grid *grid,
                                 kf_arena *arena);

#endif
