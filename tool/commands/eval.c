#include <stdlib.h>

#include "fail.h"
#include "models.h"
#include "progress.h"
#include "summary.h"

/* A larger matrix would not fit on a terminal. */
enum { MOST_CLASSES_SHOWN = 10 };

static void print_confusion(const json_t *classes, const json_t *confusion) {
    size_t count = json_array_size(classes);
    grid table = {.columns = count + 1, .left_columns = 1};
    grid_add(&table, "actual \\ predicted");
    for (size_t k = 0; k < count; k++)
        grid_add(&table, "%s", json_string_value(json_array_get(classes, k)));
    for (size_t actual = 0; actual < count; actual++) {
        const json_t *row = json_array_get(confusion, actual);
        grid_add(&table, "%s", json_string_value(json_array_get(classes, actual)));
        for (size_t k = 0; k < count; k++)
            grid_add(&table, "%s", whole(json_number_value(json_array_get(row, k))).text);
    }
    grid_print(&table);
}

static void print_summary(const arguments *args, const json_t *report) {
    print_line(stdout, "%s predicts %s, on %s:", args->operands[0], text_at(report, "target"),
               rows_at(report, "rows").text);
    print_blank_line();
    print_scores(&report, NULL, 1);
    if (*text_at(report, "positive"))
        print_field("positive", "%s, for precision and recall", text_at(report, "positive"));
    print_threshold(report);
    size_t classes = length_at(report, "confusion");
    if (classes > 0 && classes <= MOST_CLASSES_SHOWN) {
        print_blank_line();
        print_confusion(json_object_get(report, "classes"), json_object_get(report, "confusion"));
    }
}

static int eval(const arguments *args) {
    kf_model *model = load_model(args->operands[0]);
    kf_scorer *scorer;
    check(kf_scorer_new(model, &scorer, &failure));
    data *source = data_open(args, args->operands[1]);
    json_t *description = describe_model(model);
    size_t rows = rows_at_once(description, STREAM_ROWS);
    json_decref(description);
    while (data_next(source, rows)) {
        check(kf_scorer_add(scorer, source->table, run_without_bar(), &failure));
        progress_show("scoring", reader_progress(source->in));
    }
    char *text;
    check(kf_scorer_report(scorer, &text, &failure));
    json_t *report = parse_report(text);
    if (number_at(report, "rows") == 0)
        die("%s has no row with a value of \"%s\" to score.", source->name,
            text_at(report, "target"));
    show_result(args, report, print_summary);

    data_close(source);
    kf_scorer_free(scorer);
    kf_model_free(model);
    return EXIT_SUCCESS;
}

static const option_spec OPTIONS[] = {REPORT_OPTION, {0}};

const command eval_command = {
    .name = "eval",
    .usage = "MODEL DATA",
    .summary = "Score a model on rows whose target is known.",
    .least_operands = 2,
    .most_operands = 2,
    .options = OPTIONS,
    .reads_data = true,
    .reads_model = true,
    .run = eval,
};
