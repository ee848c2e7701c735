/* The state of the `learnpp` learner: a committee of weak networks for each batch. */
#ifndef KF_LEARNERS_LEARNPP_LEARNPP_H
#define KF_LEARNERS_LEARNPP_LEARNPP_H

#include "learners/learner.h"
#include "net/mlp.h"

/* The vote of a network too weak to earn one. Every class starts with as much, so that no
 * probability is 0. */
#define KF_LEAST_VOTE 0.01

/* A network gives its whole vote to the class with the highest score. */
typedef struct {
    double vote;
    kf_mlp net;
} kf_voter;

/* It knows the features and classes that the model had at its batch, and no later ones. */
typedef struct {
    kf_mlp_inputs inputs;
    size_t outputs;
    uint32_t *class_of; /* an output's class, in rising order: those that the batch had */
    size_t voters;
    kf_voter *voter;
} kf_committee;

typedef struct {
    const kf_online_kernels *kernels;
    int voting;
    size_t features, classes, committees;
    kf_committee *committee;
} kf_learnpp_state;

/* Trains the committee of one batch, in `arena`. */
kf_status kf_committee_train(const kf_fit_input *input, const kf_online_kernels *kernels,
                             kf_arena *arena, kf_job *job, kf_committee *committee);

/* The output with the highest score. `scratch` has room for the hidden layer and the scores. */
size_t kf_voter_choice(const kf_voter *voter, const kf_online_kernels *kernels, const kf_signal *x,
                       size_t signals, float *scratch);

#endif
