#include "backtest/rolling.h"

#include <math.h>
#include <string.h>

#include "backtest/origins.h"
#include "base/sizes.h"
#include "model/spread.h"

enum { UPDATED, RETRAINED, NAIVE, CONTENDERS };
enum { EXAMPLES = 4, HORIZONS_SHOWN = 3 };

/* A line is a prediction and the ends of its interval. */
enum { WIDTH = 3 };
static const double LEVEL = 0.9;

typedef struct {
    kf_scores scores[CONTENDERS];
    double scaled_error[CONTENDERS], scaled_rows;
    double covered, bracketed;
} tally;

struct kf_rolling {
    kf_dated_table dated;
    const kf_batches *batches;
    size_t horizon, origins;
    tally *tallies; /* of all steps, and then of each */
    int32_t origin; /* the latest */
    double *shown;  /* [EXAMPLES][horizon][WIDTH], from that origin */
};

kf_status kf_rolling_start(const kf_table *table, const kf_replay *replay, kf_settings *settings,
                           kf_arena *arena, kf_job *job, kf_batches *batches,
                           kf_rolling **rolling) {
    if (replay->horizon > KF_LONGEST_HORIZON)
        return kf_fail(job->error, KF_BAD_ARGUMENT, "a horizon may have at most %d steps",
                       KF_LONGEST_HORIZON);
    kf_rolling *work = *rolling = KF_NEW(arena, kf_rolling, 1);
    KF_TRY(kf_arena_check(arena, job->error));
    *work =
        (kf_rolling){.batches = batches,
                     .horizon = replay->horizon,
                     .tallies = KF_NEW(arena, tally, replay->horizon + 1),
                     .origin = INT32_MIN,
                     .shown = kf_alloc(arena, replay->horizon, sizeof(double[EXAMPLES][WIDTH]))};
    KF_TRY(kf_arena_check(arena, job->error));
    if (settings->task == KF_TASK_AUTO)
        settings->task = KF_TASK_REGRESSION;
    if (settings->horizon < 0)
        settings->horizon = (int64_t)replay->horizon;
    *batches = (kf_batches){table};
    if (replay->batch_by)
        KF_TRY(kf_replay_split(table, replay, settings, arena, job->error, batches));
    KF_TRY(kf_date_table(batches, settings, arena, job, &work->dated));
    if (replay->batch_by)
        return KF_OK;
    return kf_cut_at_origins(&work->dated, replay, arena, job->error, &batches->groups);
}

/* ---- The seasonal naive forecast ------------------------------------------------------------ */

/* A series that is no longer than its season has none yet. */
static int32_t season_of(const kf_panel *panel, kf_timeline past) {
    int32_t season = (int32_t)kf_seasons_of(&panel->calendar).length[0];
    return season > 0 && kf_origin(past) - past.point->step >= season ? season : 1;
}

/* The last value at the phase of `step`, or else the last of all. */
static double naive_forecast(kf_timeline past, int32_t season, int32_t step) {
    for (size_t i = past.count; i-- > 0;)
        if ((step - past.point[i].step) % season == 0)
            return past.point[i].value;
    return past.point[past.count - 1].value;
}

/* What MASE divides by: the mean absolute change over a season. It may be 0 or NaN. */
static double mean_change(kf_timeline past, int32_t season) {
    double sum = 0, count = 0;
    for (size_t later = 0, earlier = 0; later < past.count; later++) {
        while (past.point[later].step - past.point[earlier].step > season)
            earlier++;
        if (past.point[later].step - past.point[earlier].step == season) {
            sum += fabs((double)past.point[later].value - past.point[earlier].value);
            count++;
        }
    }
    return sum / count;
}

/* ---- Scoring an origin ---------------------------------------------------------------------- */

/* The rows within the horizon of one origin. */
typedef struct {
    kf_arena scratch;
    uint32_t *row; /* among the labelled ones */
    size_t count;
    const kf_table *table;
    double *lines[NAIVE]; /* [count][WIDTH]; NULL for a contender that is absent */
    double *scale;        /* of each series, or 0 until it is known */
} outlook;

static kf_timeline past_of(const kf_rolling *work, size_t series) {
    return kf_timeline_until(kf_history_of(&work->dated.history, series), work->origin);
}

static void move_origin(kf_rolling *work, size_t batch) {
    const kf_groups *groups = &work->batches->groups;
    for (size_t i = groups->start[batch]; i < groups->start[batch + 1]; i++) {
        int32_t step = work->dated.step[groups->rows[i]];
        if (step > work->origin && step <= work->dated.history.present)
            work->origin = step;
    }
}

/* A series that has not begun has no naive forecast to compare with. */
static kf_status gather_rows(const kf_rolling *work, outlook *ahead, kf_error *error) {
    const kf_dated_table *dated = &work->dated;
    uint32_t *entries = KF_NEW(&ahead->scratch, uint32_t, dated->rows.count);
    ahead->row = KF_NEW(&ahead->scratch, uint32_t, dated->rows.count);
    ahead->scale = KF_NEW(&ahead->scratch, double, dated->history.series);
    KF_TRY(kf_arena_check(&ahead->scratch, error));
    for (uint32_t row = 0; row < dated->rows.count; row++) {
        kf_place place = dated->places[row];
        if (place.series == KF_NO_SERIES || place.step <= work->origin ||
            (int64_t)place.step - work->origin > (int64_t)work->horizon ||
            past_of(work, place.series).count == 0)
            continue;
        entries[ahead->count] = (uint32_t)kf_row_entry(&dated->rows, row);
        ahead->row[ahead->count++] = row;
    }
    return kf_table_view(work->batches->table, entries, ahead->count, work->batches->marker,
                         &ahead->scratch, error, &ahead->table);
}

/* A model without intervals gives NaN for their ends. */
static kf_status forecast(const kf_model *model, outlook *ahead, kf_job *job, double **lines) {
    kf_rows rows;
    kf_answers answers;
    KF_TRY(kf_schema_read(model->schema, ahead->table, KF_READ_FEATURES, &ahead->scratch, NULL, job,
                          &rows));
    KF_TRY(kf_answer(kf_model_predictor(model), &rows, &ahead->scratch, job, &answers));
    *lines = kf_alloc(&ahead->scratch, ahead->count, sizeof(double[WIDTH]));
    KF_TRY(kf_arena_check(&ahead->scratch, job->error));
    if (model->intervals)
        return kf_bracket(model, &answers, LEVEL, job, *lines);
    for (size_t i = 0; i < ahead->count; i++)
        memcpy(*lines + WIDTH * i, (double[]){answers.predictions[i], NAN, NAN},
               sizeof(double[WIDTH]));
    return KF_OK;
}

static void count_row(tally *sum, const double predictions[CONTENDERS], const double *line,
                      double target, double weight, double scale) {
    for (size_t c = 0; c < CONTENDERS; c++) {
        if (!isnan(predictions[c]))
            kf_scores_add(&sum->scores[c], &predictions[c], 1, target, weight);
        sum->scaled_error[c] += scale > 0 ? fabs(predictions[c] - target) / scale : 0;
    }
    sum->scaled_rows += scale > 0;
    sum->bracketed += !isnan(line[1]);
    sum->covered += line[1] <= target && target <= line[2];
}

static void score_row(kf_rolling *work, outlook *ahead, size_t i) {
    const kf_dated_table *dated = &work->dated;
    kf_place place = dated->places[ahead->row[i]];
    kf_timeline past = past_of(work, place.series);
    int32_t season = season_of(&dated->history.panel, past);
    if (ahead->scale[place.series] == 0)
        ahead->scale[place.series] = mean_change(past, season);
    const double *line = ahead->lines[UPDATED] + WIDTH * i;
    const double predictions[CONTENDERS] = {
        *line, ahead->lines[RETRAINED] ? ahead->lines[RETRAINED][WIDTH * i] : NAN,
        naive_forecast(past, season, place.step)};
    size_t step = (size_t)(place.step - work->origin);
    for (size_t at = 0; at <= step; at += step)
        count_row(&work->tallies[at], predictions, line, kf_target(&dated->rows, ahead->row[i]),
                  kf_weight(&dated->rows, ahead->row[i]), ahead->scale[place.series]);
    if (place.series < EXAMPLES)
        memcpy(work->shown + (place.series * work->horizon + step - 1) * WIDTH, line,
               sizeof(double[WIDTH]));
}

static kf_status score_origin(kf_rolling *work, const kf_model *const models[NAIVE], outlook *ahead,
                              kf_job *job) {
    for (size_t i = 0; i < EXAMPLES * work->horizon * WIDTH; i++)
        work->shown[i] = NAN;
    KF_TRY(gather_rows(work, ahead, job->error));
    if (ahead->count == 0)
        return KF_OK;
    KF_TRY(forecast(models[UPDATED], ahead, job, &ahead->lines[UPDATED]));
    if (models[RETRAINED])
        KF_TRY(forecast(models[RETRAINED], ahead, job, &ahead->lines[RETRAINED]));
    for (size_t at = 0; at <= work->horizon; at++)
        for (size_t c = 0; c < CONTENDERS; c++)
            work->tallies[at].scores[c].metric = kf_model_metric(models[UPDATED]);
    for (size_t i = 0; i < ahead->count; i++)
        score_row(work, ahead, i);
    work->origins++;
    return KF_OK;
}

kf_status kf_rolling_score(kf_rolling *rolling, size_t batch, const kf_model *updated,
                           const kf_model *retrained, kf_job *job) {
    if (batch + 1 == rolling->batches->groups.count)
        return KF_OK;
    move_origin(rolling, batch);
    outlook ahead = {0};
    kf_status status = score_origin(rolling, (const kf_model *[]){updated, retrained}, &ahead, job);
    kf_arena_free(&ahead.scratch);
    return status;
}

/* ---- The report ----------------------------------------------------------------------------- */

static void write_tally(const tally *sum, kf_json *json) {
    static const char *const NAMES[CONTENDERS] = {"updated", "retrained", "seasonal_naive"};
    kf_json_number(json, "rows", (double)sum->scores[UPDATED].rows);
    kf_json_number(json, "coverage", sum->covered / sum->bracketed);
    kf_json_object(json, "mase");
    for (size_t c = 0; c < CONTENDERS; c++)
        kf_json_number(json, NAMES[c], sum->scaled_error[c] / sum->scaled_rows);
    kf_json_end_object(json);
    kf_json_object(json, "error");
    for (size_t c = 0; c < CONTENDERS; c++)
        kf_json_number(json, NAMES[c], kf_scores_error(&sum->scores[c]));
    kf_json_end_object(json);
}

static void write_point(const kf_rolling *work, size_t series, kf_point point, kf_json *json) {
    static const char *const NAMES[WIDTH] = {"prediction", "lower", "upper"};
    int32_t step = point.step - work->origin;
    kf_json_object(json, NULL);
    kf_json_text(json, "time", kf_spell_step(&work->dated.history.panel.calendar, point.step).text);
    kf_json_number(json, "actual", point.value);
    for (size_t k = 0; k < WIDTH; k++)
        kf_json_number(
            json, NAMES[k],
            step > 0 ? work->shown[(series * work->horizon + (size_t)step - 1) * WIDTH + k] : NAN);
    kf_json_end_object(json);
}

static void write_example(const kf_rolling *work, size_t series, kf_json *json) {
    const kf_history *history = &work->dated.history;
    kf_timeline all =
        kf_timeline_until(kf_history_of(history, series), work->origin + (int32_t)work->horizon);
    if (all.count == 0 || kf_origin(all) <= work->origin)
        return;
    kf_json_object(json, NULL);
    kf_write_series_labels(work->dated.schema, history, series, json);
    kf_json_array(json, "points");
    for (size_t i = all.count - kf_least(all.count, (HORIZONS_SHOWN + 1) * work->horizon);
         i < all.count; i++)
        write_point(work, series, all.point[i], json);
    kf_json_end_array(json);
    kf_json_end_object(json);
}

void kf_rolling_write(const kf_rolling *rolling, kf_json *json) {
    if (!rolling) {
        kf_json_raw(json, "forecasts", "null");
        return;
    }
    kf_json_object(json, "forecasts");
    kf_json_number(json, "horizon", (double)rolling->horizon);
    kf_json_number(json, "origins", (double)rolling->origins);
    write_tally(&rolling->tallies[0], json);
    kf_json_array(json, "steps");
    for (size_t step = 1; step <= rolling->horizon; step++) {
        kf_json_object(json, NULL);
        kf_json_number(json, "step", (double)step);
        write_tally(&rolling->tallies[step], json);
        kf_json_end_object(json);
    }
    kf_json_end_array(json);
    kf_json_array(json, "examples");
    for (size_t series = 0;
         rolling->origins && series < kf_least(rolling->dated.history.series, EXAMPLES); series++)
        write_example(rolling, series, json);
    kf_json_end_array(json);
    kf_json_end_object(json);
}
