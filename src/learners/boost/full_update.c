/* Learning a batch into the networks, together with rows rehearsed from the memory.
 *
 *   keep     the networks fit the batch already, or the head explains it
 *   retrain  they are trained further
 *   rebuild  new networks learn the batch and the past (reports say "distilled")
 *
 * A model that cannot rebuild has the paper's extending step after retraining. */
#include <math.h>
#include <string.h>

#include "base/sizes.h"
#include "head/filter.h"
#include "head/handover.h"
#include "head/learn.h"
#include "learners/boost/assessment.h"
#include "learners/boost/fit/calibration.h"
#include "learners/boost/link.h"
#include "learners/boost/online.h"
#include "learners/boost/update/rehearsal.h"
#include "learners/boost/update/retrain.h"
#include "learners/boost/update/stale_scores.h"
#include "learners/mann/extend.h"
#include "learners/mann/residuals.h"
#include "memory/retract.h"
#include "settings/constants.h"

typedef struct {
    kf_fit_context context;
    const kf_boost_state *old;
    const kf_boost_settings *settings;
    kf_scored_rows scored; /* the rows, by the old networks */
    bool has_new_head, leaves_log_link;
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
    /* Corrections are no sample of the present, and say nothing against the rest of the past. */
    if (input->retracted && kf_memory_bytes(&work->past))
        KF_TRY(kf_memory_retract(&work->past, input->retracted,
                                 kf_embedder_of(&work->old->ensemble), job));
    else if (work->settings->past == KF_PAST_AUTO && kf_memory_bytes(memory))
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

/* The networks and the head are of no use for what follows. */
static bool starts_over(const updating *work) {
    return work->past.distrusts_model || work->leaves_log_link;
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

/* A few rows that hold no surprise would barely move the networks. The head serves for them,
 * and the memory keeps their residuals until retraining is worth its time. */
static bool is_explained(const updating *work) {
    return kf_memory_bytes(&work->past) && work->settings->pending_rows > 0 &&
           !work->context.input->flush && work->new_share < kf_constants.most_put_off &&
           kf_is_usual(work->old, work->assessment.corrected_loss, kf_constants.put_off_tolerance);
}

typedef enum { KEEP, RETRAIN, REBUILD } step;

static step decide(const updating *work) {
    const kf_boost_settings *settings = work->settings;
    const kf_boost_state *old = work->old;
    size_t most_networks = kf_most_networks(settings);
    if (settings->past == KF_PAST_FORGET || has_new_constraints(work) || starts_over(work))
        return REBUILD;
    bool frozen = !settings->retrain && !settings->extend;
    bool fits =
        settings->keep && kf_is_usual(old, work->assessment.loss.mean, settings->keep_tolerance);
    if (!has_new_classes(work) && (frozen || fits))
        return KEEP;
    /* Networks that only ever met one value have no scale, and nothing to lose. */
    bool was_constant = old->usual_loss == 0 && work->assessment.loss.mean > 0;
    bool too_many = old->ensemble.chains * old->ensemble.rounds > most_networks;
    /* New networks would tell rows that were picked by their labels from the rehearsed ones. */
    bool is_revised = work->context.input->retracted && work->context.input->is_resent;
    if (was_constant || (too_many && kf_memory_bytes(&work->past)) ||
        ((is_outgrown(work) || is_revised) && may_rebuild(work)))
        return REBUILD;
    return !is_outgrown(work) && is_explained(work) ? KEEP : RETRAIN;
}

static kf_status keep(updating *work, kf_job *job) {
    kf_fit_context *context = &work->context;
    context->outcome->action = KF_KEPT;
    context->state->put_off = work->new_share;
    return kf_ensemble_copy(&work->old->ensemble, context->arena, job->error,
                            &context->state->ensemble);
}

static kf_status rebuild(updating *work, kf_job *job) {
    kf_outcome *outcome = work->context.outcome;
    outcome->distilled = true;
    outcome->action = KF_RETRAINED;
    work->context.state->renewal = 0;
    return kf_build(&work->context, &work->rehearsal, &work->old->ensemble.layout.grid, job);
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
    if (work->settings->extend && !may_rebuild(work))
        KF_TRY(kf_extend_unless_fit(boosting, work->context.input, work->old->usual_loss,
                                    has_new_classes(work), &going_on, work->context.outcome));
    return conclude(work, boosting, job);
}

static kf_status continue_networks(updating *work, kf_job *job) {
    kf_fit_context *context = &work->context;
    const kf_ensemble *old = &work->old->ensemble;
    kf_inheritance inherited = {&old->loss, &old->layout.grid, old->base};
    kf_training_set set;
    KF_TRY(kf_training_set_of(context->input, &work->rehearsal, inherited, &context->scratch, job,
                              &set));
    KF_TRY(
        kf_offset_by_levels(&set, context->head, context->left_out, &context->scratch, job->error));
    set.fit_network = kf_network_fitter(work->settings);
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
    size_t size =
        kf_rehearsal_size(work->settings, &work->past, next == REBUILD ? input->shape->classes : 0);
    return (kf_rehearsal_plan){
        .count = (size_t)(share * (double)size),
        .outputs = kf_shape_outputs(input->shape),
        .weight = work->settings->past == KF_PAST_KEEP || input->retracted
                      ? 1
                      : kf_constants.rehearsed_weight,
        .residual_share =
            next == REBUILD ? 1 : fmin(kf_constants.residual_pull * work->new_share, 1),
        .seed = kf_seed_for(input->seed, 1),
        .variant_share =
            next == REBUILD && !work->past.distrusts_model ? kf_constants.variant_share : 0,
        .from_grid = work->grid_weight > 0 ? kf_constants.grid_rows : 0,
        .grid_weight = work->grid_weight};
}

/* Rehearsed rows get the same levels in their labels as in their offsets. */
static kf_status train_networks(updating *work, step first, kf_job *job) {
    kf_fit_context *context = &work->context;
    bool has_own = context->head && !has_new_classes(work);
    kf_head levels = kf_head_levels(has_own ? context->head : work->old->head);
    kf_rehearsal_plan plan = plan_rehearsal(work, first);
    plan.head = &levels;
    KF_TRY(kf_rehearse(&work->past, &work->old->ensemble, plan, &context->scratch, job,
                       &work->rehearsal));
    kf_refresh_scores(context->input, &work->past, &work->rehearsal, &context->scratch);
    KF_TRY(kf_arena_check(&context->scratch, job->error));
    if (plan.from_grid)
        work->rehearsal.rows_seen = context->input->rows_seen;
    return first == REBUILD ? rebuild(work, job) : continue_networks(work, job);
}

/* The head learns before the networks do, since they learn on top of its levels. Without the fast
 * layer it has yet to learn the pending rows too, unless the settings may keep the model as it is.
 */
static kf_status teach_head(updating *work, const kf_scored_rows *batch, kf_job *job) {
    kf_fit_context *context = &work->context;
    const kf_boost_settings *settings = work->settings;
    if (has_new_classes(work) || settings->past == KF_PAST_FORGET)
        return KF_OK;
    KF_TRY(
        kf_head_after(work->old, context->input, batch, context->head_arena, job, &context->head));
    if (!kf_uses_fast_layer(settings)) {
        if (settings->keep || !settings->retrain || !kf_head_has_levels(context->head))
            return KF_OK;
        kf_head_weigh(context->head, &work->scored.rows);
        KF_TRY(kf_head_learn_lasting(context->head, &work->scored, false, job));
    }
    KF_TRY(kf_head_catch_up(context->head, &work->scored, job));
    return kf_leave_levels_out(context, &work->scored, job);
}

/* New classes or constraints make a new head, which takes over only the levels of wide columns. One
 * that an odd batch has misled passes on nothing. */
static kf_status renew_head(updating *work, kf_error *error) {
    kf_fit_context *context = &work->context;
    const kf_head *old = context->head ? context->head : work->old->head;
    if (work->settings->past == KF_PAST_FORGET)
        return KF_OK;
    work->has_new_head = has_new_classes(work) || has_new_constraints(work) || starts_over(work);
    if (work->has_new_head) {
        kf_basis basis = {old->basis.loss};
        basis.loss.outputs = kf_shape_outputs(context->input->shape);
        context->head = kf_head_new(context->input->shape, basis, context->head_arena);
        KF_TRY(kf_arena_check(context->head_arena, error));
        if (starts_over(work))
            context->left_out = NULL;
        else
            kf_head_absorb(context->head, old, NULL);
        kf_head_weigh(context->head, context->input->rows);
    }
    kf_head_forget(context->head, 1 - context->outcome->forgotten);
    return kf_arena_check(context->head_arena, error);
}

static kf_status learn_batch(updating *work, kf_job *job) {
    kf_fit_context *context = &work->context;
    const kf_ensemble *now = &context->state->ensemble;
    step first = decide(work);
    KF_TRY(first == KEEP ? keep(work, job) : train_networks(work, first, job));
    context->state->head = context->head;
    if (first == KEEP || work->settings->past == KF_PAST_FORGET) {
        kf_head_bind(context->head, kf_basis_of(now));
        return KF_OK;
    }
    if (!work->has_new_head)
        return kf_follow_networks(context, work->old, &work->scored, &work->past, job);
    kf_head_rebase(context->head, kf_basis_of(now));
    return kf_settle_new_head(context, !context->left_out, job);
}

static kf_status settle_link(updating *work, kf_job *job) {
    kf_fit_context *context = &work->context;
    if (work->settings->past == KF_PAST_FORGET)
        return kf_choose_link(context->input, job, &context->log_link);
    bool had_log_link = kf_chose_log_link(work->settings, &work->old->ensemble);
    work->leaves_log_link = had_log_link && kf_rules_out_log_link(context->input->rows);
    context->log_link = had_log_link && !work->leaves_log_link;
    return KF_OK;
}

static kf_status update(updating *work, const kf_scored_rows *batch, kf_job *job) {
    kf_fit_context *context = &work->context;
    const kf_boost_state *old = work->old;
    kf_boost_state *state = context->state;
    kf_job choosing = kf_job_part(job, 0, 0.05);
    kf_job learning = kf_job_part(job, 0.05, 0.95);
    kf_job remembering = kf_job_part(job, 0.95, 1);
    memcpy(state->tuned.jagged, old->tuned.jagged, old->features * sizeof(bool));
    state->tuned.spline_rate = old->tuned.spline_rate;
    state->tuned.stop_fraction = old->tuned.stop_fraction;
    state->usual_loss = old->usual_loss;
    KF_TRY(kf_ensemble_score(&old->ensemble, context->input->rows, batch, &context->scratch, job,
                             &work->scored));
    KF_TRY(settle_link(work, &choosing));
    KF_TRY(teach_head(work, batch, job));
    KF_TRY(kf_assess(old, context->input, &work->scored, context->left_out, &context->scratch, job,
                     &work->assessment));
    KF_TRY(weigh_past(work, job));
    KF_TRY(renew_head(work, job->error));
    KF_TRY(learn_batch(work, &learning));
    return kf_remember(context, &work->past, &work->rehearsal, &remembering);
}

kf_status kf_full_update(const kf_boost_state *old, const kf_fit_input *input,
                         const kf_scored_rows *batch, kf_arena *arena, kf_job *job,
                         kf_boost_state **state, kf_outcome *outcome) {
    updating work = {.old = old, .settings = &input->settings->boost};
    kf_status status = kf_fit_context_start(input, arena, outcome, job->error, &work.context);
    if (status == KF_OK)
        status = update(&work, batch, job);
    kf_arena_free(&work.context.scratch);
    *state = work.context.state;
    return status;
}
