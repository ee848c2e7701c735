#include "model/fallback.h"

#include <math.h>

#include "base/sizes.h"
#include "model/model.h"
#include "table/table.h"

/* It lasts for so many times the rows that overturned the model. */
enum { BATCHES_KEPT = 5, FEWEST_ROWS_KEPT = 1000, FEWEST_ROWS_TO_JUDGE = 10 };

/* Going back drops all that was learned since, so it takes a gain that is large and beyond chance.
 */
static const double LEAST_GAIN = 0.2, STANDARD_ERRORS = 3;

/* An update only ever appends classes and columns, and going back must not undo that. */
static bool has_same_shape(const kf_model *a, const kf_model *b) {
    return kf_model_shape(a)->classes == kf_model_shape(b)->classes &&
           kf_model_shape(a)->features == kf_model_shape(b)->features &&
           kf_schema_columns(a->schema) == kf_schema_columns(b->schema);
}

static kf_status keep_copy(kf_fallback fallback, kf_error *error, kf_model *model) {
    fallback.bytes = kf_copy(&model->arena, fallback.bytes, fallback.size, 1);
    model->fallback = fallback;
    return kf_arena_check(&model->arena, error);
}

/* It is flushed first, so that a flush of the new model leaves no real row anywhere in the file. */
static kf_status keep_old(const kf_model *old, size_t rows, kf_job *job, kf_model *model) {
    kf_model bare = *old;
    bare.fallback = (kf_fallback){0};
    bare.throwaway = true;
    kf_model *flushed;
    kf_job flushing = kf_job_part(job, 1, 1);
    kf_update_options options = {.size = sizeof options, .force = true, .flush = true};
    KF_TRY(kf_model_update(&bare, NULL, &options, &flushing, &flushed, NULL, NULL));
    void *bytes = NULL;
    size_t size = 0;
    kf_status status = kf_model_to_bytes(flushed ? flushed : &bare, &bytes, &size, job->error);
    if (status == KF_OK)
        status =
            keep_copy((kf_fallback){size, bytes, kf_most(BATCHES_KEPT * rows, FEWEST_ROWS_KEPT)},
                      job->error, model);
    kf_free(bytes);
    kf_model_free(flushed);
    return status;
}

kf_status kf_fallback_pass_on(const kf_model *old, size_t rows, bool overturned, kf_job *job,
                              kf_model *model) {
    const kf_settings *settings = model->settings;
    bool forgets = settings->learner == KF_LEARNER_BOOST && settings->boost.past == KF_PAST_FORGET;
    if (forgets || model->throwaway || !has_same_shape(old, model))
        return KF_OK;
    kf_fallback fallback = old->fallback;
    if (fallback.rows_left <= rows)
        return overturned ? keep_old(old, rows, job, model) : KF_OK;
    fallback.rows_left -= rows;
    return keep_copy(fallback, job->error, model);
}

/* Chance is ruled out by a sign test, which heavy tails cannot upset. */
static bool is_clearly_better(const kf_answers *rival, const kf_answers *standing,
                              kf_metric metric) {
    const kf_rows *rows = &standing->rows;
    if (rows->count < FEWEST_ROWS_TO_JUDGE || rival->rows.count != rows->count)
        return false;
    size_t outputs = standing->outputs;
    double count = (double)rows->count;
    double loss = 0;
    double gain = 0;
    double wins = 0;
    for (size_t i = 0; i < rows->count; i++) {
        double target = kf_target(rows, i);
        double own = kf_row_loss(metric, standing->predictions + i * outputs, outputs, target);
        double other = kf_row_loss(metric, rival->predictions + i * outputs, outputs, target);
        loss += own / count;
        gain += (own - other) / count;
        wins += other < own;
    }
    return gain > LEAST_GAIN * loss && wins - count / 2 > STANDARD_ERRORS * sqrt(count) / 2;
}

/* A batch that either cannot read is left for the update to explain. */
static kf_status compare(const kf_model *model, const kf_model *rival, const kf_table *batch,
                         kf_job *job, bool *better) {
    kf_arena scratch = {0};
    kf_answers own;
    kf_answers other;
    kf_status status = kf_model_answer(model, batch, &scratch, NULL, job, &own);
    if (status == KF_OK)
        status = kf_model_answer(rival, batch, &scratch, NULL, job, &other);
    *better = status == KF_OK && is_clearly_better(&other, &own, kf_metric_of(model->settings));
    kf_arena_free(&scratch);
    return status == KF_BAD_DATA ? KF_OK : status;
}

kf_status kf_fallback_if_better(const kf_model *model, const kf_table *batch, kf_job *job,
                                kf_model **better) {
    *better = NULL;
    if (!model->fallback.size || kf_table_rows(batch) < FEWEST_ROWS_TO_JUDGE)
        return KF_OK;
    kf_model *rival;
    KF_TRY(kf_model_from_bytes(model->fallback.bytes, model->fallback.size, &rival, job->error));
    bool wins = false;
    kf_status status = KF_OK;
    if (rival->slim || !has_same_shape(model, rival) ||
        rival->settings->learner != model->settings->learner)
        status = kf_fail(job->error, KF_BAD_MODEL, "the file is damaged: invalid fallback");
    else
        status = compare(model, rival, batch, job, &wins);
    if (wins)
        *better = rival;
    else
        kf_model_free(rival);
    return status;
}

void kf_fallback_save(kf_fallback fallback, kf_writer *out) {
    kf_write_u64(out, fallback.rows_left);
    kf_write_u32(out, (uint32_t)fallback.size);
    kf_write(out, fallback.bytes, fallback.size);
}

kf_fallback kf_fallback_load(kf_reader *in, kf_arena *arena) {
    kf_fallback fallback = {.rows_left = kf_read_u64(in)};
    fallback.size = kf_read_count(in, 1);
    fallback.bytes = kf_read_array(in, arena, fallback.size, 1);
    kf_expect(in, (fallback.size == 0) == (fallback.rows_left == 0));
    return fallback;
}
