#include "net/examples.h"

#include <math.h>

#include "base/sizes.h"

enum { ROWS_PER_TASK = 4096, ROWS_PER_BLOCK = 128 };

typedef struct {
    const kf_grid *grid;
    const kf_rows *rows;
    float *positions;
} encoding;

/* In blocks, so that rows and columns both stay in cache however the table lies in memory. */
static kf_status encode_rows(void *context, size_t index, size_t worker, kf_job *job) {
    (void)worker;
    const encoding *work = context;
    size_t features = work->grid->features;
    size_t end = kf_least((index + 1) * ROWS_PER_TASK, work->rows->count);
    for (size_t first = index * ROWS_PER_TASK; first < end; first += ROWS_PER_BLOCK) {
        for (size_t j = 0; j < features; j++)
            for (size_t i = first; i < kf_least(first + ROWS_PER_BLOCK, end); i++)
                work->positions[i * features + j] =
                    kf_axis_position(&work->grid->axis[j], kf_cell(work->rows, i, j));
        KF_TRY(kf_poll(job));
    }
    return KF_OK;
}

static kf_status encode(encoding work, kf_job *job) {
    return kf_parallel(job, kf_blocks(work.rows->count, ROWS_PER_TASK), encode_rows, &work);
}

static void count_shares(const kf_grid *grid, const float *positions, size_t rows, double *tally,
                         float *share) {
    for (size_t i = 0; i < rows; i++)
        for (size_t j = 0; j < grid->features; j++) {
            float position = positions[i * grid->features + j];
            int32_t whole = (int32_t)position;
            double *slot = tally + grid->first_slot[j] + whole;
            slot[0] += 1 - (position - (float)whole);
            slot[1] += position - (float)whole;
        }
    for (size_t slot = 0; slot < grid->first_slot[grid->features]; slot++)
        share[slot] = (float)(tally[slot] / (double)rows);
}

/* The knots of one number, and what is known of each. */
typedef struct {
    size_t knots;
    const double *knot;
    const float *share;
    float *basis, *above, *gain, *own;
} profile;

/* The gradient of an increment that lifts a share p of the rows has a variance of p (1 - p). */
static void weigh_increments(const profile *curve) {
    const double least_share = 0.002;
    double later = 0;
    for (size_t k = curve->knots; k-- > 0;)
        curve->above[k] = (float)(later += curve->share[k]);
    for (size_t k = 0; k < curve->knots; k++) {
        double p = later > 0 ? fmin(curve->above[k] / later, 1) : 0;
        curve->above[k] = (float)p;
        curve->gain[k] = k ? (float)(1 / sqrt(p * (1 - p) + least_share)) : 0;
        curve->own[k] = (float)(1 / sqrt(curve->share[k] + least_share));
    }
}

static double quantile(const profile *curve, double rank) {
    size_t k = 0;
    while (k + 1 < curve->knots && curve->above[k + 1] > 1 - rank)
        k++;
    return curve->knot[k];
}

/* Centres the basis and gives it unit variance over the rows. */
static void standardise(const profile *curve) {
    double total = 1e-12;
    double mean = 0;
    double square = 0;
    for (size_t k = 0; k < curve->knots; k++) {
        total += curve->share[k];
        mean += curve->share[k] * curve->basis[k];
        square += curve->share[k] * curve->basis[k] * curve->basis[k];
    }
    mean /= total;
    double deviation = sqrt(fmax(square / total - mean * mean, 0.1));
    for (size_t k = 0; k < curve->knots; k++)
        curve->basis[k] = (float)((curve->basis[k] - mean) / deviation);
}

/* The value, scaled by its median and quartiles and smoothly clipped, as in RealMLP (Holzmüller
 * et al. 2024). Values are halved so that no difference overflows. */
static void scale_robustly(const profile *curve) {
    const double limit = 3;
    double median = quantile(curve, 0.5) / 2;
    double spread = quantile(curve, 0.75) / 2 - quantile(curve, 0.25) / 2;
    if (spread <= 0)
        spread = (curve->knot[curve->knots - 1] / 2 - curve->knot[0] / 2) / 4;
    for (size_t k = 0; k < curve->knots && spread > 0; k++) {
        double z = fmax(fmin((curve->knot[k] / 2 - median) / spread, 1e9), -1e9);
        curve->basis[k] = (float)(z / sqrt(1 + z * z / (limit * limit)));
    }
    standardise(curve);
}

static void describe_curve(const profile *curve, bool straight) {
    weigh_increments(curve);
    if (!straight) {
        scale_robustly(curve);
    } else if (curve->knots == 2) {
        curve->basis[0] = -KF_LINE_REACH;
        curve->basis[1] = KF_LINE_REACH;
    }
}

kf_status kf_examples_encode(const kf_grid *grid, bool straight, const kf_rows *rows,
                             const kf_rows *more, kf_arena *arena, kf_job *job,
                             kf_examples *examples) {
    size_t count = rows->count + (more ? more->count : 0);
    size_t slots = grid->first_slot[grid->features];
    float *positions = kf_alloc(arena, count, grid->features * sizeof *positions);
    double *tally = KF_NEW(arena, double, slots + 1);
    float *share = KF_NEW(arena, float, slots);
    float *basis = KF_NEW(arena, float, slots);
    float *above = KF_NEW(arena, float, slots);
    float *gain = KF_NEW(arena, float, slots);
    float *own = KF_NEW(arena, float, slots);
    KF_TRY(kf_arena_check(arena, job->error));
    KF_TRY(encode((encoding){grid, rows, positions}, job));
    if (more)
        KF_TRY(encode((encoding){grid, more, positions + rows->count * grid->features}, job));
    count_shares(grid, positions, rows->count, tally, share);
    for (size_t j = 0; j < grid->features; j++) {
        size_t at = grid->first_slot[j] + KF_FIRST_KNOT_SLOT;
        profile curve = {grid->axis[j].slots - KF_FIRST_KNOT_SLOT,
                         grid->axis[j].knot,
                         share + at,
                         basis + at,
                         above + at,
                         gain + at,
                         own + at};
        if (curve.knot)
            describe_curve(&curve, straight);
    }
    *examples = (kf_examples){count, positions, share, basis, above, gain, own};
    return KF_OK;
}
