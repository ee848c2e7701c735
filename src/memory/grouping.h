/* Deciding which clusters belong together. Only clusters of one class ever do. */
#ifndef KF_MEMORY_GROUPING_H
#define KF_MEMORY_GROUPING_H

#include "base/job.h"
#include "memory/embedding.h"

typedef struct {
    const kf_clusters *clusters;
    const kf_embedding *embedding;
    uint64_t seed;
} kf_points;

/* Each of these sets `leader[i]` to the member that names the group of cluster i. */

/* Groups of `size` or a few more, where the class has that many. */
kf_status kf_group_evenly(kf_points points, size_t size, kf_job *job, uint32_t *leader);

/* Up to `pairs` pairs: those that add least to the scatter within clusters (Ward's criterion). */
kf_status kf_group_in_pairs(kf_points points, size_t pairs, kf_job *job, uint32_t *leader);

/* Each cluster of under `size` rows joins the nearest other one. */
void kf_group_remainders(kf_points points, size_t size, uint32_t *leader);

/* Undoes each group of `rows` whose members lie far nearer to clusters of `past` than to each
 * other. */
void kf_dissolve_loose_groups(kf_points rows, kf_points past, uint32_t *leader);

#endif
