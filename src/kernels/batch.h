/* Kernels over many rows at a time. Matrices lie row after row, with hidden units across the
 * vector lanes. Every `width` is a multiple of KF_LANES; no other size or address need be.
 * The result for one row never depends on the others. */
#ifndef KF_KERNELS_BATCH_H
#define KF_KERNELS_BATCH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Element (i, k) is values[i * row_step + k * column_step], so a transpose costs nothing. */
typedef struct {
    const float *values;
    size_t rows, columns, row_step, column_step;
} kf_matrix;

/* Each cell lies `fraction` of the way from row `slot` of a table to the next row. */
typedef struct {
    const uint32_t *slot;
    const float *fraction;
    size_t rows, features;
} kf_cells;

/* One step of an optimizer. With m the running mean of the gradient and v that of its square,
 * a weight becomes  keep * w - rate * m / sqrt(v). */
typedef struct {
    float rate, keep;
    float momentum; /* the share of the old m that stays */
    float memory;   /* the share of the old v that stays */
    bool adaptive;  /* false: do not divide */
} kf_step;

/* Added to each squared gradient, so that v is never 0. */
#define KF_STEP_EPSILON 1e-16F

/* Added to a running mean as it decays, so that it never becomes subnormal and slow. */
#define KF_STEP_FLOOR 1e-20F

/* The rows of a table that belong to one number: at knot k, `slope * basis[k]` plus a spline.
 */
typedef struct {
    size_t knots, width;
    const float *basis; /* [knots] the scaled value */
    const float *above; /* [knots] the share of rows at this knot or a later one */
    const float *gain;  /* [knots] what brings the gradients of all increments to one size */
    const float *own;   /* [knots] the same for the gradient of one knot alone */
    float jaggedness;   /* how far each knot also follows that gradient */
    float *table;       /* [knots][width] */
    float *gradient;    /* [knots][width] a running sum; each step multiplies it by `momentum` */
    float *slope;       /* [width] */
    float *slope_power, *spline_power; /* [width] their v */
} kf_curve;

enum { KF_MOST_KNOTS = 272 };

typedef struct {
    /* out = a b + bias.  b is a.columns x width; `bias` may be NULL. */
    void (*multiply)(float *out, kf_matrix a, const float *b, const float *bias, size_t width);

    /* out[i][k] += dot(a[i], b[k]) + bias[k].  a is rows x width and b is count x width. */
    void (*add_dots)(float *out, const float *a, size_t rows, const float *b, const float *bias,
                     size_t count, size_t width);

    /* out[i] = bias + the sum over row i's cells of (1 - t) table[slot] + t table[slot + 1].
     * It is reckoned from the difference of the two, so that rounding leaves it monotone in t. */
    void (*look_up)(float *out, kf_cells cells, const float *table, const float *bias,
                    size_t width);

    /* Its transpose: adds (1 - t) delta[i] and t delta[i] to those rows of `gradient`. */
    void (*spread)(float *gradient, kf_cells cells, const float *delta, size_t width);

    /* x = x sigmoid(x). */
    void (*activate)(float *x, size_t width);

    /* The same, and its derivative. */
    void (*activate_to_learn)(float *x, float *derivative, size_t width);

    /* SmeLU (Shamir et al. 2020): 0 up to -2, x from 2 on, and a parabola between. Unlike SiLU it
     * never falls. `derivative` may be NULL. */
    void (*smelu)(float *x, float *derivative, size_t width);

    /* delta *= derivative, and `sums` gets the sum of each column. Both are rows x width. */
    void (*pass_back)(float *delta, const float *derivative, float *sums, size_t rows,
                      size_t width);

    /* x = e^x within 1e-5 relatively, with x clamped to +-60. */
    void (*exponentiate)(float *x, size_t width);

    /* Takes a step and clears the gradient. */
    void (*step)(float *weights, float *gradient, float *mean, float *power, size_t width,
                 const kf_step *step);

    /* Steps the slope and the increments between knots, and rebuilds the table. An increment lifts
     * every later knot, less its mean over the rows, so its gradient is
     *     sum(gradient[k..]) - above[k] sum(gradient).
     * All increments of a unit share one v. Only `rate` and `keep` are read from `spline_rate`. */
    void (*step_curve)(const kf_curve *curve, const kf_step *slope, const kf_step *spline_rate);
} kf_batch_kernels;

extern const kf_batch_kernels kf_batch_plain, kf_batch_baseline, kf_batch_avx2, kf_batch_avx512;

#endif
