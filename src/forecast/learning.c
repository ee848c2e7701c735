#include "forecast/learning.h"

#include <math.h>

#include "base/sizes.h"
#include "forecast/lesson.h"

/* The rows that lie after all that `old` knew of their series. A late or corrected value only takes
 * its place in the history. Check the scratch afterwards. */
static kf_chosen_rows find_new_rows(kf_lesson *lesson, const kf_history *old) {
    const kf_timed_rows *timed = &lesson->timed;
    kf_chosen_rows found = {KF_NEW(&lesson->scratch, uint32_t, timed->rows->count)};
    for (uint32_t row = 0; found.row && row < timed->rows->count; row++) {
        kf_place place = timed->places[row];
        if (place.series != KF_NO_SERIES &&
            (place.series >= old->series ||
             place.step > kf_origin(kf_history_known(old, place.series))))
            found.row[found.count++] = row;
    }
    return found;
}

/* It holds real rows only while the table model does, so that one count tells of both. */
static bool must_flush(const kf_lesson *lesson) {
    kf_predictor table = lesson->made->table;
    return table.learner->census(table.state).pending_rows == 0;
}

/* `old` is NULL at a first fit. */
static kf_status teach(kf_lesson *lesson, const kf_history_model *old, kf_lookbacks lookbacks,
                       kf_job *job) {
    kf_history_model *model = &lesson->made->model;
    kf_forecast_examples examples;
    KF_TRY(kf_make_examples(model, &lesson->timed, lookbacks, &lesson->scratch, job, &examples));
    kf_fit_input input = kf_history_input(lesson, &examples);
    KF_TRY(kf_arena_check(&lesson->scratch, job->error));
    input.rows_seen = old ? old->examples : 0;
    input.flush = lesson->input->flush;
    if (must_flush(lesson) && lesson->settings.boost.pending_rows > 0)
        lesson->settings.boost.pending_rows = 1; /* no row waits, but retraining still may */
    model->examples = input.rows_seen + lookbacks.count;
    const kf_learner *learner = lesson->made->table.learner;
    kf_arena *arena = kf_shared_arena_get(model->arena);
    if (old && lookbacks.count == 0 && learner->census(old->state).pending_rows == 0) {
        kf_arena_hold(arena, old->arena); /* the new state only follows the settings */
        model->shape = old->shape;
    }
    KF_TRY(kf_arena_check(arena, job->error));
    kf_outcome outcome = {0};
    kf_status status =
        old ? learner->update(old->state, &input, arena, job, &model->state, &outcome)
            : learner->train(&input, arena, job, &model->state, &outcome);
    kf_arena_free(&outcome.arena);
    return status;
}

static kf_status train(kf_lesson *lesson, kf_job *job) {
    kf_job trying = kf_job_part(job, 0, 0.2), learning = kf_job_part(job, 0.2, 1);
    kf_lookbacks lookbacks =
        kf_draw_origins(&lesson->timed, find_new_rows(lesson, &(kf_history){0}),
                        kf_most_examples(lesson), ~lesson->input->seed, &lesson->scratch);
    KF_TRY(kf_arena_check(&lesson->scratch, job->error));
    if (lookbacks.count == 0)
        return kf_fail(job->error, KF_BAD_DATA,
                       "too few values of a series follow each other to learn from its history");
    KF_TRY(kf_run_trial(lesson, &trying));
    return teach(lesson, NULL, lookbacks, &learning);
}

static kf_status finish(kf_lesson *lesson, kf_status status, const kf_forecaster **made) {
    kf_arena_free(&lesson->scratch);
    *made = lesson->made;
    return status;
}

kf_status kf_forecaster_train(const kf_panel *panel, const kf_fit_input *input, kf_predictor table,
                              kf_arena *arena, kf_job *job, const kf_forecaster **made) {
    kf_lesson lesson;
    kf_status status = kf_lesson_start(&(kf_history){*panel}, input, table, arena, job, &lesson);
    return finish(&lesson, status == KF_OK ? train(&lesson, job) : status, made);
}

/* The origins from which `old` forecast some of these rows. Check the scratch afterwards. */
static kf_lookbacks origins_of(kf_lesson *lesson, const kf_history *old, kf_chosen_rows rows) {
    kf_lookback *lookback = KF_NEW(&lesson->scratch, kf_lookback, rows.count);
    size_t reached = 0;
    for (size_t i = 0; lookback && i < rows.count; i++) {
        kf_place place = lesson->timed.places[rows.row[i]];
        if (place.series >= old->series)
            continue;
        kf_timeline known = kf_history_known(old, place.series);
        if (place.step - kf_origin(known) <= kf_reach(&old->panel))
            lookback[reached++] = (kf_lookback){rows.row[i], kf_origin(known)};
    }
    return (kf_lookbacks){lookback, reached};
}

/* A new row counts as much as a recent one of the past did, which takes an origin or a few. */
static size_t examples_for(const kf_lesson *lesson, const kf_history_model *old, size_t rows) {
    double per_row = 2 * (double)old->examples / fmax((double)lesson->input->rows_seen, 1);
    return kf_least((size_t)ceil(fmax(per_row, 1) * (double)rows), kf_most_examples(lesson));
}

static kf_status update(kf_lesson *lesson, const kf_forecaster *old, const double *before,
                        kf_job *job) {
    const kf_timed_rows *timed = &lesson->timed;
    uint64_t seed = lesson->input->seed;
    kf_chosen_rows rows = find_new_rows(lesson, &old->history);
    kf_exam exam = {kf_history_predictor(old), before, origins_of(lesson, &old->history, rows),
                    kf_draw_origins(timed, rows, kf_least(rows.count, KF_MOST_EXAMINED), seed,
                                    &lesson->scratch)};
    kf_lookbacks lookbacks = kf_draw_origins(
        timed, rows, examples_for(lesson, &old->model, rows.count), ~seed, &lesson->scratch);
    KF_TRY(kf_arena_check(&lesson->scratch, job->error));
    KF_TRY(kf_examine(lesson, old, &exam, job));
    bool only_settings_change = lesson->input->flush && timed->rows->count == 0;
    bool has_pending = old->table.learner->census(old->model.state).pending_rows > 0;
    if (lookbacks.count > 0 || (has_pending ? must_flush(lesson) : only_settings_change))
        return teach(lesson, &old->model, lookbacks, job);
    lesson->made->model = old->model;
    kf_arena_hold(lesson->arena, old->model.arena);
    return kf_arena_check(lesson->arena, job->error);
}

kf_status kf_forecaster_update(const kf_forecaster *old, const kf_fit_input *input,
                               const double *before, kf_predictor table, kf_arena *arena,
                               kf_job *job, const kf_forecaster **made) {
    kf_lesson lesson;
    kf_status status = kf_lesson_start(&old->history, input, table, arena, job, &lesson);
    return finish(&lesson, status == KF_OK ? update(&lesson, old, before, job) : status, made);
}
