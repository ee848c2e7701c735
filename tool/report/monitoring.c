#include "report/monitoring.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "fail.h"
#include "figures.h"
#include "model_log.h"
#include "models.h"
#include "output.h"
#include "report/page.h"
#include "report/plots.h"
#include "result.h"

enum { MOST_ENTRIES = 1000, MOST_EVENTS = 30, MOST_COLUMNS = 15 };

static const json_t *report_of(const json_t *entry) {
    return json_object_get(entry, "report");
}

static bool is_refused(const json_t *report) {
    return strcmp(text_at(report, "action"), "refused") == 0;
}

/* A flush, a rollback or a skipped batch has no place on the axis. */
static bool is_batch(const json_t *report) {
    return !isnan(number_at(report, "before")) &&
           strcmp(text_at(report, "action"), "duplicate") != 0;
}

static json_t *number_or_null(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

/* The score of the batch, or its error where the report has no score. It is NaN if that is of
 * another metric, since the setting may have changed. */
static double value_of(const json_t *report, const char *key, const char *metric) {
    const json_t *score = json_object_get(report, "score");
    if (!score)
        return number_at(report, key);
    return strcmp(text_at(score, "metric"), metric) == 0 ? number_at(score, key) : NAN;
}

/* One for each batch. A refused batch may be off by any factor, so it is marked on the running
 * line. */
static json_t *points_of(const json_t *entries, const char *metric) {
    json_t *points = need(json_array());
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *report = report_of(json_array_get(entries, i));
        if (!is_batch(report))
            continue;
        bool refused = is_refused(report);
        double running = value_of(report, "running", metric);
        json_array_append_new(
            points, need(json_pack(
                        "{sosososososososo}", "before",
                        number_or_null(refused ? NAN : value_of(report, "before", metric)),
                        "running", number_or_null(running), "refused",
                        number_or_null(refused ? fmax(running, 0) : NAN), "coverage",
                        number_or_null(refused ? NAN : number_at(report, "coverage")), "aim",
                        number_or_null(0.9), "forgotten",
                        number_or_null(refused ? NAN : number_at(report, "forgotten")), "precision",
                        number_or_null(refused ? NAN : number_at(report, "precision")), "recall",
                        number_or_null(refused ? NAN : number_at(report, "recall")))));
    }
    return points;
}

static bool has_positive(series values) {
    for (size_t i = 0; i < json_array_size(values.list); i++)
        if (series_number(values, i) > 0)
            return true;
    return false;
}

static void draw_charts(FILE *page, const json_t *points, const char *metric) {
    chart_card(page, "Each batch", "Each is predicted before it is learned, as in production.",
               &(chart){"batch", metric_name(metric),
                        .y = {{points, "before", "the batch"},
                              {points, "refused", "refused"},
                              {points, "running", "the last 1,000 rows"}},
                        .from_zero = true, .percentages = strcmp(metric, "error_rate") == 0,
                        .dots_only = 1U << 1});
    if (series_has_numbers((series){points, "recall"}))
        chart_card(page, "Recall and precision",
                   "Of each batch, at the threshold that it was predicted with.",
                   &(chart){"batch", "share",
                            .y = {{points, "recall", "recall"}, {points, "precision", "precision"}},
                            .from_zero = true, .percentages = true});
    if (series_has_numbers((series){points, "coverage"}))
        chart_card(page, "Coverage", "The share of each batch that the 90% intervals held.",
                   &(chart){"batch", "covered",
                            .y = {{points, "coverage", "covered"}, {0}, {points, "aim", "the aim"}},
                            .percentages = true});
    if (has_positive((series){points, "forgotten"}))
        chart_card(page, "Forgotten", "The share of the past that each batch contradicted.",
                   &(chart){"batch", "forgotten", .y = {{points, "forgotten"}}, .from_zero = true,
                            .percentages = true});
}

static void count_drift(const json_t *report, json_t *counts) {
    for (size_t i = 0; i < length_at(report, "drifted_columns"); i++) {
        const char *name =
            json_string_value(json_array_get(json_object_get(report, "drifted_columns"), i));
        if (name)
            json_object_set_new(
                counts, name, json_integer(json_integer_value(json_object_get(counts, name)) + 1));
    }
}

/* Keeps the list in falling order. */
static void insert_bar(json_t *bars, const char *name, double count, double batches) {
    size_t place = 0;
    while (number_at(json_array_get(bars, place), "importance") >= count)
        place++;
    json_array_insert_new(
        bars, place,
        need(json_pack("{sssfsf}", "name", name, "importance", count, "share", count / batches)));
}

static void drift_card(FILE *page, const json_t *entries, size_t batches) {
    json_t *counts = need(json_object());
    json_t *bars = need(json_array());
    for (size_t i = 0; i < json_array_size(entries); i++)
        if (is_batch(report_of(json_array_get(entries, i))))
            count_drift(report_of(json_array_get(entries, i)), counts);
    for (void *at = json_object_iter(counts); at; at = json_object_iter_next(counts, at))
        insert_bar(bars, json_object_iter_key(at), json_number_value(json_object_iter_value(at)),
                   (double)batches);
    if (json_array_size(bars) > 0) {
        card_open(page, "Drifted columns",
                  "The batches in which each differed sharply from the past.");
        draw_bars(page, bars, MOST_COLUMNS, whole);
        card_close(page);
    }
    json_decref(bars);
    json_decref(counts);
}

/* What a reader should know of an entry, or NULL. The caller frees it. */
static char *event_of(const json_t *entry) {
    const json_t *report = report_of(entry);
    if (strcmp(text_at(entry, "step"), "rollback") == 0)
        return format_text("Rolled back by %s.",
                           counted(number_at(report, "steps"), "update", "updates").text);
    if (is_refused(report))
        return format_text("Refused: %s.", text_at(json_object_get(report, "refusal"), "message"));
    if (json_is_object(json_object_get(report, "forced")))
        return format_text("Forced, although %s.",
                           text_at(json_object_get(report, "forced"), "message"));
    if (json_is_true(json_object_get(report, "fell_back")))
        return format_text("%s", "It bore out a past that had been set aside, which counts again.");
    if (strcmp(text_at(report, "action"), "duplicate") == 0)
        return format_text("%s", "Skipped, since it was learned before.");
    if (length_at(report, "outliers") > 0)
        return format_text(
            "It had %s.",
            counted((double)length_at(report, "outliers"), "outlier", "outliers").text);
    return NULL;
}

static void list_event(FILE *page, const json_t *entry, size_t batch, const char *event) {
    char *place = format_text("%s", text_at(entry, "time"));
    if (is_batch(report_of(entry)))
        append_text(&place, "%sbatch %zu", *place ? ", " : "", batch);
    if (*text_at(entry, "source"))
        append_text(&place, ", %s", text_at(entry, "source"));
    fputs("<li>", page);
    page_element(page, "b", "%s", place);
    page_text(page, event);
    fputs("</li>\n", page);
    free(place);
}

static void events_card(FILE *page, const json_t *entries, size_t batches) {
    size_t listed = 0;
    for (size_t i = json_array_size(entries); i-- > 0 && listed < MOST_EVENTS;) {
        const json_t *entry = json_array_get(entries, i);
        char *event = event_of(entry);
        if (event && listed++ == 0) {
            card_open(page, "Refusals and other events", "The latest come first.");
            fputs("<ul>", page);
        }
        if (event)
            list_event(page, entry, batches, event);
        batches -= is_batch(report_of(entry));
        free(event);
    }
    if (listed > 0) {
        fputs("</ul>", page);
        card_close(page);
    }
}

static void show_figures(FILE *page, const json_t *description, const json_t *entries) {
    const json_t *score = json_object_get(description, "score");
    const char *metric = text_at(score, "metric");
    char *name = format_text("%s, lately", metric_name(metric));
    page_figure(page, name, metric_value(metric, number_at(score, "running")).text);
    page_figure(page, "rows learned", whole(number_at(description, "rows_seen")).text);
    page_figure(page, "batches learned", whole(number_at(description, "batches_seen")).text);
    size_t refused = 0;
    for (size_t i = 0; i < json_array_size(entries); i++)
        refused += is_refused(report_of(json_array_get(entries, i)));
    if (*text_at(json_array_get(entries, 0), "time"))
        page_figure(page, "batches refused", whole((double)refused).text);
    free(name);
}

static void write_page(FILE *page, const json_t *description, const json_t *entries) {
    bool has_scores = json_object_get(report_of(json_array_get(entries, 0)), "score") != NULL;
    const char *metric =
        text_at(has_scores ? json_object_get(description, "score") : description, "metric");
    json_t *points = points_of(entries, metric);
    show_figures(page, description, entries);
    draw_charts(page, points, metric);
    drift_card(page, entries, json_array_size(points));
    events_card(page, entries, json_array_size(points));
    if (json_array_size(entries) == 0) {
        card_open(page, "No updates yet", "The plots come with the first.");
        card_close(page);
    }
    json_decref(points);
}

static json_t *description_of(const char *path) {
    kf_model *model = load_model(path);
    char *text;
    check(kf_model_describe(model, &text, &failure));
    kf_model_free(model);
    return parse_report(text);
}

void write_monitoring_page(const arguments *args, const json_t *unlogged) {
    const char *model_path = args->operands[0];
    json_t *description = description_of(model_path);
    json_t *entries = read_model_log(model_path, description, MOST_ENTRIES);
    if (unlogged)
        json_array_append_new(entries, need(json_pack("{ssso}", "step", "update", "report",
                                                      json_deep_copy(unlogged))));
    output *out = output_open(option(args, "report"));
    char *title =
        format_text("Monitoring \xE2\x80\x9C%s\xE2\x80\x9D", text_at(description, "target"));
    page_open(out->file, args->command->name, title);
    write_page(out->file, description, entries);
    page_close(out->file);
    output_finish(out);
    free(title);
    json_decref(entries);
    json_decref(description);
}
