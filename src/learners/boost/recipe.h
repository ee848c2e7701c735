/* How a table's networks are built and trained. Most of these knobs are private; the public
 * settings override the few that a user or a paper needs. */
#ifndef KF_LEARNERS_BOOST_RECIPE_H
#define KF_LEARNERS_BOOST_RECIPE_H

#include "learners/boost/course.h"
#include "net/optimizer.h"
#include "settings/settings.h"

/* What differs from table to table, and is found by trial. */
typedef struct {
    double bend;     /* as in kf_descent: low for smooth tables, high for step-like ones */
    double stamina;  /* from 0 to 1: how much of a full run a network takes before it overfits */
    bool *jagged;    /* [features] */
    float *emphasis; /* [features] or NULL. It serves one build: a batch may need any feature. */
} kf_style;

typedef struct {
    size_t depth, units;
    kf_descent descent;
    size_t steps, batch; /* for one network */
    size_t checks, check_patience;
    bool fit_residuals;

    size_t chains, rounds, round_patience;
    double first_shrinkage, shrinkage, held_share, stop_error;

    /* Validation sees one chain at a time, which overfits sooner than their mean does. So a loss
     * within this share of the best counts as no worse. */
    double leeway;
} kf_recipe;

kf_grid_plan kf_grid_plan_for(const kf_boost_settings *settings, const kf_shape *shape);

kf_recipe kf_recipe_for(const kf_boost_settings *settings, const kf_style *style,
                        const kf_course *course);

/* Lengthens the networks. The pilot times when one overfits, and the mean of many bears more.
 * Rehearsed rows gain nothing by it, since their labels have been averaged already. */
void kf_recipe_stretch(const kf_boost_settings *settings, size_t rows, kf_recipe *recipe);

/* How the networks that there are learn a batch. */
typedef struct {
    kf_descent descent;
    size_t steps;
} kf_retraining;

/* `batch_share` is the batch's part of the weight of all that is rehearsed and learned. */
kf_retraining kf_retraining_for(const kf_boost_settings *settings, const kf_recipe *recipe,
                                double batch_share);

size_t kf_most_networks(const kf_boost_settings *settings);

#endif
