/* Learning a batch. The head learns it at once. The networks learn it in a full update,
 * together with any rows that are pending, or it joins those. */
#include <math.h>
#include <string.h>

#include "learners/boost/fit/scaling.h"
#include "learners/boost/link.h"
#include "learners/boost/online.h"
#include "memory/retract.h"
#include "settings/constants.h"

static bool has_new_classes(const kf_boost_state *old, const kf_fit_input *input) {
    return kf_shape_outputs(input->shape) > old->ensemble.layout.outputs;
}

/* For each row that the networks have learned, so many may wait. A linear head makes up for them
 * the less, the more classes there are. */
static double waiting_share(size_t classes) {
    return classes > 2 ? fmax(2 / (double)classes, 0.2) : 1;
}

static bool waits(const kf_boost_state *old, const kf_fit_input *input) {
    const kf_boost_settings *settings = &input->settings->boost;
    if (settings->past == KF_PAST_FORGET || has_new_classes(old, input) ||
        !kf_grid_is_directed(&old->ensemble.layout.grid, input->direction) ||
        input->shape->features > old->features || (!settings->retrain && !settings->extend))
        return false;
    if (kf_chose_log_link(settings, &old->ensemble) && kf_rules_out_log_link(input->rows))
        return false;
    double learned = (double)input->rows_seen - (double)old->pending.count;
    double room =
        fmin((double)settings->pending_rows, learned * waiting_share(input->shape->classes));
    bool is_small = (double)input->rows->count <
                    kf_constants.largest_pending_share * (double)settings->pending_rows;
    return !input->flush && is_small && (double)(old->pending.count + input->rows->count) < room;
}

static kf_status update_lightly(const kf_boost_state *old, const kf_fit_input *input,
                                const kf_scored_rows *batch, kf_arena *arena, kf_job *job,
                                kf_boost_state **made) {
    kf_boost_state *state = *made = kf_copy(arena, old, 1, sizeof *old);
    kf_arena_hold(arena, old->slow_arena);
    KF_TRY(kf_arena_check(arena, job->error));
    state->pending = kf_pending_add(&old->pending, input->rows, input->shape, arena);
    kf_head *head;
    KF_TRY(kf_head_after(old, input, batch, arena, job, &head));
    state->head = head;
    return KF_OK;
}

/* The outcome speaks of the batch alone. */
static void drop_pending_from_outcome(size_t pending, size_t outputs, kf_outcome *outcome) {
    size_t count = 0;
    for (size_t i = 0; i < outcome->held_count; i++) {
        if (outcome->held_rows[i] < pending)
            continue;
        memmove(outcome->held_predictions + count * outputs,
                outcome->held_predictions + i * outputs, outputs * sizeof(double));
        outcome->held_rows[count++] = outcome->held_rows[i] - (uint32_t)pending;
    }
    outcome->held_count = count;
}

static kf_status update_fully(const kf_boost_state *old, const kf_fit_input *input,
                              const kf_scored_rows *batch, kf_arena *arena, kf_job *job,
                              kf_boost_state **state, kf_outcome *outcome) {
    kf_arena *scratch = &outcome->arena;
    kf_rows rows = kf_pending_rows(&old->pending, input->rows, input->shape,
                                   &old->ensemble.layout.grid, scratch);
    KF_TRY(kf_arena_check(scratch, job->error));
    kf_rows wrong = input->retracted ? *input->retracted : (kf_rows){0};
    size_t pending = old->pending.count;
    if (wrong.count > 0)
        pending -= kf_cancel_rows(&rows, pending, &wrong, scratch);
    KF_TRY(kf_arena_check(scratch, job->error));
    kf_fit_input all = *input;
    all.retracted = wrong.count > 0 ? &wrong : NULL;
    all.rows = &rows;
    all.rows_seen -= old->pending.count;
    all.held_with = old->pending.count ? NULL : input->held_with;
    KF_TRY(kf_full_update(old, &all, batch, arena, job, state, outcome));
    drop_pending_from_outcome(pending, kf_shape_outputs(input->shape), outcome);
    return KF_OK;
}

static kf_status learn_rows(const kf_boost_state *old, const kf_fit_input *input, kf_arena *arena,
                            kf_job *job, kf_boost_state **made, kf_outcome *outcome) {
    KF_TRY(kf_check_targets(&input->settings->boost, input->shape, input->rows, job->error));
    kf_scored_rows batch;
    if (input->scored)
        batch = *(const kf_scored_rows *)input->scored;
    else
        KF_TRY(kf_ensemble_score(&old->ensemble, input->rows, NULL, &outcome->arena, job, &batch));
    batch.rows = *input->rows; /* with their weights for learning */
    return waits(old, input) ? update_lightly(old, input, &batch, arena, job, made)
                             : update_fully(old, input, &batch, arena, job, made, outcome);
}

/* There is no row at all, but the settings may allow less to be kept. */
static kf_status follow_settings(const kf_boost_state *old, const kf_fit_input *input,
                                 kf_arena *arena, kf_job *job, kf_boost_state **made) {
    const kf_boost_settings *settings = &input->settings->boost;
    kf_boost_state *state = *made = kf_copy(arena, old, 1, sizeof *old);
    kf_shared_arena *shared = kf_shared_arena_new(arena);
    KF_TRY(kf_arena_check(arena, job->error));
    state->slow_arena = shared;
    kf_arena_hold(kf_shared_arena_get(shared), old->slow_arena);
    kf_budget budget = {(size_t)settings->memory_bytes, (size_t)settings->keep_rows};
    KF_TRY(kf_memory_add(&old->memory, NULL, NULL, budget, kf_embedder_of(&old->ensemble),
                         input->seed, kf_shared_arena_get(shared), job, &state->memory));
    kf_head *head;
    KF_TRY(kf_head_after(old, input, &(kf_scored_rows){0}, arena, job, &head));
    state->head = head;
    return KF_OK;
}

kf_status kf_boost_update(const void *old, const kf_fit_input *input, kf_arena *arena, kf_job *job,
                          const void **state, kf_outcome *outcome) {
    kf_boost_state *made = NULL;
    bool has_rows = input->rows->count + ((const kf_boost_state *)old)->pending.count > 0;
    kf_status status = has_rows ? learn_rows(old, input, arena, job, &made, outcome)
                                : follow_settings(old, input, arena, job, &made);
    *state = made;
    return status;
}
