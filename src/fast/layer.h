/* The fast layer: a linear correction of the networks' scores that learns at once and fades.
 *
 * These are the fast weights of Bullinaria 2009, in closed form. Several filters follow the
 * residuals, each at its own time scale, and an additive model follows the target. Their errors on
 * rows not yet learned blend them. */
#ifndef KF_FAST_LAYER_H
#define KF_FAST_LAYER_H

#include "fast/additive.h"
#include "fast/blend.h"
#include "fast/correction.h"
#include "metrics/loss.h"

typedef struct {
    kf_offset_index index;
    size_t outputs;
    /* These give the hidden units a mean of 0 and a total variance of 1. */
    float centre[KF_FAST_UNITS], scale;
    kf_filter filter[KF_FILTERS];
    kf_additive additive;
    kf_blend blend;
    bool has_filters; /* that have learned, which those of a first fit have not */
    double mean_weight, rows_weighed;
    float *trend; /* of each feature: see fast/clock.h */
} kf_fast_layer;

/* A layer that has learned nothing, or NULL if the arena fails. */
kf_fast_layer *kf_fast_layer_new(const kf_shape *shape, const float *base, kf_arena *arena);

/* A copy of `old` for a shape that has grown, but not in classes, or NULL if the arena fails. */
kf_fast_layer *kf_fast_layer_copy(const kf_fast_layer *old, const kf_shape *shape, kf_arena *arena);

/* `hidden` is count x KF_FAST_UNITS. */
void kf_fast_layer_centre(kf_fast_layer *layer, const float *hidden, size_t count);

/* The blend of the parts. Check the arena afterwards. */
kf_correction kf_fast_layer_correction(const kf_fast_layer *layer, const kf_loss *loss,
                                       const kf_grid *grid, const float *base, kf_arena *arena);

/* `layer` may be NULL, in both. Check the reader and the arena after loading. */
void kf_fast_layer_save(const kf_fast_layer *layer, kf_writer *out);
const kf_fast_layer *kf_fast_layer_load(kf_reader *in, const kf_shape *shape, kf_arena *arena);

#endif
