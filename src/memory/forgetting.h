/* Forgetting on evidence: where new rows cover a cluster and contradict the model, they win.
 * Elsewhere the past stands. A cluster only loses weight, and regains it if later rows bear it out.
 */
#ifndef KF_MEMORY_FORGETTING_H
#define KF_MEMORY_FORGETTING_H

#include "memory/memory.h"

/* A sample of a batch, and what the model of the past expected of it. */
typedef struct {
    size_t count, classes;
    const double *cells; /* [count][the memory's features] */
    const double *target;
    const double *predicted; /* [count][classes], or a value's residual for each row */
    bool surprising;         /* the batch as a whole is predicted much worse than usual */
    /* If the batch undoes a change of units: the targets of the past before that. Else NULL. */
    const double *former_range;
} kf_evidence;

/* Lowers the weight of each cluster and kept row that the evidence speaks against, and restores
 * that of each that it speaks for. If much of the past comes back, it sets `distrusts_model`. */
kf_status kf_memory_weigh(kf_memory *memory, const kf_evidence *evidence, kf_embedder embedder,
                          kf_job *job);

#endif
