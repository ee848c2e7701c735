#include "learners/boost/recipe.h"

#include <math.h>

#include "base/sizes.h"
#include "settings/table.h"

/* A full run is `steps` or `epochs`, whichever is longer. A chain may spend `runs` of them, and
 * on real rows it lengthens each by `stretch`. */
static const struct {
    size_t knots, chains, networks, steps;
    double epochs, runs, stretch, widening;
} EFFORTS[] = {
    [KF_EFFORT_FAST] = {32, 4, 8, 800, 6, 1.5, 1, 1},
    [KF_EFFORT_NORMAL] = {64, 4, 24, 1600, 12, 5, 1.7, 1},
    [KF_EFFORT_BEST] = {96, 8, 64, 2400, 18, 5, 1.7, 2},
};

enum { CHECKS = 10, STALE_CHECKS = 4, STALE_ROUNDS = 2 };

/* What all chains together hold back, and the most rows that one does. */
static const double HELD_SHARE = 0.25, MOST_HELD_ROWS = 10000;

static size_t count_or(int64_t setting, size_t automatic) {
    return setting == KF_AUTO ? automatic : (size_t)setting;
}

static double real_or(double setting, double automatic) {
    return setting == KF_AUTO ? automatic : setting;
}

size_t kf_most_networks(const kf_boost_settings *settings) {
    /* With room for updates to extend the first build. */
    return count_or(settings->max_networks, EFFORTS[settings->effort].networks * 4 / 3);
}

/* A wide table gets fewer knots for each number, which bounds the time and the file. */
kf_grid_plan kf_grid_plan_for(const kf_boost_settings *settings, const kf_shape *shape) {
    size_t knots = EFFORTS[settings->effort].knots;
    size_t room = kf_most(knots * 40 / kf_most(shape->features, 1), 8);
    bool dense = settings->first_layer == KF_FIRST_LAYER_DENSE;
    return (kf_grid_plan){dense ? 0 : kf_least(knots, room), kf_least(256, 4 * room),
                          settings->categories == KF_CATEGORIES_LABEL};
}

/* The last hidden layer must have room to tell all the classes apart. */
static size_t units_for(const kf_boost_settings *settings, const kf_shape *shape) {
    double units = shape->classes > 12 ? 96 : shape->classes > 2 ? 64 : 32;
    return count_or(settings->width, (size_t)fmin(units * EFFORTS[settings->effort].widening, 128));
}

/* From 0, at 100 rows for each feature, towards 1. Classes tell few bits a row, so a network soon
 * tells a few of them apart by chance cells. A number to predict needs every cell as it is. */
static double scarcity_of(const kf_course *course) {
    double plenty = 100 * (double)course->shape->features;
    return course->shape->classes ? fmax(0, 1 - (double)course->rows_seen / plenty) : 0;
}

static kf_descent descent_for(const kf_boost_settings *settings, const kf_style *style,
                              const kf_course *course) {
    if (settings->optimizer == KF_OPTIMIZER_SGD)
        return (kf_descent){.rate = real_or(settings->learning_rate, 0.1)};
    /* A prior counts for less as the rows grow. */
    double prior = fmin(1, 10000 / (double)course->rows.count);
    double scarcity = scarcity_of(course);
    double bend = settings->first_layer == KF_FIRST_LAYER_DENSE ? 0 : style->bend;
    return (kf_descent){.adaptive = true,
                        .rate = real_or(settings->learning_rate, 0.02),
                        .decay = 0.02 * prior * (1 + 20 * scarcity),
                        .bend = bend * (1 - 0.9 * scarcity),
                        .bend_decay = 0.2 * prior,
                        .jagged = style->jagged,
                        .emphasis = style->emphasis,
                        .swaps = 0.12 * scarcity};
}

static size_t batch_for(const kf_boost_settings *settings, size_t rows) {
    if (settings->optimizer == KF_OPTIMIZER_SGD)
        return 32;
    return rows > 100000 ? 256 : rows > 2000 ? 128 : 64;
}

/* A small table needs many epochs, though not without end, and a large one fewer. */
static double full_run(const kf_boost_settings *settings, size_t rows, size_t epoch) {
    double steps = fmin((double)EFFORTS[settings->effort].steps, 100 + 150 * (double)epoch);
    double epochs = EFFORTS[settings->effort].epochs * cbrt(fmin(1, 50000 / (double)rows));
    return fmax(steps, epochs * (double)epoch);
}

static void plan_steps(const kf_boost_settings *settings, const kf_style *style, size_t rows,
                       kf_recipe *recipe) {
    recipe->batch = batch_for(settings, rows);
    size_t epoch = kf_blocks(rows, recipe->batch);
    recipe->steps = settings->epochs == KF_AUTO
                        ? (size_t)ceil(style->stamina * full_run(settings, rows, epoch))
                        : (size_t)settings->epochs * epoch;
    recipe->checks = settings->epoch_patience == KF_AUTO ? kf_least(CHECKS, recipe->steps)
                                                         : kf_blocks(recipe->steps, epoch);
    recipe->check_patience = count_or(settings->epoch_patience, STALE_CHECKS);
}

/* A table that overfits soon gets many short networks with small steps, and a clean one a few long
 * ones. Given a shrinkage, boosting goes on until its guards stop it. */
static void plan_rounds(const kf_boost_settings *settings, const kf_style *style,
                        kf_recipe *recipe) {
    size_t networks = count_or(settings->max_networks, EFFORTS[settings->effort].networks);
    recipe->chains =
        kf_least(count_or(settings->chains, EFFORTS[settings->effort].chains), networks);
    recipe->rounds = networks / recipe->chains;
    if (settings->max_networks == KF_AUTO && settings->shrinkage == KF_AUTO)
        recipe->rounds = kf_least(recipe->rounds,
                                  (size_t)(EFFORTS[settings->effort].runs / style->stamina + 0.5));
    /* The steps add up to a little over 2, which leaves a few percent for calibration to restore.
     */
    double shrinkage = fmin(2.1 / (double)(recipe->rounds + 1), 1);
    recipe->shrinkage = real_or(settings->shrinkage, shrinkage);
    recipe->first_shrinkage = real_or(settings->shrinkage, fmin(2 * shrinkage, 1));
    recipe->round_patience = count_or(settings->patience, STALE_ROUNDS);
}

kf_recipe kf_recipe_for(const kf_boost_settings *settings, const kf_style *style,
                        const kf_course *course) {
    size_t rows = course->rows.count;
    kf_recipe recipe = {.depth = count_or(settings->depth, 2),
                        .units = units_for(settings, course->shape),
                        .descent = descent_for(settings, style, course),
                        .fit_residuals = settings->fit_to == KF_FIT_RESIDUALS,
                        .stop_error = settings->stop_error};
    plan_steps(settings, style, rows, &recipe);
    plan_rounds(settings, style, &recipe);
    double share = fmin(HELD_SHARE / (double)recipe.chains, 0.15);
    recipe.held_share =
        real_or(settings->validation_share, fmin(share, MOST_HELD_ROWS / (double)rows));
    recipe.leeway = recipe.chains > 1 ? 0.015 : 0;
    return recipe;
}

/* The chains of a small table overfit alike, so the stretch sets in from 1,000 to 3,000 rows. */
void kf_recipe_stretch(const kf_boost_settings *settings, size_t rows, kf_recipe *recipe) {
    double onset = fmin(fmax(((double)rows - 1000) / 2000, 0), 1);
    double stretch = pow(EFFORTS[settings->effort].stretch, onset);
    if (settings->epochs == KF_AUTO)
        recipe->steps = (size_t)((double)recipe->steps * stretch);
}

/* The smaller the batch is beside the past, the less there is to change. */
kf_retraining kf_retraining_for(const kf_boost_settings *settings, const kf_recipe *recipe,
                                double batch_share) {
    kf_retraining plan = {recipe->descent, recipe->steps};
    plan.descent.fast_scale = settings->fast_scale;
    plan.descent.fast_decay = settings->fast_decay;
    if (!plan.descent.adaptive)
        return plan;
    plan.descent.rate *= sqrt(batch_share);
    plan.steps = (size_t)ceil((double)plan.steps * 0.5 * sqrt(fmax(batch_share, 0.01)));
    return plan;
}
