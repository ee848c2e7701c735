/* Every variant of every batch kernel, against double precision, at odd sizes and addresses. */
#include "kernels/kernels.h"
#include "support/support.h"

enum { GUARD = 17, MOST_BUFFERS = 16 };
static const float GUARD_VALUE = 12345;
static const size_t WIDTHS[] = {16, 32, 48, 80};
static const size_t COUNTS[] = {1, 2, 5, 7, 19};

static const kf_batch_kernels *kernels;
static kf_random random_source;
static struct {
    float *values;
    size_t count;
} buffers[MOST_BUFFERS];
static size_t buffer_count;

/* Random values in [low, high), unaligned and between guards. */
static float *guarded(size_t count, double low, double high) {
    float *values = malloc((count + 2 * GUARD) * sizeof *values);
    for (size_t i = 0; i < count + 2 * GUARD; i++)
        values[i] = GUARD_VALUE;
    for (size_t i = 0; i < count; i++)
        values[GUARD + i] = (float)(low + (high - low) * kf_random_uniform(&random_source));
    buffers[buffer_count].values = values;
    buffers[buffer_count++].count = count;
    return values + GUARD;
}

static float *copy_of(const float *values, size_t count) {
    return memcpy(guarded(count, 0, 0), values, count * sizeof *values);
}

static void release_buffers(void) {
    for (; buffer_count > 0; buffer_count--) {
        float *values = buffers[buffer_count - 1].values;
        for (size_t i = 0; i < GUARD; i++)
            assert_true(values[i] == GUARD_VALUE &&
                        values[GUARD + buffers[buffer_count - 1].count + i] == GUARD_VALUE);
        free(values);
    }
}

typedef void check(size_t rows, size_t inner, size_t width);

static void at_every_size(void **state) {
    check *const *run = *state;
    for (size_t set = 0; kf_kernels_at(set); set++) {
        kernels = kf_kernels_at(set)->batch;
        for (size_t size = 0; size < 4 * 5 * 5; size++) {
            (*run)(COUNTS[size % 5], COUNTS[size / 5 % 5], WIDTHS[size / 25]);
            release_buffers();
        }
    }
}

static void multiply(size_t rows, size_t inner, size_t width) {
    bool transposed = inner % 2;
    kf_matrix a = {guarded(rows * inner, -1, 1), rows, inner, transposed ? 1 : inner,
                   transposed ? rows : 1};
    float *b = guarded(inner * width, -1, 1);
    float *bias = rows % 2 ? guarded(width, -1, 1) : NULL;
    float *out = guarded(rows * width, -1, 1);
    kernels->multiply(out, a, b, bias, width);
    for (size_t at = 0; at < rows * width; at++) {
        double sum = bias ? bias[at % width] : 0;
        for (size_t k = 0; k < inner; k++)
            sum += (double)a.values[at / width * a.row_step + k * a.column_step] *
                   b[k * width + at % width];
        assert_near(out[at], sum, 1e-5);
    }
}

static void add_dots(size_t rows, size_t count, size_t width) {
    float *a = guarded(rows * width, -1, 1);
    float *b = guarded(count * width, -1, 1);
    float *bias = guarded(count, -1, 1);
    float *before = guarded(rows * count, -1, 1);
    float *out = copy_of(before, rows * count);
    kernels->add_dots(out, a, rows, b, bias, count, width);
    for (size_t at = 0; at < rows * count; at++) {
        double sum = (double)before[at] + bias[at % count];
        for (size_t j = 0; j < width; j++)
            sum += (double)a[at / count * width + j] * b[at % count * width + j];
        assert_near(out[at], sum, 1e-5);
    }
}

enum { SLOTS = 7 };

/* How much of a table's row goes into one row of cells. */
static double share_of_slot(kf_cells cells, size_t row, size_t slot) {
    double share = 0;
    for (size_t cell = row * cells.features; cell < (row + 1) * cells.features; cell++)
        share += (cells.slot[cell] == slot) * (1 - (double)cells.fraction[cell]) +
                 (cells.slot[cell] + 1 == slot) * (double)cells.fraction[cell];
    return share;
}

static void look_up_and_spread(size_t rows, size_t features, size_t width) {
    uint32_t slot[19 * 19];
    for (size_t cell = 0; cell < rows * features; cell++)
        slot[cell] = (uint32_t)kf_random_below(&random_source, SLOTS - 1);
    kf_cells cells = {slot, guarded(rows * features, 0, 1), rows, features};
    float *table = guarded(SLOTS * width, -1, 1);
    float *bias = guarded(width, -1, 1);
    float *out = guarded(rows * width, -1, 1);
    kernels->look_up(out, cells, table, bias, width);
    for (size_t at = 0; at < rows * width; at++) {
        double sum = bias[at % width];
        for (size_t s = 0; s < SLOTS; s++)
            sum += share_of_slot(cells, at / width, s) * table[s * width + at % width];
        assert_near(out[at], sum, 2e-5);
    }
    float *gradient = copy_of(table, SLOTS * width);
    float *delta = guarded(rows * width, -1, 1);
    kernels->spread(gradient, cells, delta, width);
    for (size_t at = 0; at < SLOTS * width; at++) {
        double sum = table[at];
        for (size_t i = 0; i < rows; i++)
            sum += share_of_slot(cells, i, at / width) * delta[i * width + at % width];
        assert_near(gradient[at], sum, 1e-4);
    }
}

static double silu(double x) {
    return x / (1 + exp(-x));
}

static void activate(size_t rows, size_t reach, size_t width) {
    size_t count = rows * width;
    float *x = guarded(count, -5.0 * (double)reach, 5.0 * (double)reach);
    float *plain = copy_of(x, count);
    float *learning = copy_of(x, count);
    float *derivative = guarded(count, 0, 0);
    kernels->activate(plain, count);
    kernels->activate_to_learn(learning, derivative, count);
    for (size_t j = 0; j < count; j++) {
        double tolerance = 1e-5 * fabs(silu(x[j])) + 1e-12;
        assert_near(plain[j], silu(x[j]), tolerance);
        assert_near(learning[j], silu(x[j]), tolerance);
        assert_near(derivative[j], (silu(x[j] + 1e-5) - silu(x[j] - 1e-5)) / 2e-5, 2e-5);
    }
}

static void smelu(size_t rows, size_t reach, size_t width) {
    size_t count = rows * width;
    float *x = guarded(count, -(double)reach, (double)reach);
    float *out = copy_of(x, count);
    float *derivative = guarded(count, 0, 0);
    kernels->smelu(out, derivative, count);
    for (size_t j = 0; j < count; j++) {
        double at = x[j];
        assert_near(out[j], at < -2 ? 0 : at < 2 ? pow(at + 2, 2) / 8 : at, 1e-6 * (1 + fabs(at)));
        assert_near(derivative[j], at < -2 ? 0 : at < 2 ? (at + 2) / 4 : 1, 1e-6);
    }
}

static void exponentiate(size_t rows, size_t reach, size_t width) {
    float *x = guarded(rows * width, -10.0 * (double)reach, 10.0 * (double)reach);
    float *out = copy_of(x, rows * width);
    kernels->exponentiate(out, rows * width);
    for (size_t j = 0; j < rows * width; j++)
        assert_near(out[j] / exp(fmin(fmax(x[j], -60), 60)), 1, 1e-5);
}

static void pass_back(size_t rows, size_t unused, size_t width) {
    (void)unused;
    float *before = guarded(rows * width, -1, 1);
    float *delta = copy_of(before, rows * width);
    float *derivative = guarded(rows * width, -1, 1);
    float *sums = guarded(width, -1, 1);
    kernels->pass_back(delta, derivative, sums, rows, width);
    for (size_t j = 0; j < width; j++) {
        double sum = 0;
        for (size_t at = j; at < rows * width; at += width) {
            sum += (double)before[at] * derivative[at];
            assert_near(delta[at], (double)before[at] * derivative[at], 1e-7);
        }
        assert_near(sums[j], sum, 1e-5);
    }
}

static double normaliser(const kf_step *step, double power, double square) {
    return step->adaptive ? 1 / sqrt(step->memory * power + (1 - (double)step->memory) * square)
                          : 1;
}

static void step(size_t rows, size_t unused, size_t width) {
    (void)unused;
    kf_step plan = {0.1F, 0.9F, 0.8F, 0.7F, rows % 2};
    float *before = guarded(4 * width, 0.1, 1);
    float *after = copy_of(before, 4 * width);
    kernels->step(after, after + width, after + 2 * width, after + 3 * width, width, &plan);
    for (size_t j = 0; j < width; j++) {
        double gradient = before[width + j];
        double mean = 0.8 * before[2 * width + j] + 0.2 * gradient;
        double scale = normaliser(&plan, before[3 * width + j], gradient * gradient);
        assert_near(after[j], 0.9 * before[j] - 0.1 * mean * scale, 2e-4);
        assert_true(after[width + j] == 0);
        assert_near(after[2 * width + j], mean, 1e-6);
        assert_near(after[3 * width + j], 0.7 * before[3 * width + j] + 0.3 * gradient * gradient,
                    1e-6);
    }
}

/* How much increment i lifts knot k. */
static double lift(const kf_curve *curve, size_t i, size_t k) {
    return (k >= i) - (double)curve->above[i];
}

/* Works from the definition, with none of the kernel's running sums. */
static void check_unit(const kf_curve *before, const kf_curve *after, size_t unit,
                       const kf_step *slope, const kf_step *spline_rate) {
    const float *gradient = before->gradient + unit;
    double increment[19] = {0};
    double along_slope = 0;
    double square = 0;
    for (size_t i = 0; i < before->knots; i++) {
        for (size_t k = 0; k < before->knots; k++)
            increment[i] += before->gain[i] * lift(before, i, k) * gradient[k * before->width];
        square += increment[i] * increment[i] / (double)before->knots;
        along_slope += (double)before->basis[i] * gradient[i * before->width];
    }
    double new_slope = (double)slope->keep * before->slope[unit] -
                       slope->rate * along_slope *
                           normaliser(slope, before->slope_power[unit], along_slope * along_slope);
    assert_near(after->slope[unit], new_slope, 1e-3);
    for (size_t k = 0; k < before->knots; k++) {
        size_t at = k * before->width + unit;
        double change = (double)before->jaggedness * before->own[k] * before->gradient[at];
        for (size_t i = 0; i < before->knots; i++)
            change += lift(before, i, k) * increment[i];
        double bent =
            spline_rate->keep *
                (before->table[at] - (double)before->slope[unit] * before->basis[k]) -
            spline_rate->rate * change * normaliser(slope, before->spline_power[unit], square);
        assert_near(after->table[at], new_slope * before->basis[k] + bent, 2e-3);
        assert_near(after->gradient[at], (double)slope->momentum * before->gradient[at], 1e-6);
    }
}

static void step_curve(size_t rows, size_t knots, size_t width) {
    kf_step slope = {0.1F, 0.9F, 0.8F, 0.7F, rows % 2};
    kf_step spline_rate = {.rate = 0.05F, .keep = 0.6F};
    kf_curve before = {.knots = knots, .width = width, .jaggedness = 0.5F};
    before.basis = guarded(knots, -1, 1);
    before.above = guarded(knots, 0, 1);
    before.gain = guarded(knots, 0, 1);
    before.own = guarded(knots, 0, 1);
    kf_curve after = before;
    after.table = copy_of(before.table = guarded(knots * width, -1, 1), knots * width);
    after.gradient = copy_of(before.gradient = guarded(knots * width, -1, 1), knots * width);
    after.slope = copy_of(before.slope = guarded(width, -1, 1), width);
    after.slope_power = copy_of(before.slope_power = guarded(width, 0.1, 1), width);
    after.spline_power = copy_of(before.spline_power = guarded(width, 0.1, 1), width);
    kernels->step_curve(&after, &slope, &spline_rate);
    for (size_t unit = 0; unit < width; unit++)
        check_unit(&before, &after, unit, &slope, &spline_rate);
}

/* Windows has no setenv. */
static void force_kernels(const char *name) {
    static char line[64];
    snprintf(line, sizeof line, "KEEPFIT_KERNELS=%s", name);
    putenv(line);
}

static void the_environment_forces_a_set(void **state) {
    (void)state;
    const kf_kernels *chosen = NULL;
    for (size_t set = 0; kf_kernels_at(set); set++) {
        print_message("checked: %s\n", kf_kernels_at(set)->name);
        force_kernels(kf_kernels_at(set)->name);
        assert_ok(kf_kernels_choose(&chosen, &last_error));
        assert_ptr_equal(chosen, kf_kernels_at(set));
    }
    const kf_kernels *best = chosen;
    force_kernels("mmx");
    assert_fails(kf_kernels_choose(&chosen, &last_error), KF_BAD_ARGUMENT, "\"mmx\"");
    force_kernels("");
    assert_ok(kf_kernels_choose(&chosen, &last_error));
    assert_ptr_equal(chosen, best);
}

#define KERNEL_TEST(name)                                   \
    {                                                       \
#name, at_every_size, .initial_state = &(check *) { \
            name                                            \
        }                                                   \
    }

int main(void) {
    const struct CMUnitTest tests[] = {
        KERNEL_TEST(multiply),
        KERNEL_TEST(add_dots),
        KERNEL_TEST(look_up_and_spread),
        KERNEL_TEST(activate),
        KERNEL_TEST(smelu),
        KERNEL_TEST(exponentiate),
        KERNEL_TEST(pass_back),
        KERNEL_TEST(step),
        KERNEL_TEST(step_curve),
        cmocka_unit_test(the_environment_forces_a_set),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
