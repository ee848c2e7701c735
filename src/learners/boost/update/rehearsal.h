/* Rows drawn from the memory, and their labels.
 *
 * A label is the teacher's prediction plus the residual that the cluster's real rows had. A cluster
 * blurs where its rows lie, so its own targets would pull the networks towards that blur at every
 * update. This way the blur touches only what changes. */
#ifndef KF_LEARNERS_BOOST_UPDATE_REHEARSAL_H
#define KF_LEARNERS_BOOST_UPDATE_REHEARSAL_H

#include "learners/boost/fit/ensemble.h"
#include "memory/memory.h"

/* How many rows to draw, if so many `classes` are to be learned from those rows anew. */
size_t kf_rehearsal_size(const kf_boost_settings *settings, const kf_memory *memory,
                         size_t classes);

typedef struct {
    size_t count;          /* about this many rows */
    size_t outputs;        /* of a label, which may be more than the teacher has */
    double weight;         /* times what the rows weighed */
    double residual_share; /* that a label gets */
    uint64_t seed;
    const kf_head *head; /* of the teacher */

    /* Pseudo-rows. */
    double variant_share; /* for each drawn row, so many copies with a category redrawn */
    size_t from_grid;
    double grid_weight; /* of all those together */
} kf_rehearsal_plan;

kf_status kf_rehearse(const kf_memory *memory, const kf_ensemble *teacher, kf_rehearsal_plan plan,
                      kf_arena *arena, kf_job *job, kf_rehearsal *rehearsal);

/* Makes the clusters' residuals those of new networks, given what these predict for the rehearsed
 * rows. */
void kf_move_residuals(const kf_rehearsal *rehearsal, const double *predicted, size_t classes,
                       kf_clusters *clusters);

#endif
