/* The cells of one row that is drawn from a cluster. */
#ifndef KF_MEMORY_VALUES_H
#define KF_MEMORY_VALUES_H

#include "memory/memory.h"

/* Where a row lies in its cluster. Both sizes are in the cluster's deviations. */
typedef struct {
    double factor[KF_FACTORS];
    double spread; /* along the factors */
    double blur;   /* of more noise in every number */
} kf_placement;

kf_placement kf_draw_placement(double spread, double blur, kf_random *random);

/* How many deviations from its mean a number lies. */
double kf_draw_offset(const kf_number_stats *stats, const kf_placement *placement,
                      kf_random *random);

/* The features of one row or, with two `copies`, of a mirrored pair, whose mean is the cluster's.
 */
void kf_draw_cells(const kf_memory *memory, const kf_grid *grid, const kf_stats *stats,
                   const kf_placement *placement, size_t copies, kf_random *random, double *cells);

#endif
