#include "learners/boost/online.h"

#include <string.h>

#include "base/random.h"
#include "base/sizes.h"
#include "head/filter.h"
#include "head/handover.h"
#include "head/learn.h"

enum { CENTRE_ROWS = 128, PAST_PROBES = 1000, PRESENT_PROBES = 1500, COMPARED_ROWS = 256 };

/* A head has not caught up with the batch if its loss there is so many times that of the new
 * networks, or so many times the usual one. */
static const double OVERTAKEN = 2, OVERWHELMED = 50;

bool kf_uses_fast_layer(const kf_boost_settings *settings) {
    if (settings->fast_layer != KF_FAST_LAYER_AUTO)
        return settings->fast_layer == KF_FAST_LAYER_ON;
    return !settings->keep && settings->past != KF_PAST_KEEP &&
           (settings->retrain || settings->extend);
}

/* The units are centred on rows like those of the past, or without a memory on the batch. */
static kf_status start_units(const kf_boost_state *old, const kf_scored_rows *batch, uint64_t seed,
                             kf_arena *scratch, kf_job *job, kf_head *head) {
    kf_scored_rows like = *batch;
    double *cells = kf_alloc(scratch, CENTRE_ROWS, old->features * sizeof *cells);
    KF_TRY(kf_arena_check(scratch, job->error));
    if (kf_memory_sample(&old->memory, &old->ensemble.layout.grid, CENTRE_ROWS, seed, cells)) {
        kf_rows drawn = kf_rows_of_matrix(cells, CENTRE_ROWS, old->features, scratch);
        KF_TRY(kf_ensemble_score(&old->ensemble, &drawn, NULL, scratch, job, &like));
    }
    head->units =
        kf_units_new(head->units.variance, like.hidden, like.rows.count - like.first_hidden,
                     head->basis.loss.outputs, head->arena);
    return kf_arena_check(head->arena, job->error);
}

kf_status kf_head_after(const kf_boost_state *old, const kf_fit_input *input,
                        const kf_scored_rows *batch, kf_arena *arena, kf_job *job, kf_head **head) {
    *head = kf_head_copy(old->head, input->shape, arena);
    KF_TRY(kf_arena_check(arena, job->error));
    bool learns = kf_uses_fast_layer(&input->settings->boost);
    if (!learns && !(*head)->levels_only)
        kf_head_keep_levels(*head);
    if (!learns || batch->rows.count == 0)
        return kf_arena_check(arena, job->error);
    kf_arena scratch = {0};
    kf_status status =
        (*head)->units.weights ? KF_OK : start_units(old, batch, input->seed, &scratch, job, *head);
    kf_arena_free(&scratch);
    KF_TRY(status);
    return kf_head_learn(*head, input->shape, batch, job);
}

kf_status kf_leave_levels_out(kf_fit_context *context, const kf_scored_rows *scored, kf_job *job) {
    if (!kf_head_has_levels(context->head))
        return KF_OK;
    float *levels = kf_alloc(&context->scratch, scored->rows.count,
                             context->head->basis.loss.outputs * sizeof *levels);
    context->left_out = levels;
    KF_TRY(kf_arena_check(&context->scratch, job->error));
    return kf_head_levels_left_out(context->head, scored, job, levels);
}

/* The head's other terms stay as they are, so they count as part of the networks' scores. */
static kf_status learn_levels(kf_fit_context *context, kf_job *job) {
    kf_head *head = context->head;
    size_t outputs = head->basis.loss.outputs;
    kf_scored_rows scored;
    KF_TRY(kf_ensemble_score(&context->state->ensemble, context->input->rows, NULL,
                             &context->scratch, job, &scored));
    kf_head_row row = kf_head_row_new(kf_head_features(head), outputs, &context->scratch);
    KF_TRY(kf_arena_check(&context->scratch, job->error));
    bool levels_only = head->levels_only;
    for (size_t i = 0; !levels_only && i < scored.rows.count; i++) {
        kf_head_read_scored(head, &scored, i, &row);
        memcpy(scored.scores + i * outputs, row.scores, outputs * sizeof(float));
    }
    head->levels_only = true;
    KF_TRY(kf_head_learn_lasting(head, &scored, context->input->rows_seen == 0, job));
    head->levels_only = levels_only;
    return KF_OK;
}

kf_status kf_settle_new_head(kf_fit_context *context, bool learns_levels, kf_job *job) {
    const kf_fit_input *input = context->input;
    const kf_boost_state *state = context->state;
    kf_head *head = context->head;
    double noise = head->noise = kf_noise_of(&state->ensemble.loss, state->usual_loss);
    if (input->rows)
        kf_present_start(&head->present, input->shape, &head->basis.grid, input->rows,
                         &context->scratch);
    KF_TRY(kf_arena_check(&context->scratch, job->error));
    if (learns_levels && kf_head_has_levels(head))
        KF_TRY(learn_levels(context, job));
    head->noise = noise;
    return kf_arena_check(head->arena, job->error);
}

/* What the head gives `count` rows of `scored`, in the scale of other networks. They are the first,
 * if none are `chosen`. NULL if the scratch fails. */
static const float *scores_in(const kf_loss *loss, const kf_head *head,
                              const kf_scored_rows *scored, const uint32_t *chosen, size_t count,
                              size_t past, kf_arena *scratch) {
    kf_head_row row = kf_head_row_new(kf_head_features(head), loss->outputs, scratch);
    double *prediction = KF_NEW(scratch, double, loss->outputs);
    float *scores = kf_alloc(scratch, count, loss->outputs * sizeof *scores);
    for (size_t i = 0; !scratch->failed && i < count; i++) {
        kf_head_read_probe(head, scored, chosen ? chosen[i] : i, past, &row);
        kf_loss_predict(&head->basis.loss, row.scores, prediction);
        kf_loss_scores(loss, prediction, scores + i * loss->outputs);
    }
    return scratch->failed ? NULL : scores;
}

/* Where neighbouring rows err alike, networks fit the last ones far better than they will the next.
 * A gain that is small beside the usual loss, as on rows that lack a rare class, does not count. */
static bool is_clear_gain(double old_loss, double new_loss, double usual, double dispersion) {
    return old_loss > OVERTAKEN * dispersion * new_loss && old_loss - new_loss > usual / OVERTAKEN;
}

/* Compares the old networks and the head with the new networks, on the last rows of both. In a new
 * region the head only stood in for the networks, so any gain over the whole of it counts. */
static kf_status is_overtaken(kf_fit_context *context, const kf_boost_state *old,
                              const kf_scored_rows *scored, kf_job *job, bool *overtaken) {
    const kf_ensemble *now = &context->state->ensemble;
    kf_arena *scratch = &context->scratch;
    bool is_new_region = kf_is_confined(&context->head->present);
    size_t all = scored->rows.count, count = kf_least(all, COMPARED_ROWS);
    size_t first = is_new_region ? 0 : all - count;
    uint32_t chosen[COMPARED_ROWS];
    for (size_t i = 0; i < count; i++)
        chosen[i] = (uint32_t)(first + i * (all - first) / count);
    kf_rows last = kf_rows_pick(&scored->rows, chosen, count, scratch);
    const float *before = scores_in(&now->loss, context->head, scored, chosen, count, 0, scratch);
    kf_scored_rows again;
    KF_TRY(kf_ensemble_score(now, &last, NULL, scratch, job, &again));
    float ratio = (float)kf_score_ratio(&context->head->basis.loss, &now->loss);
    double old_loss = 0, new_loss = 0;
    for (size_t i = 0, outputs = now->loss.outputs; i < count; i++) {
        float *scores = again.scores + i * outputs;
        for (size_t k = 0; context->left_out && k < outputs; k++)
            scores[k] += ratio * context->left_out[chosen[i] * outputs + k];
        old_loss += kf_loss_at(&now->loss, before + i * outputs, kf_target(&last, i));
        new_loss += kf_loss_at(&now->loss, scores, kf_target(&last, i));
    }
    double usual = (double)count * old->usual_loss * kf_loss_ratio(&old->ensemble.loss, &now->loss);
    bool is_beaten = is_new_region
                         ? old_loss > new_loss
                         : is_clear_gain(old_loss, new_loss, usual, old->head->dispersion);
    *overtaken = ratio == 0 || is_beaten || !(old_loss <= OVERWHELMED * usual);
    return KF_OK;
}

/* Rows like those to come: the recent ones, but at the present. Networks can fit the latest rows by
 * their month or weekday, which the next rows will not share, so those are taken from others. */
static void make_present(const kf_present *present, size_t features, size_t past, size_t count,
                         double *cells) {
    kf_random random = {count};
    for (size_t i = past; present->date != KF_NO_DATE && i < count; i++) {
        const double *other = cells + kf_random_below(&random, i + 1) * features;
        for (size_t j = present->date; j < features && kf_tells_time(present, j); j++)
            cells[i * features + j] = other[j];
        cells[i * features + present->date] = present->until;
    }
}

/* What has been forgotten of the past need not be predicted as before. */
static kf_rows draw_probes(kf_fit_context *context, const kf_grid *grid, const kf_memory *memory,
                           size_t *past) {
    const kf_rows *rows = context->input->rows;
    size_t features = rows->features, recent = kf_least(rows->count, PRESENT_PROBES);
    double *cells = kf_alloc(&context->scratch, PAST_PROBES + recent, features * sizeof *cells);
    if (!cells)
        return (kf_rows){0};
    size_t wanted = (size_t)(PAST_PROBES * (1 - context->outcome->forgotten));
    *past = kf_memory_sample(memory, grid, wanted, context->input->seed, cells);
    for (size_t i = 0; i < recent; i++)
        kf_rows_gather(rows, i * rows->count / recent, 1, cells + (*past + i) * features);
    make_present(&context->head->present, features, *past, *past + recent, cells);
    return kf_rows_of_matrix(cells, *past + recent, features, &context->scratch);
}

static kf_status hand_over(kf_fit_context *context, const kf_ensemble *old, const kf_memory *memory,
                           kf_job *job) {
    const kf_ensemble *now = &context->state->ensemble;
    kf_arena *scratch = &context->scratch;
    size_t past = 0;
    kf_rows probes = draw_probes(context, &old->layout.grid, memory, &past);
    kf_scored_rows before, after;
    KF_TRY(kf_ensemble_score(old, &probes, NULL, scratch, job, &before));
    kf_head levels = kf_head_levels(context->head);
    kf_old_scores scores = {
        .with_head =
            scores_in(&now->loss, context->head, &before, NULL, probes.count, past, scratch),
        .without = scores_in(&now->loss, &levels, &before, NULL, probes.count, past, scratch)};
    KF_TRY(kf_ensemble_score(now, &probes, NULL, scratch, job, &after));
    kf_head_rebase(context->head, kf_basis_of(now));
    return kf_head_hand_over(context->head, context->input->shape, &after, past, scores, job);
}

kf_status kf_follow_networks(kf_fit_context *context, const kf_boost_state *old,
                             const kf_scored_rows *scored, const kf_memory *past, kf_job *job) {
    kf_head *head = context->head;
    const kf_boost_state *state = context->state;
    bool overtaken = true;
    if (!head->levels_only)
        KF_TRY(is_overtaken(context, old, scored, job, &overtaken));
    if (!overtaken) {
        KF_TRY(hand_over(context, &old->ensemble, past, job));
    } else {
        kf_head_keep_levels(head);
        kf_head_rebase(head, kf_basis_of(&state->ensemble));
        head->noise = kf_noise_of(&state->ensemble.loss, state->usual_loss);
    }
    return kf_arena_check(head->arena, job->error);
}
