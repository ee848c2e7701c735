#include <math.h>
#include <stdlib.h>
#include <time.h>

#include "fail.h"
#include "figures.h"
#include "models.h"
#include "progress.h"
#include "report/report.h"
#include "result.h"
#include "spread.h"

enum { SERIES_DRAWN = 6, HORIZONS_DRAWN = 3 };

static bool has_hours(const kf_forecasts *all) {
    const kf_column *time = &all->columns[all->column_count - 1];
    for (size_t row = 0; time->type == KF_TIME && row < all->rows; row++)
        if (fmod(((const double *)time->values)[row], 86400) != 0)
            return true;
    return false;
}

/* It may lie in `room`. */
static const char *cell_text(const kf_column *column, size_t row, bool hours, figure *room) {
    if (column->type == KF_CODES) {
        int32_t code = ((const int32_t *)column->values)[row];
        return code < 0 ? "" : column->labels[code];
    }
    double value = ((const double *)column->values)[row];
    time_t seconds = column->type == KF_TIME ? (time_t)floor(value) : 0;
    struct tm parts;
    if (column->type == KF_TIME && gmtime_r(&seconds, &parts))
        strftime(room->text, sizeof room->text, hours ? "%F %T" : "%F", &parts);
    else
        snprintf(room->text, sizeof room->text, "%.15g", value);
    return isnan(value) ? "" : room->text;
}

static const char *arrow_type_of(const kf_column *column, bool hours) {
    if (column->type == KF_TIME)
        return hours ? "timestamp[s]" : "date32[day]";
    return column->type == KF_CODES ? TEXTS : NUMBERS;
}

static void write_rows(const arguments *args, const kf_forecasts *all, const kf_spread *spread) {
    records *out = records_open(option(args, "output"), option(args, "json") ? "forecasts" : NULL);
    bool hours = has_hours(all);
    const kf_column *end = all->columns + all->column_count;
    for (const kf_column *column = all->columns; column < end; column++)
        records_column(out, arrow_type_of(column, hours), "%s", column->name);
    records_column(out, "int64", "step");
    records_column(out, NUMBERS, "prediction");
    name_spread_columns(spread, out);
    for (size_t row = 0; row < all->rows; row++) {
        if (all->steps[row] < 1)
            continue;
        for (const kf_column *column = all->columns; column < end; column++)
            if (column->type == KF_FLOAT64)
                records_number(out, ((const double *)column->values)[row]);
            else
                records_text(out, cell_text(column, row, hours, &(figure){{0}}));
        records_number(out, all->steps[row]);
        for (size_t k = 0; k < all->width; k++)
            records_number(out, all->values[row * all->width + k]);
    }
    records_finish(out);
}

/* The list of points of the row's series, or NULL if enough other series are drawn. */
static json_t *points_for(const kf_forecasts *all, size_t row, json_t *examples) {
    json_t *labels = need(json_array()), *points = NULL;
    for (size_t j = 0; j + 1 < all->column_count; j++)
        json_array_append_new(labels,
                              json_string(cell_text(&all->columns[j], row, false, &(figure){{0}})));
    for (size_t i = 0; i < json_array_size(examples); i++)
        if (json_equal(labels, json_object_get(json_array_get(examples, i), "labels")))
            points = json_object_get(json_array_get(examples, i), "points");
    if (!points && json_array_size(examples) < SERIES_DRAWN) {
        points = need(json_array());
        json_array_append_new(examples, json_pack("{sOso}", "labels", labels, "points", points));
    }
    json_decref(labels);
    return points;
}

/* The first few series, as a backtest's report has its examples. */
static json_t *examples_of(const kf_forecasts *all, const kf_spread *spread) {
    static const char *const KEYS[] = {"prediction", "lower", "upper"};
    json_t *examples = need(json_array());
    bool hours = has_hours(all);
    for (size_t row = 0; row < all->rows; row++) {
        json_t *points = points_for(all, row, examples);
        if (!points)
            continue;
        const char *time =
            cell_text(&all->columns[all->column_count - 1], row, hours, &(figure){{0}});
        json_t *point = need(json_pack("{ss}", "time", time));
        for (size_t k = 0; k < (spread->level_count > 0 && all->steps[row] > 0 ? 3 : 1); k++)
            json_object_set_new(point, all->steps[row] > 0 ? KEYS[k] : "actual",
                                json_real(all->values[row * all->width + k]));
        json_array_append_new(points, point);
    }
    return examples;
}

static void write_page(const char *path, json_t *description, const kf_forecasts *all,
                       const kf_spread *spread) {
    json_object_set_new(description, "examples", examples_of(all, spread));
    if (spread->level_count > 0)
        json_object_set_new(description, "level", json_real(spread->levels[0]));
    write_report_page(path, "forecast", description);
}

static int forecast(const arguments *args) {
    kf_spread spread = spread_from(args);
    kf_forecast_options options = {.size = sizeof options,
                                   .horizon = option_count(args, "horizon", 1, SIZE_MAX),
                                   .spread = &spread};
    kf_model *model = load_model(args->operands[0]);
    data *future = data_load(args, option(args, "future"));
    options.future = data_table(future);
    json_t *description = option(args, "report") ? describe_model(model) : NULL;
    double horizon = number_at(json_object_get(description, "series"), "horizon");
    options.past = horizon > 0 ? HORIZONS_DRAWN * (size_t)horizon : 0;

    kf_forecasts *all;
    check(kf_forecast(model, &options, run_with_bar(), &all, &failure));
    progress_clear();
    if (description)
        write_page(option(args, "report"), description, all, &spread);
    write_rows(args, all, &spread);

    kf_forecasts_free(all);
    json_decref(description);
    data_close(future);
    kf_model_free(model);
    spread_free(&spread);
    return EXIT_SUCCESS;
}

static const option_spec OPTIONS[] = {
    {"horizon", "N", "so many steps after each series' last value (default: the model's horizon)"},
    {"future", "DATA", "the rows to forecast, which a model with other columns needs", READS},
    {"output", "OUT", "the CSV or .parquet file to write (default: standard output)", WRITES},
    INTERVAL_OPTION,
    QUANTILE_OPTION,
    REPORT_OPTION,
    {0},
};

const command forecast_command = {
    .name = "forecast",
    .usage = "MODEL [--horizon N] [--future DATA] [-o OUT]",
    .summary = "Forecast the next steps of each series, as CSV or Parquet.",
    .least_operands = 1,
    .most_operands = 1,
    .options = OPTIONS,
    .reads_data = true,
    .reads_model = true,
    .run = forecast,
};
