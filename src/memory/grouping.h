/* Deciding which clumps belong together. Only clumps of one class ever do. */
#ifndef KF_MEMORY_GROUPING_H
#define KF_MEMORY_GROUPING_H

#include "base/job.h"
#include "memory/space.h"

typedef struct {
    const kf_clumps *clumps;
    const kf_place *place;
    uint64_t seed;
} kf_crowd;

/* Each of these sets `leader[i]` to the member that names the group of clump i. */

/* Groups of `size` or a few more, where the class has that many. */
kf_status kf_group_evenly(kf_crowd crowd, size_t size, kf_job *job, uint32_t *leader);

/* Up to `pairs` pairs: those that add least to the scatter within clumps (Ward's criterion). */
kf_status kf_group_in_pairs(kf_crowd crowd, size_t pairs, kf_job *job, uint32_t *leader);

/* Each clump of under `size` rows joins the nearest other one. */
void kf_group_remainders(kf_crowd crowd, size_t size, uint32_t *leader);

#endif
