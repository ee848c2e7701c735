/* How a table's networks are built and trained. Most of these knobs are private; the public
 * settings override the few that a user or a paper needs. */
#ifndef KF_LEARNERS_BOOST_FIT_HYPERPARAMETERS_H
#define KF_LEARNERS_BOOST_FIT_HYPERPARAMETERS_H

#include "learners/boost/fit/training_set.h"
#include "net/optimizer.h"
#include "settings/settings.h"

/* What differs from table to table, and is found by trial. */
typedef struct {
    double spline_rate; /* as in kf_descent: low for smooth tables, high for step-like ones */
    double
        stop_fraction; /* from 0 to 1: how much of a full run a network takes before it overfits */
    bool *jagged;      /* [features] */

    /* These serve one build: a batch may need any feature, and rehearsed rows no noise. */
    float *feature_scale; /* [features] or NULL */
    double jitter;        /* as in kf_descent */
    double spared;        /* from 0 to 1: the share of the full effort that would not pay */
} kf_tuned;

typedef struct {
    size_t depth, units;
    kf_descent descent;
    double spline_spread; /* networks take spline rates from this much lower to this much higher */
    size_t steps, batch, replicas; /* for one network */
    size_t checks, check_patience;

    size_t chains, rounds, round_patience;
    double first_shrinkage, shrinkage, held_share, stop_error;

    /* Validation sees one chain at a time, which overfits sooner than their mean does. So a loss
     * within this share of the best counts as no worse. */
    double tolerance;
} kf_hyperparameters;

kf_grid_plan kf_grid_plan_for(const kf_boost_settings *settings, const kf_shape *shape);

kf_hyperparameters kf_resolve_hyperparameters(const kf_boost_settings *settings,
                                              const kf_tuned *tuned, const kf_training_set *set);

/* Lengthens the networks. The search times when one overfits, and the mean of many bears more.
 * Rehearsed rows gain nothing by it, since their labels have been averaged already. */
void kf_lengthen_networks(const kf_boost_settings *settings, const kf_tuned *tuned, size_t rows,
                          kf_hyperparameters *params);

/* On a large table networks lack room sooner than they differ by chance, so a few wide ones do
 * better than many narrow ones. */
void kf_widen_networks(const kf_boost_settings *settings, const kf_tuned *tuned, size_t rows,
                       kf_hyperparameters *params);

/* How the networks that there are learn a batch. */
typedef struct {
    kf_descent descent;
    size_t steps;
} kf_retraining;

/* `batch_share` is the batch's part of the weight of all that is rehearsed and learned. */
kf_retraining kf_retraining_for(const kf_boost_settings *settings, const kf_hyperparameters *params,
                                double batch_share);

size_t kf_most_networks(const kf_boost_settings *settings);

#endif
