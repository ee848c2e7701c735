#include "learners/boost/fit/search.h"

#include <math.h>
#include <string.h>

#include "base/sizes.h"
#include "learners/boost/fit/boosting.h"
#include "learners/boost/fit/feature_scale.h"
#include "learners/boost/fit/jagged.h"
#include "settings/constants.h"

/* Below this many rows a trial would only measure chance. */
enum { FEWEST_ROWS = 100 };

/* With more replicas, a trial would have too few steps to tell much. */
enum { MOST_TRIAL_BATCHES = 4000, MOST_TRIAL_REPLICAS = 2 };

/* Among fewer numbers, rows lie too close together for noise to fill any gaps. */
enum { FEWEST_NUMBERS_TO_JITTER = 8 };

typedef struct {
    const kf_boost_settings *settings;
    const kf_training_set *set;
    float *pruned_scale; /* or NULL */
} search_context;

typedef struct {
    double loss, stop_fraction;
    double first_loss; /* of the first network alone */
    double ambiguity;  /* the share of that which a mean of many networks would be rid of */
} result;

/* A few single networks that hold back far more than usual, since all they are for is to be
 * measured. */
static kf_hyperparameters trial_params(const search_context *search, const kf_tuned *tuned) {
    size_t rows = search->set->rows.count;
    kf_hyperparameters params = kf_resolve_hyperparameters(search->settings, tuned, search->set);
    params.chains = rows < 2500 ? 4 : 2;
    params.held_share = fmin(0.25, 10000 / (double)rows);
    params.round_patience = 0;
    params.stop_error = 0;
    size_t batches = kf_least(params.steps * params.replicas, MOST_TRIAL_BATCHES);
    params.replicas = kf_least(params.replicas, MOST_TRIAL_REPLICAS);
    params.steps = batches / params.replicas;
    params.rounds = 1;
    params.first_shrinkage = params.spline_spread = 1;
    params.tolerance = 0;
    return params;
}

/* The mean of two networks has half of the loss that comes from their chance differences (Krogh and
 * Vedelsby 1995). The gap to their own losses hardly depends on the labels, so it does not matter
 * that the second network has learned these rows. */
static double ambiguity_of(const kf_boosting *trial, float *mean) {
    const kf_training_set *set = trial->set;
    const kf_chain *first = &trial->chain[0], *second = &trial->chain[1];
    size_t outputs = set->loss.outputs;
    double gap = 0;
    for (size_t i = 0; i < first->valid.count; i++) {
        size_t row = first->valid.row[i];
        const float *a = first->scores + row * outputs, *b = second->scores + row * outputs;
        for (size_t k = 0; k < outputs; k++)
            mean[k] = (a[k] + b[k]) / 2;
        gap += kf_loss_of(&set->loss, &set->labels, row, a) +
               kf_loss_of(&set->loss, &set->labels, row, b) -
               2 * kf_loss_of(&set->loss, &set->labels, row, mean);
    }
    return gap / first->on_valid.loss;
}

static kf_status measure(kf_boosting *trial, kf_error *error, result *found) {
    size_t chains = trial->params.chains;
    float *mean = KF_NEW(&trial->arena, float, trial->set->loss.outputs);
    KF_TRY(kf_arena_check(&trial->arena, error));
    *found = (result){trial->valid_curve[trial->rounds], 0, trial->chain[0].on_valid.loss,
                      chains > 1 ? ambiguity_of(trial, mean) : NAN};
    for (size_t index = 0; index < chains; index++)
        found->stop_fraction += trial->chain[index].stop_fraction / (double)chains;
    return KF_OK;
}

static kf_status run_trial(const search_context *search, kf_hyperparameters params, kf_job *job,
                           result *found) {
    kf_boosting trial;
    kf_status status = kf_boosting_start(search->set, &params, job->error, &trial);
    if (status == KF_OK)
        status = kf_boosting_run(&trial, job);
    if (status == KF_OK)
        status = measure(&trial, job->error, found);
    kf_arena_free(&trial.arena);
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
    kf_arena_free(&trial.arena);
    return status;
}

/* `rival` takes the place of `tuned` if its loss is lower by more than `margin`, a share. */
static kf_status compare(const search_context *search, kf_tuned rival, double margin, result *best,
                         kf_job *job, kf_tuned *tuned) {
    result found;
    KF_TRY(run_trial(search, trial_params(search, &rival), job, &found));
    if (found.loss < best->loss * (1 - margin)) {
        *best = found;
        *tuned = rival;
    }
    return KF_OK;
}

/* A value to predict changes wherever a row is moved, but a class may not. Rehearsed rows are
 * spread out already. */
static bool may_gain_from_jitter(const kf_training_set *set) {
    size_t numbers = 0;
    for (size_t j = 0; j < set->grid.features; j++)
        numbers += set->grid.axis[j].knot && set->grid.axis[j].slots > 4;
    return set->shape->classes && numbers >= FEWEST_NUMBERS_TO_JITTER && set->rehearsed == 0;
}

/* Rehearsed rows alone would favour the spline rate that best copies their teachers' noise. */
static bool has_real_rows(const kf_training_set *set) {
    return set->rows.count > set->rehearsed;
}

/* A preliminary network that was too brief for a steep curve takes it for a jagged one. A higher
 * spline rate is only tried if a lower one loses. */
static kf_status compare_curves(const search_context *search, result *best, kf_job *job,
                                kf_tuned *tuned) {
    size_t features = search->set->shape->features;
    kf_job parts[] = {kf_job_part(job, 0, 0.3), kf_job_part(job, 0.3, 0.7),
                      kf_job_part(job, 0.7, 1)};
    kf_tuned rival = *tuned;
    rival.jagged = NULL;
    bool *jagged = tuned->jagged;
    if (memchr(jagged, true, features))
        KF_TRY(compare(search, rival, 0, best, &parts[0], tuned));
    if (!tuned->jagged)
        tuned->jagged = memset(jagged, false, features);
    for (size_t i = 0; i < 2 && tuned->spline_rate == kf_constants.middle_spline_rate; i++) {
        rival = *tuned;
        rival.spline_rate *= pow(kf_constants.spline_rate_ratio, i ? 1 : -1);
        KF_TRY(compare(search, rival, 0, best, &parts[1 + i], tuned));
    }
    return KF_OK;
}

/* More networks remove their ambiguity. Longer ones gain about what the last steps did, which a
 * briefer trial shows. Where both are a small part of the loss, the rest is noise. */
static kf_status spare_effort(const search_context *search, result best, kf_job *job,
                              kf_tuned *tuned) {
    double headroom = best.ambiguity, ample = kf_constants.ample_headroom;
    if (search->settings->effort == KF_EFFORT_BEST || !(headroom < ample))
        return KF_OK;
    if (best.stop_fraction > kf_constants.early_overfit) {
        kf_hyperparameters params = trial_params(search, tuned);
        params.chains = 1;
        params.steps /= 3;
        result brief;
        KF_TRY(run_trial(search, params, job, &brief));
        headroom += fmax(brief.first_loss / best.first_loss - 1, 0);
    }
    tuned->spared = fmin(fmax(1 - headroom / ample, 0), kf_constants.most_spared);
    return KF_OK;
}

/* Noise helps one network more than the mean of many, so it must win clearly. Networks that overfit
 * early say little about the spline rate for a chain of them, whose errors average out. */
static kf_status run_comparisons(const search_context *search, kf_job *job, kf_tuned *tuned) {
    kf_job timing = kf_job_part(job, 0, 0.2);
    kf_job pruning = kf_job_part(job, 0.2, 0.3);
    kf_job jittering = kf_job_part(job, 0.3, 0.5);
    kf_job smoothing = kf_job_part(job, 0.5, 0.95);
    kf_job timing_again = kf_job_part(job, 0.95, 1);
    result best;
    tuned->stop_fraction = kf_constants.trial_run;
    KF_TRY(run_trial(search, trial_params(search, tuned), &timing, &best));
    kf_tuned rival = *tuned;
    rival.feature_scale = search->pruned_scale;
    if (rival.feature_scale)
        KF_TRY(compare(search, rival, 0, &best, &pruning, tuned));
    rival = *tuned;
    rival.jitter = kf_constants.jitter;
    if (may_gain_from_jitter(search->set))
        KF_TRY(compare(search, rival, kf_constants.jitter_margin, &best, &jittering, tuned));
    bool overfits_early = best.stop_fraction < kf_constants.early_overfit;
    if (!overfits_early && has_real_rows(search->set))
        KF_TRY(compare_curves(search, &best, &smoothing, tuned));
    KF_TRY(spare_effort(search, best, &timing_again, tuned));
    tuned->stop_fraction =
        fmax(overfits_early ? best.stop_fraction * 0.8 : pow(best.stop_fraction, 1.5),
             kf_constants.least_stop_fraction);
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
    kf_job comparing = kf_job_part(job, 0.1, 1);
    search_context search = {settings, set};
    tuned->feature_scale = KF_NEW(arena, float, set->shape->features);
    KF_TRY(kf_arena_check(arena, job->error));
    KF_TRY(fit_preliminary(&search, &preliminary, tuned));
    if (settings->effort == KF_EFFORT_FAST) {
        tuned->stop_fraction = 1;
        return KF_OK;
    }
    search.pruned_scale = kf_prune_feature_scale(tuned->feature_scale, set->shape->features, arena);
    KF_TRY(kf_arena_check(arena, job->error));
    return run_comparisons(&search, &comparing, tuned);
}
