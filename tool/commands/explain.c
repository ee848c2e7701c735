#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fail.h"
#include "figures.h"
#include "layout.h"
#include "models.h"
#include "progress.h"
#include "records.h"
#include "result.h"

static void summarise(const arguments *args, const json_t *report) {
    print_line(stdout, "How far each column moves %s%s, on average over %s:",
               option(args, "against") ? "the change in " : "",
               length_at(report, "classes") ? "the probabilities" : "the prediction",
               counted(number_at(report, "rows"), "row", "rows").text);
    print_blank_line();
    grid table = {.columns = 3, .left_columns = 1};
    grid_add(&table, "column");
    grid_add(&table, "importance");
    grid_add(&table, "share");
    for (size_t i = 0; i < length_at(report, "importances"); i++) {
        const json_t *column = json_array_get(json_object_get(report, "importances"), i);
        grid_add(&table, "%s", text_at(column, "name"));
        grid_add(&table, "%s", rounded(number_at(column, "importance")).text);
        grid_add(&table, "%s", percent(number_at(column, "share")).text);
    }
    grid_print(&table);
}

/* The names of what contributes: the columns, and then the topics of any history. */
static json_t *contributors_of(const kf_model *model, bool is_change) {
    json_t *description = describe_model(model), *names = need(json_array());
    for (size_t j = 0; j < length_at(description, "columns"); j++)
        json_array_append(
            names,
            json_object_get(json_array_get(json_object_get(description, "columns"), j), "name"));
    if (!is_change)
        json_array_extend(names, json_object_get(json_object_get(description, "series"), "topics"));
    json_decref(description);
    return names;
}

static records *open_contributions(const arguments *args, const kf_model *model,
                                   const json_t *columns, const data *source) {
    records *out = records_open(option(args, "output"), NULL);
    records_keep_columns(out, args, source);
    if (kf_model_class(model, 0))
        records_column(out, TEXTS, "class");
    records_column(out, NUMBERS, option(args, "against") ? "change" : "prediction");
    records_column(out, NUMBERS, "base");
    for (size_t j = 0; j < json_array_size(columns); j++)
        records_column(out, NUMBERS, "from_%s", json_string_value(json_array_get(columns, j)));
    return out;
}

/* Such as: awful (-0.42), not (-0.2) */
static void write_words(records *out, const json_t *words) {
    char text[1024] = "";
    for (size_t i = 0, used = 0; i < json_array_size(words); i++, used = strlen(text)) {
        const json_t *each = json_array_get(words, i);
        if (used + strlen(text_at(each, "word")) + 40 < sizeof text)
            snprintf(text + used, sizeof text - used, "%s%s (%+.2g)", used ? ", " : "",
                     text_at(each, "word"), number_at(each, "effect"));
    }
    records_text(out, text);
}

/* A line for each row and output. The words stand on that of the predicted class. */
static void write_contributions(records *out, const kf_model *model, size_t columns,
                                const data *source, const double *values, const json_t *words) {
    size_t outputs = kf_model_outputs(model);
    const char *name;
    json_t *texts = json_object_get(words, "columns"), *rows;
    json_object_foreach (texts, name, rows)
        records_column(out, TEXTS, "words_%s", name);
    for (size_t line = 0; line < source->rows * outputs; line++, values += columns + 1) {
        records_keep_cells(out, source, line / outputs);
        if (kf_model_class(model, 0))
            records_text(out, kf_model_class(model, line % outputs));
        double sum = 0;
        for (size_t j = 0; j <= columns; j++)
            sum += values[j];
        records_number(out, sum);
        records_number(out, values[columns]);
        for (size_t j = 0; j < columns; j++)
            records_number(out, values[j]);
        const json_t *predicted = json_array_get(json_object_get(words, "outputs"), line / outputs);
        json_object_foreach (texts, name, rows)
            write_words(out, (size_t)json_number_value(predicted) == line % outputs
                                 ? json_array_get(rows, line / outputs)
                                 : NULL);
    }
    records_finish(out);
}

static int explain(const arguments *args) {
    const char *path = option(args, "output");
    if (option(args, "keep") && !path)
        die_usage("--keep goes with -o OUT.");
    bool prints_rows = path && strcmp(path, "-") == 0;
    if (prints_rows && option(args, "json"))
        die_usage("--json and -o - cannot share standard output.");
    kf_model *model = load_model(args->operands[0]);
    kf_model *earlier = option(args, "against") ? load_model(option(args, "against")) : NULL;
    data *source = data_load(args, args->operands[1]);
    json_t *columns = contributors_of(model, earlier != NULL);
    records *out = path ? open_contributions(args, model, columns, source) : NULL;

    kf_explain_options options = {sizeof options, earlier};
    options.capacity = source->rows * kf_model_outputs(model) * (json_array_size(columns) + 1);
    if (out)
        options.contributions = need(calloc(options.capacity + 1, sizeof(double)));
    char *report;
    check(kf_explain(model, source->table, &options, run_with_bar(), &report, &failure));
    progress_clear();
    json_t *result = parse_report(report);
    if (out)
        write_contributions(out, model, json_array_size(columns), source, options.contributions,
                            json_object_get(result, "words"));
    json_object_del(result, "words");
    show_result(args, result, prints_rows ? NULL : summarise);

    free(options.contributions);
    json_decref(columns);
    data_close(source);
    kf_model_free(earlier);
    kf_model_free(model);
    return EXIT_SUCCESS;
}

static const option_spec OPTIONS[] = {
    {"output", "OUT", "also write each row's contributions to this CSV or .parquet file", WRITES},
    {"keep", "COL", "copy this column of DATA to OUT; may be repeated", REPEATS},
    {"against", "OLD_MODEL", "explain how the predictions changed from this model's", READS},
    REPORT_OPTION,
    {0},
};

const command explain_command = {
    .name = "explain",
    .usage = "MODEL DATA [-o OUT]",
    .summary = "Show how much each column matters, overall or for each row.",
    .least_operands = 2,
    .most_operands = 2,
    .options = OPTIONS,
    .reads_data = true,
    .reads_model = true,
    .run = explain,
};
