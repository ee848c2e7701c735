#include "learners/boost/search.h"

#include <math.h>
#include <string.h>

#include "base/sizes.h"
#include "learners/boost/boosting.h"
#include "learners/boost/feature_scale.h"
#include "learners/boost/jagged.h"
#include "learners/boost/offsets.h"
#include "settings/constants.h"

/* Below this many rows a trial would only measure chance. */
enum { FEWEST_ROWS = 100, MOST_TRIAL_STEPS = 4000, MOST_TRIAL_ROUNDS = 5 };

typedef struct {
    const kf_boost_settings *settings;
    const kf_training_set *set;
    bool boosted; /* a trial is a whole chain, and not one unshrunk network */
} search_context;

typedef struct {
    double loss, stop_fraction;
} result;

/* A few chains that hold back far more than usual, since all they are for is to be measured. */
static kf_hyperparameters trial_params(const search_context *search, const kf_tuned *tuned) {
    size_t rows = search->set->rows.count;
    kf_hyperparameters params = kf_resolve_hyperparameters(search->settings, tuned, search->set);
    params.chains = rows < 6000 ? 4 : 2;
    params.held_share = fmin(0.25, 10000 / (double)rows);
    params.round_patience = 0;
    params.stop_error = 0;
    params.steps = kf_least(params.steps, MOST_TRIAL_STEPS);
    params.rounds = search->boosted ? kf_least(params.rounds, MOST_TRIAL_ROUNDS) : 1;
    if (!search->boosted) {
        params.first_shrinkage = 1;
        params.tolerance = 0;
    }
    return params;
}

static kf_status run_trial(const search_context *search, kf_tuned tuned, kf_job *job,
                           result *found) {
    kf_hyperparameters params = trial_params(search, &tuned);
    kf_boosting trial;
    kf_status status = kf_boosting_start(search->set, &params, job->error, &trial);
    if (status == KF_OK)
        status = kf_boosting_run(&trial, job);
    if (status == KF_OK) {
        *found = (result){trial.valid_curve[trial.rounds], 0};
        for (size_t index = 0; index < params.chains; index++)
            found->stop_fraction += trial.chain[index].stop_fraction / (double)params.chains;
    }
    kf_arena_free(&trial.arena);
    return status;
}

/* Networks that learn on top of the effects meet less noise. */
static kf_status find_offsets(const kf_boosting *trial, kf_job *job) {
    if (trial->set->effects.features == 0)
        return KF_OK;
    kf_arena arena = {0};
    kf_ensemble ensemble;
    kf_status status = kf_ensemble_of(trial, 1, &arena, job->error, &ensemble);
    if (status == KF_OK)
        status = kf_learn_effects(trial, &arena, job, &ensemble);
    kf_arena_free(&arena);
    return status;
}

/* A brief smooth network shows which features matter, and what it leaves unexplained shows which
 * are jagged. */
static kf_status fit_preliminary(const search_context *search, kf_job *job, kf_tuned *tuned) {
    kf_hyperparameters params = trial_params(
        search, &(kf_tuned){kf_constants.middle_spline_rate, kf_constants.preliminary_run, NULL});
    params.chains = 1;
    params.held_share = 0;
    kf_boosting trial;
    kf_status status = kf_boosting_start(search->set, &params, job->error, &trial);
    if (status == KF_OK)
        status = kf_boosting_run(&trial, job);
    if (status == KF_OK) {
        kf_fit fit = kf_boosting_fit(&trial, 0, 1);
        double deviations = search->set->rehearsed ? kf_constants.rehearsed_jagged_deviations
                                                   : kf_constants.jagged_deviations;
        status = kf_find_jagged(&fit, deviations, job->error, tuned->jagged);
        if (status == KF_OK)
            status = kf_find_feature_scale(&fit, trial.chain[0].network[0], job->error,
                                           tuned->feature_scale);
    }
    if (status == KF_OK)
        status = find_offsets(&trial, job);
    kf_arena_free(&trial.arena);
    return status;
}

/* A preliminary network that was too brief for a steep curve takes it for a jagged one. */
static kf_status compare_jagged(const search_context *search, result *best, kf_job *job,
                                kf_tuned *tuned) {
    size_t features = search->set->shape->features;
    if (!memchr(tuned->jagged, true, features))
        return KF_OK;
    kf_tuned rival = *tuned;
    rival.jagged = NULL;
    result found;
    KF_TRY(run_trial(search, rival, job, &found));
    if (found.loss < best->loss) {
        *best = found;
        memset(tuned->jagged, false, features);
    }
    return KF_OK;
}

/* Compares a smooth and a step-like spline rate with the middle one. If the first wins, the second
 * is not run. The mean of several chains bears a higher rate than one does, so that gets a small
 * head start.
 */
static kf_status compare_spline_rates(const search_context *search, result *best, kf_job *job,
                                      kf_tuned *tuned) {
    const double ratios[] = {1 / kf_constants.spline_rate_ratio, kf_constants.spline_rate_ratio};
    for (size_t i = 0; i < 2 && tuned->spline_rate == kf_constants.middle_spline_rate; i++) {
        kf_job part = kf_job_part(job, (double)i / 2, (double)(i + 1) / 2);
        kf_tuned rival = {kf_constants.middle_spline_rate * ratios[i], tuned->stop_fraction,
                          tuned->jagged, tuned->feature_scale};
        result found;
        KF_TRY(run_trial(search, rival, &part, &found));
        if (found.loss < best->loss * pow(ratios[i], kf_constants.spline_head_start)) {
            *best = found;
            tuned->spline_rate = rival.spline_rate;
        }
    }
    return KF_OK;
}

/* Rehearsed rows alone would favour the spline rate that best copies their teachers' noise. */
static bool has_real_rows(const kf_training_set *set) {
    return set->rows.count > set->rehearsed;
}

/* A network that overfits early says little about a chain of them, whose errors average out. But
 * then networks are short, and whole chains are cheap enough to compare. */
static kf_status run_comparisons(search_context *search, kf_job *job, kf_tuned *tuned) {
    kf_job timing = kf_job_part(job, 0, 0.2);
    kf_job defending = kf_job_part(job, 0.2, 0.4);
    kf_job smoothing = kf_job_part(job, 0.4, 0.6);
    kf_job comparing_rates = kf_job_part(job, 0.6, 1);
    result best;
    tuned->stop_fraction = kf_constants.trial_run;
    KF_TRY(run_trial(search, *tuned, &timing, &best));
    search->boosted = best.stop_fraction < kf_constants.early_overfit;
    if (search->boosted) {
        tuned->stop_fraction = fmax(best.stop_fraction * 0.8, kf_constants.least_stop_fraction);
        KF_TRY(run_trial(search, *tuned, &defending, &best));
    }

    KF_TRY(compare_jagged(search, &best, &smoothing, tuned));
    if (has_real_rows(search->set))
        KF_TRY(compare_spline_rates(search, &best, &comparing_rates, tuned));
    if (!search->boosted)
        tuned->stop_fraction = fmax(pow(best.stop_fraction, 1.5), kf_constants.least_stop_fraction);
    return KF_OK;
}

kf_status kf_search_hyperparameters(const kf_boost_settings *settings, const kf_training_set *set,
                                    kf_arena *arena, kf_job *job, kf_tuned *tuned) {
    tuned->spline_rate = has_real_rows(set) ? kf_constants.middle_spline_rate : tuned->spline_rate;
    tuned->stop_fraction = 0.5;
    if (settings->first_layer == KF_FIRST_LAYER_DENSE || settings->optimizer == KF_OPTIMIZER_SGD ||
        set->rows.count < FEWEST_ROWS)
        return KF_OK;
    kf_job preliminary = kf_job_part(job, 0, 0.1);
    kf_job racing = kf_job_part(job, 0.1, 1);
    search_context search = {settings, set};
    tuned->feature_scale = KF_NEW(arena, float, set->shape->features);
    KF_TRY(kf_arena_check(arena, job->error));
    KF_TRY(fit_preliminary(&search, &preliminary, tuned));
    if (settings->effort != KF_EFFORT_FAST)
        return run_comparisons(&search, &racing, tuned);
    tuned->stop_fraction = 1;
    return KF_OK;
}
