#include "guards/outliers.h"

#include <math.h>

#include "base/sizes.h"
#include "base/sort.h"

/* The two largest of a Pareto tail with an index of 2 differ by 30 in one table of 900. */
static const double TARGET_GAP = 30, WEIGHT_GAP = 100;

/* More than one in a hundred, or than a few on end, are a change and no mistake. */
static const double ROWS_PER_OUTLIER = 100, MOST_ON_END = 5;

enum { FEWEST_ORDINARY = 20 };

double kf_recent_outliers(double before, size_t found, size_t rows) {
    return fmax(before + (double)found - (double)rows / ROWS_PER_OUTLIER, 0);
}

/* The largest size that is no outlier. `past` is the largest before these, or 0 if that is unknown.
 * It sorts `sizes`. */
static double largest_ordinary(double *sizes, size_t count, double past, double gap, size_t most) {
    kf_sort(sizes, count);
    double limit = INFINITY;
    for (size_t beyond = 1; beyond <= kf_least(most, count); beyond++) {
        size_t left = count - beyond;
        bool has_evidence =
            past > 0 || (left >= FEWEST_ORDINARY && sizes[left - FEWEST_ORDINARY] > 0);
        double ordinary = fmax(past, left ? sizes[left - 1] : 0);
        if (has_evidence && sizes[left] / gap > ordinary)
            limit = ordinary;
    }
    return limit;
}

typedef struct {
    const kf_profile *past;
    kf_rows *rows;
    size_t most;
    double *sizes;
    kf_arena *arena;
    kf_outliers *found;
} search;

static bool knows_past(const search *work) {
    return work->past && work->past->target.present >= FEWEST_ORDINARY;
}

static double centre_of_targets(const search *work) {
    const kf_rows *rows = work->rows;
    if (rows->count < FEWEST_ORDINARY && knows_past(work))
        return work->past->target.mean;
    for (size_t i = 0; i < rows->count; i++)
        work->sizes[i] = kf_target(rows, i);
    kf_sort(work->sizes, rows->count);
    return work->sizes[rows->count / 2];
}

/* Halved, so that it cannot overflow. */
static double distance(double a, double b) {
    return fabs(a / 2 - b / 2);
}

static void drop_targets(search *work) {
    kf_rows *rows = work->rows;
    double centre = centre_of_targets(work);
    const kf_summary *past = knows_past(work) ? &work->past->target : &(kf_summary){0};
    double reach = fmax(distance(past->low, past->mean), distance(past->high, past->mean));
    for (size_t i = 0; i < rows->count; i++)
        work->sizes[i] = distance(kf_target(rows, i), centre);
    double limit = largest_ordinary(work->sizes, rows->count, reach, TARGET_GAP, work->most);
    uint32_t *kept = isfinite(limit) ? KF_NEW(work->arena, uint32_t, rows->count) : NULL;
    size_t count = 0;
    for (size_t i = 0; kept && i < rows->count; i++)
        if (distance(kf_target(rows, i), centre) <= limit)
            kept[count++] = (uint32_t)i;
        else
            work->found->outlier[work->found->count++] =
                (kf_outlier){kf_row_entry(rows, i), kf_target(rows, i)};
    if (kept)
        *rows = kf_rows_pick(rows, kept, count, work->arena);
}

static void cap_weights(search *work) {
    kf_rows *rows = work->rows;
    for (size_t i = 0; i < rows->count; i++)
        work->sizes[i] = kf_weight(rows, i);
    double past = knows_past(work) ? work->past->largest_weight : 0;
    double limit = largest_ordinary(work->sizes, rows->count, past, WEIGHT_GAP, work->most);
    double *capped = isfinite(limit) ? KF_NEW(work->arena, double, kf_rows_entries(rows)) : NULL;
    for (size_t i = 0; capped && i < rows->count; i++) {
        capped[kf_row_entry(rows, i)] = fmin(kf_weight(rows, i), limit);
        if (kf_weight(rows, i) > limit)
            work->found->outlier[work->found->count++] =
                (kf_outlier){kf_row_entry(rows, i), kf_weight(rows, i), true};
    }
    if (capped)
        rows->weight = capped;
}

kf_status kf_remove_outliers(const kf_profile *past, bool classifies, kf_rows *rows,
                             kf_arena *arena, kf_error *error, kf_outliers *found) {
    double allowed =
        MOST_ON_END + (double)rows->count / ROWS_PER_OUTLIER - (past ? past->recent_outliers : 0);
    size_t most = (size_t)fmax(allowed, 0);
    *found = (kf_outliers){0, KF_NEW(arena, kf_outlier, 2 * most)};
    search work = {past, rows, most, KF_NEW(arena, double, rows->count), arena, found};
    KF_TRY(kf_arena_check(arena, error));
    if (!classifies && rows->count)
        drop_targets(&work);
    KF_TRY(kf_arena_check(arena, error));
    if (rows->weight)
        cap_weights(&work);
    return kf_arena_check(arena, error);
}
