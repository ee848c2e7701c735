/* Boosting in progress.
 *
 * A model is the mean of a few chains. Each chain is a boosted sum of networks that holds back its
 * own share of the rows. So every row is learned, several shares are there to validate on, and the
 * chains need nothing from each other: they run on threads and give the same result on one. */
#ifndef KF_LEARNERS_BOOST_FIT_BOOSTING_H
#define KF_LEARNERS_BOOST_FIT_BOOSTING_H

#include "learners/boost/fit/hyperparameters.h"
#include "learners/boost/fit/training_set.h"
#include "net/fit.h"

/* Sums over rows. */
typedef struct {
    double weight, loss, plain_error;
} kf_tally;

typedef struct {
    kf_row_list train, valid;
    float **network;      /* [params.rounds] */
    float *scores;        /* [examples][outputs]: the base plus every network */
    float *best_scores;   /* [valid][outputs], as they were after the best round */
    double stop_fraction; /* the share of its steps that the last network kept */
    kf_tally on_train, on_valid;
} kf_chain;

typedef struct {
    kf_arena arena;
    const kf_training_set *set;
    kf_hyperparameters params;
    kf_layout layout;
    kf_chain *chain;
    size_t rounds, best_rounds;
    size_t first_round;                /* the fewest rounds that may be kept */
    double *train_curve, *valid_curve; /* [recipe.rounds + 1]: the mean loss after so many rounds */
    double plain_error;                /* on the validation rows, now */
} kf_boosting;

/* Starts every chain at the base. Free the arena afterwards, whatever the result. */
kf_status kf_boosting_start(const kf_training_set *set, const kf_hyperparameters *params,
                            kf_error *error, kf_boosting *boosting);

/* How chain `index` would train a network on top of its scores in round `round`. */
kf_fit kf_boosting_fit(const kf_boosting *boosting, size_t index, size_t round);

/* Makes room for a network in each chain, as round `round`. */
kf_status kf_boosting_reserve(kf_boosting *boosting, size_t round, kf_error *error);

/* Measures one chain's scores. */
void kf_chain_tally(const kf_boosting *boosting, size_t index);

/* Pools the chains' tallies as the result of `boosting->rounds` rounds. */
void kf_boosting_record(kf_boosting *boosting);

/* Adds rounds until the round limit, patience or error threshold stops it. */
kf_status kf_boosting_run(kf_boosting *boosting, kf_job *job);

#endif
