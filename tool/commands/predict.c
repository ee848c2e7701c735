#include <stdlib.h>

#include "fail.h"
#include "models.h"
#include "progress.h"
#include "result.h"
#include "spread.h"

/* With very many classes, fewer rows are predicted at a time. */
enum { MOST_NUMBERS = 1 << 20, MOST_REASONS = 20 };

typedef struct {
    kf_model *model;
    json_t *description;
    kf_workspace *workspace;
    kf_spread spread;
    size_t width, reason_count; /* for each row */
    double *numbers;
    kf_reason *reasons;
    json_t *mentioned; /* the keys are the columns whose new categories have had a notice */
} predictor;

static predictor predictor_new(const arguments *args) {
    predictor p = {.spread = spread_from(args),
                   .reason_count = option_count(args, "reasons", 1, MOST_REASONS),
                   .mentioned = need(json_object())};
    p.model = load_model(args->operands[0]);
    p.description = describe_model(p.model);
    check(kf_workspace_new(p.model, &p.workspace, &failure));
    p.width = kf_model_outputs(p.model) + spread_columns(&p.spread);
    return p;
}

static void predictor_free(predictor *p) {
    json_decref(p->mentioned);
    json_decref(p->description);
    spread_free(&p->spread);
    free(p->numbers);
    free(p->reasons);
    kf_workspace_free(p->workspace);
    kf_model_free(p->model);
}

/* Without a memory, reasons compare a row with the others given, which must then be all. */
static size_t rows_for(const predictor *p) {
    if (p->reason_count > 0 && number_at(p->description, "memory_bytes") == 0)
        return READER_ALL_ROWS;
    return rows_at_once(p->description, p->width * STREAM_ROWS <= MOST_NUMBERS
                                            ? STREAM_ROWS
                                            : MOST_NUMBERS / p->width + 1);
}

static void predict_table(predictor *p, const data *source) {
    size_t capacity = source->rows * p->width, reasons = source->rows * p->reason_count;
    const kf_run *run = run_without_bar();
    p->numbers = need(realloc(p->numbers, (capacity + 1) * sizeof *p->numbers));
    p->reasons = need(realloc(p->reasons, (reasons + 1) * sizeof *p->reasons));
    if (spread_columns(&p->spread) > 0)
        check(kf_predict_spread(p->model, source->table, &p->spread, run, p->numbers, capacity,
                                &failure));
    else
        check(
            kf_predict(p->model, source->table, p->workspace, run, p->numbers, capacity, &failure));
    if (reasons > 0)
        check(kf_reasons(p->model, source->table, p->reason_count, run, p->reasons, reasons,
                         &failure));
}

static void mention_new_categories(const predictor *p, const kf_table *table) {
    char *text;
    check(kf_new_categories(p->model, table, run_without_bar(), &text, &failure));
    json_t *report = parse_report(text);
    for (size_t j = 0; j < length_at(report, "columns"); j++) {
        const json_t *column = json_array_get(json_object_get(report, "columns"), j);
        const char *name = text_at(column, "name");
        if (!json_object_get(p->mentioned, name))
            notice("Column \"%s\" has categories new to the model, such as \"%s\".", name,
                   text_at(column, "example"));
        json_object_set_new(p->mentioned, name, json_null());
    }
    json_decref(report);
}

static void name_columns(const predictor *p, records *out) {
    records_column(out, kf_model_class(p->model, 0) ? TEXTS : NUMBERS, "prediction");
    for (size_t k = 0; kf_model_class(p->model, k); k++)
        records_column(out, NUMBERS, "p_%s", kf_model_class(p->model, k));
    name_spread_columns(&p->spread, out);
    for (size_t i = 1; i <= p->reason_count; i++) {
        records_column(out, TEXTS, "reason_%zu", i);
        records_column(out, TEXTS, "value_%zu", i);
        records_column(out, NUMBERS, "effect_%zu", i);
    }
}

static void write_reason(const predictor *p, kf_reason reason, const data *source, size_t row,
                         records *out) {
    const json_t *columns = json_object_get(p->description, "columns");
    const char *name = text_at(json_array_get(columns, (size_t)reason.column), "name");
    size_t column;
    records_text(out, name);
    records_text(out, reason.column >= 0 && reader_find(source->in, name, &column)
                          ? reader_cell(source->in, row, column)
                          : "");
    records_number(out, reason.effect);
}

static void write_rows(const predictor *p, const data *source, records *out) {
    for (size_t row = 0; row < source->rows; row++) {
        const double *numbers = p->numbers + row * p->width;
        records_keep_cells(out, source, row);
        if (kf_model_class(p->model, 0))
            records_text(out, kf_model_class(p->model, kf_model_decide(p->model, numbers)));
        for (size_t k = 0; k < p->width; k++)
            records_number(out, numbers[k]);
        for (size_t i = 0; i < p->reason_count; i++)
            write_reason(p, p->reasons[row * p->reason_count + i], source, row, out);
    }
}

static int predict(const arguments *args) {
    predictor p = predictor_new(args);
    data *source = data_open(args, args->operands[1]);
    records *out =
        records_open(option(args, "output"), option(args, "json") ? "predictions" : NULL);
    data_next(source, rows_for(&p));
    records_keep_columns(out, args, source);
    name_columns(&p, out);
    do {
        predict_table(&p, source);
        mention_new_categories(&p, source->table);
        write_rows(&p, source, out);
        if (!records_are_on_screen(out))
            progress_show("predicting", reader_progress(source->in));
    } while (data_next(source, rows_for(&p)));
    records_finish(out);
    data_close(source);
    predictor_free(&p);
    return EXIT_SUCCESS;
}

static const option_spec OPTIONS[] = {
    {"output", "OUT", "the CSV or .parquet file to write (default: standard output)", WRITES},
    {"keep", "COL", "copy this column of DATA to the output; may be repeated", REPEATS},
    INTERVAL_OPTION,
    QUANTILE_OPTION,
    {"reasons", "N", "add the N columns that moved each prediction most, with their values"},
    {0},
};

const command predict_command = {
    .name = "predict",
    .usage = "MODEL DATA [-o OUT]",
    .summary = "Write a prediction for each row, as CSV or Parquet.",
    .least_operands = 2,
    .most_operands = 2,
    .options = OPTIONS,
    .reads_data = true,
    .reads_model = true,
    .run = predict,
};
