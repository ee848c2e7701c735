#include <stdlib.h>

#include "fail.h"
#include "models.h"
#include "report/monitoring.h"
#include "summary.h"

enum { MOST_NAMES_SHOWN = 200, MOST_STEPS_SHOWN = 20 };

/* The settings that differ from their defaults, but for those that other lines show. */
static void print_settings(const json_t *report) {
    char *text, *changed = format_text("%s", "");
    check(kf_settings_describe(text_at(report, "learner"), &text, &failure));
    json_t *table = parse_report(text);
    for (size_t i = 0; i < length_at(table, "settings"); i++) {
        const json_t *setting = json_array_get(json_object_get(table, "settings"), i);
        const char *name = text_at(setting, "name");
        const json_t *value = json_object_get(json_object_get(report, "settings"), name);
        if (!value || json_object_get(report, name) ||
            json_equal(value, json_object_get(setting, "default")))
            continue;
        char *spelled = setting_text(value);
        append_text(&changed, "%s%s=%s", *changed ? "; " : "", name, spelled);
        free(spelled);
    }
    print_field("settings", "%s", *changed ? changed : "the defaults");
    json_decref(table);
    free(changed);
}

static void print_size(const json_t *report) {
    figure size = byte_size(number_at(report, "bytes"));
    if (json_is_true(json_object_get(report, "slim")))
        print_field("size", "%s; slim, so it predicts but cannot be updated", size.text);
    else
        print_field("size", "%s, of which the summary of past rows is %s", size.text,
                    byte_size(number_at(report, "memory_bytes")).text);
}

static void print_history_size(const json_t *series) {
    if (json_is_object(series))
        print_field("kept", "the latest %s of each series, in %s",
                    counted(number_at(series, "depth"), "value", "values").text,
                    byte_size(number_at(series, "bytes")).text);
}

static void print_history(const json_t *history, const char *metric) {
    static const char *const TITLES[] = {"batch", "action", "rows", "before", "after", "networks"};
    grid table = {.columns = sizeof TITLES / sizeof *TITLES, .left_columns = 2};
    for (size_t i = 0; i < table.columns; i++)
        grid_add(&table, "%s", TITLES[i]);
    size_t count = json_array_size(history);
    for (size_t i = count > MOST_STEPS_SHOWN ? count - MOST_STEPS_SHOWN : 0; i < count; i++) {
        const json_t *step = json_array_get(history, i);
        grid_add(&table, "%s", whole(number_at(step, "batch")).text);
        grid_add(&table, "%s", text_at(step, "action"));
        grid_add(&table, "%s", whole(number_at(step, "rows")).text);
        grid_add(&table, "%s", metric_value(metric, number_at(step, "before")).text);
        grid_add(&table, "%s", metric_value(metric, number_at(step, "after")).text);
        grid_add(&table, "%s", whole(number_at(step, "networks")).text);
    }
    print_heading("Its %shistory, with the %s before and after each step:",
                  count > MOST_STEPS_SHOWN ? "latest " : "", metric_name(metric));
    grid_print(&table);
}

static void print_summary(const arguments *args, const json_t *report) {
    print_line(stdout, "%s has learned %s, in %s.", args->operands[0],
               rows_at(report, "rows_seen").text,
               counted(number_at(report, "batches_seen"), "batch", "batches").text);
    print_blank_line();
    print_schema(report, MOST_NAMES_SHOWN);
    print_networks(report);
    print_settings(report);
    print_size(report);
    print_pending(report);
    print_history_size(json_object_get(report, "series"));
    print_field("kernels", "%s, on this machine", text_at(report, "kernels"));
    if (length_at(report, "history") > 0)
        print_history(json_object_get(report, "history"), text_at(report, "metric"));
}

static int info(const arguments *args) {
    kf_model *model = load_model(args->operands[0]);
    if (option(args, "report"))
        write_monitoring_page(args, NULL);
    show_result(args, describe_model(model), print_summary);
    kf_model_free(model);
    return EXIT_SUCCESS;
}

static const option_spec OPTIONS[] = {MONITORING_OPTION, {0}};

const command info_command = {
    .name = "info",
    .usage = "MODEL",
    .summary = "Show a model's columns, settings, size and history.",
    .least_operands = 1,
    .most_operands = 1,
    .options = OPTIONS,
    .run = info,
};
