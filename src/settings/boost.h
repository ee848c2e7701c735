/* The settings of the `boost` learner. A number may hold KF_AUTO where its default is "auto". */
#ifndef KF_SETTINGS_BOOST_H
#define KF_SETTINGS_BOOST_H

#include <stdbool.h>
#include <stdint.h>

enum { KF_MOST_CHAINS = 64 };

enum { KF_EFFORT_FAST, KF_EFFORT_NORMAL, KF_EFFORT_BEST };
enum { KF_LOSS_SQUARED, KF_LOSS_POISSON, KF_LOSS_TWEEDIE, KF_LOSS_HUBER, KF_LOSS_QUANTILE };
enum { KF_CHOSEN_LINK, KF_IDENTITY_LINK };
enum { KF_FIRST_LAYER_TABLE, KF_FIRST_LAYER_DENSE };
enum { KF_CATEGORIES_ONE_HOT, KF_CATEGORIES_LABEL };
enum { KF_OPTIMIZER_ADAM, KF_OPTIMIZER_SGD };
enum { KF_FIT_LOSS, KF_FIT_RESIDUALS };
enum { KF_FAST_LAYER_AUTO, KF_FAST_LAYER_ON, KF_FAST_LAYER_OFF };
enum { KF_PAST_AUTO, KF_PAST_KEEP, KF_PAST_FORGET };

typedef struct {
    int effort;
    int loss, link;
    double quantile, tweedie_power, huber_delta;

    int64_t depth, width;
    int first_layer, categories;
    int optimizer, fit_to;
    double learning_rate, shrinkage;
    int64_t epochs, epoch_patience;

    int64_t chains, max_networks, patience;
    double validation_share, stop_error;

    bool keep, retrain, extend;
    double keep_tolerance;
    double fast_scale, fast_decay;
    int64_t memory_bytes, keep_rows;
    int past;
    int64_t pending_rows;
    int fast_layer;

    /* No public setting: a new network starts close to linear, which suits very noisy rows. */
    bool starts_smooth;
} kf_boost_settings;

#endif
