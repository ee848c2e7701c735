/* Trains on one batch of made-up rentals, updates with a warmer one, and predicts a row.
 *
 *     cc keep_learning.c $(pkg-config --cflags --libs keepfit) && ./a.out rentals.kf */
#include <stdio.h>
#include <stdlib.h>

#include <keepfit.h>

enum { ROWS = 400 };

typedef struct {
    double temperature;
    const char *weather;
    double rentals;
} day;

static kf_error error = {.size = sizeof error};

static void check(kf_status status) {
    if (status != KF_OK) {
        fprintf(stderr, "%s\n", error.message);
        exit(EXIT_FAILURE);
    }
}

/* Ten rentals a degree, and half as many in the rain. */
static void make_days(day *days, double coldest) {
    for (int i = 0; i < ROWS; i++) {
        double temperature = coldest + 15.0 * (i * 37 % 101) / 101;
        int rain = i % 3 == 0;
        days[i] = (day){temperature, rain ? "rain" : "dry", temperature * (rain ? 5 : 10)};
    }
}

/* The table borrows the values where they lie, a struct apart. */
static kf_table *table_of(const day *days) {
    const kf_column columns[] = {
        {sizeof(kf_column), "temperature", KF_FLOAT64, &days->temperature, sizeof(day)},
        {sizeof(kf_column), "weather", KF_TEXT, &days->weather, sizeof(day)},
        {sizeof(kf_column), "rentals", KF_FLOAT64, &days->rentals, sizeof(day)},
    };
    kf_table *table;
    check(kf_table_new(ROWS, &table, &error));
    for (size_t j = 0; j < sizeof columns / sizeof *columns; j++)
        check(kf_table_add_column(table, &columns[j], &error));
    return table;
}

static void train(const char *path, const day *days) {
    kf_settings *settings;
    check(kf_settings_new(&settings, &error));
    check(kf_settings_set(settings, "target", "rentals", &error));
    kf_table *table = table_of(days);
    kf_model *model;
    check(kf_train(table, NULL, settings, NULL, &model, NULL, &error));
    check(kf_model_save(model, path, &error));
    kf_model_free(model);
    kf_table_free(table);
    kf_settings_free(settings);
}

static void update(const char *path, const day *days) {
    kf_table *table = table_of(days);
    check(kf_update_file(path, table, NULL, NULL, NULL, &error));
    kf_table_free(table);
}

static void predict(const char *path, double temperature, const char *weather) {
    kf_model *model;
    kf_workspace *workspace;
    check(kf_model_load(path, &model, &error));
    check(kf_workspace_new(model, &workspace, &error));
    const double numbers[] = {temperature, 0};
    const char *texts[] = {NULL, weather};
    double rentals;
    check(kf_predict_row(model, numbers, texts, 2, workspace, &rentals, 1, &error));
    printf("%.0f degrees, %s: %.0f rentals\n", temperature, weather, rentals);
    kf_workspace_free(workspace);
    kf_model_free(model);
}

int main(int argc, char **argv) {
    const char *path = argc > 1 ? argv[1] : "rentals.kf";
    day days[ROWS];
    make_days(days, 0);
    train(path, days);
    make_days(days, 15); /* the first batch is gone */
    update(path, days);
    predict(path, 8, "dry");
    predict(path, 24, "rain");
    return EXIT_SUCCESS;
}
