/* Times each feature through the C interface, for the suite `interfaces`. It reads that suite's
 * files from the working folder, and prints a line of name, tab and milliseconds for each. */
#include "read/reader.h"
#include "support.h"

enum { FEW_ROWS = 100, COLUMNS = 15, FORECAST_STEPS = 28 };

static kf_error *const error = &bench_error;
static double started;

/* Ends the timing of one feature, or with NULL of what only prepares the next. */
static void lap(const char *feature) {
    if (feature)
        printf("%s\t%f\n", feature, 1000 * (seconds() - started));
    started = seconds();
}

typedef struct {
    reader *in;
    const kf_table *table;
    size_t rows;
} file;

static file read_file(const char *path) {
    file read;
    require(reader_open(path, &(reader_options){0}, &read.in, error));
    require(reader_next(read.in, READER_ALL_ROWS, &read.table, &read.rows, error));
    return read;
}

/* The cells of a row as text, with the target last. */
typedef struct {
    char room[COLUMNS + 1][64];
    const char *cell[COLUMNS + 1];
} row;

static void time_single_rows(const kf_model *model, file few) {
    static row rows[FEW_ROWS];
    for (size_t i = 0; i < FEW_ROWS; i++)
        for (size_t j = 0; j <= COLUMNS; j++) {
            snprintf(rows[i].room[j], sizeof rows[i].room[j], "%s", reader_cell(few.in, i, j));
            rows[i].cell[j] = rows[i].room[j];
        }
    lap(NULL);
    kf_workspace *workspace;
    require(kf_workspace_new(model, &workspace, error));
    for (size_t i = 0; i < FEW_ROWS; i++)
        require(
            kf_predict_row(model, NULL, rows[i].cell, COLUMNS, workspace, &(double){0}, 1, error));
    kf_workspace_free(workspace);
    lap("predict 100 single rows");
    kf_model *latest = NULL, *next;
    for (size_t i = 0; i < FEW_ROWS; i++, latest = next) {
        require(kf_learn_row(latest ? latest : model, NULL, rows[i].cell, COLUMNS, 0,
                             rows[i].cell[COLUMNS], &ONE_THREAD, &next, error));
        kf_model_free(latest);
    }
    kf_model_free(latest);
    lap("learn 100 single rows");
}

static void time_predicting(const kf_model *model, file first, file few) {
    size_t capacity = 3 * first.rows + (size_t)FEW_ROWS * (COLUMNS + 1);
    double *out = calloc(capacity, sizeof *out);
    require(out ? KF_OK : KF_NO_MEMORY);
    char *report;
    lap(NULL);
    require(kf_predict(model, first.table, NULL, &ONE_THREAD, out, capacity, error));
    lap("predict");
    require(kf_predict_interval(model, first.table, 0.9, &ONE_THREAD, out, capacity, error));
    lap("intervals");
    kf_explain_options options = {sizeof options, .contributions = out, .capacity = capacity};
    require(kf_explain(model, few.table, &options, &ONE_THREAD, &report, error));
    kf_free(report);
    lap("explain 100 rows");
    require(kf_monitor(model, first.table, &ONE_THREAD, &report, error));
    kf_free(report);
    lap("monitor");
    free(out);
}

static void time_learning_more(const kf_model *model, file batch) {
    kf_model *other = trained(batch.table, "target=y"), *updated, *merged;
    lap(NULL);
    require(kf_update(model, batch.table, NULL, &ONE_THREAD, &updated, NULL, error));
    lap("update with a tenth more");
    require(kf_merge((const kf_model *[]){model, other}, 2, &ONE_THREAD, &merged, NULL, error));
    lap("merge");
    kf_model_free(other);
    kf_model_free(updated);
    kf_model_free(merged);
}

static void time_storing(const kf_model *model) {
    void *source;
    kf_model *loaded;
    lap(NULL);
    require(kf_export(model, "c", &source, &(size_t){0}, error));
    lap("export as C");
    require(kf_model_save(model, "model.kf", error));
    lap("save");
    require(kf_model_load("model.kf", &loaded, error));
    lap("load");
    kf_free(source);
    kf_model_free(loaded);
}

static void time_forecasting(file sales) {
    kf_model *model = trained(sales.table, "target=y\neffort=fast");
    kf_forecast_options options = {sizeof options, FORECAST_STEPS};
    kf_forecasts *forecasts;
    lap(NULL);
    require(kf_forecast(model, &options, &ONE_THREAD, &forecasts, error));
    lap("forecast 28 steps");
    kf_forecasts_free(forecasts);
    kf_model_free(model);
}

int main(void) {
    file first = read_file("first.csv"), batch = read_file("batch.csv");
    file few = read_file("few.csv"), sales = read_file("sales.csv");
    lap(NULL);
    kf_model *model = trained(first.table, "target=y");
    lap("train");
    time_single_rows(model, few);
    time_predicting(model, first, few);
    time_learning_more(model, batch);
    time_storing(model);
    time_forecasting(sales);
    kf_model_free(model);
    reader_close(first.in);
    reader_close(batch.in);
    reader_close(few.in);
    reader_close(sales.in);
    return 0;
}
