/* Building a state from nothing. Updates and merges share these steps. */
#include "learners/boost/calibration.h"
#include "learners/boost/scaling.h"
#include "learners/boost/search.h"
#include "learners/boost/state.h"

kf_status kf_fit_context_start(const kf_fit_input *input, kf_arena *arena, kf_outcome *outcome,
                               kf_error *error, kf_fit_context *context) {
    *context = (kf_fit_context){input, arena, outcome, KF_NEW(arena, kf_boost_state, 1)};
    bool *jagged = KF_NEW(arena, bool, input->shape->features);
    KF_TRY(kf_arena_check(arena, error));
    context->state->features = input->shape->features;
    context->state->tuned.jagged = jagged;
    return input->rows ? kf_check_targets(&input->settings->boost, input->shape, input->rows, error)
                       : KF_OK;
}

kf_status kf_conclude(kf_fit_context *context, const kf_boosting *boosting, kf_error *error) {
    kf_boost_state *state = context->state;
    double inverse_temperature;
    KF_TRY(kf_find_inverse_temperature(boosting, error, &inverse_temperature));
    KF_TRY(kf_ensemble_of(boosting, inverse_temperature, context->arena, error, &state->ensemble));
    state->usual_loss = kf_real_loss(boosting).mean;
    return kf_report_held_back(boosting, inverse_temperature, error, context->outcome);
}

static kf_status boost_set(kf_fit_context *context, const kf_training_set *set, kf_job *job) {
    const kf_boost_settings *settings = &context->input->settings->boost;
    kf_job searching = kf_job_part(job, 0, 0.2);
    kf_job growing = kf_job_part(job, 0.2, 1);
    kf_tuned tuned = context->state->tuned;
    KF_TRY(kf_search_hyperparameters(settings, set, &context->scratch, &searching, &tuned));
    context->state->tuned = (kf_tuned){tuned.spline_rate, tuned.stop_fraction, tuned.jagged};
    kf_hyperparameters params = kf_resolve_hyperparameters(settings, &tuned, set);
    if (!set->rehearsed)
        kf_lengthen_networks(settings, set->rows.count, &params);
    kf_boosting boosting;
    kf_status status = kf_boosting_start(set, &params, job->error, &boosting);
    if (status == KF_OK)
        status = kf_boosting_run(&boosting, &growing);
    if (status == KF_OK)
        status = kf_conclude(context, &boosting, job->error);
    kf_arena_free(&boosting.arena);
    return status;
}

kf_status kf_build(kf_fit_context *context, const kf_rehearsal *past, kf_job *job) {
    kf_arena arena = {0};
    kf_training_set set;
    kf_status status =
        kf_training_set_of(context->input, past, (kf_inheritance){0}, &arena, job, &set);
    if (status == KF_OK)
        status = boost_set(context, &set, job);
    kf_arena_free(&arena);
    return status;
}

/* Says so once, when the class arrives. */
static void notice_small_classes(const kf_fit_input *input, const kf_clusters *before,
                                 const kf_clusters *now) {
    for (const kf_head *head = now->head; head < now->head + now->count; head++) {
        bool known = head->rows >= KF_FEWEST_IN_A_CLUSTER;
        for (size_t i = 0; i < before->count && !known; i++)
            known = before->head[i].class == head->class;
        if (known)
            continue;
        const char *name =
            input->shape->classes && input->class_names ? input->class_names[head->class] : NULL;
        kf_notice(input->notices,
                  "%s%s%s only %u row%s so far, so the memory holds a summary of fewer than %d.",
                  name ? "The class \"" : "The model", name ? name : "",
                  name ? "\" has" : " has seen", head->rows, head->rows == 1 ? "" : "s",
                  KF_FEWEST_IN_A_CLUSTER);
    }
}

kf_status kf_remember(kf_fit_context *context, const kf_memory *past, kf_job *job) {
    const kf_fit_input *input = context->input;
    const kf_boost_settings *settings = &input->settings->boost;
    kf_boost_state *state = context->state;
    kf_budget budget = {(size_t)settings->memory_bytes, (size_t)settings->keep_rows};
    KF_TRY(kf_memory_add(past, input->rows, budget, kf_embedder_of(&state->ensemble), ~input->seed,
                         context->arena, job, &state->memory));
    notice_small_classes(input, &past->clusters, &state->memory.clusters);
    return KF_OK;
}

static kf_status train(kf_fit_context *context, kf_job *job) {
    kf_job building = kf_job_part(job, 0, 0.95);
    kf_job remembering = kf_job_part(job, 0.95, 1);
    kf_memory nothing = kf_memory_empty(context->input->shape, &context->scratch);
    KF_TRY(kf_arena_check(&context->scratch, job->error));
    KF_TRY(kf_build(context, NULL, &building));
    return kf_remember(context, &nothing, &remembering);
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
