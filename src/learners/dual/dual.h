/* The state of the `dual` learner: one network whose every weight is a slow one plus a fast one. */
#ifndef KF_LEARNERS_DUAL_DUAL_H
#define KF_LEARNERS_DUAL_DUAL_H

#include "learners/learner.h"
#include "net/mlp.h"

/* A regression predicts  target.center + target.spread * score.  A class's probability is its
 * sigmoid(score), as a share of the sum over all classes. */
typedef struct {
    const kf_online_kernels *kernels;
    bool regression;
    kf_scaling target;
    kf_mlp_inputs inputs;
    kf_mlp net;  /* what predicts */
    kf_mlp slow; /* only if `net` includes fast weights; else zeros */
} kf_dual_state;

kf_status kf_dual_graph(const void *state, const kf_shape *shape, kf_graph_feature *feature,
                        kf_arena *arena, kf_error *error, kf_graph *graph);

#endif
