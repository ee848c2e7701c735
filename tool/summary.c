#include "summary.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "fail.h"

char *join_names(const json_t *names, size_t most) {
    size_t count = json_array_size(names);
    size_t shown = count - 1 <= most ? count : most; /* "and 1 more" would save nothing */
    char *text = format_text("%s", count ? "" : "none");
    for (size_t i = 0; i < shown && i < count; i++)
        append_text(&text, "%s%s", i ? ", " : "", json_string_value(json_array_get(names, i)));
    if (shown < count)
        append_text(&text, " and %s more", whole((double)(count - shown)).text);
    return text;
}

char *setting_text(const json_t *value) {
    if (json_is_string(value))
        return format_text("%s", json_string_value(value));
    if (json_is_number(value))
        return format_text("%.15g", json_number_value(value));
    if (json_is_boolean(value))
        return format_text("%s", json_is_true(value) ? "true" : "false");
    return join_names(value, SIZE_MAX);
}

static void print_names(const char *label, const json_t *names, size_t most) {
    char *text = join_names(names, most);
    print_field(label, "%s", text);
    free(text);
}

static void print_target(const json_t *report, size_t most_names) {
    size_t count = length_at(report, "classes");
    if (count == 0) {
        print_field("target", "%s, a number (regression)", text_at(report, "target"));
        return;
    }
    char *classes = join_names(json_object_get(report, "classes"), most_names);
    print_field("target", "%s, with %s: %s", text_at(report, "target"),
                counted((double)count, "class", "classes").text, classes);
    free(classes);
}

/* Adds the name of each column to the list that `groups` has for its type, or for `label`. */
static void group_names(json_t *groups, const json_t *columns, const char *label) {
    for (size_t i = 0; i < json_array_size(columns); i++) {
        const json_t *column = json_array_get(columns, i);
        const char *key = label ? label : text_at(column, "type");
        if (!json_object_get(groups, key))
            json_object_set_new(groups, key, json_array());
        json_array_append(json_object_get(groups, key), json_object_get(column, "name"));
    }
}

void print_schema(const json_t *report, size_t most_names) {
    print_target(report, most_names);
    json_t *groups = need(json_object());
    group_names(groups, json_object_get(report, "columns"), NULL);
    group_names(groups, json_object_get(report, "ignored_columns"), "left out");
    for (void *at = json_object_iter(groups); at; at = json_object_iter_next(groups, at))
        print_names(json_object_iter_key(at), json_object_iter_value(at), most_names);
    json_decref(groups);
}

static void print_series(const json_t *series) {
    if (!json_is_object(series))
        return;
    char *names = join_names(json_object_get(series, "columns"), A_FEW_NAMES);
    print_field("series", "%s%s%s, up to %s; forecast from history for %s",
                whole(number_at(series, "count")).text, length_at(series, "columns") ? ", by " : "",
                length_at(series, "columns") ? names : "", text_at(series, "latest"),
                text_at(series, "horizon_in_words"));
    free(names);
}

void print_networks(const json_t *report) {
    print_series(json_object_get(report, "series"));
    print_field("learner", "%s, with %s", text_at(report, "learner"),
                counted(number_at(report, "networks"), "network", "networks").text);
    print_threshold(report);
}

void print_scores(const json_t *const *scores, const char *const *titles, size_t count) {
    static const char *const KEYS[] = {"accuracy",
                                       "log_loss",
                                       "precision",
                                       "recall",
                                       "f1",
                                       "auc",
                                       "average_precision",
                                       "poisson_deviance",
                                       "tweedie_deviance",
                                       "huber",
                                       "pinball",
                                       "rmse",
                                       "mae",
                                       "r2"};
    grid table = {.columns = count + 1, .left_columns = 1};
    for (size_t i = 0; titles && i <= count; i++)
        grid_add(&table, "%s", i ? titles[i - 1] : "");
    for (size_t k = 0; k < sizeof KEYS / sizeof *KEYS; k++) {
        if (isnan(number_at(scores[0], KEYS[k])))
            continue;
        grid_add(&table, "%-11s", metric_name(KEYS[k]));
        for (size_t i = 0; i < count; i++)
            grid_add(&table, "%s", metric_value(KEYS[k], number_at(scores[i], KEYS[k])).text);
    }
    grid_print(&table);
}

figure rows_at(const json_t *object, const char *key) {
    return counted(number_at(object, key), "row", "rows");
}

void print_threshold(const json_t *report) {
    if (!isnan(number_at(report, "threshold")))
        print_field("threshold", "%s is predicted from a probability of %s",
                    text_at(report, "positive"), rounded(number_at(report, "threshold")).text);
}

void print_pending(const json_t *report) {
    if (number_at(report, "pending_rows") > 0)
        print_field("pending", "%s, which the file holds until a later update or --flush",
                    rows_at(report, "pending_rows").text);
}
