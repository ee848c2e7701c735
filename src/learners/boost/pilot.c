#include "learners/boost/pilot.h"

#include <math.h>

#include "base/sizes.h"
#include "learners/boost/boosting.h"
#include "learners/boost/jagged.h"

static const double MIDDLE_BEND = 0.8, BEND_RATIO = 4;

/* Below this many rows a trial would only measure chance. */
enum { FEWEST_ROWS = 100, MOST_TRIAL_STEPS = 4000 };

typedef struct {
    double loss, stamina;
} result;

/* One unshrunk network in each of a few chains, which hold back far more than usual. */
static kf_recipe trial_recipe(const kf_boost_settings *settings, const kf_course *course,
                              const kf_style *style) {
    size_t rows = course->rows.count;
    kf_recipe recipe = kf_recipe_for(settings, style, course->shape, rows);
    recipe.chains = rows < 6000 ? 4 : 2;
    recipe.held_share = fmin(0.25, 10000 / (double)rows);
    recipe.rounds = 1;
    recipe.first_shrinkage = 1;
    recipe.leeway = 0;
    recipe.round_patience = 0;
    recipe.stop_error = 0;
    recipe.steps = kf_least(recipe.steps, MOST_TRIAL_STEPS);
    return recipe;
}

static kf_status try_style(const kf_boost_settings *settings, const kf_course *course,
                           kf_style style, kf_job *job, result *found) {
    kf_recipe recipe = trial_recipe(settings, course, &style);
    kf_boosting trial;
    kf_status status = kf_boosting_start(course, &recipe, job->error, &trial);
    if (status == KF_OK)
        status = kf_boosting_run(&trial, job);
    if (status == KF_OK) {
        *found = (result){trial.valid_curve[trial.rounds], 0};
        for (size_t index = 0; index < recipe.chains; index++)
            found->stamina += trial.chain[index].stamina / (double)recipe.chains;
    }
    kf_arena_free(&trial.arena);
    return status;
}

/* What a brief smooth network leaves unexplained shows which features are jagged. */
static kf_status mark_jagged(const kf_boost_settings *settings, const kf_course *course,
                             kf_job *job, bool *jagged) {
    kf_style smooth = {MIDDLE_BEND, 0.25, NULL};
    kf_recipe recipe = trial_recipe(settings, course, &smooth);
    recipe.chains = 1;
    recipe.held_share = 0;
    kf_boosting trial;
    kf_status status = kf_boosting_start(course, &recipe, job->error, &trial);
    if (status == KF_OK)
        status = kf_boosting_run(&trial, job);
    if (status == KF_OK) {
        kf_fit fit = kf_boosting_fit(&trial, 0, 1);
        status = kf_find_jagged(&fit, job->error, jagged);
    }
    kf_arena_free(&trial.arena);
    return status;
}

/* Races a smooth and a step-like bend against the middle one. If the first beats it, the second is
 * not run. Many shrunk networks bear more bend and more steps than a single one does. */
static kf_status race(const kf_boost_settings *settings, const kf_course *course, kf_job *job,
                      kf_style *style) {
    const double bends[] = {MIDDLE_BEND, MIDDLE_BEND * BEND_RATIO, MIDDLE_BEND / BEND_RATIO};
    result best = {INFINITY, 1};
    for (size_t i = 0; i < 3 && style->bend == MIDDLE_BEND; i++) {
        kf_job part = kf_job_part(job, (double)i / 3, (double)(i + 1) / 3);
        result found;
        KF_TRY(
            try_style(settings, course, (kf_style){bends[i], 0.6, style->jagged}, &part, &found));
        if (found.loss * pow(bends[i], -0.005) < best.loss * pow(style->bend, -0.005)) {
            best = found;
            style->bend = bends[i];
        }
    }
    style->bend *= 1;
    style->stamina = fmax(pow(best.stamina, 1.5), 0.1);
    return KF_OK;
}

kf_status kf_find_style(const kf_boost_settings *settings, const kf_course *course, kf_job *job,
                        kf_style *style) {
    style->bend = MIDDLE_BEND;
    style->stamina = 0.5;
    if (settings->first_layer == KF_FIRST_LAYER_DENSE || settings->optimizer == KF_OPTIMIZER_SGD ||
        course->rows.count < FEWEST_ROWS)
        return KF_OK;
    kf_job scouting = kf_job_part(job, 0, 0.1);
    kf_job racing = kf_job_part(job, 0.1, 1);
    KF_TRY(mark_jagged(settings, course, &scouting, style->jagged));
    if (settings->effort == KF_EFFORT_FAST) {
        style->stamina = 1;
        return KF_OK;
    }
    return race(settings, course, &racing, style);
}
