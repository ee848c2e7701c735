#include <math.h>
#include <stdlib.h>

#include "fail.h"
#include "figures.h"
#include "layout.h"
#include "models.h"
#include "progress.h"
#include "summary.h"

static double number_in(const json_t *comparison, const char *key, size_t index) {
    const json_t *found = json_array_get(json_object_get(comparison, key), index);
    return json_is_number(found) ? json_number_value(found) : NAN;
}

static void add_row(grid *table, const char *name, const json_t *comparison, size_t index,
                    figure (*spell)(double)) {
    grid_add(table, "%s", name);
    grid_add(table, "%s", spell(number_in(comparison, "now", index)).text);
    grid_add(table, "%s", spell(number_in(comparison, "before", index)).text);
}

static void print_summary(const arguments *args, const json_t *report) {
    print_line(stdout, "%s: %s %s what %s has seen.",
               json_is_true(json_object_get(report, "alert")) ? "Alert" : "No alert",
               rows_at(report, "rows").text,
               json_is_true(json_object_get(report, "alert")) ? "differ from" : "resemble",
               args->operands[0]);
    print_blank_line();
    grid table = {.columns = 3, .left_columns = 1};
    grid_add(&table, "%s", "");
    grid_add(&table, "now");
    grid_add(&table, "before");
    const json_t *classes = json_object_get(report, "classes");
    for (size_t k = 0;
         k < length_at(json_object_get(report, "predictions"), "now") && k < A_FEW_NAMES; k++) {
        const char *class = json_string_value(json_array_get(classes, k));
        char *name =
            class ? format_text("probability of %s", class) : format_text("%s", "mean prediction");
        add_row(&table, name, json_object_get(report, "predictions"), k, class ? percent : rounded);
        free(name);
    }
    if (json_array_size(classes) == 2)
        add_row(&table, "flagged", json_object_get(report, "flagged"), 0, percent);
    grid_print(&table);
    if (length_at(report, "drifted_columns") == 0)
        return;
    char *names = join_names(json_object_get(report, "drifted_columns"), A_FEW_NAMES);
    print_blank_line();
    print_field("drifted", "%s", names);
    free(names);
}

static int monitor(const arguments *args) {
    kf_model *model = load_model(args->operands[0]);
    data *source = data_load(args, args->operands[1]);
    char *text;
    check(kf_monitor(model, source->table, run_with_bar(), &text, &failure));
    json_t *report = parse_report(text);
    bool alert = json_is_true(json_object_get(report, "alert"));
    show_result(args, report, print_summary);

    data_close(source);
    kf_model_free(model);
    return alert ? EXIT_ALERT : EXIT_SUCCESS;
}

static const option_spec OPTIONS[] = {REPORT_OPTION, {0}};

const command monitor_command = {
    .name = "monitor",
    .usage = "MODEL DATA",
    .summary = "Compare rows and their predictions with the past, without labels.",
    .least_operands = 2,
    .most_operands = 2,
    .options = OPTIONS,
    .reads_data = true,
    .reads_model = true,
    .run = monitor,
};
