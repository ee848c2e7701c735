/* Placing knots and slots. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "base/random.h"
#include "base/sizes.h"
#include "base/sort.h"
#include "net/knots.h"
#include "settings/constants.h"

/* Enough values to place knots by, and few enough to sort quickly. */
enum { SAMPLE = 16384, FEWEST_COMMON = 512 };

/* A sorted sample of the values that are present, with both extremes. Returns its size. */
static size_t sample_values(const kf_rows *rows, size_t feature, double *sample) {
    kf_random random = {feature};
    size_t present = 0;
    double least = INFINITY;
    double most = -INFINITY;
    for (size_t i = 0; i < rows->count; i++) {
        double value = kf_cell(rows, i, feature);
        if (isnan(value))
            continue;
        least = value < least ? value : least;
        most = value > most ? value : most;
        size_t place = present < SAMPLE ? present : kf_random_below(&random, present + 1);
        if (place < SAMPLE)
            sample[place] = value;
        present++;
    }
    size_t size = present < SAMPLE ? present : SAMPLE;
    kf_sort(sample, size);
    sample[0] = size ? least : 0;
    sample[size ? size - 1 : 0] = size ? most : 0;
    return size ? size : 1;
}

/* Thins a sorted sample so that no value stands more than `most` times. Plain quantiles would
 * spend nearly all their knots on the zeros of a mostly-zero column. */
static size_t cap_ties(double *sample, size_t size, size_t most) {
    size_t kept = 0;
    for (size_t i = 0; i < size; i++)
        if (kept < most || sample[i] != sample[kept - most])
            sample[kept++] = sample[i];
    return kept;
}

static size_t count_distinct(const double *sorted, size_t size) {
    size_t distinct = 1;
    for (size_t i = 1; i < size; i++)
        distinct += sorted[i] != sorted[i - 1];
    return distinct;
}

/* Leaves the knots at the start of `sample`, and returns how many there are. */
static size_t place_quantiles(double *sample, size_t size, size_t wanted) {
    for (int pass = 0; pass < 3; pass++)
        size = cap_ties(sample, size, size / wanted + 1);
    double knot[KF_MOST_KNOTS];
    for (size_t k = 0; k < wanted; k++) {
        /* Closer in rank at the ends, where the values lie far apart. */
        double even = (double)k / (double)(wanted - 1);
        double rank = even - 0.7 * sin(2 * M_PI * even) / (2 * M_PI);
        knot[k] = sample[(size_t)(rank * (double)(size - 1) + 0.5)];
    }
    for (size_t k = 0; k < wanted; k++)
        sample[k] = knot[k];
    return cap_ties(sample, wanted, 1);
}

/* Replaces some of a sorted sample by the values of the rare classes' rows, up to half. Those often
 * lie in a tail, which plain quantiles span with a single gap. */
static size_t add_rare_values(const kf_rows *rare, size_t feature, double *sample, size_t size) {
    size_t count = kf_least(rare->count, size / 2);
    size_t kept = kf_least(kf_most(count, FEWEST_COMMON), size - count), added = 0;
    if (count == 0 || kept < 2)
        return size;
    for (size_t i = 0; i < kept; i++)
        sample[i] = sample[i * (size - 1) / (kept - 1)];
    for (size_t i = 0; i < count; i++) {
        double value = kf_cell(rare, i * rare->count / count, feature);
        if (value > sample[0] && value < sample[kept - 1])
            sample[kept + added++] = value;
    }
    kf_sort(sample, kept + added);
    return kept + added;
}

static size_t place_line(double *sample, size_t size) {
    if (sample[0] == sample[size - 1])
        return 1;
    double unit = fmax(fabs(sample[0]), fabs(sample[size - 1])); /* keeps the squares in range */
    double mean = 0;
    double variance = 0;
    for (size_t i = 0; i < size; i++)
        mean += sample[i] / unit / (double)size;
    for (size_t i = 0; i < size; i++)
        variance += pow(sample[i] / unit - mean, 2) / (double)size;
    sample[0] = fmax((mean - KF_LINE_REACH * sqrt(variance)) * unit, -DBL_MAX);
    sample[1] = fmin((mean + KF_LINE_REACH * sqrt(variance)) * unit, DBL_MAX);
    return sample[0] < sample[1] ? 2 : 1;
}

static bool recurs(const double *sorted, size_t size, double value) {
    size_t first = 0;
    for (size_t end = size; first < end;) {
        size_t middle = first + (end - first) / 2;
        if (sorted[middle] < value)
            first = middle + 1;
        else
            end = middle;
    }
    return first + 1 < size && sorted[first + 1] == value;
}

/* An export holds the knots, so one that is a single row's value is rounded, to a power of two that
 * is 1/8 to 1/4 of the gap to its nearer neighbour. The outer ones go outwards. */
static void round_knots(double *knot, size_t knots, const double *sorted, size_t size) {
    double before = -INFINITY;
    for (size_t k = 0; k < knots; k++) {
        double exact = knot[k];
        double gap = fmin(exact - before, k + 1 < knots ? knot[k + 1] - exact : INFINITY);
        double step = exp2(floor(log2((knots > 1 ? gap : fabs(exact)) / 4)));
        double rounded = step * (k == 0 ? floor : k + 1 == knots ? ceil : round)(exact / step);
        if (isfinite(rounded) && !recurs(sorted, size, exact))
            knot[k] = rounded;
        before = exact;
    }
}

static size_t add_knots(double *sample, size_t size, const kf_axis *old) {
    size_t knots = old->slots - KF_FIRST_KNOT_SLOT;
    memcpy(sample + size, old->knot, knots * sizeof *sample);
    kf_sort(sample, size + knots);
    return size + knots;
}

static bool spans(const kf_axis *axis, double least, double most) {
    return axis && axis->knot && !axis->discrete && axis->knot[0] <= least &&
           most <= axis->knot[axis->slots - KF_FIRST_KNOT_SLOT - 1];
}

/* A few dates that lie further ahead than all others span are likely mistyped. A knot there would
 * leave the years to come without any. */
static size_t drop_stray_dates(const double *sorted, size_t size) {
    for (size_t kept = size - 1 - size / 50; size >= 50 && kept < size; kept++) {
        double span = sorted[kept - 1] - sorted[0];
        if (span > 0 && sorted[kept] - sorted[kept - 1] > span)
            return kept;
    }
    return size;
}

/* Values that recur often each get a knot, even beyond the number wanted: they may be codes. */
static kf_axis fit_number(const kf_rows *rows, size_t feature, bool is_date, kf_grid_plan plan,
                          const kf_axis *old, double *sample, double *sorted, kf_arena *arena) {
    size_t wanted = plan.knots;
    size_t size = sample_values(rows, feature, sample);
    if (plan.keep_old && wanted && old && old->knot)
        size = add_knots(sample, size, old);
    if (is_date)
        size = drop_stray_dates(sample, size);
    size_t distinct = count_distinct(sample, size);
    bool few = wanted && distinct <= kf_most(wanted, kf_least(plan.codes, size / 32));
    memcpy(sorted, sample, size * sizeof *sample);
    const double *knot = sample;
    size_t knots;
    if (spans(old, sample[0], sample[size - 1])) {
        few = false;
        knot = old->knot;
        knots = old->slots - KF_FIRST_KNOT_SLOT;
    } else if (few) {
        knots = cap_ties(sample, size, 1);
    } else if (wanted) {
        knots = place_quantiles(
            sample, is_date ? size : add_rare_values(&plan.rare, feature, sample, size), wanted);
    } else {
        knots = place_line(sample, size);
    }
    if (knot == sample && wanted)
        round_knots(sample, knots, sorted, size);
    return (kf_axis){.slots = (uint32_t)(KF_FIRST_KNOT_SLOT + knots),
                     .discrete = few && distinct <= size / 4,
                     .knot = kf_copy(arena, knot, knots, sizeof *knot)};
}

static size_t count_from(const uint32_t *rows_of, size_t categories, uint64_t least) {
    size_t count = 0;
    for (size_t c = 0; c < categories; c++)
        count += rows_of[c] >= least;
    return count;
}

/* The fewest rows that earn a slot. A slot has dozens of weights in each network, so of many
 * categories only the common ones get one. `rows_of` is UINT32_MAX for those that have one. */
static uint64_t least_common(const uint32_t *rows_of, size_t categories) {
    if (count_from(rows_of, categories, 1) <= kf_constants.few_categories)
        return 1;
    size_t room =
        kf_most(kf_constants.most_categories, count_from(rows_of, categories, UINT32_MAX));
    uint64_t least = kf_constants.common_rows;
    while (count_from(rows_of, categories, least) > room)
        least += 1 + least / 8;
    return least;
}

static kf_axis fit_category(const kf_rows *rows, size_t feature, uint32_t categories,
                            const kf_axis *old, kf_arena *arena, kf_arena *scratch) {
    uint16_t *slot_of = KF_NEW(arena, uint16_t, categories);
    uint32_t *rows_of = KF_NEW(scratch, uint32_t, categories);
    kf_axis axis = {.slots = KF_RARE_SLOT + 1, .categories = categories, .slot_of = slot_of};
    if (!slot_of || !rows_of)
        return axis;
    for (size_t i = 0; i < rows->count; i++)
        if (kf_cell(rows, i, feature) >= 0)
            rows_of[(size_t)kf_cell(rows, i, feature)]++;
    for (size_t c = 0; old && c < categories; c++)
        rows_of[c] = kf_has_slot(old, c) ? UINT32_MAX : rows_of[c];
    uint64_t least = least_common(rows_of, categories);
    for (size_t c = 0; c < categories; c++)
        slot_of[c] = (uint16_t)(rows_of[c] >= least ? axis.slots++ : KF_RARE_SLOT);
    return axis;
}

typedef struct {
    const kf_rows *rows;
    const kf_shape *shape;
    kf_grid_plan plan;
    const kf_grid *old;
    kf_axis *axes;
    kf_arena *arenas; /* one for each worker */
} fitting;

static kf_status fit_axis(void *context, size_t j, size_t worker, kf_job *job) {
    const fitting *work = context;
    const kf_axis *old = work->old && j < work->old->features ? &work->old->axis[j] : NULL;
    kf_feature feature = work->shape->feature[j];
    kf_arena *arena = &work->arenas[worker];
    kf_arena scratch = {0};
    if (feature.categorical && !work->plan.number_labels) {
        work->axes[j] = fit_category(work->rows, j, feature.categories, old, arena, &scratch);
    } else {
        size_t room = kf_least(work->rows->count, SAMPLE) + KF_MOST_KNOTS;
        double *sample = KF_NEW(&scratch, double, 2 * room);
        bool is_date = j + 1 < work->shape->features && work->shape->feature[j + 1].is_month;
        if (sample)
            work->axes[j] =
                fit_number(work->rows, j, is_date, work->plan, old, sample, sample + room, arena);
    }
    if (work->plan.direction)
        work->axes[j].direction = work->plan.direction[j];
    kf_status status = kf_arena_check(scratch.failed ? &scratch : arena, job->error);
    kf_arena_free(&scratch);
    return status;
}

kf_status kf_grid_fit(const kf_rows *rows, const kf_shape *shape, kf_grid_plan plan,
                      const kf_grid *old, kf_arena *arena, kf_job *job, kf_grid *grid) {
    fitting work = {rows,
                    shape,
                    plan,
                    old,
                    KF_NEW(arena, kf_axis, shape->features),
                    KF_NEW(arena, kf_arena, (size_t)job->run.threads)};
    KF_TRY(kf_arena_check(arena, job->error));
    kf_status status = kf_parallel(job, shape->features, fit_axis, &work);
    for (int worker = 0; worker < job->run.threads; worker++)
        kf_arena_adopt(arena, &work.arenas[worker]);
    KF_TRY(status);
    *grid = kf_grid_of(work.axes, shape->features, arena);
    return kf_arena_check(arena, job->error);
}
