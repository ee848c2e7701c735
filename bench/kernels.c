/* The dense kernel against the processor's multiply-add peak, and a whole training run against the
 * plain kernels. Everything is measured in this run, in processor time on one thread. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/random.h"
#include "kernels/kernels.h"

enum { BATCH = 128, MOST_WIDTH = 96, CHAINS = 12, TRIES = 15, ROWS = 10000, COLUMNS = 16 };

static double seconds(void) {
    return (double)clock() / CLOCKS_PER_SEC;
}

/* Independent chains of multiply-adds, enough to hide their latency. Each instruction set needs a
 * function of its own, with the same body. It returns the operations done. */
#define PEAK_BODY(lanes, multiply_add)                                       \
    typedef float vec __attribute__((vector_size((lanes) * sizeof(float)))); \
    static volatile float seed = 0.5F;                                       \
    enum { ROUNDS = 1000000 };                                               \
    vec half = seed - (vec){0};                                              \
    vec sum[CHAINS];                                                         \
    for (int c = 0; c < CHAINS; c++)                                         \
        sum[c] = half + (float)c;                                            \
    for (int round = 0; round < ROUNDS; round++) {                           \
        _Pragma("GCC unroll 12") for (int c = 0; c < CHAINS; c++) sum[c] =   \
            multiply_add(sum[c], half, half);                                \
    }                                                                        \
    for (int c = 1; c < CHAINS; c++)                                         \
        sum[0] += sum[c];                                                    \
    seed = sum[0][0] / (2 * CHAINS);                                         \
    return 2.0 * (lanes)*CHAINS * ROUNDS

#if defined(__x86_64__)
#include <immintrin.h>
#define BASELINE_MULTIPLY_ADD(a, b, c) ((a) * (b) + (c))

__attribute__((target("avx2,fma"))) static double peak_avx2(void) {
    PEAK_BODY(8, _mm256_fmadd_ps);
}

__attribute__((target("avx512f"))) static double peak_avx512(void) {
    PEAK_BODY(16, _mm512_fmadd_ps);
}
#elif defined(__aarch64__)
#include <arm_neon.h>
#define BASELINE_MULTIPLY_ADD(a, b, c) vfmaq_f32(c, a, b)
#else
#define BASELINE_MULTIPLY_ADD(a, b, c) ((a) * (b) + (c))
#endif

static double peak_baseline(void) {
    PEAK_BODY(4, BASELINE_MULTIPLY_ADD);
}

static double run_peak(const kf_kernels *kernels) {
#if defined(__x86_64__)
    if (strcmp(kernels->name, "avx2") == 0)
        return peak_avx2();
    if (strcmp(kernels->name, "avx512") == 0)
        return peak_avx512();
#endif
    (void)kernels;
    return peak_baseline();
}

/* The three products of a dense layer: forward, the weights' gradient, and backward. */
static double run_layer(const kf_kernels *kernels, size_t width) {
    static _Alignas(64) float in[BATCH * MOST_WIDTH];
    static _Alignas(64) float out[BATCH * MOST_WIDTH];
    static _Alignas(64) float weights[MOST_WIDTH * MOST_WIDTH];
    size_t repeats = 200000 / (width * width);
    for (size_t repeat = 0; repeat < repeats; repeat++) {
        kernels->batch->multiply(out, (kf_matrix){in, BATCH, width, width, 1}, weights, weights,
                                 width);
        kernels->batch->multiply(weights, (kf_matrix){in, width, BATCH, 1, width}, out, NULL,
                                 width);
        kernels->batch->multiply(in, (kf_matrix){out, BATCH, width, width, 1}, weights, NULL,
                                 width);
    }
    return (double)(repeats * 3 * 2 * BATCH * width * width);
}

/* The best of several tries, since other work can only slow one down. Width 0 is the peak. */
static double gigaflops(const kf_kernels *kernels, size_t width) {
    double best = 0;
    for (int attempt = 0; attempt < TRIES; attempt++) {
        double start = seconds();
        double operations = width ? run_layer(kernels, width) : run_peak(kernels);
        best = fmax(best, operations / (seconds() - start) / 1e9);
    }
    return best;
}

static void require(kf_status status, const kf_error *error) {
    if (status == KF_OK)
        return;
    fprintf(stderr, "%s\n", error->message);
    exit(1);
}

static double training_seconds(const kf_kernels *kernels) {
    static double cells[ROWS][COLUMNS];
    kf_random random = {1};
    for (size_t i = 0; i < ROWS; i++) {
        for (size_t j = 1; j < COLUMNS; j++)
            cells[i][j] = kf_random_normal(&random);
        cells[i][0] =
            sin(2 * cells[i][1]) + cells[i][2] * cells[i][3] + 0.1 * kf_random_normal(&random);
    }
    kf_error error = {.size = sizeof error};
    kf_table *table;
    kf_settings *settings;
    kf_model *model;
    require(kf_table_new(ROWS, &table, &error), &error);
    require(kf_table_add_matrix(table, KF_FLOAT64, cells, COLUMNS, sizeof *cells, sizeof **cells,
                                NULL, &error),
            &error);
    require(kf_settings_new(&settings, &error), &error);
    require(kf_settings_parse(settings, "target=x0\neffort=fast\n", &error), &error);
    setenv("KEEPFIT_KERNELS", kernels->name, 1);
    double start = seconds();
    require(kf_train(table, NULL, settings, &(kf_run){sizeof(kf_run), 1}, &model, NULL, &error),
            &error);
    double taken = seconds() - start;
    kf_model_free(model);
    kf_settings_free(settings);
    kf_table_free(table);
    return taken;
}

int main(void) {
    double plain = training_seconds(kf_kernels_at(0));
    printf("| kernels | peak, GFLOP/s | dense layer of 32 | of 96 | training, times as fast as "
           "plain |\n");
    printf("|---|---|---|---|---|\n");
    for (size_t set = 1; kf_kernels_at(set); set++) {
        const kf_kernels *kernels = kf_kernels_at(set);
        double peak = gigaflops(kernels, 0);
        printf("| %s | %.0f | %.0f%% | %.0f%% | %.1f |\n", kernels->name, peak,
               100 * gigaflops(kernels, 32) / peak, 100 * gigaflops(kernels, MOST_WIDTH) / peak,
               plain / training_seconds(kernels));
    }
    return 0;
}
