/* All that boosting learns from: any rehearsed rows first, then the real ones, then the rows that
 * were given for validation. */
#ifndef KF_LEARNERS_BOOST_FIT_TRAINING_SET_H
#define KF_LEARNERS_BOOST_FIT_TRAINING_SET_H

#include "head/terms.h"
#include "learners/learner.h"
#include "net/fit.h"

/* Trains one network of a chain. */
typedef kf_status kf_fit_network(const kf_fit *fit, float *weights, kf_job *job);

typedef struct {
    const kf_shape *shape;
    kf_rows rows;
    size_t rehearsed;
    uint64_t rows_seen;   /* the real rows that all these stand for */
    const kf_rows *valid; /* or NULL */
    kf_loss loss;
    kf_labels labels;
    kf_labels calibration_labels; /* the same, but a rehearsed row has its teacher's */
    const float *base;            /* the best constant scores */
    const float *fold_key; /* in [0, 1) for each of `rows`: each chain holds back a range of keys */
    const uint32_t *original;  /* of each real row, among the real rows: see table/copies.h */
    const uint32_t *held_with; /* for each real row, the first that shares its fold key */
    uint64_t seed;
    kf_fit_network *fit_network; /* NULL: on the loss itself, by kf_net_fit */

    kf_grid grid;
    kf_examples examples;

    /* [examples][outputs]: the base and the levels of wide columns; NULL without such levels */
    float *offsets;
} kf_training_set;

/* The scores that the networks add to. */
static inline const float *kf_offsets_of(const kf_training_set *set, size_t example) {
    return set->offsets ? set->offsets + example * set->loss.outputs : set->base;
}

#define KF_NO_CLUSTER UINT32_MAX

/* Rows that stand in for the past. */
typedef struct {
    size_t count;
    double *cells; /* [count][features] */
    double *weight;
    double *value;      /* [count][outputs]: a target in its own units, or class probabilities */
    uint32_t *group;    /* rows drawn from the same past rows share a number */
    uint64_t rows_seen; /* that they stand for */
    uint32_t *cluster;  /* that each row is drawn from, or KF_NO_CLUSTER for any other row */
    double *taught;     /* the teacher's prediction, or its probability for the cluster's class */
    const double *probabilities; /* [count][classes]: the teacher's, if it knows every class */
} kf_rehearsal;

/* What a training set takes over from the networks that it is to train further. */
typedef struct {
    const kf_loss *loss;
    const kf_grid *grid;
    const float *base;
    bool log_link; /* for a loss that is fitted anew: see kf_loss_for */
} kf_inheritance;

/* `past` may be NULL. Without an inheritance, the loss and the knots are fitted to these rows. */
kf_status kf_training_set_of(const kf_fit_input *input, const kf_rehearsal *past,
                             kf_inheritance inherited, kf_arena *arena, kf_job *job,
                             kf_training_set *set);

/* Makes the networks learn on top of the head's levels of wide columns. Unless NULL, `left_out` has
 * those for the real rows, which the head has learned. */
kf_status kf_offset_by_levels(kf_training_set *set, const kf_head *head, const float *left_out,
                              kf_arena *arena, kf_error *error);

#endif
