/* Building a state from nothing. Updates and merges share these steps. */
#include "base/sizes.h"
#include "learners/boost/first_head.h"
#include "learners/boost/fit/calibration.h"
#include "learners/boost/fit/scaling.h"
#include "learners/boost/fit/search.h"
#include "learners/boost/link.h"
#include "learners/mann/residuals.h"

kf_status kf_fit_context_start(const kf_fit_input *input, kf_arena *arena, kf_outcome *outcome,
                               kf_error *error, kf_fit_context *context) {
    *context = (kf_fit_context){input, NULL, outcome, KF_NEW(arena, kf_boost_state, 1), arena};
    kf_shared_arena *shared = kf_shared_arena_new(arena);
    KF_TRY(kf_arena_check(arena, error));
    context->state->slow_arena = shared;
    context->arena = kf_shared_arena_get(shared);
    bool *jagged = KF_NEW(context->arena, bool, input->shape->features);
    KF_TRY(kf_arena_check(context->arena, error));
    context->state->features = input->shape->features;
    context->state->tuned.jagged = jagged;
    return input->rows ? kf_check_targets(&input->settings->boost, input->shape, input->rows, error)
                       : KF_OK;
}

kf_status kf_conclude(kf_fit_context *context, const kf_boosting *boosting, kf_job *job) {
    kf_error *error = job->error;
    kf_boost_state *state = context->state;
    double inverse_temperature;
    KF_TRY(kf_find_inverse_temperature(boosting, error, &inverse_temperature));
    KF_TRY(kf_ensemble_of(boosting, inverse_temperature, context->arena, error, &state->ensemble));
    state->usual_loss = kf_real_loss(boosting).mean;
    return kf_report_held_back(boosting, inverse_temperature, error, context->outcome);
}

static kf_status boost_set(kf_fit_context *context, const kf_training_set *set, kf_tuned tuned,
                           kf_job *job) {
    const kf_boost_settings *settings = &context->input->settings->boost;
    context->state->tuned = (kf_tuned){tuned.spline_rate, tuned.stop_fraction, tuned.jagged};
    kf_hyperparameters params = kf_resolve_hyperparameters(settings, &tuned, set);
    if (!set->rehearsed)
        kf_lengthen_networks(settings, &tuned, set->rows.count, &params);
    kf_widen_networks(settings, &tuned, set->rows.count, &params);
    kf_boosting boosting;
    kf_status status = kf_boosting_start(set, &params, job->error, &boosting);
    if (status == KF_OK)
        status = kf_boosting_run(&boosting, job);
    if (status == KF_OK)
        status = kf_conclude(context, &boosting, job);
    kf_arena_free(&boosting.arena);
    return status;
}

/* Categories that came while their column was narrow have their levels in the networks, and not in
 * the head. This grid makes them keep their slots, and leaves all else to be found anew. */
static const kf_grid *slots_to_keep(const kf_grid *former, kf_arena *arena) {
    kf_axis *axes = KF_NEW(arena, kf_axis, former->features);
    for (size_t j = 0; axes && j < former->features; j++)
        axes[j] = (kf_axis){.categories = (uint32_t)kf_least(former->axis[j].categories, KF_WIDE),
                            .slot_of = former->axis[j].slot_of};
    return kf_copy(arena, &(kf_grid){axes ? former->features : 0, axes}, 1, sizeof *former);
}

/* What comes before boosting. */
typedef struct {
    kf_fit_context *context;
    kf_training_set set;
    kf_arena *arena;
    kf_tuned tuned;
    float *additive;
} preparation;

static kf_status search(preparation *work, kf_job *job) {
    return kf_search_hyperparameters(&work->context->input->settings->boost, &work->set,
                                     work->arena, job, &work->tuned);
}

static kf_status offset_and_search(preparation *work, kf_job *job) {
    const kf_fit_context *context = work->context;
    KF_TRY(
        kf_offset_by_levels(&work->set, context->head, context->left_out, work->arena, job->error));
    return search(work, job);
}

static kf_status fit_head_or_search(void *shared, size_t index, size_t worker, kf_job *job) {
    (void)worker;
    preparation *work = shared;
    return index ? search(work, job)
                 : kf_start_first_head(work->context, &work->set, job, &work->additive);
}

/* The search needs the head only for its levels. Without any, the two run side by side. */
static kf_status prepare_first_fit(preparation *work, kf_job *job) {
    kf_fit_context *context = work->context;
    const kf_training_set *set = &work->set;
    context->head =
        kf_head_new(set->shape, (kf_basis){set->loss, set->grid, set->base}, context->head_arena);
    KF_TRY(kf_arena_check(context->head_arena, job->error));
    if (!kf_head_has_levels(context->head))
        return kf_parallel(job, 2, fit_head_or_search, work);
    KF_TRY(kf_start_first_head(context, set, job, &work->additive));
    return offset_and_search(work, job);
}

static kf_status build(kf_fit_context *context, const kf_rehearsal *past, const kf_grid *former,
                       kf_arena *arena, kf_job *job) {
    kf_inheritance inherited = {.grid = former ? slots_to_keep(former, arena) : NULL,
                                .log_link = context->log_link};
    preparation work = {context, .arena = arena, .tuned = context->state->tuned};
    KF_TRY(kf_training_set_of(context->input, past, inherited, arena, job, &work.set));
    work.set.fit_network = kf_network_fitter(&context->input->settings->boost);
    bool is_first = !context->head;
    kf_job preparing = kf_job_part(job, 0, 0.3), growing = kf_job_part(job, 0.3, 1);
    KF_TRY(kf_progress(&preparing, "boosting", 0));
    KF_TRY(is_first ? prepare_first_fit(&work, &preparing) : offset_and_search(&work, &preparing));
    KF_TRY(boost_set(context, &work.set, work.tuned, &growing));
    return is_first ? kf_finish_first_head(context, work.additive, job) : KF_OK;
}

kf_status kf_build(kf_fit_context *context, const kf_rehearsal *past, const kf_grid *former,
                   kf_job *job) {
    kf_arena arena = {0};
    kf_status status = build(context, past, former, &arena, job);
    kf_arena_free(&arena);
    return status;
}

static kf_status train(kf_fit_context *context, kf_job *job) {
    kf_job choosing = kf_job_part(job, 0, 0.02);
    kf_job building = kf_job_part(job, 0.02, 0.95);
    kf_job remembering = kf_job_part(job, 0.95, 1);
    kf_memory nothing = kf_memory_empty(context->input->shape, &context->scratch);
    KF_TRY(kf_arena_check(&context->scratch, job->error));
    KF_TRY(kf_choose_link(context->input, &choosing, &context->log_link));
    KF_TRY(kf_build(context, NULL, NULL, &building));
    context->state->head = context->head;
    return kf_remember(context, &nothing, &(kf_rehearsal){0}, &remembering);
}

kf_status kf_boost_train(const kf_fit_input *input, kf_arena *arena, kf_job *job,
                         const void **state, kf_outcome *outcome) {
    kf_fit_context context;
    kf_status status = kf_fit_context_start(input, arena, outcome, job->error, &context);
    if (status == KF_OK)
        status = train(&context, job);
    kf_arena_free(&context.scratch);
    *state = context.state;
    return status;
}
