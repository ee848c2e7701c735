#include <stdlib.h>

#include "fail.h"
#include "models.h"
#include "progress.h"
#include "result.h"
#include "spread.h"

/* With very many classes, fewer rows are predicted at a time. */
enum { MOST_NUMBERS = 1 << 20 };

typedef struct {
    kf_model *model;
    kf_workspace *workspace;
    kf_spread spread;
    size_t width, rows; /* the shape of `numbers` */
    double *numbers;
    json_t *mentioned; /* the keys are the columns whose new categories have had a notice */
} predictor;

static predictor predictor_new(const char *path, kf_spread spread) {
    predictor p = {.model = load_model(path), .spread = spread, .mentioned = need(json_object())};
    check(kf_workspace_new(p.model, &p.workspace, &failure));
    p.width = kf_model_outputs(p.model) + spread_columns(&spread);
    p.rows = p.width * STREAM_ROWS <= MOST_NUMBERS ? STREAM_ROWS : MOST_NUMBERS / p.width + 1;
    p.numbers = need(calloc(p.rows * p.width, sizeof *p.numbers));
    return p;
}

static void predictor_free(predictor *p) {
    json_decref(p->mentioned);
    spread_free(&p->spread);
    free(p->numbers);
    kf_workspace_free(p->workspace);
    kf_model_free(p->model);
}

static void predict_table(const predictor *p, const kf_table *table) {
    size_t capacity = p->rows * p->width;
    const kf_run *run = run_without_bar();
    if (spread_columns(&p->spread) > 0)
        check(kf_predict_spread(p->model, table, &p->spread, run, p->numbers, capacity, &failure));
    else
        check(kf_predict(p->model, table, p->workspace, run, p->numbers, capacity, &failure));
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
}

static void write_rows(const predictor *p, const data *source, records *out) {
    for (size_t row = 0; row < source->rows; row++) {
        const double *numbers = p->numbers + row * p->width;
        records_keep_cells(out, source, row);
        if (kf_model_class(p->model, 0))
            records_text(out, kf_model_class(p->model, kf_model_decide(p->model, numbers)));
        for (size_t k = 0; k < p->width; k++)
            records_number(out, numbers[k]);
    }
}

static int predict(const arguments *args) {
    predictor p = predictor_new(args->operands[0], spread_from(args));
    data *source = data_open(args, args->operands[1]);
    records *out =
        records_open(option(args, "output"), option(args, "json") ? "predictions" : NULL);
    data_next(source, p.rows);
    records_keep_columns(out, args, source);
    name_columns(&p, out);
    do {
        predict_table(&p, source->table);
        mention_new_categories(&p, source->table);
        write_rows(&p, source, out);
        if (!records_are_on_screen(out))
            progress_show("predicting", reader_progress(source->in));
    } while (data_next(source, p.rows));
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
