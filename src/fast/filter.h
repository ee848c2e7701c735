/* A Kalman filter for a linear correction of the networks' scores, at one time scale.
 *
 * Each weight is taken to wander around 0, and to forget where it was within about `rows` rows (an
 * Ornstein-Uhlenbeck process). The dense inputs have a full covariance. A category has a variance
 * only, so a row costs the same however many categories there are. All outputs share these. */
#ifndef KF_FAST_FILTER_H
#define KF_FAST_FILTER_H

#include "base/bytes.h"
#include "fast/offsets.h"
#include "settings/constants.h"

/* The dense inputs are a constant 1 and then, in some filters, so many hidden units. */
enum { KF_FAST_UNITS = 64, KF_FAST_INPUTS = 1 + KF_FAST_UNITS };

typedef struct {
    kf_filter_prior prior;
    size_t inputs, slots, outputs;
    float *weights;    /* [outputs][inputs] */
    float *covariance; /* [inputs][inputs] */
    float *offset;     /* [slots][outputs] */
    float *variance;   /* [slots] */
} kf_filter;

typedef struct {
    const float *input;
    const uint32_t *slot;
    size_t slots;
} kf_filter_row;

/* A filter that has learned nothing. Check the arena afterwards. */
kf_filter kf_filter_new(kf_filter_prior prior, size_t slots, size_t outputs, kf_arena *arena);

void kf_filter_copy(const kf_filter *from, const kf_offset_index *from_index,
                    const kf_offset_index *to_index, kf_filter *to);

/* Adds `factor` times what `old` predicts, and takes its uncertainty. Both are laid out alike. */
void kf_filter_inherit(kf_filter *filter, const kf_filter *old, float factor);

/* The scores of a slot's rows have moved from `before`, or NULL for 0, to `after`. Its offset moves
 * against that, as far as rows have determined it. */
void kf_filter_yield(kf_filter *filter, size_t slot, const float *before, const float *after);

void kf_filter_predict(const kf_filter *filter, kf_filter_row row, float *correction);

/* Lets so many rows of time pass. */
void kf_filter_age(kf_filter *filter, size_t rows);

/* One Newton step on a row's loss, given its negative gradient at the filter's own prediction and
 * its curvature. No score of the row moves by more than `longest_step`. */
void kf_filter_learn(kf_filter *filter, kf_filter_row row, const float *descent, float curvature,
                     float longest_step);

void kf_filter_save(const kf_filter *filter, kf_writer *out);

/* Check the reader and the arena afterwards. */
kf_filter kf_filter_load(kf_reader *in, kf_filter_prior prior, size_t slots, size_t outputs,
                         kf_arena *arena);

#endif
