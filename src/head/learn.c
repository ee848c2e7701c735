#include "head/learn.h"

#include <string.h>

#include "base/random.h"
#include "base/sizes.h"
#include "head/review.h"
#include "head/shifts.h"
#include "table/copies.h"

/* A long batch is learned as several of at most so many rows. */
enum { MOST_ROWS = 8192, ROWS_PER_POLL = 512 };

static const double NOISE_ROWS = 300;

static kf_status poll_at(size_t row, kf_job *job) {
    return row % ROWS_PER_POLL ? KF_OK : kf_poll(job);
}

static kf_status finish(kf_head *head, kf_status status, kf_arena *scratch, kf_error *error) {
    kf_head_constrain(head);
    kf_arena_free(scratch);
    KF_TRY(status);
    return kf_arena_check(head->arena, error);
}

/* How the networks fit old rows says little of how they forecast. */
static void hide_networks(const kf_head *head, kf_head_row *row) {
    memset(row->lead, 0, head->basis.loss.outputs * sizeof *row->lead);
    row->has_units = false;
}

static kf_status learn_part(kf_head *head, const kf_scored_rows *batch, const uint32_t *rows,
                            size_t count, kf_arena *scratch, kf_job *job) {
    kf_head_pass pass = kf_head_pass_new(head, scratch);
    kf_errors errors = kf_find_errors(head, batch, rows, count, &pass, scratch);
    KF_TRY(kf_arena_check(scratch, job->error));
    bool is_picked = kf_are_picked_by_class(head, &errors);
    head->passed_over = is_picked ? head->passed_over + (uint32_t)count : 0;
    if (is_picked)
        return KF_OK;
    kf_find_shifts(head, &errors, scratch);
    kf_head_review(head, &errors, &pass, scratch);
    kf_count_evidence(head, &pass, scratch);
    KF_TRY(kf_arena_check(scratch, job->error));
    for (size_t i = 0; i < count; i++) {
        kf_head_age(head, kf_present_pass(&head->present, &batch->rows, rows[i]), count);
        kf_head_read_scored(head, batch, rows[i], &pass.row);
        if (errors.error[i].is_old)
            hide_networks(head, &pass.row);
        kf_rule_out_lacking(head, &errors, pass.row.scores);
        if (kf_head_compare(head, kf_target(&batch->rows, rows[i]), &pass))
            kf_head_step(head, &pass, errors.error[i].weight);
        kf_head_sweep(head, false);
        KF_TRY(poll_at(i, job));
    }
    return KF_OK;
}

kf_status kf_head_learn(kf_head *head, const kf_shape *shape, const kf_scored_rows *batch,
                        kf_job *job) {
    const kf_rows *rows = &batch->rows;
    kf_arena scratch = {0};
    kf_head_weigh(head, rows);
    double weight = 0;
    for (size_t i = 0; i < rows->count; i++)
        weight += kf_head_weight(head, rows, i);
    kf_fade before = head->present.fade;
    const uint32_t *order =
        kf_present_meet(&head->present, shape, &head->basis.grid, rows, weight, &scratch);
    kf_status status = kf_arena_check(&scratch, job->error);
    head->levels_only = false;
    for (size_t first = 0; status == KF_OK && first < rows->count; first += MOST_ROWS) {
        kf_arena own = {0};
        status = learn_part(head, batch, order + first, kf_least(rows->count - first, MOST_ROWS),
                            &own, job);
        kf_arena_free(&own);
    }
    kf_present_confine(&head->present, before, &head->basis.grid, rows);
    return finish(head, status, &scratch, job->error);
}

static kf_status learn_lasting(kf_head *head, const kf_scored_rows *scored, const uint32_t *order,
                               size_t count, bool is_new, kf_arena *scratch, kf_job *job,
                               float *before) {
    const kf_rows *rows = &scored->rows;
    size_t outputs = head->basis.loss.outputs;
    kf_head_pass pass = kf_head_pass_new(head, scratch);
    KF_TRY(kf_arena_check(scratch, job->error));
    for (size_t i = 0; i < count; i++) {
        kf_head_read(head, kf_gather_row(head, scored, order[i], &pass.row), 0, &pass.row);
        if (before)
            memcpy(before + order[i] * outputs, pass.row.scores, outputs * sizeof *before);
        if (!kf_head_compare(head, kf_target(rows, order[i]), &pass))
            continue;
        head->noise =
            kf_bounded_noise(head->noise + (pass.parabola.square - head->noise) / NOISE_ROWS);
        kf_head_step(head, &pass, kf_head_weight(head, rows, order[i]));
        kf_head_sweep(head, is_new);
        KF_TRY(poll_at(i, job));
    }
    return KF_OK;
}

/* The last `count` of so many rows, in a random order. NULL if the scratch fails. */
static const uint32_t *shuffle_last(size_t rows, size_t count, kf_arena *scratch) {
    uint32_t *order = KF_NEW(scratch, uint32_t, count);
    for (size_t i = 0; order && i < count; i++)
        order[i] = (uint32_t)(rows - count + i);
    if (order)
        kf_shuffle(&(kf_random){rows}, order, count);
    return order;
}

kf_status kf_head_catch_up(kf_head *head, const kf_scored_rows *scored, kf_job *job) {
    size_t count = kf_least(head->passed_over, scored->rows.count);
    head->passed_over = 0;
    if (count == 0)
        return KF_OK;
    kf_arena scratch = {0};
    const uint32_t *order = shuffle_last(scored->rows.count, count, &scratch);
    kf_head_pass pass = kf_head_pass_new(head, &scratch);
    kf_errors errors =
        kf_find_errors(head, scored, order, kf_least(count, MOST_ROWS), &pass, &scratch);
    kf_status status = kf_arena_check(&scratch, job->error);
    if (status == KF_OK && !kf_are_picked_by_class(head, &errors))
        status = learn_lasting(head, scored, order, count, false, &scratch, job, NULL);
    return finish(head, status, &scratch, job->error);
}

kf_status kf_head_learn_lasting(kf_head *head, const kf_scored_rows *scored, bool is_new,
                                kf_job *job) {
    kf_arena scratch = {0};
    size_t count = scored->rows.count;
    const uint32_t *order = shuffle_last(count, count, &scratch);
    kf_status status = learn_lasting(head, scored, order, count, is_new, &scratch, job, NULL);
    return finish(head, status, &scratch, job->error);
}

/* Every group follows the latest rows a little. With many groups, their sum has a level that is far
 * noisier than the mean of all rows. One Newton step on the constant takes that out. */
static kf_status centre(kf_head *head, const kf_scored_rows *scored, const uint32_t *order,
                        size_t count, kf_arena *scratch, kf_job *job) {
    const kf_loss *loss = &head->basis.loss;
    kf_head_pass pass = kf_head_pass_new(head, scratch);
    double *descent = KF_NEW(scratch, double, loss->outputs), curvature = 1;
    KF_TRY(kf_arena_check(scratch, job->error));
    for (size_t i = 0; i < count; i++) {
        kf_head_read(head, kf_gather_row(head, scored, order[i], &pass.row), 0, &pass.row);
        if (!kf_head_compare(head, kf_target(&scored->rows, order[i]), &pass))
            continue;
        float weight = kf_head_weight(head, &scored->rows, order[i]);
        curvature += weight * pass.parabola.curvature;
        for (size_t k = 0; k < loss->outputs; k++)
            descent[k] += weight * pass.parabola.descent[k];
        KF_TRY(poll_at(i, job));
    }
    float *constant = kf_record_edit(&head->group[KF_CONSTANT].slots, 0, head->arena);
    for (size_t k = 0; constant && k < loss->outputs; k++)
        constant[KF_FIRST_WEIGHT + k] += (float)(descent[k] / curvature);
    return KF_OK;
}

kf_status kf_head_fit(kf_head *head, const kf_scored_rows *scored, const uint32_t *order,
                      size_t count, kf_job *job, float *before) {
    kf_arena scratch = {0};
    kf_status status = learn_lasting(head, scored, order, count, true, &scratch, job, before);
    if (status == KF_OK)
        status = centre(head, scored, order, count, &scratch, job);
    return finish(head, status, &scratch, job->error);
}

/* Without the row, a level would be lower by the row's descent over the rest of its precision. If
 * hardly any other row has taught it, that is all rounding, and the level is 0. */
static void add_left_out(const kf_head *head, const kf_head_pass *pass, float weight,
                         float *levels) {
    const kf_loss *loss = &head->basis.loss;
    weight *= kf_variance_unit(loss, head->noise) / (float)head->noise;
    float own = weight * pass->parabola.curvature / (float)kf_free_outputs(loss);
    for (const kf_term *term = pass->row.term; term < pass->row.term + pass->row.terms; term++) {
        const kf_head_group *group = &head->group[term->group];
        float rest = 1 / term->record[KF_LASTING_VARIANCE] - own;
        if (!group->is_wide || !(rest - 1 / group->variance[KF_LASTING] > own / 4))
            continue;
        for (size_t k = 0; k < loss->outputs; k++)
            levels[k] +=
                term->record[KF_FIRST_WEIGHT + k] - weight * pass->parabola.descent[k] / rest;
    }
}

kf_status kf_head_levels_left_out(const kf_head *head, const kf_scored_rows *scored, kf_job *job,
                                  float *levels) {
    const kf_rows *rows = &scored->rows;
    kf_arena scratch = {0};
    kf_head_pass pass = kf_head_pass_new(head, &scratch);
    const uint32_t *original = kf_find_originals(rows, &scratch);
    float *weight = KF_NEW(&scratch, float, rows->count);
    kf_status status = kf_arena_check(&scratch, job->error);
    for (size_t i = 0; status == KF_OK && i < rows->count; i++)
        weight[original[i]] += kf_head_weight(head, rows, i);
    for (size_t i = 0; status == KF_OK && i < rows->count; i++) {
        kf_head_read_scored(head, scored, i, &pass.row);
        if (kf_head_compare(head, kf_target(rows, i), &pass))
            add_left_out(head, &pass, weight[original[i]], levels + i * head->basis.loss.outputs);
        status = poll_at(i, job);
    }
    kf_arena_free(&scratch);
    return status;
}
