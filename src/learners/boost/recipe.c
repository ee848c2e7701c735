#include "learners/boost/recipe.h"

#include <math.h>

#include "base/sizes.h"
#include "settings/table.h"

size_t kf_recipe_count(const kf_boost_settings *settings) {
    (void)settings;
    return 1;
}

static size_t count_or(int64_t setting, size_t automatic) {
    return setting == KF_AUTO ? automatic : (size_t)setting;
}

static double real_or(double setting, double automatic) {
    return setting == KF_AUTO ? automatic : setting;
}

kf_recipe kf_recipe_for(const kf_boost_settings *settings, size_t index, const kf_shape *shape,
                        size_t rows) {
    (void)index;
    (void)shape;
    bool dense = settings->first_layer == KF_FIRST_LAYER_DENSE;
    bool adaptive = settings->optimizer == KF_OPTIMIZER_ADAM;
    kf_recipe recipe = {
        .grid = {dense ? 0 : (size_t)48, settings->categories == KF_CATEGORIES_LABEL},
        .depth = count_or(settings->depth, 2),
        .units = count_or(settings->width, 32),
        .descent = {adaptive, real_or(settings->learning_rate, adaptive ? 0.02 : 0.1), 0.02,
                    dense ? 0 : 0.3, 0.2},
        .dropout = adaptive ? 0 : 0,
        .batch = adaptive ? (size_t)128 : 32,
        .fit_residuals = settings->fit_to == KF_FIT_RESIDUALS,
        .chains = count_or(settings->chains, 4),
        .round_patience = count_or(settings->patience, 2),
        .shrinkage = real_or(settings->shrinkage, 0.5),
        .held_share = real_or(settings->validation_share, 0.1),
        .stop_error = settings->stop_error,
    };
    size_t networks = count_or(settings->max_networks, 16);
    recipe.chains = kf_least(recipe.chains, networks);
    recipe.rounds = networks / recipe.chains;
    size_t epoch = kf_blocks(rows, recipe.batch);
    size_t steps = kf_most((size_t)800, (size_t)(8 * (double)epoch));
    recipe.steps = settings->epochs == KF_AUTO ? steps : (size_t)settings->epochs * epoch;
    recipe.checks = settings->epoch_patience == KF_AUTO ? 8 : kf_blocks(recipe.steps, epoch);
    recipe.check_patience = count_or(settings->epoch_patience, (size_t)0);
    return recipe;
}
