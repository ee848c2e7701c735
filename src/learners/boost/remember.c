/* Adding what was just learned to the memory. */
#include "base/sizes.h"
#include "learners/boost/state.h"
#include "learners/boost/update/metric.h"
#include "learners/boost/update/rehearsal.h"
#include "settings/constants.h"

enum { MOST_ROWS_PER_CLUSTER = 64, FEWEST_THINNED = 200000 };

/* Says so once, when the class arrives. */
static void notice_small_classes(const kf_fit_input *input, const kf_clusters *before,
                                 const kf_clusters *now) {
    for (const kf_cluster *head = now->head; head < now->head + now->count; head++) {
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

static kf_status move_residuals(kf_fit_context *context, const kf_rehearsal *rehearsal, kf_job *job,
                                kf_memory *past) {
    const kf_ensemble *ensemble = &context->state->ensemble;
    double *predicted =
        kf_alloc(&context->scratch, rehearsal->count, ensemble->layout.outputs * sizeof *predicted);
    KF_TRY(kf_arena_check(&context->scratch, job->error));
    kf_rows drawn =
        kf_rows_of_matrix(rehearsal->cells, rehearsal->count, past->features, &context->scratch);
    KF_TRY(kf_arena_check(&context->scratch, job->error));
    kf_head levels = kf_head_levels(context->state->head);
    KF_TRY(kf_ensemble_predict_all(ensemble, &levels, &drawn, job, predicted));
    kf_move_residuals(rehearsal, predicted, context->input->shape->classes, &past->clusters);
    return KF_OK;
}

static kf_status find_residuals(kf_fit_context *context, const kf_rows *rows, kf_job *job,
                                double **residuals) {
    const kf_ensemble *ensemble = &context->state->ensemble;
    size_t classes = context->input->shape->classes;
    double *predicted =
        kf_alloc(&context->scratch, rows->count, ensemble->layout.outputs * sizeof *predicted);
    KF_TRY(kf_arena_check(&context->scratch, job->error));
    kf_head levels = kf_head_levels(context->state->head);
    KF_TRY(kf_ensemble_predict_all(ensemble, &levels, rows, job, predicted));
    for (size_t i = 0; i < rows->count; i++)
        predicted[i] = classes ? 1 - predicted[i * classes + (size_t)kf_target(rows, i)]
                               : kf_bounded_residual(kf_target(rows, i) - predicted[i]);
    *residuals = predicted;
    return KF_OK;
}

/* More rows than this for each cluster would hardly move it. Kept rows must be drawn evenly. */
static const kf_rows *rows_to_remember(kf_fit_context *context, const kf_memory *past,
                                       kf_budget budget) {
    const kf_fit_input *input = context->input;
    if (!input->rows || budget.kept_rows)
        return input->rows;
    size_t clusters = kf_memory_capacity(budget.bytes, past->clusters.coordinates);
    kf_rows thinned = kf_thin_rows(input->rows, input->shape->classes,
                                   kf_most(clusters * MOST_ROWS_PER_CLUSTER, FEWEST_THINNED),
                                   input->seed, &context->scratch);
    return kf_copy(&context->scratch, &thinned, 1, sizeof thinned);
}

kf_status kf_remember(kf_fit_context *context, kf_memory *past, const kf_rehearsal *rehearsal,
                      kf_job *job) {
    const kf_fit_input *input = context->input;
    const kf_boost_settings *settings = &input->settings->boost;
    kf_boost_state *state = context->state;
    kf_budget budget = {(size_t)settings->memory_bytes, (size_t)settings->keep_rows};
    double *residuals = NULL;
    const kf_rows *rows = rows_to_remember(context, past, budget);
    KF_TRY(kf_arena_check(&context->scratch, job->error));
    if (rows && (budget.bytes || budget.kept_rows))
        KF_TRY(find_residuals(context, rows, job, &residuals));
    KF_TRY(move_residuals(context, rehearsal, job, past));
    kf_embedder embedder = kf_embedder_of(&state->ensemble);
    kf_rows drawn =
        kf_rows_of_matrix(rehearsal->cells, rehearsal->count, past->features, &context->scratch);
    KF_TRY(kf_arena_check(&context->scratch, job->error));
    if (residuals || drawn.count)
        KF_TRY(kf_metric_embedder(&state->ensemble, residuals ? input->rows : &drawn, input->seed,
                                  &context->scratch, job, &embedder));
    KF_TRY(kf_memory_add(past, rows, residuals, budget, embedder, ~input->seed, context->arena, job,
                         &state->memory));
    if (residuals)
        state->memory.rows_seen += input->rows->count - rows->count;
    notice_small_classes(input, &past->clusters, &state->memory.clusters);
    return KF_OK;
}
