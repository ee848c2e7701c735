/* Errors on rows that were not learned yet decide the trust and the intervals. */
#include <math.h>
#include <string.h>

#include "forecast/lesson.h"

/* A value counts as no more scales than this from its centre. */
static const double FARTHEST = 1e4;

/* The trust remembers about a horizon of every series, and at least so many rows. */
static const double FEWEST_REMEMBERED = 500;

typedef struct {
    kf_forecast_examples examples;
    kf_verdict *verdict;
    double *series;
} graded;

static double scaled(kf_frame frame, double value) {
    return fmax(-FARTHEST, fmin(kf_scaled(frame, value), FARTHEST));
}

static kf_status grade(kf_lesson *lesson, const kf_exam *exam, kf_lookbacks lookbacks, kf_job *job,
                       graded *result) {
    const kf_history_model *model = &lesson->made->model;
    const kf_rows *rows = &result->examples.rows;
    kf_answers answers;
    KF_TRY(kf_make_examples(model, &lesson->timed, lookbacks, &lesson->scratch, job,
                            &result->examples));
    KF_TRY(kf_answer(exam->history, rows, &lesson->scratch, job, &answers));
    result->verdict = KF_NEW(&lesson->scratch, kf_verdict, lookbacks.count);
    result->series = KF_NEW(&lesson->scratch, double, lookbacks.count);
    KF_TRY(kf_arena_check(&lesson->scratch, job->error));
    for (size_t i = 0; i < lookbacks.count; i++) {
        uint32_t row = lookbacks.lookback[i].row;
        kf_frame frame = result->examples.frame[i];
        result->series[i] = lesson->timed.places[row].series;
        result->verdict[i] = (kf_verdict){
            .ahead = (int32_t)kf_cell(rows, i, KF_INPUT_AHEAD),
            .scale = frame.scale,
            .target = scaled(frame, kf_target(lesson->timed.rows, row)),
            .table = scaled(frame, exam->table[row]),
            .history = scaled(frame, kf_history_value(model, frame, answers.predictions[i])),
            .weight = kf_weight(rows, i)};
    }
    return KF_OK;
}

static kf_status learn_intervals(kf_lesson *lesson, const kf_forecaster *old, const graded *rows,
                                 kf_error *error) {
    kf_forecaster *made = lesson->made;
    const kf_trust *trust = old ? &old->trust : &made->trust;
    size_t count = rows->examples.rows.count;
    double *blend = KF_NEW(&lesson->scratch, double, count);
    double *target = KF_NEW(&lesson->scratch, double, count);
    KF_TRY(kf_arena_check(&lesson->scratch, error));
    for (size_t i = 0; i < count; i++) {
        const kf_verdict *row = &rows->verdict[i];
        blend[i] = kf_blend(row->table, row->history, kf_trust_at(trust, row->ahead, row->scale));
        target[i] = row->target;
    }
    kf_values features[KF_ERROR_FEATURES];
    memcpy(features, rows->examples.rows.feature, KF_ERROR_INPUTS * sizeof *features);
    features[KF_ERROR_SERIES] = (kf_values){(const char *)rows->series, sizeof *rows->series};
    kf_answers answers = {{count, KF_ERROR_FEATURES, features, target}, blend, .outputs = 1};
    kf_intervals_context context = {kf_error_shape(), lesson->input->seed, lesson->arena};
    return kf_intervals_learn(context, old ? old->intervals : NULL, &answers, &answers, error,
                              &made->intervals);
}

/* The forecasts first. Check the arena afterwards. */
static kf_lookbacks all_lookbacks(const kf_exam *exam, kf_arena *arena) {
    size_t forecast = exam->forecast.count, count = forecast + exam->drawn.count;
    kf_lookback *all = KF_NEW(arena, kf_lookback, count);
    for (size_t i = 0; all && i < count; i++)
        all[i] = i < forecast ? exam->forecast.lookback[i] : exam->drawn.lookback[i - forecast];
    return (kf_lookbacks){all, all ? count : 0};
}

kf_status kf_examine(kf_lesson *lesson, const kf_forecaster *old, const kf_exam *exam,
                     kf_job *job) {
    kf_forecaster *made = lesson->made;
    kf_lookbacks lookbacks = all_lookbacks(exam, &lesson->scratch);
    KF_TRY(kf_arena_check(&lesson->scratch, job->error));
    graded rows;
    KF_TRY(grade(lesson, exam, lookbacks, job, &rows));
    double remembered =
        fmax((double)made->history.series * (double)made->history.panel.horizon, FEWEST_REMEMBERED);
    if (old)
        made->trust = old->trust;
    kf_trust_learn(&made->trust, exp2(-(double)exam->forecast.count / remembered),
                   kf_metric_of(&lesson->settings), rows.verdict, exam->forecast.count);
    return learn_intervals(lesson, old, &rows, job->error);
}
