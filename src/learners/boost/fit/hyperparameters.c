#include "learners/boost/fit/hyperparameters.h"

#include <math.h>

#include "base/sizes.h"
#include "settings/constants.h"
#include "settings/table.h"

static size_t count_or(int64_t setting, size_t automatic) {
    return setting == KF_AUTO ? automatic : (size_t)setting;
}

static double real_or(double setting, double automatic) {
    return setting == KF_AUTO ? automatic : setting;
}

size_t kf_most_networks(const kf_boost_settings *settings) {
    /* With room for updates to extend the first build. */
    return count_or(settings->max_networks, kf_constants.effort[settings->effort].networks * 4 / 3);
}

/* A wide table gets fewer knots for each number, which bounds the time and the file. */
kf_grid_plan kf_grid_plan_for(const kf_boost_settings *settings, const kf_shape *shape) {
    size_t knots = kf_constants.effort[settings->effort].knots;
    size_t room = kf_most(knots * 40 / kf_most(shape->features, 1), 8);
    bool dense = settings->first_layer == KF_FIRST_LAYER_DENSE;
    return (kf_grid_plan){dense ? 0 : kf_least(knots, room), kf_least(256, 4 * room),
                          settings->categories == KF_CATEGORIES_LABEL};
}

/* The last hidden layer must have room to tell all the classes apart. */
static size_t units_for(const kf_boost_settings *settings, const kf_shape *shape) {
    return count_or(settings->width, shape->classes > 12 ? 96 : shape->classes > 2 ? 64 : 32);
}

/* From 0, at 100 rows for each feature, towards 1. Classes tell few bits a row, so a network soon
 * tells a few of them apart by chance cells. A number to predict needs every cell as it is. */
static double scarcity_of(const kf_training_set *set) {
    double plenty = kf_constants.plenty_per_feature * (double)set->shape->features;
    return set->shape->classes ? fmax(0, 1 - (double)set->rows_seen / plenty) : 0;
}

/* Rehearsed labels come from networks whose categories have decayed already. Decaying them afresh
 * at each update would wear away a category that no longer comes. */
static double real_share(const kf_training_set *set) {
    return fmin((double)(set->rows.count - set->rehearsed) / (double)set->rows_seen, 1);
}

static kf_descent descent_for(const kf_boost_settings *settings, const kf_tuned *tuned,
                              const kf_training_set *set) {
    if (settings->optimizer == KF_OPTIMIZER_SGD)
        return (kf_descent){.rate =
                                real_or(settings->learning_rate, kf_constants.sgd_learning_rate)};
    /* A prior counts for less as the rows grow. */
    double prior = fmin(1, kf_constants.prior_rows / (double)set->rows.count);
    double scarcity = scarcity_of(set);
    double spline_rate = settings->first_layer == KF_FIRST_LAYER_DENSE ? 0 : tuned->spline_rate;
    return (kf_descent){
        .adaptive = true,
        .rate = real_or(settings->learning_rate, kf_constants.learning_rate),
        .decay = kf_constants.weight_decay * prior * (1 + kf_constants.scarce_decay * scarcity),
        .spline_rate = spline_rate * (1 - kf_constants.scarce_spline_cut * scarcity),
        .spline_decay = kf_constants.spline_decay * prior,
        .category_decay =
            kf_constants.category_decay * kf_constants.spline_decay * prior * real_share(set),
        .jagged = tuned->jagged,
        .feature_scale = tuned->feature_scale,
        .swaps = kf_constants.scarce_swaps * scarcity,
        .jitter = tuned->jitter,
        .starts_smooth = settings->starts_smooth};
}

static size_t batch_for(const kf_boost_settings *settings, size_t rows) {
    if (settings->optimizer == KF_OPTIMIZER_SGD)
        return 32;
    return rows > 100000 ? 256 : rows > 2000 ? 128 : 64;
}

/* On so many rows, several batches at once teach as much as one after another. */
static size_t replicas_for(const kf_boost_settings *settings, size_t rows) {
    if (settings->optimizer == KF_OPTIMIZER_SGD || settings->fast_scale > 0)
        return 1;
    size_t replicas = 1;
    while (replicas < kf_constants.most_replicas &&
           rows >= 2 * replicas * kf_constants.replica_rows)
        replicas *= 2;
    return replicas;
}

/* A small table needs many epochs, though not without end, and a large one fewer. */
static double full_run(const kf_boost_settings *settings, size_t rows, size_t epoch) {
    double steps =
        fmin((double)kf_constants.effort[settings->effort].steps, 100 + 150 * (double)epoch);
    double epochs =
        kf_constants.effort[settings->effort].epochs * cbrt(fmin(1, 50000 / (double)rows));
    return fmax(steps, epochs * (double)epoch);
}

static void plan_steps(const kf_boost_settings *settings, const kf_tuned *tuned, size_t rows,
                       kf_hyperparameters *params) {
    params->batch = batch_for(settings, rows);
    params->replicas = replicas_for(settings, rows);
    size_t epoch = kf_blocks(rows, params->batch * params->replicas);
    params->steps = settings->epochs == KF_AUTO
                        ? (size_t)ceil(tuned->stop_fraction * full_run(settings, rows, epoch))
                        : (size_t)settings->epochs * epoch;
    params->checks = settings->epoch_patience == KF_AUTO
                         ? kf_least(kf_constants.checks, params->steps)
                         : kf_blocks(params->steps, epoch);
    params->check_patience = count_or(settings->epoch_patience, kf_constants.stale_checks);
}

static bool is_size_open(const kf_boost_settings *settings) {
    return settings->chains == KF_AUTO && settings->max_networks == KF_AUTO &&
           settings->shrinkage == KF_AUTO;
}

/* A table that overfits soon gets long chains of short networks, with small steps. In a large clean
 * one, long networks leave little to boost, so there are more chains of one or two. Where little
 * but noise is left, fewer networks do as well. */
static void plan_rounds(const kf_boost_settings *settings, const kf_tuned *tuned,
                        const kf_training_set *set, kf_hyperparameters *params) {
    const kf_effort *effort = &kf_constants.effort[settings->effort];
    size_t networks = count_or(settings->max_networks, effort->networks);
    params->chains = kf_least(count_or(settings->chains, effort->chains), networks);
    params->rounds = networks / params->chains;
    bool is_open = is_size_open(settings);
    if (is_open && tuned->stop_fraction > kf_constants.clean_stop_fraction &&
        set->rows_seen >= kf_constants.clean_rows && scarcity_of(set) == 0) {
        params->chains = effort->clean_chains;
        params->rounds = effort->clean_rounds;
        if (tuned->spared > kf_constants.spared_for_fewer)
            params->chains /= 2;
    } else if (is_open && tuned->spared > kf_constants.spared_for_fewer) {
        params->rounds =
            params->rounds * (tuned->spared > kf_constants.spared_for_fewest ? 1 : 2) / 3;
    }
    double shrinkage = fmin(kf_constants.total_shrinkage / (double)(params->rounds + 1), 1);
    params->shrinkage = real_or(settings->shrinkage, shrinkage);
    params->first_shrinkage = real_or(settings->shrinkage, fmin(2 * shrinkage, 1));
    params->round_patience = count_or(settings->patience, kf_constants.stale_rounds);
}

/* For short networks the search cannot tell which spline rate suits their chain. */
static double spline_spread_for(const kf_tuned *tuned, const kf_training_set *set) {
    if (tuned->stop_fraction > kf_constants.clean_stop_fraction)
        return 1;
    return pow(kf_constants.spline_spread, 1 - scarcity_of(set));
}

kf_hyperparameters kf_resolve_hyperparameters(const kf_boost_settings *settings,
                                              const kf_tuned *tuned, const kf_training_set *set) {
    size_t rows = set->rows.count;
    kf_hyperparameters params = {
        .depth = count_or(settings->depth, kf_constants.effort[settings->effort].depth),
        .units = units_for(settings, set->shape),
        .descent = descent_for(settings, tuned, set),
        .spline_spread = spline_spread_for(tuned, set),
        .stop_error = settings->stop_error};
    plan_steps(settings, tuned, rows, &params);
    plan_rounds(settings, tuned, set, &params);
    /* Scarce rows overfit so soon that it pays to see more of when. */
    double share = fmin(kf_constants.effort[settings->effort].held_share * (1 + scarcity_of(set)) /
                            (double)params.chains,
                        kf_constants.most_chain_held_share);
    params.held_share = real_or(settings->validation_share,
                                fmin(share, kf_constants.most_held_rows / (double)rows));
    params.tolerance = params.chains > 1 ? kf_constants.loss_tolerance : 0;
    return params;
}

/* The chains of a small table overfit alike, so the stretch sets in from 1,000 to 3,000 rows. */
void kf_lengthen_networks(const kf_boost_settings *settings, const kf_tuned *tuned, size_t rows,
                          kf_hyperparameters *params) {
    double onset = fmin(fmax(((double)rows - 1000) / 2000, 0), 1);
    double stretch =
        pow(kf_constants.effort[settings->effort].stretch * cbrt(1 - tuned->spared), onset);
    if (settings->epochs == KF_AUTO)
        params->steps = (size_t)((double)params->steps * stretch);
}

void kf_widen_networks(const kf_boost_settings *settings, const kf_tuned *tuned, size_t rows,
                       kf_hyperparameters *params) {
    if (rows < kf_constants.large_rows ||
        tuned->stop_fraction <= kf_constants.clean_stop_fraction || !is_size_open(settings) ||
        settings->width != KF_AUTO)
        return;
    params->chains = kf_constants.effort[settings->effort].clean_chains / 4;
    params->units = kf_most(params->units, kf_constants.large_units);
}

/* The smaller the batch is beside the past, the less there is to change. */
kf_retraining kf_retraining_for(const kf_boost_settings *settings, const kf_hyperparameters *params,
                                double batch_share) {
    kf_retraining plan = {params->descent, params->steps};
    plan.descent.fast_scale = settings->fast_scale;
    plan.descent.fast_decay = settings->fast_decay;
    if (!plan.descent.adaptive)
        return plan;
    plan.descent.rate *= kf_constants.retraining_rate * sqrt(batch_share);
    plan.descent.decay *= batch_share;
    plan.descent.spline_decay *= batch_share;
    plan.descent.category_decay *= batch_share;
    plan.steps = (size_t)ceil((double)plan.steps * kf_constants.retraining_run *
                              sqrt(fmax(batch_share, 0.01)));
    return plan;
}
