/* Where rows lie, for telling which are alike.
 *
 * A row's place is what a network's first layer makes of it. That puts numbers of any scale,
 * categories and missing values on one footing, stretches what the model has found to matter, and
 * costs the same for any number of columns. */
#ifndef KF_MEMORY_SPACE_H
#define KF_MEMORY_SPACE_H

#include "memory/clump.h"
#include "net/net.h"

/* The last dimension is for a regression's target. */
enum { KF_DIMENSIONS = 32 };

typedef struct {
    float at[KF_DIMENSIONS];
} kf_place;

typedef struct {
    const kf_layout *layout;
    const float *weights;
} kf_space;

/* The places of `count` rows, each `stride` cells from the last. */
kf_status kf_place_rows(kf_space space, const double *cells, size_t count, size_t stride,
                        kf_error *error, kf_place *places);

/* The places of the clumps' most typical rows. */
kf_status kf_place_clumps(kf_space space, const kf_clumps *clumps, const kf_coordinate *coordinate,
                          kf_error *error, kf_place *places);

/* The squared distance, summed in lanes so that it compiles to vectors. */
static inline float kf_distance(const kf_place *a, const kf_place *b) {
    typedef float lanes __attribute__((vector_size(16), aligned(4), may_alias));
    lanes sum[2] = {{0}};
    for (size_t v = 0; v < KF_DIMENSIONS / 4; v++) {
        lanes gap = ((const lanes *)a->at)[v] - ((const lanes *)b->at)[v];
        sum[v % 2] += gap * gap;
    }
    sum[0] += sum[1];
    return (sum[0][0] + sum[0][2]) + (sum[0][1] + sum[0][3]);
}

#endif
