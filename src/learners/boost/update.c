/* Learning a batch: the paper's three steps (Mohr et al. 2023, Algorithm 3), over the batch and
 * rows rehearsed from the memory.
 *
 *   keep     the networks fit the batch already
 *   retrain  they are trained further
 *   extend   they still do not fit it, so networks are added
 *
 * With a memory there is a fourth: the networks are distilled, which is to say built anew. */
#include <math.h>
#include <string.h>

#include "base/sizes.h"
#include "learners/boost/assessment.h"
#include "learners/boost/calibration.h"
#include "learners/boost/rehearsal.h"
#include "learners/boost/retrain.h"

/* The knots and the style suit the rows that they were found for. Once this share of all weight is
 * newer, it pays to find them again. As the past grows, that comes ever more rarely. */
static const double MOST_RENEWAL = 0.45;

/* How many held-back rows the usual loss remembers. */
static const double USUAL_ROWS = 200;

typedef struct {
    kf_making making;
    const kf_boost_state *old;
    const kf_boost_settings *settings;
    kf_assessment assessment;
    kf_memory past;
    kf_rehearsal rehearsal;
    double batch_share; /* of the weight of the batch and the past together */
} updating;

static double past_weight(const kf_memory *memory) {
    if (memory->clumps.count || !memory->kept.count)
        return kf_clumps_weight(&memory->clumps);
    return kf_clumps_weight(&memory->kept) *
           ((double)memory->rows_seen / (double)memory->kept.count);
}

static kf_status weigh_past(updating *work, kf_job *job) {
    kf_making *making = &work->making;
    const kf_lesson *lesson = making->lesson;
    const kf_memory *memory = &work->old->memory;
    size_t parts = work->settings->past == KF_PAST_FORGET ? 0 : 1;
    KF_TRY(kf_memory_join(&memory, NULL, parts, lesson->shape, &making->scratch, job->error,
                          &work->past));
    if (work->settings->past == KF_PAST_AUTO && kf_memory_bytes(memory))
        KF_TRY(kf_memory_weigh(&work->past, &work->assessment.evidence,
                               kf_space_of(&work->old->ensemble), job));
    double before = past_weight(memory);
    double left = past_weight(&work->past);
    double batch = 0;
    for (size_t i = 0; i < lesson->rows->count; i++)
        batch += kf_weight(lesson->rows, i);
    making->outcome->forgotten = before > 0 ? 1 - left / before : (double)!parts;
    work->batch_share = 1 / (1 + left / batch);
    making->state->renewal = 1 - (1 - work->old->renewal) * (1 - work->batch_share);
    return KF_OK;
}

static bool has_new_classes(const updating *work) {
    return kf_shape_outputs(work->making.lesson->shape) > work->old->ensemble.layout.outputs;
}

static bool may_keep(const updating *work) {
    const kf_boost_settings *settings = work->settings;
    if (has_new_classes(work) || settings->past == KF_PAST_FORGET)
        return false;
    return (!settings->retrain && !settings->extend) ||
           (settings->keep &&
            kf_is_usual(work->old, work->assessment.loss.mean, settings->keep_tolerance));
}

/* Distilling both changes and adds networks, so it needs leave for both. */
static bool may_distil(const updating *work) {
    return work->rehearsal.count && work->settings->retrain && work->settings->extend;
}

static bool must_distil(const updating *work) {
    const kf_ensemble *old = &work->old->ensemble;
    bool too_many = old->chains * old->rounds > kf_most_networks(work->settings);
    bool outgrown = has_new_classes(work) ||
                    work->making.state->features > old->layout.grid.features ||
                    work->making.state->renewal > MOST_RENEWAL;
    /* Networks that only ever met one value have no scale, and nothing to lose. */
    bool was_constant = work->old->usual_loss == 0 && work->assessment.loss.mean > 0;
    return work->settings->past == KF_PAST_FORGET || was_constant ||
           (too_many && work->rehearsal.count) || (outgrown && may_distil(work));
}

static kf_status distil(updating *work, kf_job *job) {
    kf_outcome *outcome = work->making.outcome;
    outcome->distilled = true;
    outcome->action = KF_RETRAINED;
    work->making.state->renewal = 0;
    return kf_build(&work->making, &work->rehearsal, job);
}

/* Few held-back rows may look bad by chance. That is allowed for where the memory makes a further
 * step optional; the paper's test is the plain one. */
static bool fits_batch(const updating *work, const kf_boosting *boosting) {
    kf_mean_loss loss = kf_real_loss(boosting);
    double chance = work->rehearsal.count ? 3 / sqrt((double)loss.rows + 0.01) : 0;
    return kf_is_usual(work->old, loss.mean, work->settings->keep_tolerance + chance);
}

static kf_recipe recipe_to_continue(const updating *work, const kf_course *course) {
    const kf_ensemble *old = &work->old->ensemble;
    kf_recipe recipe = kf_recipe_for(work->settings, &work->making.state->style, course);
    recipe.depth = old->layout.depth;
    recipe.units = old->layout.units;
    recipe.chains = old->chains;
    recipe.rounds = kf_most(kf_most_networks(work->settings) / old->chains, old->rounds);
    return recipe;
}

/* Leaves `*crowded` true if the batch needs more networks than there is room for. */
static kf_status retrain_and_extend(updating *work, kf_boosting *boosting, kf_job *job,
                                    bool *crowded) {
    const kf_boost_settings *settings = work->settings;
    kf_outcome *outcome = work->making.outcome;
    kf_job retraining = kf_job_part(job, 0, 0.6);
    kf_job extending = kf_job_part(job, 0.6, 1);
    KF_TRY(kf_boosting_resume(boosting, &work->old->ensemble, job));
    outcome->action = settings->retrain ? KF_RETRAINED : KF_KEPT;
    if (settings->retrain) {
        kf_retraining plan = kf_retraining_for(settings, &boosting->recipe, work->batch_share);
        KF_TRY(kf_boosting_retrain(boosting, &plan, &retraining));
    }
    if (!settings->extend ||
        (settings->retrain && !has_new_classes(work) && fits_batch(work, boosting)))
        return KF_OK;
    *crowded = boosting->rounds == boosting->recipe.rounds;
    KF_TRY(kf_boosting_run(boosting, &extending));
    if (boosting->best_rounds > boosting->first_round)
        outcome->action = KF_EXTENDED;
    return KF_OK;
}

static kf_status conclude(updating *work, const kf_boosting *boosting, kf_error *error) {
    kf_boost_state *state = work->making.state;
    KF_TRY(kf_conclude(&work->making, boosting, error));
    double rows = (double)kf_real_loss(boosting).rows;
    state->usual_loss = work->old->usual_loss +
                        (state->usual_loss - work->old->usual_loss) * rows / (rows + USUAL_ROWS);
    return KF_OK;
}

static kf_status continue_networks(updating *work, kf_job *job) {
    kf_making *making = &work->making;
    const kf_ensemble *old = &work->old->ensemble;
    kf_inheritance inherited = {&old->loss, &old->layout.grid, old->base};
    kf_course course;
    KF_TRY(
        kf_course_of(making->lesson, &work->rehearsal, inherited, &making->scratch, job, &course));
    kf_recipe recipe = recipe_to_continue(work, &course);
    kf_boosting boosting;
    kf_job continuing = kf_job_part(job, 0, 0.5);
    kf_job distilling = kf_job_part(job, 0.5, 1);
    bool crowded = false;
    kf_status status = kf_boosting_start(&course, &recipe, job->error, &boosting);
    if (status == KF_OK)
        status = retrain_and_extend(work, &boosting, &continuing, &crowded);
    if (status == KF_OK)
        status = crowded && may_distil(work) ? distil(work, &distilling)
                                             : conclude(work, &boosting, job->error);
    if (crowded && !may_distil(work))
        kf_notice(making->lesson->notices,
                  "The model is at max_networks, and can only be distilled with a memory and "
                  "retrain on, so no networks were added.");
    kf_arena_free(&boosting.arena);
    return status;
}

static kf_status learn_batch(updating *work, kf_job *job) {
    kf_making *making = &work->making;
    const kf_lesson *lesson = making->lesson;
    if (may_keep(work)) {
        making->outcome->action = KF_KEPT;
        return kf_ensemble_copy(&work->old->ensemble, making->arena, job->error,
                                &making->state->ensemble);
    }
    KF_TRY(kf_rehearse(&work->past, &work->old->ensemble,
                       kf_rehearsal_size(work->settings, &work->past),
                       kf_shape_outputs(lesson->shape), kf_seed_for(lesson->seed, 1),
                       &making->scratch, job, &work->rehearsal));
    return must_distil(work) ? distil(work, job) : continue_networks(work, job);
}

static kf_status update(updating *work, kf_job *job) {
    kf_making *making = &work->making;
    kf_boost_state *state = making->state;
    kf_job learning = kf_job_part(job, 0.05, 0.95);
    kf_job remembering = kf_job_part(job, 0.95, 1);
    memcpy(state->style.jagged, work->old->style.jagged, work->old->features * sizeof(bool));
    state->style.bend = work->old->style.bend;
    state->style.stamina = work->old->style.stamina;
    state->usual_loss = work->old->usual_loss;
    KF_TRY(kf_assess(work->old, making->lesson, &making->scratch, job, &work->assessment));
    KF_TRY(weigh_past(work, job));
    KF_TRY(learn_batch(work, &learning));
    return kf_remember(making, &work->past, &remembering);
}

kf_status kf_boost_update(const void *old, const kf_lesson *lesson, kf_arena *arena, kf_job *job,
                          const void **state, kf_outcome *outcome) {
    updating work = {.old = old, .settings = &lesson->settings->boost};
    kf_status status = kf_making_start(lesson, arena, outcome, job->error, &work.making);
    if (status == KF_OK)
        status = update(&work, job);
    kf_arena_free(&work.making.scratch);
    *state = work.making.state;
    return status;
}
