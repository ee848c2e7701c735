#include "learners/boost/pilot.h"

#include <math.h>
#include <string.h>

#include "base/sizes.h"
#include "learners/boost/boosting.h"
#include "learners/boost/emphasis.h"
#include "learners/boost/jagged.h"

static const double MIDDLE_BEND = 0.8, BEND_RATIO = 4;

/* Shares of a full run: for the scout, for a trial network, and the least for any. */
static const double SCOUT_RUN = 0.25, TRIAL_RUN = 0.6, LEAST_STAMINA = 0.1;

/* A trial network that overfits within this share of its steps does so early. */
static const double EARLY = 0.35;

/* Below this many rows a trial would only measure chance. */
enum { FEWEST_ROWS = 100, MOST_TRIAL_STEPS = 4000, MOST_TRIAL_ROUNDS = 5 };

typedef struct {
    const kf_boost_settings *settings;
    const kf_course *course;
    bool boosted; /* a trial is a whole chain, and not one unshrunk network */
} pilot;

typedef struct {
    double loss, stamina;
} result;

/* A few chains that hold back far more than usual, since all they are for is to be measured. */
static kf_recipe trial_recipe(const pilot *race, const kf_style *style) {
    size_t rows = race->course->rows.count;
    kf_recipe recipe = kf_recipe_for(race->settings, style, race->course);
    recipe.chains = rows < 6000 ? 4 : 2;
    recipe.held_share = fmin(0.25, 10000 / (double)rows);
    recipe.round_patience = 0;
    recipe.stop_error = 0;
    recipe.steps = kf_least(recipe.steps, MOST_TRIAL_STEPS);
    recipe.rounds = race->boosted ? kf_least(recipe.rounds, MOST_TRIAL_ROUNDS) : 1;
    if (!race->boosted) {
        recipe.first_shrinkage = 1;
        recipe.leeway = 0;
    }
    return recipe;
}

static kf_status try_style(const pilot *race, kf_style style, kf_job *job, result *found) {
    kf_recipe recipe = trial_recipe(race, &style);
    kf_boosting trial;
    kf_status status = kf_boosting_start(race->course, &recipe, job->error, &trial);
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

/* A brief smooth network shows which features matter, and what it leaves unexplained shows which
 * are jagged. */
static kf_status scout(const pilot *race, kf_job *job, kf_style *style) {
    kf_recipe recipe = trial_recipe(race, &(kf_style){MIDDLE_BEND, SCOUT_RUN, NULL});
    recipe.chains = 1;
    recipe.held_share = 0;
    kf_boosting trial;
    kf_status status = kf_boosting_start(race->course, &recipe, job->error, &trial);
    if (status == KF_OK)
        status = kf_boosting_run(&trial, job);
    if (status == KF_OK) {
        kf_fit fit = kf_boosting_fit(&trial, 0, 1);
        status = kf_find_jagged(&fit, job->error, style->jagged);
        if (status == KF_OK)
            status = kf_find_emphasis(&fit, trial.chain[0].network[0], job->error, style->emphasis);
    }
    kf_arena_free(&trial.arena);
    return status;
}

/* A scout that was too brief for a steep curve takes it for a jagged one. */
static kf_status race_jagged(const pilot *race, result *best, kf_job *job, kf_style *style) {
    size_t features = race->course->shape->features;
    if (!memchr(style->jagged, true, features))
        return KF_OK;
    kf_style rival = *style;
    rival.jagged = NULL;
    result found;
    KF_TRY(try_style(race, rival, job, &found));
    if (found.loss < best->loss) {
        *best = found;
        memset(style->jagged, false, features);
    }
    return KF_OK;
}

/* Races a smooth and a step-like bend against the middle one. If the first wins, the second is not
 * run. The mean of several chains bears more bend than one does, so more gets a small head start.
 */
static kf_status race_bends(const pilot *race, result *best, kf_job *job, kf_style *style) {
    const double ratios[] = {1 / BEND_RATIO, BEND_RATIO};
    for (size_t i = 0; i < 2 && style->bend == MIDDLE_BEND; i++) {
        kf_job part = kf_job_part(job, (double)i / 2, (double)(i + 1) / 2);
        kf_style rival = {MIDDLE_BEND * ratios[i], style->stamina, style->jagged, style->emphasis};
        result found;
        KF_TRY(try_style(race, rival, &part, &found));
        if (found.loss < best->loss * pow(ratios[i], 0.003)) {
            *best = found;
            style->bend = rival.bend;
        }
    }
    return KF_OK;
}

/* Rehearsed rows alone would favour the bend that best copies their teachers' noise. */
static bool has_real_rows(const kf_course *course) {
    return course->rows.count > course->rehearsed;
}

/* A network that overfits early says little about a chain of them, whose errors average out. But
 * then networks are short, and whole chains are cheap enough to race. */
static kf_status run_races(pilot *race, kf_job *job, kf_style *style) {
    kf_job timing = kf_job_part(job, 0, 0.2);
    kf_job defending = kf_job_part(job, 0.2, 0.4);
    kf_job smoothing = kf_job_part(job, 0.4, 0.6);
    kf_job bending = kf_job_part(job, 0.6, 1);
    result best;
    style->stamina = TRIAL_RUN;
    KF_TRY(try_style(race, *style, &timing, &best));
    race->boosted = best.stamina < EARLY;
    if (race->boosted) {
        style->stamina = fmax(best.stamina * 0.8, LEAST_STAMINA);
        KF_TRY(try_style(race, *style, &defending, &best));
    }
    KF_TRY(race_jagged(race, &best, &smoothing, style));
    if (has_real_rows(race->course))
        KF_TRY(race_bends(race, &best, &bending, style));
    if (!race->boosted)
        style->stamina = fmax(pow(best.stamina, 1.5), LEAST_STAMINA);
    return KF_OK;
}

kf_status kf_find_style(const kf_boost_settings *settings, const kf_course *course, kf_arena *arena,
                        kf_job *job, kf_style *style) {
    style->bend = has_real_rows(course) ? MIDDLE_BEND : style->bend;
    style->stamina = 0.5;
    if (settings->first_layer == KF_FIRST_LAYER_DENSE || settings->optimizer == KF_OPTIMIZER_SGD ||
        course->rows.count < FEWEST_ROWS)
        return KF_OK;
    kf_job scouting = kf_job_part(job, 0, 0.1);
    kf_job racing = kf_job_part(job, 0.1, 1);
    pilot race = {settings, course};
    style->emphasis = KF_NEW(arena, float, course->shape->features);
    KF_TRY(kf_arena_check(arena, job->error));
    KF_TRY(scout(&race, &scouting, style));
    if (settings->effort != KF_EFFORT_FAST)
        return run_races(&race, &racing, style);
    style->stamina = 1;
    return KF_OK;
}
