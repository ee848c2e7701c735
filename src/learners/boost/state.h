/* What the `boost` learner keeps between batches, and the three ways to make it. */
#ifndef KF_LEARNERS_BOOST_STATE_H
#define KF_LEARNERS_BOOST_STATE_H

#include "learners/boost/fit/ensemble.h"
#include "memory/memory.h"
#include "memory/pending.h"

typedef struct {
    /* The slow part. An update that leaves it alone shares it with the old state. */
    kf_shared_arena *slow_arena;
    kf_ensemble ensemble;
    size_t features; /* in a row; the ensemble may not read the newest yet */
    kf_tuned tuned;
    double usual_loss; /* the mean loss of real rows that were held back lately */
    double renewal;    /* the share of the past's weight that came after the networks were built */
    double put_off;    /* the share that came after they were last trained */
    kf_memory memory;

    kf_pending pending;
    const kf_head *head;
} kf_boost_state;

/* A state in the making. */
typedef struct {
    const kf_fit_input *input;
    kf_arena *arena; /* of the slow part */
    kf_outcome *outcome;
    kf_boost_state *state;
    kf_arena *head_arena;
    kf_arena scratch;

    bool log_link;         /* of the networks that are to be built: see link.h */
    kf_head *head;         /* on whose levels the networks are to learn */
    const float *left_out; /* those levels for the input's rows, if it has learned them; or NULL */
} kf_fit_context;

/* Allocates the state. Free the scratch afterwards, whatever the result. */
kf_status kf_fit_context_start(const kf_fit_input *input, kf_arena *arena, kf_outcome *outcome,
                               kf_error *error, kf_fit_context *context);

/* Tunes hyperparameters for the input's rows and `past`, which may be NULL, and boosts new
 * networks. If the context has no head, this is a first fit, and makes one. `former` may be NULL,
 * or the grid of earlier networks. */
kf_status kf_build(kf_fit_context *context, const kf_rehearsal *past, const kf_grid *former,
                   kf_job *job);

/* Takes the ensemble and the outcome from finished boosting. */
kf_status kf_conclude(kf_fit_context *context, const kf_boosting *boosting, kf_job *job);

/* Makes the state's memory of `past` and the fit input's rows, once it has its ensemble and its
 * head. `rehearsal` is what was drawn from `past`, and may be empty. */
kf_status kf_remember(kf_fit_context *context, kf_memory *past, const kf_rehearsal *rehearsal,
                      kf_job *job);

/* Learns the input's rows into the networks and the memory. The last of them are `batch`, which the
 * old networks have scored, and which the head has yet to learn. */
kf_status kf_full_update(const kf_boost_state *old, const kf_fit_input *input,
                         const kf_scored_rows *batch, kf_arena *arena, kf_job *job,
                         kf_boost_state **state, kf_outcome *outcome);

kf_status kf_boost_train(const kf_fit_input *input, kf_arena *arena, kf_job *job,
                         const void **state, kf_outcome *outcome);
kf_status kf_boost_update(const void *old, const kf_fit_input *input, kf_arena *arena, kf_job *job,
                          const void **state, kf_outcome *outcome);
kf_status kf_boost_merge(const kf_part *parts, size_t count, const kf_fit_input *input,
                         kf_arena *arena, kf_job *job, const void **state);

kf_status kf_boost_graph(const void *opaque, const kf_shape *shape, kf_graph_feature *feature,
                         kf_arena *arena, kf_error *error, kf_graph *graph);

static inline kf_embedder kf_embedder_of(const kf_ensemble *ensemble) {
    return (kf_embedder){&ensemble->layout, ensemble->network[0]};
}

#endif
