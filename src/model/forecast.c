/* kf_forecast: the rows that lie ahead of each series, and their predictions. */
#include <math.h>

#include "base/sizes.h"
#include "history/panel.h"
#include "model/predict.h"
#include "model/spread.h"
#include "table/bounds.h"
#include "table/table.h"

/* A result lies at the start of one of these. */
typedef struct {
    kf_forecasts result;
    kf_arena arena;
} owned_forecasts;

typedef struct {
    const kf_model *model;
    const kf_history *history;
    kf_forecast_options options;
    kf_job *job;
    kf_arena arena; /* of the result */
    kf_arena scratch;
    kf_notices *notices; /* NULL when nobody listens */

    /* The lines of the result: `past` known values, and then one for each of `rows`. */
    size_t past;
    kf_rows rows;
    kf_place *places;
    int32_t *steps;
    double *values;
    size_t width;
} forecasting;

static size_t horizon_of(const forecasting *work) {
    return work->options.horizon ? work->options.horizon : work->history->panel.horizon;
}

/* Nothing for a series that has ended. */
static kf_timeline live_values(const kf_history *history, size_t series) {
    kf_timeline known = kf_history_known(history, series);
    return kf_has_ended(history, known) ? (kf_timeline){0} : known;
}

static kf_status make_room(forecasting *work, size_t rows) {
    for (size_t series = 0; series < work->history->series; series++)
        work->past += kf_least(live_values(work->history, series).count, work->options.past);
    work->places = KF_NEW(&work->scratch, kf_place, work->past + rows);
    work->steps = KF_NEW(&work->arena, int32_t, work->past + rows);
    work->values = kf_alloc(&work->arena, work->past + rows, work->width * sizeof(double));
    KF_TRY(kf_arena_check(&work->scratch, work->job->error));
    return kf_arena_check(&work->arena, work->job->error);
}

static void list_past(forecasting *work) {
    size_t line = 0;
    for (uint32_t series = 0; series < work->history->series; series++) {
        kf_timeline known = live_values(work->history, series);
        for (size_t i = known.count - kf_least(known.count, work->options.past); i < known.count;
             i++, line++) {
            work->places[line] = (kf_place){series, known.point[i].step};
            work->steps[line] = known.point[i].step - kf_origin(known);
            for (size_t k = 0; k < work->width; k++)
                work->values[line * work->width + k] = k == 0 ? known.point[i].value : NAN;
        }
    }
}

/* ---- The rows ahead ------------------------------------------------------------------------- */

static kf_status check_no_other_columns(const forecasting *work) {
    const kf_schema *schema = work->model->schema;
    const kf_panel *panel = &work->history->panel;
    for (size_t column = 0; column < kf_schema_columns(schema); column++) {
        size_t feature = kf_schema_first_feature(schema, column);
        kf_column_kind kind = kf_schema_column_kind(schema, column);
        bool is_known =
            kind != KF_COLUMN_TEXT && (feature == panel->time || kf_is_label(panel, feature));
        if (kind != KF_COLUMN_EMPTY && !is_known && !kf_schema_is_optional(schema, column))
            return kf_fail(work->job->error, KF_BAD_ARGUMENT,
                           "the model also reads the column \"%s\", so a forecast needs a table of "
                           "the future rows",
                           kf_schema_column_name(schema, column));
    }
    return KF_OK;
}

static kf_status count_live_series(forecasting *work, size_t *live) {
    const kf_history *history = work->history;
    *live = 0;
    for (size_t series = 0; series < history->series; series++)
        *live += live_values(history, series).count > 0;
    if (*live < history->series)
        kf_notice(work->notices, "Series that have had no value for over %s: %zu, left out.",
                  kf_describe_steps(&history->panel.calendar, history->panel.horizon).text,
                  history->series - *live);
    if (horizon_of(work) > KF_LONGEST_HORIZON || *live * horizon_of(work) > KF_MOST_ROWS)
        return kf_fail(work->job->error, KF_BAD_ARGUMENT,
                       "a forecast may have at most %d steps, and %d rows in all",
                       KF_LONGEST_HORIZON, KF_MOST_ROWS);
    return KF_OK;
}

static kf_status make_future(forecasting *work) {
    const kf_history *history = work->history;
    size_t features = kf_model_shape(work->model)->features, live;
    KF_TRY(check_no_other_columns(work));
    KF_TRY(count_live_series(work, &live));
    size_t count = live * horizon_of(work);
    KF_TRY(make_room(work, count));
    size_t line = work->past;
    for (uint32_t series = 0; series < history->series; series++) {
        kf_timeline known = live_values(history, series);
        for (int32_t step = 1; known.count > 0 && step <= (int32_t)horizon_of(work); step++) {
            work->places[line] = (kf_place){series, kf_origin(known) + step};
            work->steps[line++] = step;
        }
    }
    work->rows =
        kf_history_rows(history, work->places + work->past, count, features, &work->scratch);
    return kf_arena_check(&work->scratch, work->job->error);
}

/* A series that is not known is counted from the present. */
static int32_t steps_ahead(const kf_history *history, kf_place place) {
    return place.step - (place.series == KF_NO_SERIES
                             ? history->present
                             : kf_origin(kf_history_known(history, place.series)));
}

static kf_status read_future(forecasting *work) {
    const kf_history *history = work->history;
    kf_rows all;
    KF_TRY(kf_read_to_predict(work->model, work->options.future, &work->scratch, work->job, &all));
    KF_TRY(make_room(work, all.count));
    uint32_t *chosen = KF_NEW(&work->scratch, uint32_t, all.count);
    KF_TRY(kf_arena_check(&work->scratch, work->job->error));
    size_t count = 0, past = 0;
    for (uint32_t row = 0; row < all.count; row++) {
        int32_t step = isnan(kf_cell(&all, row, history->panel.time))
                           ? 0
                           : steps_ahead(history, kf_history_find_row(history, &all, row));
        past += step < 1;
        if (step < 1 || (work->options.horizon && (size_t)step > work->options.horizon))
            continue;
        work->steps[work->past + count] = step;
        chosen[count++] = row;
    }
    if (past > 0)
        kf_notice(work->notices,
                  "Rows whose date is not after the last value of their series: %zu, left out.",
                  past);
    work->rows = kf_rows_pick(&all, chosen, count, &work->scratch);
    return kf_arena_check(&work->scratch, work->job->error);
}

/* ---- The columns that say which row is which ------------------------------------------------ */

static double label_at(const forecasting *work, size_t line, size_t key) {
    const kf_history *history = work->history;
    return line < work->past
               ? history->labels[work->places[line].series * history->panel.labels + key]
               : kf_cell(&work->rows, line - work->past, history->panel.label[key]);
}

/* A category that the model has not learned is spelled as the future table has it. */
static kf_span spell_label(const forecasting *work, size_t line, size_t key, kf_label_room *room) {
    const kf_schema *schema = work->model->schema;
    size_t column = kf_schema_column_of(schema, work->history->panel.label[key]);
    double label = label_at(work, line, key);
    if (label >= 0)
        return kf_span_of(kf_schema_category(schema, column, (size_t)label));
    if (isnan(label) || line < work->past || !work->options.future)
        return kf_span_of("");
    const kf_column *cells =
        kf_table_find(work->options.future, kf_schema_column_name(schema, column));
    kf_entry cell = kf_entry_at(cells, kf_row_entry(&work->rows, line - work->past),
                                kf_schema_spelling(schema));
    return kf_entry_written_label(&cell, kf_schema_spelling(schema), room);
}

static void fill_codes(forecasting *work, size_t key, size_t lines, kf_column *column) {
    int32_t *codes = KF_NEW(&work->arena, int32_t, lines);
    kf_dictionary labels = {0};
    for (size_t line = 0; !work->arena.failed && line < lines; line++) {
        kf_label_room room;
        kf_span label = spell_label(work, line, key, &room);
        codes[line] = label.length
                          ? (int32_t)kf_dictionary_add(&labels, label, KF_MATCH_EXACT, &work->arena)
                          : -1;
    }
    column->type = KF_CODES;
    column->values = codes;
    column->labels = labels.text;
    column->label_count = labels.count;
}

static kf_column named_column(forecasting *work, size_t feature) {
    return (kf_column){sizeof(kf_column),
                       kf_copy_text(&work->arena, kf_column_name_of(work->model->schema, feature))};
}

static kf_column key_column(forecasting *work, size_t key, size_t lines) {
    size_t feature = work->history->panel.label[key];
    kf_column column = named_column(work, feature);
    if (kf_model_shape(work->model)->feature[feature].categorical) {
        fill_codes(work, key, lines, &column);
        return column;
    }
    double *numbers = KF_NEW(&work->arena, double, lines);
    for (size_t line = 0; numbers && line < lines; line++)
        numbers[line] = label_at(work, line, key);
    column.values = numbers;
    return column;
}

static kf_column time_column(forecasting *work, size_t lines) {
    const kf_panel *panel = &work->history->panel;
    kf_column column = named_column(work, panel->time);
    double *times = KF_NEW(&work->arena, double, lines);
    for (size_t line = 0; times && line < lines; line++)
        times[line] = line < work->past ? kf_time_of(&panel->calendar, work->places[line].step)
                                        : kf_cell(&work->rows, line - work->past, panel->time);
    column.type = panel->calendar.is_date ? KF_TIME : KF_FLOAT64;
    column.values = times;
    return column;
}

static kf_status hand_over(forecasting *work, kf_forecasts **result) {
    size_t keys = work->history->panel.keys, lines = work->past + work->rows.count;
    kf_column *columns = KF_NEW(&work->arena, kf_column, keys + 1);
    for (size_t key = 0; columns && key <= keys; key++)
        columns[key] = key < keys ? key_column(work, key, lines) : time_column(work, lines);
    owned_forecasts *owned = KF_NEW(&work->arena, owned_forecasts, 1);
    KF_TRY(kf_arena_check(&work->arena, work->job->error));
    *owned = (owned_forecasts){
        {sizeof owned->result, lines, columns, keys + 1, work->steps, work->values, work->width},
        work->arena};
    work->arena = (kf_arena){0};
    *result = &owned->result;
    return KF_OK;
}

/* ---- The call ------------------------------------------------------------------------------- */

static void mention_far_steps(forecasting *work) {
    const kf_panel *panel = &work->history->panel;
    size_t row = 0;
    while (row < work->rows.count && work->steps[work->past + row] <= kf_reach(panel))
        row++;
    if (row < work->rows.count)
        kf_notice(work->notices,
                  "History reaches %s ahead, which is twice the model's horizon. Later dates are "
                  "predicted only from their columns. To go farther, train with a longer horizon.",
                  kf_describe_steps(&panel->calendar, (size_t)kf_reach(panel)).text);
}

static kf_status forecast(forecasting *work, kf_forecasts **result) {
    kf_spread spread;
    KF_TRY(kf_read_spread(work->model, work->options.spread, work->job->error, &spread));
    work->width = kf_spread_width(&spread);
    KF_TRY(work->options.future ? read_future(work) : make_future(work));
    list_past(work);
    mention_far_steps(work);
    kf_answers answers;
    KF_TRY(kf_answer(kf_model_predictor(work->model), &work->rows, &work->scratch, work->job,
                     &answers));
    KF_TRY(kf_spread_answers(work->model, &answers, &spread, work->job,
                             work->values + work->past * work->width));
    if (work->notices)
        kf_notices_deliver(work->notices, &work->job->run);
    return hand_over(work, result);
}

kf_status kf_forecast(const kf_model *model, const kf_forecast_options *options, const kf_run *run,
                      kf_forecasts **forecasts, kf_error *error) {
    *forecasts = NULL;
    if (!model->forecaster)
        return kf_fail(error, KF_UNSUPPORTED,
                       "this model has no series to forecast. That takes a regression on a table "
                       "with one row for each series and date: see the settings series and time");
    kf_job job = kf_job_start(run, error);
    job.stage = "forecasting";
    kf_notices notices = {0};
    forecasting work = {model, &model->forecaster->history, .job = &job,
                        .notices = job.run.notice ? &notices : NULL};
    kf_read_struct(&work.options, sizeof work.options, options);
    kf_status status = forecast(&work, forecasts);
    kf_notices_free(&notices);
    kf_arena_free(&work.scratch);
    kf_arena_free(&work.arena);
    return status;
}

void kf_forecasts_free(kf_forecasts *forecasts) {
    if (forecasts)
        kf_arena_free(&((owned_forecasts *)forecasts)->arena);
}
