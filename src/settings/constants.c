#include "settings/constants.h"

#include "settings/boost.h"

/* Designated initialisers from the build. Coming last, they win. */
#ifndef KF_CONSTANT_OVERRIDES
#define KF_CONSTANT_OVERRIDES
#endif

const kf_learning_constants kf_constants = {
    .effort = {[KF_EFFORT_FAST] = {32, 4, 8, 4, 2, 2, 800, 6, 1, 0.25},
               [KF_EFFORT_NORMAL] = {64, 4, 24, 8, 2, 2, 1600, 12, 1.7, 0.25},
               [KF_EFFORT_BEST] = {64, 16, 96, 20, 2, 3, 2800, 22, 1.7, 0.75}},

    .checks = 10,
    .stale_checks = 4,
    .stale_rounds = 2,
    .most_chain_held_share = 0.15,
    .most_held_rows = 10000,
    .loss_tolerance = 0.015,
    .clean_stop_fraction = 0.3,
    .clean_rows = 3000,
    .total_shrinkage = 2.1,
    .temperature_prior_rows = 10,

    .learning_rate = 0.02,
    .sgd_learning_rate = 0.1,
    .weight_decay = 0.02,
    .spline_decay = 0.2,
    .prior_rows = 10000,
    .plenty_per_feature = 100,
    .scarce_decay = 20,
    .scarce_spline_cut = 0.9,
    .scarce_swaps = 0.12,
    .momentum = 0.9F,
    .power_memory = 0.98F,
    .curve_rate = 0.3F,
    .output_rate = 1.5F,
    .category_decay = 1.5,
    .warm_up = 0.1,

    .few_categories = 500,
    .common_rows = 30,
    .most_categories = 1000,
    .first_effect_variance = 0.3,
    .most_log_effect_variance = 6,

    .middle_spline_rate = 0.8,
    .low_spline_rate = 0.2,
    .spline_spread = 2.5,
    .jitter = 0.025,
    .jitter_margin = 0.12,
    .preliminary_run = 0.25,
    .trial_run = 0.6,
    .least_stop_fraction = 0.1,
    .early_overfit = 0.35,
    .feature_scale_power = 0.3,
    .least_feature_scale = 0.1,
    .jagged_deviations = 5,
    .rehearsed_jagged_deviations = 3,

    .largest_pending_share = 0.4,
    .most_renewal = 0.45,
    .most_put_off = 0.1,
    .put_off_tolerance = 0.05,
    .usual_rows = 200,
    .retraining_run = 0.5,
    .surprise = 0.2,
    .rehearsed_per_row = 1.5,
    .most_rehearsed = 28000,
    .retraining_rate = 0.5,
    .rehearsed_weight = 0.5,
    .residual_pull = 3,
    .retraining_rehearsal = 0.3,
    .class_trust = 0.5,
    .variant_share = 0.1,
    .grid_rows = 2000,
    .young_rows = 30,

    .filter = {{1000, 1, 0.5F, 0}, {30000, 1, 0.05F, 0}, {300, 1, 0.3F, 1}, {3000, 1, 0.02F, 1}},
    .blend_rows = 30000,
    .blend_batches = 30,
    .blend_variance = 0.03,
    .slope_variance = 0.03,
    .most_blend = 1.3,
    .widest_residual = 100,
    .slope_ending_share = 0.3,
    .longest_log_step = 2,

    .effect_variance = 0.01F,
    .effect_prior_count = 2,
    .effect_rows = 200000,
    .most_log_variance = 8,
    .additive_variance = 1,
    .first_additive_weight = 0.9,
    .first_additive_variance = 0.07,

    .bend_step = 0.02,
    .slope_share = 0.05,
    .category_share = 0.1,
    .least_kept = 0.02,

    KF_CONSTANT_OVERRIDES};
