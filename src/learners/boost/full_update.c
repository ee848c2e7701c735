/* Learning a batch: the paper's three steps (Mohr et al. 2023, Algorithm 3), over the batch and
 * rows rehearsed from the memory.
 *
 *   keep     the networks fit the batch already, or the fast layer explains it
 *   retrain  they are trained further
 *   extend   they still do not fit it, so networks are added
 *
 * With a memory, rebuilding takes the place of extending: new networks learn the batch and the past
 * (reports say "distilled"). */
#include <math.h>
#include <string.h>

#include "base/sizes.h"
#include "learners/boost/assessment.h"
#include "learners/boost/fast_layer.h"
#include "learners/boost/fit/calibration.h"
#include "learners/boost/update/rehearsal.h"
#include "learners/boost/update/retrain.h"
#include "settings/constants.h"

typedef struct {
    kf_fit_context context;
    const kf_boost_state *old;
    const kf_boost_settings *settings;
    kf_assessment assessment;
    kf_memory past;
    kf_rehearsal rehearsal;
    double grid_weight; /* of the pseudo-rows that stand for a past without a memory */
    double batch_share; /* of the weight of the batch and the past together */
    double new_share;   /* the same, with the rows that were put off */
} updating;

static double past_weight(const kf_memory *memory) {
    if (memory->clusters.count || !memory->kept.count)
        return kf_clusters_weight(&memory->clusters);
    return kf_clusters_weight(&memory->kept) *
           ((double)memory->rows_seen / (double)memory->kept.count);
}

static kf_status weigh_past(updating *work, kf_job *job) {
    kf_fit_context *context = &work->context;
    const kf_fit_input *input = context->input;
    const kf_memory *memory = &work->old->memory;
    size_t parts = work->settings->past == KF_PAST_FORGET ? 0 : 1;
    KF_TRY(kf_memory_join(&memory, NULL, parts, input->shape, &context->scratch, job->error,
                          &work->past));
    if (work->settings->past == KF_PAST_AUTO && kf_memory_bytes(memory))
        KF_TRY(kf_memory_weigh(&work->past, &work->assessment.evidence,
                               kf_embedder_of(&work->old->ensemble), job));
    double before = past_weight(memory);
    double left = past_weight(&work->past);
    double batch = 0;
    for (size_t i = 0; i < input->rows->count; i++)
        batch += kf_weight(input->rows, i);
    context->outcome->forgotten = before > 0 ? fmax(1 - left / before, 0) : (double)!parts;
    context->outcome->fell_back = work->past.distrusts_model;
    if (parts && !kf_memory_bytes(memory) && !work->settings->keep &&
        work->settings->optimizer != KF_OPTIMIZER_SGD)
        work->grid_weight = (double)kf_least(input->rows_seen, kf_constants.grid_rows) * batch /
                            (double)input->rows->count;
    work->batch_share = 1 / (1 + (left + work->grid_weight) / batch);
    work->new_share = 1 - (1 - work->old->put_off) * (1 - work->batch_share);
    context->state->renewal = 1 - (1 - work->old->renewal) * (1 - work->batch_share);
    return KF_OK;
}

static bool has_new_classes(const updating *work) {
    return kf_shape_outputs(work->context.input->shape) > work->old->ensemble.layout.outputs;
}

static bool has_new_constraints(const updating *work) {
    const kf_fit_input *input = work->context.input;
    const kf_grid *grid = &work->old->ensemble.layout.grid;
    for (size_t j = grid->features; input->direction && j < input->shape->features; j++)
        if (input->direction[j])
            return true;
    /* With a second class, the first output turns from rising to falling. */
    return !kf_grid_is_directed(grid, input->direction) ||
           (grid->monotone && has_new_classes(work));
}

/* Few held-back rows may look bad by chance. That is allowed for where the memory makes a further
 * step optional; the paper's test is the plain one. */
static bool fits_batch(const updating *work, const kf_boosting *boosting) {
    kf_mean_loss loss = kf_real_loss(boosting);
    double chance = work->rehearsal.count ? 3 / sqrt((double)loss.rows + 0.01) : 0;
    return kf_is_usual(work->old, loss.mean, work->settings->keep_tolerance + chance);
}

/* Rebuilding both changes and adds networks, so it needs leave for both. */
static bool may_rebuild(const updating *work) {
    return kf_memory_bytes(&work->past) && work->settings->retrain && work->settings->extend;
}

/* The knots and the tuned hyperparameters suit the rows that they were found for. Once enough of
 * all weight is newer, it pays to find them again. As the past grows, that comes ever more rarely.
 */
static bool is_outgrown(const updating *work) {
    const kf_boost_state *state = work->context.state;
    return has_new_classes(work) || state->features > work->old->ensemble.layout.grid.features ||
           state->renewal > kf_constants.most_renewal;
}

/* A few rows that hold no surprise would barely move the networks. The fast layer serves for them,
 * and the memory keeps their residuals until retraining is worth its time. */
static bool is_explained(const updating *work) {
    return kf_uses_fast_layer(work->settings) && kf_memory_bytes(&work->past) &&
           work->settings->pending_rows > 0 && !work->context.input->flush &&
           work->new_share < kf_constants.most_put_off &&
           kf_is_usual(work->old, work->assessment.corrected_loss, kf_constants.put_off_tolerance);
}

typedef enum { KEEP, RETRAIN, EXTEND, REBUILD, FINISH } step;

/* What the batch calls for. `retrained` is NULL at first, and then the networks after that step. */
static step decide(const updating *work, const kf_boosting *retrained) {
    const kf_boost_settings *settings = work->settings;
    const kf_boost_state *old = work->old;
    size_t most_networks = kf_most_networks(settings);
    if (retrained) {
        bool suffices = settings->retrain && !has_new_classes(work) && fits_batch(work, retrained);
        return suffices || !settings->extend || may_rebuild(work) ? FINISH : EXTEND;
    }
    if (settings->past == KF_PAST_FORGET || has_new_constraints(work) || work->past.distrusts_model)
        return REBUILD;
    bool frozen = !settings->retrain && !settings->extend;
    bool fits =
        settings->keep && kf_is_usual(old, work->assessment.loss.mean, settings->keep_tolerance);
    if (!has_new_classes(work) && (frozen || fits))
        return KEEP;
    /* Networks that only ever met one value have no scale, and nothing to lose. */
    bool was_constant = old->usual_loss == 0 && work->assessment.loss.mean > 0;
    bool too_many = old->ensemble.chains * old->ensemble.rounds > most_networks;
    if (was_constant || (too_many && kf_memory_bytes(&work->past)) ||
        (is_outgrown(work) && may_rebuild(work)))
        return REBUILD;
    return !is_outgrown(work) && is_explained(work) ? KEEP : RETRAIN;
}

static kf_predecessor predecessor_of(const updating *work) {
    return (kf_predecessor){&work->old->ensemble, NULL,
                            work->past.distrusts_model ? 0 : 1 - work->context.outcome->forgotten};
}

static kf_status keep(updating *work, kf_job *job) {
    kf_fit_context *context = &work->context;
    kf_ensemble *ensemble = &context->state->ensemble;
    context->outcome->action = KF_KEPT;
    context->state->put_off = work->new_share;
    KF_TRY(kf_ensemble_copy(&work->old->ensemble, context->arena, job->error, ensemble));
    if (work->settings->keep || !work->settings->retrain)
        return KF_OK;
    return kf_learn_effects_alone(context->input, work->old->usual_loss, predecessor_of(work).kept,
                                  context->arena, job, ensemble);
}

static kf_status rebuild(updating *work, kf_job *job) {
    kf_outcome *outcome = work->context.outcome;
    outcome->distilled = true;
    outcome->action = KF_RETRAINED;
    work->context.state->renewal = 0;
    kf_predecessor old = predecessor_of(work);
    return kf_build(&work->context, &work->rehearsal, &old, 1, job);
}

static kf_hyperparameters params_to_continue(const updating *work, const kf_training_set *set) {
    const kf_ensemble *old = &work->old->ensemble;
    kf_hyperparameters params =
        kf_resolve_hyperparameters(work->settings, &work->context.state->tuned, set);
    params.depth = old->layout.depth;
    params.units = old->layout.units;
    params.chains = old->chains;
    params.rounds = kf_most(kf_most_networks(work->settings) / old->chains, old->rounds);
    return params;
}

static kf_status retrain(updating *work, kf_boosting *boosting, kf_job *job) {
    KF_TRY(kf_boosting_resume(boosting, &work->old->ensemble, job));
    work->context.outcome->action = work->settings->retrain ? KF_RETRAINED : KF_KEPT;
    if (!work->settings->retrain)
        return KF_OK;
    kf_retraining plan = kf_retraining_for(work->settings, &boosting->params, work->new_share);
    return kf_boosting_retrain(boosting, &plan, job);
}

static kf_status extend(updating *work, kf_boosting *boosting, kf_job *job) {
    if (boosting->rounds == boosting->params.rounds)
        kf_notice(work->context.input->notices,
                  "The model is at max_networks, and can only be distilled with a memory and "
                  "retrain on, so no networks were added.");
    KF_TRY(kf_boosting_run(boosting, job));
    if (boosting->best_rounds > boosting->first_round)
        work->context.outcome->action = KF_EXTENDED;
    return KF_OK;
}

static kf_status conclude(updating *work, const kf_boosting *boosting, kf_job *job) {
    kf_boost_state *state = work->context.state;
    KF_TRY(kf_conclude(&work->context, boosting, job));
    double rows = (double)kf_real_loss(boosting).rows;
    state->usual_loss = work->old->usual_loss + (state->usual_loss - work->old->usual_loss) * rows /
                                                    (rows + kf_constants.usual_rows);
    return KF_OK;
}

static kf_status retrain_and_go_on(updating *work, kf_boosting *boosting, kf_job *job) {
    kf_job retraining = kf_job_part(job, 0, 0.5);
    kf_job going_on = kf_job_part(job, 0.5, 1);
    KF_TRY(retrain(work, boosting, &retraining));
    if (decide(work, boosting) == EXTEND)
        KF_TRY(extend(work, boosting, &going_on));
    return conclude(work, boosting, job);
}

static kf_status continue_networks(updating *work, kf_job *job) {
    kf_fit_context *context = &work->context;
    const kf_ensemble *old = &work->old->ensemble;
    kf_inheritance inherited = {&old->loss, &old->layout.grid, old->base};
    kf_training_set set;
    KF_TRY(kf_training_set_of(context->input, &work->rehearsal, inherited, &context->scratch, job,
                              &set));
    kf_predecessor predecessor = predecessor_of(work);
    KF_TRY(kf_inherit_effects(&predecessor, 1, false, &context->scratch, job->error, &set));
    kf_hyperparameters params = params_to_continue(work, &set);
    kf_boosting boosting;
    kf_status status = kf_boosting_start(&set, &params, job->error, &boosting);
    if (status == KF_OK)
        status = retrain_and_go_on(work, &boosting, job);
    kf_arena_free(&boosting.arena);
    return status;
}

/* Networks that are trained further know the past already, so a few rows of it hold them. New ones
 * have it all to learn, rare categories too. A residual is partly noise, and would be learned by
 * heart if each small batch brought all of it back. */
static kf_rehearsal_plan plan_rehearsal(const updating *work, step next) {
    const kf_fit_input *input = work->context.input;
    double share = next == REBUILD ? 1 : kf_constants.retraining_rehearsal;
    return (kf_rehearsal_plan){
        .count = (size_t)(share * (double)kf_rehearsal_size(work->settings, &work->past)),
        .outputs = kf_shape_outputs(input->shape),
        .weight = work->settings->past == KF_PAST_KEEP ? 1 : kf_constants.rehearsed_weight,
        .residual_share =
            next == REBUILD ? 1 : fmin(kf_constants.residual_pull * work->new_share, 1),
        .seed = kf_seed_for(input->seed, 1),
        .variant_share =
            next == REBUILD && !work->past.distrusts_model ? kf_constants.variant_share : 0,
        .from_grid = work->grid_weight > 0 ? kf_constants.grid_rows : 0,
        .grid_weight = work->grid_weight};
}

static kf_status learn_batch(updating *work, kf_job *job) {
    kf_fit_context *context = &work->context;
    step first = decide(work, NULL);
    if (first == KEEP)
        return keep(work, job);
    kf_rehearsal_plan plan = plan_rehearsal(work, first);
    KF_TRY(kf_rehearse(&work->past, &work->old->ensemble, plan, &context->scratch, job,
                       &work->rehearsal));
    if (plan.from_grid)
        work->rehearsal.rows_seen = context->input->rows_seen;
    return first == REBUILD ? rebuild(work, job) : continue_networks(work, job);
}

static kf_status update(updating *work, kf_job *job) {
    kf_fit_context *context = &work->context;
    kf_boost_state *state = context->state;
    kf_job learning = kf_job_part(job, 0.05, 0.95);
    kf_job remembering = kf_job_part(job, 0.95, 1);
    memcpy(state->tuned.jagged, work->old->tuned.jagged, work->old->features * sizeof(bool));
    state->tuned.spline_rate = work->old->tuned.spline_rate;
    state->tuned.stop_fraction = work->old->tuned.stop_fraction;
    state->usual_loss = work->old->usual_loss;
    KF_TRY(kf_assess(work->old, context->input, &context->scratch, job, &work->assessment));
    KF_TRY(weigh_past(work, job));
    KF_TRY(learn_batch(work, &learning));

    return kf_remember(context, &work->past, &work->rehearsal, &remembering);
}

kf_status kf_full_update(const kf_boost_state *old, const kf_fit_input *input, kf_arena *arena,
                         kf_job *job, kf_boost_state **state, kf_outcome *outcome) {
    updating work = {.old = old, .settings = &input->settings->boost};
    kf_status status = kf_fit_context_start(input, arena, outcome, job->error, &work.context);
    if (status == KF_OK)
        status = update(&work, job);
    kf_arena_free(&work.context.scratch);
    *state = work.context.state;
    return status;
}
