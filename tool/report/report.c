#include "report/report.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "fail.h"
#include "figures.h"
#include "output.h"
#include "report/page.h"
#include "report/plots.h"
#include "summary.h"

enum { MOST_BARS = 30 };

static void show_error(FILE *page, const char *whose, const char *metric, double value) {
    if (isnan(value))
        return;
    char *name = format_text("%s%s", metric_name(metric), whose);
    page_figure(page, name, metric_value(metric, value).text);
    free(name);
}

static void show_count(FILE *page, const char *name, const json_t *object, const char *key) {
    page_figure(page, name, whole(number_at(object, key)).text);
}

static void show_scores(FILE *page, const char *whose, const json_t *scores) {
    static const char *const OTHERS[][2] = {{"log_loss", "log loss"},
                                            {"auc", "AUC"},
                                            {"average_precision", "average precision"},
                                            {"mae", "MAE"},
                                            {"r2", "R\xC2\xB2"}};
    show_error(page, whose, text_at(scores, "metric"), number_at(scores, "error"));
    for (size_t i = 0; i < sizeof OTHERS / sizeof *OTHERS; i++)
        if (!isnan(number_at(scores, OTHERS[i][0])))
            page_figure(page, OTHERS[i][1], rounded(number_at(scores, OTHERS[i][0])).text);
}

static void heatmap_card(FILE *page, const char *title, const char *caption, const heatmap *plot) {
    if (json_array_size(plot->rows) == 0)
        return;
    card_open(page, title, caption);
    draw_heatmap(page, plot);
    card_close(page);
}

static chart metric_chart(const char *metric, const char *x_title) {
    return (chart){x_title, metric_name(metric), .percentages = strcmp(metric, "error_rate") == 0};
}

/* A list of that member of each item. The caller releases it. */
static json_t *members_of(const json_t *list, const char *key) {
    json_t *members = need(json_array());
    for (size_t i = 0; i < json_array_size(list); i++)
        json_array_append(members, json_object_get(json_array_get(list, i), key));
    return members;
}

static void train_page(FILE *page, const json_t *report) {
    const json_t *curves = json_object_get(report, "curves");
    show_scores(page, ", held back", json_object_get(report, "held_back"));
    show_count(page, "rows", report, "rows");
    show_count(page, "networks", report, "networks");
    chart_card(page, "Learning curves",
               "The learner's own loss. A gap that widens means that it is fitting noise.",
               &(chart){"round", "loss",
                        .y = {{json_object_get(curves, "valid"), .name = "rows held back"},
                              {json_object_get(curves, "train"), .name = "rows learned"}}});
}

static void ranking_cards(FILE *page, const json_t *points) {
    chart_card(page, "ROC curve",
               "What each threshold finds and flags wrongly. Chance is on the dashed line.",
               &(chart){"false positive rate",
                        "recall",
                        {points, "false_positive_rate"},
                        {{points, "recall"}},
                        .from_zero = true,
                        .percentages = true,
                        .diagonal = true});
    chart_card(page, "Precision and recall",
               "The more positives a threshold finds, the more else it flags.",
               &(chart){"recall",
                        "precision",
                        {points, "recall"},
                        {{points, "precision"}},
                        .from_zero = true,
                        .percentages = true,
                        .unit_square = true});
}

static void eval_page(FILE *page, const json_t *report) {
    const json_t *sample = json_object_get(report, "sample");
    const json_t *bins = json_object_get(report, "calibration");
    show_scores(page, "", report);
    show_count(page, "rows", report, "rows");
    chart_card(page, "Predicted against actual",
               "Up to 1,000 rows. One that is predicted exactly lies on the dashed line.",
               &(chart){"actual",
                        "predicted",
                        {json_object_get(sample, "actual")},
                        {{json_object_get(sample, "predicted")}},
                        .diagonal = true,
                        .scattered = true});
    heatmap_card(page, "Confusion matrix", "Rows by their actual and their predicted class.",
                 &(heatmap){json_object_get(report, "confusion"),
                            {json_object_get(report, "classes")},
                            "actual",
                            "predicted"});
    chart_card(page, "Calibration",
               "How often a probability came true. Above the dashed line it was too low. A larger "
               "dot has more rows.",
               &(chart){"predicted probability",
                        "came true",
                        {bins, "predicted"},
                        {{bins, "observed"}},
                        .sizes = {bins, "rows"},
                        .from_zero = true,
                        .percentages = true,
                        .diagonal = true});
    ranking_cards(page, json_object_get(report, "ranking"));
}

static void show_contenders(FILE *page, const json_t *report) {
    static const char *const CONTENDERS[][2] = {{"overall", ", updated"},
                                                {"without_fast_layer", ", networks alone"},
                                                {"frozen", ", frozen"},
                                                {"retrained", ", retrained"}};
    for (size_t i = 0; i < sizeof CONTENDERS / sizeof *CONTENDERS; i++)
        show_error(page, CONTENDERS[i][1], text_at(report, "score_metric"),
                   number_at(json_object_get(report, CONTENDERS[i][0]), "score"));
}

/* A `level` of NaN stands for no band. */
static void series_cards(FILE *page, const json_t *examples, const char *target, double level) {
    char *caption = format_text("The band is the %.4g%% interval.", 100 * level);
    for (size_t i = 0; i < json_array_size(examples); i++) {
        const json_t *labels = json_object_get(json_array_get(examples, i), "labels");
        const json_t *points = json_object_get(json_array_get(examples, i), "points");
        char *title = json_array_size(labels) ? join_names(labels, A_FEW_NAMES) : NULL;
        chart_card(page, title ? title : target, isnan(level) ? NULL : caption,
                   &(chart){"time",
                            target,
                            {points, "time"},
                            {{points, "actual", "actual"}, {points, "prediction", "forecast"}},
                            .band = {{points, "lower"}, {points, "upper"}}});
        free(title);
    }
    free(caption);
}

static void forecast_page(FILE *page, const json_t *report) {
    const json_t *panel = json_object_get(report, "series");
    show_count(page, "series", panel, "count");
    page_figure(page, "latest value", text_at(panel, "latest"));
    page_figure(page, "horizon", text_at(panel, "horizon_in_words"));
    series_cards(page, json_object_get(report, "examples"), text_at(report, "target"),
                 number_at(report, "level"));
}

static void rolling_cards(FILE *page, const json_t *forecasts, const char *target) {
    const json_t *overall = json_object_get(forecasts, "mase");
    json_t *mase = members_of(json_object_get(forecasts, "steps"), "mase");
    page_figure(page, "MASE", rounded(number_at(overall, "updated")).text);
    page_figure(page, "MASE, seasonal naive", rounded(number_at(overall, "seasonal_naive")).text);
    chart_card(page, "Error at each step",
               "MASE is the absolute error, over the series' usual change in a season.",
               &(chart){"steps ahead", "MASE", .from_zero = true,
                        .y = {{mase, "updated", "updated at each batch"},
                              {mase, "seasonal_naive", "seasonal naive"},
                              {mase, "retrained", "retrained on all rows"}}});
    json_decref(mase);
    series_cards(page, json_object_get(forecasts, "examples"), target, 0.9);
}

static void backtest_page(FILE *page, const json_t *report) {
    const json_t *batches = json_object_get(report, "batches");
    const char *metric = text_at(report, "metric");
    json_t *scores = members_of(batches, "score");
    show_contenders(page, report);
    page_figure(page, "batches", whole((double)json_array_size(batches)).text);
    if (json_is_object(json_object_get(report, "forecasts")))
        rolling_cards(page, json_object_get(report, "forecasts"), text_at(report, "target"));
    chart plot = metric_chart(text_at(report, "score_metric"), "batch");
    plot.from_zero = true;
    plot.x = (series){batches, "name"};
    plot.y[0] = (series){scores, "updated", "updated at each batch"};
    plot.y[1] = (series){scores, "frozen", "frozen after the first"};
    plot.y[2] = (series){scores, "retrained", "retrained on all rows"};
    plot.y[3] = (series){scores, "without_fast_layer", "updated, without the fast layer"};
    chart_card(page, "Error on each batch", "Each batch is predicted before it is learned.", &plot);
    plot.y[0].key = "test";
    plot.y[1] = plot.y[3] = (series){0};
    plot.y[2].key = "retrained_test";
    chart_card(page, "Error on the test rows", "Measured after each batch is learned.", &plot);
    json_decref(scores);
    heatmap_card(
        page, "Forgetting",
        "The error on each batch's own rows as later batches are learned. "
        "A row that grows stronger to the right is being forgotten.",
        &(heatmap){json_object_get(report, "matrix"), plot.x, "batch", "after learning", metric});
}

static void genes_card(FILE *page, const json_t *genes, const json_t *history) {
    json_t *means = members_of(history, "genes");
    card_open(page, "Genes", "The population's mean in each generation.");
    fputs("<div class='small'>", page);
    for (size_t i = 0; i < json_array_size(genes); i++) {
        const json_t *gene = json_array_get(genes, i);
        const char *name = text_at(gene, "name");
        draw_chart(page, &(chart){"generation",
                                  name,
                                  {history, "generation"},
                                  {{means, name}},
                                  .logarithmic = strcmp(text_at(gene, "scale"), "log") == 0,
                                  .small = true});
    }
    fputs("</div>", page);
    card_close(page);
    json_decref(means);
}

static void evolve_page(FILE *page, const json_t *report) {
    const json_t *history = json_object_get(report, "history");
    show_error(page, ", evolved", text_at(report, "metric"), number_at(report, "error"));
    show_error(page, ", unevolved", text_at(report, "metric"),
               number_at(report, "unevolved_error"));
    show_count(page, "generations", report, "generations");
    show_count(page, "population", report, "population");
    chart plot = metric_chart(text_at(report, "metric"), "generation");
    plot.x = (series){history, "generation"};
    plot.y[0] = (series){history, "best", "best"};
    plot.y[1] = (series){history, "unevolved", "unevolved"};
    plot.y[2] = (series){history, "median", "median"};
    chart_card(page, "Error in each generation", "On rows held back from the batches.", &plot);
    if (json_array_size(history) > 0)
        genes_card(page, json_object_get(report, "genes"), history);
}

static void explain_page(FILE *page, const json_t *report) {
    const json_t *importances = json_object_get(report, "importances");
    bool change = json_is_true(json_object_get(report, "change"));
    show_count(page, "rows explained", report, "rows");
    page_figure(page, "columns", whole((double)json_array_size(importances)).text);
    page_figure(page, "background from", text_at(report, "background"));
    card_open(page, change ? "What changed" : "Importances",
              change ? "The mean size of each column's part in the change from the earlier model."
                     : "The mean size of each column's contribution to a prediction.");
    draw_bars(page, importances, MOST_BARS, rounded);
    if (json_array_size(importances) > MOST_BARS)
        page_element(page, "p", "The other %zu matter less.",
                     json_array_size(importances) - MOST_BARS);
    card_close(page);
}

static void compare_figures(FILE *page, const char *name, const json_t *comparison, size_t index,
                            figure (*spell)(double)) {
    for (int before = 0; before < 2; before++) {
        const json_t *value =
            json_array_get(json_object_get(comparison, before ? "before" : "now"), index);
        char *label = format_text("%s%s", name, before ? " before" : "");
        if (json_is_number(value))
            page_figure(page, label, spell(json_number_value(value)).text);
        free(label);
    }
}

static void monitor_page(FILE *page, const json_t *report) {
    const json_t *classes = json_object_get(report, "classes"),
                 *predictions = json_object_get(report, "predictions");
    show_count(page, "rows", report, "rows");
    page_figure(page, "alert", json_is_true(json_object_get(report, "alert")) ? "yes" : "no");
    page_figure(page, "columns drifted", whole((double)length_at(report, "drifted_columns")).text);
    for (size_t k = 0; k < json_array_size(classes) && k < MOST_BARS; k++)
        compare_figures(page, json_string_value(json_array_get(classes, k)), predictions, k,
                        percent);
    if (json_array_size(classes) == 0)
        compare_figures(page, "mean prediction", predictions, 0, rounded);
    compare_figures(page, "flagged", json_object_get(report, "flagged"), 0, percent);
}

static void notices_card(FILE *page, const json_t *notices) {
    if (json_array_size(notices) == 0)
        return;
    card_open(page, "Notices", NULL);
    fputs("<ul>", page);
    for (size_t i = 0; i < json_array_size(notices); i++)
        page_element(page, "li", "%s", json_string_value(json_array_get(notices, i)));
    fputs("</ul>", page);
    card_close(page);
}

static const struct page_kind {
    const char *command, *title;
    void (*write)(FILE *page, const json_t *report);
} PAGES[] = {
    {"train", "Learning", train_page},
    {"eval", "Predicting", eval_page},
    {"monitor", "Watching", monitor_page},
    {"forecast", "Forecasting", forecast_page},
    {"backtest", "Keeping up with", backtest_page},
    {"evolve", "Evolving settings for", evolve_page},
    {"explain", "Explaining", explain_page},
    {0},
};

static const struct page_kind *kind_of(const char *command_name) {
    const struct page_kind *kind = PAGES;
    while (kind->command && strcmp(kind->command, command_name) != 0)
        kind++;
    return kind;
}

bool has_report_page(const char *command_name) {
    return kind_of(command_name)->command != NULL;
}

void write_report_page(const char *path, const char *command_name, const json_t *report) {
    const struct page_kind *kind = kind_of(command_name);
    output *out = output_open(path);
    char *title =
        format_text("%s \xE2\x80\x9C%s\xE2\x80\x9D", kind->title, text_at(report, "target"));
    page_open(out->file, command_name, title);
    kind->write(out->file, report);
    notices_card(out->file, json_object_get(report, "notices"));
    page_close(out->file);
    output_finish(out);
    free(title);
}
