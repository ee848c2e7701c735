#include "head/present.h"

#include <float.h>

#include "base/sizes.h"
#include "base/sort.h"
#include "schema/schema.h"
#include "settings/constants.h"

/* The present moves in steps of a power of two, at least so many to a fading time. That saves
 * work, and keeps any row's own date out of an export. */
static const double STEPS = 64;

/* Past so many fading times, nothing is left of a fading weight. */
static const double FAR = 8;

static const double MOST_SUPPORT = 1000, LATENESS_ROWS = 2000, MOST_LATENESS_STEP = 0.25;

/* Outside a region, the fading weights fall by e over so small a part of the number's range. */
static const double REGION_RATE = 30;
enum { FEWEST_IN_A_REGION = 32, OUTER_PARTS = 5 };

/* A usual update has so many times the rows of one that may hold stragglers. */
static const double ROWS_PER_STRAGGLER = 10;

static double fading_time(const kf_present *present) {
    return kf_constants.fading_strides * present->stride;
}

static void move_to(kf_present *present, double time) {
    double step = exp2(floor(log2(fading_time(present) / STEPS)));
    present->now = step * floor(time / step);
    present->fade = (kf_fade){present->date, present->now, present->now, 1 / fading_time(present)};
}

bool kf_tells_time(const kf_present *present, size_t feature) {
    return present->date != KF_NO_DATE && feature >= present->date &&
           feature < present->date + KF_DATE_FEATURES;
}

/* Updates of a single row have the least stride too, so only what lies above it counts. */
bool kf_may_straggle(const kf_present *present, size_t rows) {
    return present->date == KF_NO_DATE &&
           ROWS_PER_STRAGGLER * (double)rows < present->stride - kf_constants.least_stride_rows;
}

/* Fading would break a monotone constraint on the date. */
static bool may_tell_time(const kf_shape *shape, const kf_grid *grid, size_t feature) {
    return feature + 1 < grid->features && shape->feature[feature + 1].is_month &&
           grid->axis[feature].knot && !grid->axis[feature].direction;
}

/* Of the rows that are not from before all others, the share in the last quarter of the knots. */
static double late_share(const kf_axis *axis, const kf_rows *rows, size_t feature, size_t *count) {
    double late = 0;
    double threshold = axis->knot[(axis->slots - KF_FIRST_KNOT_SLOT) * 3 / 4];
    *count = 0;
    for (size_t i = 0; i < rows->count; i++) {
        *count += kf_cell(rows, i, feature) < axis->knot[0] ? 0U : 1U;
        late += kf_cell(rows, i, feature) >= threshold;
    }
    return *count ? late / (double)*count : 0;
}

/* A date of birth is a date too, but new rows do not come after the old ones in it. */
static uint32_t choose_date(kf_present *present, const kf_shape *shape, const kf_grid *grid,
                            const kf_rows *rows) {
    uint32_t best = KF_NO_DATE;
    float highest = 0.5F;
    for (uint32_t j = 0; j < grid->features; j++) {
        if (!may_tell_time(shape, grid, j))
            continue;
        size_t count;
        double share = late_share(&grid->axis[j], rows, j, &count);
        float *lateness = &present->lateness[j];
        *lateness +=
            (float)(fmin((double)count / LATENESS_ROWS, MOST_LATENESS_STEP) * (share - *lateness));
        float claim = *lateness + (j == present->date ? 0.1F : 0);
        best = claim > highest ? j : best;
        highest = fmaxf(claim, highest);
    }
    return best;
}

typedef struct {
    double first, last; /* without the outer fiftieths, or at least the outermost row */
    double latest;
} span;

/* The span of the rows' dates and of `earlier`, unless that is NaN. It is NaN if there are none. */
static span span_of(const kf_rows *rows, size_t feature, double earlier, kf_arena *scratch) {
    double *date = KF_NEW(scratch, double, rows->count + 1);
    size_t count = 0;
    double latest = NAN;
    for (size_t i = 0; date && i < rows->count; i++) {
        date[count] = kf_cell(rows, i, feature);
        latest = fmax(latest, date[count]);
        count += isnan(date[count]) ? 0U : 1U;
    }
    if (count == 0)
        return (span){NAN, NAN, NAN};
    date[count] = earlier;
    count += isnan(earlier) ? 0U : 1U;
    kf_sort(date, count);
    size_t outer = kf_least(1 + count / 50, count - 1);
    return (span){date[kf_least(outer, count - 1 - outer)], date[count - 1 - outer], latest};
}

/* `dates` are of so many rows. Without any, time starts at 0 and is counted in rows. */
static void restart(kf_present *present, uint32_t date, span dates, double rows) {
    bool is_dated = !isnan(dates.last);
    double pace = is_dated ? (dates.last - dates.first) / rows : 1;
    *present = (kf_present){.date = is_dated ? date : KF_NO_DATE,
                            .until = is_dated ? dates.last : 0,
                            .latest = is_dated ? dates.latest : 0,
                            .stride = fmax(pace * kf_constants.least_stride_rows, 1),
                            .support = fmin(rows, MOST_SUPPORT),
                            .lateness = present->lateness};
    move_to(present, present->until);
}

static void follow(kf_present *present, uint32_t date, const kf_rows *rows, kf_arena *scratch) {
    span dates = date == KF_NO_DATE ? (span){NAN, NAN, NAN} : span_of(rows, date, NAN, scratch);
    restart(present, date, dates, (double)rows->count);
}

void kf_present_start(kf_present *present, const kf_shape *shape, const kf_grid *grid,
                      const kf_rows *rows, kf_arena *scratch) {
    follow(present, choose_date(present, shape, grid, &(kf_rows){0}), rows, scratch);
}

/* A pause is no change of pace, so one stride moves the usual one only so far. */
static void measure_stride(kf_present *present, double passed) {
    double stride = passed * fmax(kf_constants.least_stride_rows / present->waited, 1);
    double ratio = stride / present->stride;
    present->strides = fmin(present->strides + 1, kf_constants.strides_remembered);
    present->stride *= pow(present->strides > 1 ? fmin(ratio, FAR) : ratio, 1 / present->strides);
    present->stride = fmax(1e-6, fmin(present->stride, 1e18));
    present->waited = 0;
    present->until += passed;
}

/* A present that a few wrong dates have carried off gives way once more rows speak against it. */
static void meet_dates(kf_present *present, const kf_grid *grid, const kf_rows *rows,
                       kf_arena *scratch) {
    span dates = span_of(rows, present->date, present->latest, scratch);
    if (isnan(dates.last))
        return;
    size_t voters;
    double late = late_share(&grid->axis[present->date], rows, present->date, &voters);
    double lead = (dates.last - present->until) / fading_time(present);
    double votes = lead < -FAR ? -late * (double)voters : (double)rows->count;
    present->support = fmin((lead > FAR ? 0 : present->support) + votes, MOST_SUPPORT);
    present->latest = dates.latest;
    if (present->support < 0)
        restart(present, present->date, dates, (double)rows->count);
    else if (lead > 0)
        measure_stride(present, dates.last - present->until);
}

const uint32_t *kf_present_meet(kf_present *present, const kf_shape *shape, const kf_grid *grid,
                                const kf_rows *rows, double ordinary_rows, kf_arena *scratch) {
    uint32_t date = choose_date(present, shape, grid, rows);
    if (date != present->date || present->stride == 0)
        follow(present, date, rows, scratch);
    if (present->date == KF_NO_DATE)
        present->fade = (kf_fade){KF_NO_DATE};
    present->waited += (double)rows->count;
    if (present->date != KF_NO_DATE) {
        meet_dates(present, grid, rows, scratch);
    } else {
        present->latest = present->until;
        measure_stride(present, fmax(ordinary_rows, 1e-6));
    }
    double *time = KF_NEW(scratch, double, rows->count);
    for (size_t i = 0; time && present->date != KF_NO_DATE && i < rows->count; i++)
        time[i] = fmin(kf_cell(rows, i, present->date), present->until);
    return kf_rising_order(time, rows->count, scratch);
}

/* Counted in rows, the batch lies evenly between `latest` and `until`. */
float kf_present_pass(kf_present *present, const kf_rows *rows, size_t row) {
    double share = (double)(row + 1) / (double)rows->count;
    double time = present->date == KF_NO_DATE
                      ? present->latest + share * (present->until - present->latest)
                      : fmin(kf_cell(rows, row, present->date), present->until);
    double before = present->now;
    if (time - before < fading_time(present) / STEPS)
        return 1;
    move_to(present, time);
    return expf((float)fmax((before - present->now) / fading_time(present), -30));
}

/* ---- A new region --------------------------------------------------------------------------- */

/* If the rows reach beyond the knots and keep to the outer part of them, a fade for that side. The
 * knots are at quantiles of the past. It ends at a knot, and so gives away no row's value. */
static kf_fade region_of(const kf_axis *axis, const kf_rows *rows, uint32_t feature) {
    double least = NAN, most = NAN;
    for (size_t i = 0; i < rows->count; i++) {
        least = fmin(least, kf_cell(rows, i, feature));
        most = fmax(most, kf_cell(rows, i, feature));
    }
    size_t last = axis->slots - KF_FIRST_KNOT_SLOT - 1, outer = last / OUTER_PARTS;
    double rate = REGION_RATE / (axis->knot[last] - axis->knot[0]);
    size_t below = last, above = 0;
    while (below > 0 && axis->knot[below] > least)
        below--;
    while (above < last && axis->knot[above] < most)
        above++;
    if (isfinite(rate) && most > axis->knot[last] && below >= last - outer)
        return (kf_fade){feature, axis->knot[below], DBL_MAX, rate};
    if (isfinite(rate) && least < axis->knot[0] && above <= outer)
        return (kf_fade){feature, -DBL_MAX, axis->knot[above], rate};
    return (kf_fade){KF_NO_DATE};
}

void kf_present_confine(kf_present *present, kf_fade before, const kf_grid *grid,
                        const kf_rows *rows) {
    if (present->date != KF_NO_DATE)
        return;
    bool stays = rows->count < FEWEST_IN_A_REGION && before.feature != KF_NO_DATE;
    for (size_t i = 0; stays && i < rows->count; i++)
        stays = !(kf_cell(rows, i, before.feature) < before.from) &&
                !(kf_cell(rows, i, before.feature) > before.to);
    kf_fade found = stays ? before : (kf_fade){KF_NO_DATE};
    for (uint32_t j = 0; rows->count >= FEWEST_IN_A_REGION && j < grid->features; j++)
        if (found.feature == KF_NO_DATE && grid->axis[j].knot && !grid->axis[j].direction)
            found = region_of(&grid->axis[j], rows, j);
    present->fade = found;
}
