/* What the benchmarks in C share. */
#ifndef KF_BENCH_SUPPORT_H
#define KF_BENCH_SUPPORT_H

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "base/random.h"
#include "keepfit.h"

/* The processor's time, so only for work on one thread. */
static inline double seconds(void) {
    return (double)clock() / CLOCKS_PER_SEC;
}

static kf_error bench_error = {.size = sizeof bench_error};
static const kf_run ONE_THREAD = {.size = sizeof ONE_THREAD, .threads = 1};

static inline void require(kf_status status) {
    if (status == KF_OK)
        return;
    fprintf(stderr, "%s\n", bench_error.message);
    exit(1);
}

static inline kf_model *trained(const kf_table *table, const char *lines) {
    kf_settings *settings;
    kf_model *model;
    require(kf_settings_new(&settings, &bench_error));
    require(kf_settings_parse(settings, lines, &bench_error));
    require(kf_train(table, NULL, settings, &ONE_THREAD, &model, NULL, &bench_error));
    kf_settings_free(settings);
    return model;
}

/* Fills `cells` with normal columns, but for the target x0, which depends on the next three. */
static inline kf_table *generated(float *cells, size_t rows, size_t columns) {
    kf_random random = {1};
    for (float *row = cells; row < cells + rows * columns; row += columns) {
        for (size_t j = 0; j < columns; j++)
            row[j] = (float)kf_random_normal(&random);
        row[0] = row[0] / 2 + sinf(2 * row[1]) + row[2] * row[3];
    }
    kf_table *table;
    require(kf_table_new(rows, &table, &bench_error));
    require(kf_table_add_matrix(table, KF_FLOAT32, cells, columns,
                                (ptrdiff_t)(columns * sizeof *cells), sizeof *cells, NULL,
                                &bench_error));
    return table;
}

#endif
