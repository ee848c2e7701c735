/* Each kernel against its limit, and a whole training run against the plain kernels. The limit of a
 * dense layer is the processor's peak of multiply-adds. That of the first layer's kernels is the
 * rate at which memcpy moves a table of the same size. Everything is measured in this run. */
#include <string.h>

#include "kernels/kernels.h"
#include "support.h"

enum { BATCH = 128, MOST_WIDTH = 96, CHAINS = 12, TRIES = 15, ROWS = 10000, COLUMNS = 16 };

/* A first layer. */
enum { FEATURES = 32, KNOTS = 64, WIDTH = 32, ENTRIES = FEATURES * KNOTS * WIDTH, REPEATS = 200 };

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

static double run_narrow_layer(const kf_kernels *kernels) {
    return run_layer(kernels, WIDTH);
}

static double run_wide_layer(const kf_kernels *kernels) {
    return run_layer(kernels, MOST_WIDTH);
}

/* The functions that follow return the floats of tables that they read or wrote. */
static _Alignas(64) float table[ENTRIES], gradient[ENTRIES], hidden[BATCH * WIDTH];

static double run_copy(const kf_kernels *kernels) {
    (void)kernels;
    void *(*volatile copy)(void *, const void *, size_t) = memcpy; /* so that none is left out */
    for (int repeat = 0; repeat < REPEATS; repeat++)
        copy(gradient, table, sizeof table);
    return 2.0 * REPEATS * ENTRIES;
}

static kf_cells random_cells(void) {
    static uint32_t slot[BATCH * FEATURES];
    static float fraction[BATCH * FEATURES];
    kf_random random = {1};
    for (size_t cell = 0; cell < (size_t)BATCH * FEATURES; cell++) {
        slot[cell] = (uint32_t)(cell % FEATURES * KNOTS + kf_random_below(&random, KNOTS - 1));
        fraction[cell] = 0.5F;
    }
    return (kf_cells){slot, fraction, BATCH, FEATURES};
}

static double run_look_up(const kf_kernels *kernels) {
    kf_cells cells = random_cells();
    for (int repeat = 0; repeat < REPEATS; repeat++)
        kernels->batch->look_up(hidden, cells, table, table, WIDTH);
    return 2.0 * REPEATS * BATCH * FEATURES * WIDTH;
}

static double run_spread(const kf_kernels *kernels) {
    kf_cells cells = random_cells();
    for (int repeat = 0; repeat < REPEATS; repeat++)
        kernels->batch->spread(gradient, cells, hidden, WIDTH);
    return 4.0 * REPEATS * BATCH * FEATURES * WIDTH;
}

static double run_curve_steps(const kf_kernels *kernels) {
    static float zeros[KNOTS], slope[WIDTH], slope_power[WIDTH], spline_power[WIDTH];
    kf_step step = {.keep = 1, .momentum = 0.9F, .adaptive = true};
    for (int repeat = 0; repeat < REPEATS; repeat++)
        for (size_t at = 0; at < ENTRIES; at += (size_t)KNOTS * WIDTH) {
            kf_curve curve = {KNOTS, WIDTH,      zeros,         zeros, zeros,       zeros,
                              0,     table + at, gradient + at, slope, slope_power, spline_power};
            kernels->batch->step_curve(&curve, &step, &step);
        }
    return 4.0 * REPEATS * ENTRIES;
}

typedef double workload(const kf_kernels *kernels);

/* The best of several tries, since other work can only slow one down. */
static double rate_of(workload *run, const kf_kernels *kernels) {
    double best = 0;
    for (int attempt = 0; attempt < TRIES; attempt++) {
        double start = seconds();
        double done = run(kernels);
        best = fmax(best, done / (seconds() - start));
    }
    return best;
}

static void print_share(workload *run, workload *limit, const kf_kernels *kernels) {
    printf(" %.0f%% |", 100 * rate_of(run, kernels) / rate_of(limit, kernels));
}

static double training_seconds(const kf_kernels *kernels) {
    static float cells[ROWS * COLUMNS];
    kf_table *rows = generated(cells, ROWS, COLUMNS);
    setenv("KEEPFIT_KERNELS", kernels->name, 1);
    double start = seconds();
    kf_model_free(trained(rows, "target=x0\neffort=fast"));
    double taken = seconds() - start;
    kf_table_free(rows);
    return taken;
}

int main(void) {
    double plain = training_seconds(kf_kernels_at(0));
    printf("| kernels | peak, GFLOP/s | dense layer of 32 | of 96 | look-up | its gradient | curve "
           "step | training, times as fast as plain |\n|---|---|---|---|---|---|---|---|\n");
    for (size_t set = 1; kf_kernels_at(set); set++) {
        const kf_kernels *kernels = kf_kernels_at(set);
        printf("| %s | %.0f |", kernels->name, rate_of(run_peak, kernels) / 1e9);
        print_share(run_narrow_layer, run_peak, kernels);
        print_share(run_wide_layer, run_peak, kernels);
        print_share(run_look_up, run_copy, kernels);
        print_share(run_spread, run_copy, kernels);
        print_share(run_curve_steps, run_copy, kernels);
        printf(" %.1f |\n", plain / training_seconds(kernels));
    }
    return 0;
}
