/* The trial that stands in for unlearned rows at a first fit. */
#include <math.h>

#include "base/random.h"
#include "base/sizes.h"
#include "forecast/lesson.h"

enum { MOST_TRIAL_ROWS = 400000, TRIAL_EXAMPLES = 24000, FEWEST_EXAMINED = 500 };

typedef struct {
    kf_lesson *lesson;
    int32_t cut; /* the last step that is learned */
    kf_chosen_rows early, late;
} trial;

/* The last reach is held back or, of few series, as many steps as give enough rows. Two thirds
 * of a series of the usual length are always left to learn. */
static int32_t held_steps(const kf_history *history) {
    size_t length = history->start[history->series] / history->series;
    size_t wanted = kf_most((size_t)kf_reach(&history->panel),
                            kf_least(FEWEST_EXAMINED / history->series, length / 5));
    return (int32_t)kf_most(kf_least(wanted, length / 3), 1);
}

/* The table model does better on fewer series, so only a very large panel is thinned out. That
 * leaves out whole series, since it needs all rows of those that it is to know. */
static kf_status split_rows(trial *work, kf_error *error) {
    kf_lesson *lesson = work->lesson;
    const kf_timed_rows *timed = &lesson->timed;
    size_t rows = timed->rows->count;
    size_t stride = kf_least(kf_blocks(rows, MOST_TRIAL_ROWS), timed->history.series);
    work->cut = timed->history.present - held_steps(&timed->history);
    work->early.row = KF_NEW(&lesson->scratch, uint32_t, rows);
    work->late.row = KF_NEW(&lesson->scratch, uint32_t, rows);
    KF_TRY(kf_arena_check(&lesson->scratch, error));
    for (uint32_t row = 0; row < rows; row++) {
        kf_place place = timed->places[row];
        if (place.series == KF_NO_SERIES || place.series % stride > 0 ||
            place.step > timed->history.present)
            continue;
        if (place.step > work->cut)
            work->late.row[work->late.count++] = row;
        else if (work->cut - place.step < MOST_TRIAL_ROWS)
            work->early.row[work->early.count++] = row;
    }
    return KF_OK;
}

/* The predictor borrows from the lesson. */
static kf_status train_briefly(kf_lesson *lesson, kf_fit_input input, kf_job *job,
                               kf_predictor *trained) {
    kf_settings settings = *input.settings;
    settings.boost.effort = KF_EFFORT_FAST;
    settings.boost.chains = settings.boost.max_networks =
        input.rows->count > TRIAL_EXAMPLES ? 1 : 2;
    settings.boost.memory_bytes = settings.boost.keep_rows = 0;
    input.settings = &settings;
    input.valid = NULL;
    input.notices = NULL;
    kf_outcome outcome = {0};
    kf_status status =
        trained->learner->train(&input, &lesson->scratch, job, &trained->state, &outcome);
    kf_arena_free(&outcome.arena);
    return status;
}

static kf_status try_table_model(const trial *work, kf_job *job, kf_exam *exam) {
    kf_lesson *lesson = work->lesson;
    const kf_rows *rows = lesson->timed.rows;
    kf_rows early = kf_rows_pick(rows, work->early.row, work->early.count, &lesson->scratch);
    kf_rows late = kf_rows_pick(rows, work->late.row, work->late.count, &lesson->scratch);
    double *by_row = KF_NEW(&lesson->scratch, double, rows->count);
    KF_TRY(kf_arena_check(&lesson->scratch, job->error));
    kf_fit_input input = *lesson->input;
    input.rows = &early;
    kf_predictor table = lesson->made->table;
    kf_answers answers;
    KF_TRY(train_briefly(lesson, input, job, &table));
    KF_TRY(kf_answer(table, &late, &lesson->scratch, job, &answers));
    for (size_t i = 0; i < late.count; i++)
        by_row[work->late.row[i]] = answers.predictions[i];
    exam->table = by_row;
    return KF_OK;
}

static kf_status try_history_model(const trial *work, kf_lookbacks lookbacks, kf_job *job,
                                   kf_exam *exam) {
    kf_lesson *lesson = work->lesson;
    kf_forecast_examples examples;
    KF_TRY(kf_make_examples(&lesson->made->model, &lesson->timed, lookbacks, &lesson->scratch, job,
                            &examples));
    kf_fit_input input = kf_history_input(lesson, &examples);
    KF_TRY(kf_arena_check(&lesson->scratch, job->error));
    exam->history = kf_history_predictor(lesson->made);
    return train_briefly(lesson, input, job, &exam->history);
}

/* The origins are the cut, and each reach after it. Check the scratch afterwards. */
static kf_lookbacks roll_origins(const trial *work) {
    const kf_timed_rows *timed = &work->lesson->timed;
    kf_lookback *lookback = KF_NEW(&work->lesson->scratch, kf_lookback, work->late.count);
    size_t count = 0, stride = kf_blocks(work->late.count, TRIAL_EXAMPLES);
    kf_random random = {work->lesson->input->seed};
    for (size_t i = 0; lookback && i < work->late.count; i++) {
        if (kf_random_below(&random, stride) > 0)
            continue;
        int32_t step = timed->places[work->late.row[i]].step;
        int32_t ahead = (step - work->cut - 1) % kf_reach(&timed->history.panel) + 1;
        lookback[count] = (kf_lookback){work->late.row[i], step - ahead};
        count += kf_can_look_back(timed, lookback[count]);
    }
    return (kf_lookbacks){lookback, count};
}

kf_status kf_run_trial(kf_lesson *lesson, kf_job *job) {
    trial work = {lesson};
    KF_TRY(split_rows(&work, job->error));
    uint64_t seed = lesson->input->seed;
    kf_lookbacks learned =
        kf_draw_origins(&lesson->timed, work.early, TRIAL_EXAMPLES, seed, &lesson->scratch);
    kf_exam exam = {.forecast = roll_origins(&work),
                    .drawn = kf_draw_origins(&lesson->timed, work.late, KF_MOST_EXAMINED, seed,
                                             &lesson->scratch)};
    KF_TRY(kf_arena_check(&lesson->scratch, job->error));
    if (learned.count == 0 || exam.forecast.count == 0)
        return KF_OK;
    kf_job halves[] = {kf_job_part(job, 0, 0.5), kf_job_part(job, 0.5, 1)};
    KF_TRY(try_table_model(&work, &halves[0], &exam));
    KF_TRY(try_history_model(&work, learned, &halves[1], &exam));
    return kf_examine(lesson, NULL, &exam, job);
}
