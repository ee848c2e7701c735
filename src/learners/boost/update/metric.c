#include "learners/boost/update/metric.h"

#include <math.h>
#include <string.h>

#include "base/sizes.h"
#include "settings/constants.h"

/* Each feature costs two passes over the sample, so a wide table gets a smaller one. */
enum { MOST_ROWS = 128, FEWEST_ROWS = 4, SAMPLE_CELLS = 8192 };

typedef struct {
    const kf_ensemble *ensemble;
    size_t rows;
    float *positions;
    float *column;                 /* of the feature that is being moved, as it was */
    float *middle, *below, *above; /* scores */
    kf_pass pass;
    kf_random random;
} probing;

/* One chain is enough to see the shape. */
static void score(probing *work, float *scores) {
    const kf_layout *layout = &work->ensemble->layout;
    kf_pass_load(&work->pass, layout, work->positions, NULL, work->rows);
    memset(scores, 0, work->rows * layout->outputs * sizeof *scores);
    for (size_t round = 0; round < work->ensemble->rounds; round++)
        kf_net_add(layout, work->ensemble->network[round], &work->pass, scores);
}

static bool is_continuous(const kf_axis *axis) {
    return axis->knot && axis->slots - KF_FIRST_KNOT_SLOT > 3;
}

/* A continuous number takes a short step to that side. Any other cell takes another value. */
static float moved_position(probing *work, const kf_axis *axis, size_t row, bool upwards) {
    if (!axis->knot)
        return work->column[(row + 1 + upwards) % work->rows];
    size_t knots = axis->slots - KF_FIRST_KNOT_SLOT;
    if (!is_continuous(axis))
        return (float)(KF_FIRST_KNOT_SLOT + kf_random_below(&work->random, knots));
    float position = work->column[row];
    if (position < KF_FIRST_KNOT_SLOT)
        return position;
    float step = fmaxf((float)(knots - 1) * (float)kf_constants.bend_step, 1);
    return fminf(fmaxf(position + (upwards ? step : -step), KF_FIRST_KNOT_SLOT),
                 (float)axis->slots - 1);
}

static void score_either_side(probing *work, size_t feature) {
    const kf_grid *grid = &work->ensemble->layout.grid;
    float *cell = work->positions + feature;
    for (size_t i = 0; i < work->rows; i++)
        work->column[i] = cell[i * grid->features];
    for (int upwards = 0; upwards < 2; upwards++) {
        for (size_t i = 0; i < work->rows; i++)
            cell[i * grid->features] = moved_position(work, &grid->axis[feature], i, upwards);
        score(work, upwards ? work->above : work->below);
    }
    for (size_t i = 0; i < work->rows; i++)
        cell[i * grid->features] = work->column[i];
}

/* From the scores' first and second differences along the feature. */
static double length_of(probing *work, size_t feature) {
    const kf_layout *layout = &work->ensemble->layout;
    score_either_side(work, feature);
    double slope = 0;
    double bend = 0;
    for (size_t i = 0; i < work->rows * layout->outputs; i++) {
        slope += pow((double)work->above[i] - work->below[i], 2);
        bend += pow((double)work->above[i] + work->below[i] - 2.0 * work->middle[i], 2);
    }
    double roughness = is_continuous(&layout->grid.axis[feature])
                           ? bend + kf_constants.slope_share * slope
                           : kf_constants.category_share * slope;
    return sqrt(fmin(roughness / (double)work->rows, 1e9) + 1e-9);
}

/* Random directions are all but at right angles to each other. */
static void draw_direction(kf_random *random, float *direction) {
    for (size_t d = 0; d < KF_DIMENSIONS; d++)
        direction[d] = (kf_random_bits(random) & 1 ? 1.F : -1.F) / sqrtf(KF_DIMENSIONS);
}

/* Each category, and the missing value, lies in a direction of its own, `length` from the others.
 * A number's knots lie evenly on a line of that length, which is an axis if there are enough. */
static void place_slots(const kf_layout *layout, size_t feature, double length, kf_random *random,
                        float *weights) {
    const kf_axis *axis = &layout->grid.axis[feature];
    double span = fmax((double)axis->slots - KF_FIRST_KNOT_SLOT - 1, 1);
    float direction[KF_DIMENSIONS];
    for (size_t slot = 0; slot < axis->slots; slot++) {
        bool is_knot = axis->knot && slot >= KF_FIRST_KNOT_SLOT;
        if (!is_knot || slot == KF_FIRST_KNOT_SLOT)
            draw_direction(random, direction);
        for (size_t d = 0; is_knot && layout->grid.features <= KF_DIMENSIONS && d < KF_DIMENSIONS;
             d++)
            direction[d] = (float)(d == feature);
        double along = is_knot ? (double)(slot - KF_FIRST_KNOT_SLOT) / span - 0.5 : sqrt(0.5);
        float *entry = weights + (layout->grid.first_slot[feature] + slot) * layout->width;
        for (size_t d = 0; d < KF_DIMENSIONS; d++)
            entry[d] = (float)(length * along) * direction[d];
    }
}

static probing start_probing(const kf_ensemble *ensemble, uint64_t seed, kf_arena *arena) {
    const kf_layout *layout = &ensemble->layout;
    size_t features = layout->grid.features;
    size_t rows = kf_most(kf_least(SAMPLE_CELLS / kf_most(features, 1), MOST_ROWS), FEWEST_ROWS);
    float *memory = KF_NEW(arena, float, kf_pass_floats(layout, rows, false));
    return (probing){ensemble,
                     rows,
                     kf_alloc(arena, rows, features * sizeof(float)),
                     KF_NEW(arena, float, rows),
                     kf_alloc(arena, rows, layout->outputs * sizeof(float)),
                     kf_alloc(arena, rows, layout->outputs * sizeof(float)),
                     kf_alloc(arena, rows, layout->outputs * sizeof(float)),
                     memory ? kf_pass_in(memory, layout, rows, false) : (kf_pass){0},
                     {seed}};
}

static void sample_rows(probing *work, const kf_rows *rows) {
    const kf_grid *grid = &work->ensemble->layout.grid;
    for (size_t i = 0; i < work->rows; i++) {
        size_t row = kf_random_below(&work->random, rows->count);
        for (size_t j = 0; j < grid->features; j++)
            work->positions[i * grid->features + j] =
                kf_axis_position(&grid->axis[j], kf_cell(rows, row, j));
    }
}

kf_status kf_metric_embedder(const kf_ensemble *ensemble, const kf_rows *rows, uint64_t seed,
                             kf_arena *arena, kf_job *job, kf_embedder *embedder) {
    kf_layout shape =
        kf_layout_of(ensemble->layout.kernels, ensemble->layout.grid, 1, KF_DIMENSIONS, 1);
    const kf_layout *layout = kf_copy(arena, &shape, 1, sizeof shape);
    float *weights = KF_NEW(arena, float, shape.size);
    probing work = start_probing(ensemble, seed, arena);
    KF_TRY(kf_arena_check(arena, job->error));
    sample_rows(&work, rows);
    score(&work, work.middle);
    for (size_t j = 0; j < layout->grid.features; j++) {
        KF_TRY(kf_poll(job));
        place_slots(layout, j, length_of(&work, j), &work.random, weights);
    }
    *embedder = (kf_embedder){layout, weights};
    return KF_OK;
}
