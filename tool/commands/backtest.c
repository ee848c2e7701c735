#include <math.h>
#include <stdlib.h>

#include "fail.h"
#include "models.h"
#include "progress.h"
#include "summary.h"

/* A larger matrix would not fit on a terminal. */
enum { MOST_STAGES_SHOWN = 10 };

typedef struct {
    const char *key, *title;
} error_column;

/* Returns how many errors the options ask for. */
static size_t choose_errors(const arguments *args, error_column errors[5]) {
    bool retrain = option(args, "retrain"), test = option(args, "test");
    size_t count = 0;
    errors[count++] = (error_column){"updated", "updated"};
    errors[count++] = (error_column){"frozen", "frozen"};
    if (retrain)
        errors[count++] = (error_column){"retrained", "retrained"};
    if (test)
        errors[count++] = (error_column){"test", "test, updated"};
    if (test && retrain)
        errors[count++] = (error_column){"retrained_test", "test, retrained"};
    return count;
}

static void print_batches(const arguments *args, const json_t *batches, const char *metric) {
    error_column errors[5];
    size_t count = choose_errors(args, errors);
    grid table = {.columns = 3 + count, .left_columns = 2};
    grid_add(&table, "batch");
    grid_add(&table, "action");
    grid_add(&table, "rows");
    for (size_t e = 0; e < count; e++)
        grid_add(&table, "%s", errors[e].title);
    for (size_t i = 0; i < json_array_size(batches); i++) {
        const json_t *batch = json_array_get(batches, i);
        grid_add(&table, "%s", text_at(batch, "name"));
        grid_add(&table, "%s%s", text_at(batch, "action"),
                 *text_at(batch, "refusal") ? " (update would refuse)" : "");
        grid_add(&table, "%s", whole(number_at(batch, "rows")).text);
        for (size_t e = 0; e < count; e++)
            grid_add(&table, "%s",
                     metric_value(metric, number_at(json_object_get(batch, "score"), errors[e].key))
                         .text);
    }
    grid_print(&table);
}

static void print_matrix(const json_t *batches, const json_t *matrix, const char *metric) {
    size_t count = json_array_size(batches);
    grid table = {.columns = 1 + count, .left_columns = 1};
    grid_add(&table, "batch \\ after");
    for (size_t stage = 0; stage < count; stage++)
        grid_add(&table, "%s", text_at(json_array_get(batches, stage), "name"));
    for (size_t batch = 0; batch < count; batch++) {
        grid_add(&table, "%s", text_at(json_array_get(batches, batch), "name"));
        for (size_t stage = 0; stage < count; stage++) {
            const json_t *cell = json_array_get(json_array_get(matrix, batch), stage);
            double error = json_is_number(cell) ? json_number_value(cell) : NAN;
            grid_add(&table, "%s", stage < batch ? "" : metric_value(metric, error).text);
        }
    }
    grid_print(&table);
}

static void print_overall(const arguments *args, const json_t *report) {
    static const char *const TITLES[] = {"updated", "networks", "frozen", "retrained"};
    const json_t *scores[] = {
        json_object_get(report, "overall"), json_object_get(report, "without_fast_layer"),
        json_object_get(report, "frozen"), json_object_get(report, "retrained")};
    bool retrain = option(args, "retrain");
    print_heading("Over all %s that were predicted:", rows_at(scores[0], "rows").text);
    print_scores(scores, TITLES, retrain ? 4 : 3);
    print_blank_line();
    print_field("updated", "learns each batch, without the old rows");
    print_field("networks", "the same without its fast layer");
    print_field("frozen", "learns the first batch only");
    if (retrain)
        print_field("retrained", "starts afresh after each batch, on all rows so far");
}

static void add_forecast_row(grid *table, const json_t *scores, const char *metric, bool retrain) {
    static const char *const KEYS[] = {"updated", "seasonal_naive", "retrained"};
    size_t contenders = retrain ? 3 : 2;
    for (size_t c = 0; c < contenders; c++)
        grid_add(table, "%s", rounded(number_at(json_object_get(scores, "mase"), KEYS[c])).text);
    for (size_t c = 0; c < contenders; c++)
        grid_add(table, "%s",
                 metric_value(metric, number_at(json_object_get(scores, "error"), KEYS[c])).text);
    grid_add(table, "%s", percent(number_at(scores, "coverage")).text);
}

static void print_forecasts(const arguments *args, const json_t *forecasts, const char *metric) {
    static const char *const WHOSE[] = {"", " naive", " retrained"};
    bool retrain = option(args, "retrain");
    size_t contenders = retrain ? 3 : 2;
    grid table = {.columns = 2 + 2 * contenders, .left_columns = 1};
    grid_add(&table, "step");
    for (size_t c = 0; c < 2 * contenders; c++)
        grid_add(&table, "%s%s", c < contenders ? "MASE" : metric_name(metric),
                 WHOSE[c % contenders]);
    grid_add(&table, "covered");
    for (size_t i = 0; i < length_at(forecasts, "steps"); i++) {
        grid_add(&table, "%zu", i + 1);
        add_forecast_row(&table, json_array_get(json_object_get(forecasts, "steps"), i), metric,
                         retrain);
    }
    grid_add(&table, "all");
    add_forecast_row(&table, forecasts, metric, retrain);
    print_heading("Forecasts from %s, by the steps ahead:",
                  counted(number_at(forecasts, "origins"), "origin", "origins").text);
    grid_print(&table);
    print_blank_line();
    print_field("MASE", "the absolute error, over the series' usual change in a season");
    print_field("naive", "repeats the last season");
    print_field("covered", "the share of targets within their 90%% intervals");
}

static void print_summary(const arguments *args, const json_t *report) {
    const json_t *batches = json_object_get(report, "batches");
    const char *metric = text_at(report, "metric");
    const char *score = text_at(report, "score_metric");
    print_line(stdout, "The %s of %s on each batch, before it was learned:", metric_name(score),
               text_at(report, "target"));
    print_blank_line();
    print_batches(args, batches, score);
    size_t stages = length_at(report, "matrix");
    if (stages > 0 && stages <= MOST_STAGES_SHOWN) {
        print_heading("What is kept: the %s on each batch after later ones were learned:",
                      metric_name(metric));
        print_matrix(batches, json_object_get(report, "matrix"), metric);
    }
    if (number_at(json_object_get(report, "overall"), "rows") > 0)
        print_overall(args, report);
    if (option(args, "horizon"))
        print_forecasts(args, json_object_get(report, "forecasts"), metric);
}

static int backtest(const arguments *args) {
    kf_replay replay = replay_from(args);
    kf_settings *settings = settings_from(args);
    data *source = data_load(args, args->operands[0]);
    settings_for_data(settings, args, source);
    data *test = data_load_beside(source, args, option(args, "test"));
    replay.test = data_table(test);
    replay.retrain = option(args, "retrain") != NULL;
    replay.period = option(args, "period");
    replay.warm_up = option_count(args, "warm-up", 1, SIZE_MAX);

    char *text;
    check(kf_backtest(source->table, &replay, settings, run_with_bar(), &text, &failure));
    show_result(args, parse_report(text), print_summary);

    data_close(test);
    data_close(source);
    kf_settings_free(settings);
    return EXIT_SUCCESS;
}

static const option_spec OPTIONS[] = {
    TARGET_OPTION,
    BATCH_BY_OPTION,
    {"period", "PERIOD", "that column holds dates, and each day, week or month is a batch"},
    BATCHES_OPTION,
    {"horizon", "N", "also forecast N steps after each batch; --batches then counts the origins"},
    {"warm-up", "N", "learn the first N batches as one, and predict only the later ones"},
    {"test", "DATA", "also score these rows, and every earlier batch, after each batch", READS},
    {"retrain", NULL, "also score a model that is retrained on all rows so far"},
    REPORT_OPTION,
    {0},
};

const command backtest_command = {
    .name = "backtest",
    .usage = "DATA --target COL (--batch-by COL | --batches N | --horizon N)",
    .summary = "Replay a table in batches: predict each one, then learn it.",
    .least_operands = 1,
    .most_operands = 1,
    .options = OPTIONS,
    .makes_model = true,
    .reads_data = true,
    .run = backtest,
};
