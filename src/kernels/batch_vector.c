/* The batch kernels on vectors. A function that takes `vectors` or `rows` is always given a
 * constant, so that its small arrays become registers. */
#include "kernels/batch.h"
#include "kernels/vector.h"

/* A tile of sums must leave registers for its operands: 32 in all with AVX-512, else 16. */
enum { TILE_ROWS = LANES == 16 ? 8 : 6, TILE_VECTORS = 2, TILE_WIDTH = TILE_VECTORS * LANES };

#define UNROLLED _Pragma("GCC unroll 8")

KF_INLINE void multiply_tile(float *out, kf_matrix a, const float *b, const float *bias,
                             size_t width, size_t rows, size_t vectors) {
    vec sum[TILE_ROWS][TILE_VECTORS];
    UNROLLED for (size_t i = 0; i < rows; i++) UNROLLED for (size_t v = 0; v < vectors; v++)
        sum[i][v] = bias ? load(bias + v * LANES) : splat(0);
    for (size_t k = 0; k < a.columns; k++)
        UNROLLED for (size_t i = 0; i < rows; i++) UNROLLED for (size_t v = 0; v < vectors; v++)
            sum[i][v] +=
            a.values[i * a.row_step + k * a.column_step] * load(b + k * width + v * LANES);
    UNROLLED for (size_t i = 0; i < rows; i++) UNROLLED for (size_t v = 0; v < vectors; v++)
        store(out + i * width + v * LANES, sum[i][v]);
}

KF_INLINE void multiply_rows(float *out, kf_matrix a, const float *b, const float *bias,
                             size_t width, size_t first, size_t rows) {
    a.values += first * a.row_step;
    out += first * width;
    size_t j = 0;
    for (; j + TILE_WIDTH <= width; j += TILE_WIDTH)
        multiply_tile(out + j, a, b + j, bias ? bias + j : NULL, width, rows, TILE_VECTORS);
    if (j < width)
        multiply_tile(out + j, a, b + j, bias ? bias + j : NULL, width, rows, 1);
}

static void multiply(float *out, kf_matrix a, const float *b, const float *bias, size_t width) {
    size_t i = 0;
    for (; i + TILE_ROWS <= a.rows; i += TILE_ROWS)
        multiply_rows(out, a, b, bias, width, i, TILE_ROWS);
    for (; i + 2 <= a.rows; i += 2)
        multiply_rows(out, a, b, bias, width, i, 2);
    if (i < a.rows)
        multiply_rows(out, a, b, bias, width, i, 1);
}

static void add_dots(float *out, const float *a, size_t rows, const float *b, const float *bias,
                     size_t count, size_t width) {
    for (size_t i = 0; i < rows; i++)
        for (size_t k = 0; k < count; k++) {
            vec sum = splat(0);
            for (size_t j = 0; j < width; j += LANES)
                sum += load(a + i * width + j) * load(b + k * width + j);
            out[i * count + k] += lane_sum(sum) + bias[k];
        }
}

/* As an integer, which leaves the vector units free. */
KF_INLINE bool is_zero(const float *value) {
    uint32_t bits;
    memcpy(&bits, value, sizeof bits);
    return bits == 0;
}

/* A network is usually 32 units wide, and a row of its table is read in one go. */
enum { ROW_VECTORS = LANES == 16 ? 2 : 4, ROW_WIDTH = ROW_VECTORS * LANES };

/* A category or a code lies on a slot, and so has no upper end; that goes by the column, so the
 * branch is predictable. */
KF_INLINE void look_up_part(float *out, const uint32_t *slot, const float *fraction,
                            size_t features, const float *table, const float *bias, size_t width,
                            size_t vectors) {
    vec sum[ROW_VECTORS];
    UNROLLED for (size_t v = 0; v < vectors; v++) sum[v] = load(bias + v * LANES);
    for (size_t f = 0; f < features; f++) {
        const float *entry = table + slot[f] * width;
        if (is_zero(fraction + f)) {
            UNROLLED for (size_t v = 0; v < vectors; v++) sum[v] += load(entry + v * LANES);
            continue;
        }
        vec t = splat(fraction[f]);
        UNROLLED for (size_t v = 0; v < vectors; v++) {
            vec lower = load(entry + v * LANES);
            sum[v] += lower + t * (load(entry + width + v * LANES) - lower);
        }
    }
    UNROLLED for (size_t v = 0; v < vectors; v++) store(out + v * LANES, sum[v]);
}

static void look_up(float *out, kf_cells cells, const float *table, const float *bias,
                    size_t width) {
    for (size_t i = 0; i < cells.rows; i++, out += width) {
        const uint32_t *slot = cells.slot + i * cells.features;
        const float *fraction = cells.fraction + i * cells.features;
        size_t j = 0;
        for (; j + ROW_WIDTH <= width; j += ROW_WIDTH)
            look_up_part(out + j, slot, fraction, cells.features, table + j, bias + j, width,
                         ROW_VECTORS);
        for (; j < width; j += LANES)
            look_up_part(out + j, slot, fraction, cells.features, table + j, bias + j, width, 1);
    }
}

KF_INLINE void spread_part(float *gradient, kf_cells cells, const float *delta, size_t width,
                           size_t vectors) {
    for (size_t i = 0; i < cells.rows; i++) {
        vec change[ROW_VECTORS];
        UNROLLED for (size_t v = 0; v < vectors; v++) change[v] =
            load(delta + i * width + v * LANES);
        for (size_t cell = i * cells.features; cell < (i + 1) * cells.features; cell++) {
            float *entry = gradient + cells.slot[cell] * width;
            if (is_zero(cells.fraction + cell)) {
                UNROLLED for (size_t v = 0; v < vectors; v++)
                    store(entry + v * LANES, load(entry + v * LANES) + change[v]);
                continue;
            }
            vec t = splat(cells.fraction[cell]);
            UNROLLED for (size_t v = 0; v < vectors; v++) {
                store(entry + v * LANES, load(entry + v * LANES) + (1 - t) * change[v]);
                store(entry + width + v * LANES, load(entry + width + v * LANES) + t * change[v]);
            }
        }
    }
}

static void spread(float *gradient, kf_cells cells, const float *delta, size_t width) {
    size_t j = 0;
    for (; j + ROW_WIDTH <= width; j += ROW_WIDTH)
        spread_part(gradient + j, cells, delta + j, width, ROW_VECTORS);
    for (; j < width; j += LANES)
        spread_part(gradient + j, cells, delta + j, width, 1);
}

static void activate(float *x, size_t width) {
    for (size_t j = 0; j < width; j += LANES)
        store(x + j, load(x + j) / (1 + exponential(-load(x + j))));
}

static void activate_to_learn(float *x, float *derivative, size_t width) {
    for (size_t j = 0; j < width; j += LANES) {
        vec value = load(x + j);
        vec gate = sigmoid(value);
        store(derivative + j, gate * (1 + value * (1 - gate)));
        store(x + j, gate * value);
    }
}

static void smelu(float *x, float *derivative, size_t width) {
    for (size_t j = 0; j < width; j += LANES) {
        vec value = load(x + j);
        vec slope = smaller(larger(value / 4 + 0.5F, splat(0)), splat(1));
        store(x + j, 2 * slope * slope + larger(value - 2, splat(0)));
        if (derivative)
            store(derivative + j, slope);
    }
}

static void pass_back(float *delta, const float *derivative, float *sums, size_t rows,
                      size_t width) {
    for (size_t j = 0; j < width; j += LANES) {
        vec sum = splat(0);
        for (size_t at = j; at < rows * width; at += width) {
            vec passed = load(delta + at) * load(derivative + at);
            store(delta + at, passed);
            sum += passed;
        }
        store(sums + j, sum);
    }
}

static void exponentiate(float *x, size_t width) {
    for (size_t j = 0; j < width; j += LANES)
        store(x + j, exponential(load(x + j)));
}

KF_INLINE vec normaliser(float *power, vec square, kf_step step) {
    vec mean_square = step.memory * load(power) + (1 - step.memory) * (square + KF_STEP_EPSILON);
    store(power, mean_square);
    return step.adaptive ? inverse_root_estimate(mean_square) : splat(1);
}

static void take_step(float *weights, float *gradient, float *mean, float *power, size_t width,
                      const kf_step *shared_step) {
    kf_step step = *shared_step; /* a copy, which the stores cannot alias */
    for (size_t j = 0; j < width; j += LANES) {
        vec g = load(gradient + j);
        vec m = step.momentum * load(mean + j) + ((1 - step.momentum) * g + KF_STEP_FLOOR);
        vec scale = normaliser(power + j, g * g, step);
        store(weights + j, step.keep * load(weights + j) - step.rate * scale * m);
        store(mean + j, m);
        store(gradient + j, splat(0));
    }
}

/* The sums over the knots are chains of dependent additions, so two vectors of units go side by
 * side. */
enum { CURVE_VECTORS = 2, CURVE_WIDTH = CURVE_VECTORS * LANES };

typedef struct {
    vec total, along_slope; /* of the gradient */
    vec mean_lift, square;  /* of the increments' gradients */
    vec lift[KF_MOST_KNOTS];
} curve_sums;

KF_INLINE void sum_gradient(const kf_curve *curve, const float *gradient, curve_sums *sums,
                            size_t vectors) {
    vec total[CURVE_VECTORS] = {0}, along_slope[CURVE_VECTORS] = {0};
    for (size_t k = 0; k < curve->knots; k++)
        UNROLLED for (size_t v = 0; v < vectors; v++) {
            vec g = load(gradient + k * curve->width + v * LANES);
            total[v] += g;
            along_slope[v] += curve->basis[k] * g;
        }
    UNROLLED for (size_t v = 0; v < vectors; v++) {
        sums[v].total = total[v];
        sums[v].along_slope = along_slope[v];
    }
}

KF_INLINE void find_lifts(const kf_curve *curve, float *gradient, float momentum, curve_sums *sums,
                          size_t vectors) {
    vec total[CURVE_VECTORS], later[CURVE_VECTORS], lifted[CURVE_VECTORS] = {0};
    vec mean_lift[CURVE_VECTORS] = {0}, square[CURVE_VECTORS] = {0};
    UNROLLED for (size_t v = 0; v < vectors; v++) later[v] = total[v] = sums[v].total;
    for (size_t k = 0; k < curve->knots; k++) {
        float gain = curve->gain[k], above = curve->above[k];
        float own = curve->jaggedness * curve->own[k];
        UNROLLED for (size_t v = 0; v < vectors; v++) {
            float *entry = gradient + k * curve->width + v * LANES;
            vec g = load(entry), increment = gain * (later[v] - above * total[v]);
            store(entry, momentum * g + KF_STEP_FLOOR);
            later[v] -= g;
            lifted[v] += increment;
            sums[v].lift[k] = lifted[v] + own * g;
            mean_lift[v] += above * increment;
            square[v] += increment * increment;
        }
    }
    UNROLLED for (size_t v = 0; v < vectors; v++) {
        sums[v].mean_lift = mean_lift[v];
        sums[v].square = square[v];
    }
}

KF_INLINE void move_units(const kf_curve *curve, size_t first, const curve_sums *sums,
                          kf_step slope, kf_step spline_rate) {
    vec along_slope = sums->along_slope, old_slope = load(curve->slope + first);
    vec slope_scale = normaliser(curve->slope_power + first, along_slope * along_slope, slope);
    vec spline_step = spline_rate.rate * normaliser(curve->spline_power + first,
                                                    sums->square / (float)curve->knots, slope);
    vec new_slope = slope.keep * old_slope - slope.rate * slope_scale * along_slope;
    store(curve->slope + first, new_slope);
    vec tilt = new_slope - spline_rate.keep * old_slope;
    vec shift = spline_step * sums->mean_lift;
    for (size_t k = 0; k < curve->knots; k++) {
        float *entry = curve->table + k * curve->width + first;
        store(entry, shift + spline_rate.keep * load(entry) + tilt * curve->basis[k] -
                         spline_step * sums->lift[k]);
    }
}

KF_INLINE void step_units(kf_curve curve, size_t first, kf_step slope, kf_step spline_rate,
                          size_t vectors) {
    curve_sums sums[CURVE_VECTORS];
    sum_gradient(&curve, curve.gradient + first, sums, vectors);
    find_lifts(&curve, curve.gradient + first, slope.momentum, sums, vectors);
    UNROLLED for (size_t v = 0; v < vectors; v++)
        move_units(&curve, first + v * LANES, &sums[v], slope, spline_rate);
}

static void step_curve(const kf_curve *curve, const kf_step *slope, const kf_step *spline_rate) {
    size_t first = 0;
    for (; first + CURVE_WIDTH <= curve->width; first += CURVE_WIDTH)
        step_units(*curve, first, *slope, *spline_rate, CURVE_VECTORS);
    if (first < curve->width)
        step_units(*curve, first, *slope, *spline_rate, 1);
}

const kf_batch_kernels KF_FOR_ISA(kf_batch) = {
    multiply, add_dots,  look_up,      spread,    activate,   activate_to_learn,
    smelu,    pass_back, exponentiate, take_step, step_curve,
};
