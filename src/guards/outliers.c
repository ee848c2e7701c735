#include "guards/outliers.h"

#include <math.h>
#include <string.h>

#include "base/random.h"
#include "base/sizes.h"
#include "base/sort.h"

/* The two largest of a Pareto tail with an index of 2 differ by 30 in one table of 900. */
static const double TARGET_GAP = 30, WEIGHT_GAP = 100;

/* More than one in a hundred, or than a few on end, are a change and no mistake. */
static const double ROWS_PER_OUTLIER = 100, MOST_ON_END = 5;

/* Mistakes fall anywhere. Large targets belong to a category if they would all fall there with less
 * than this chance, and are most of its rows. */
static const double MOST_CHANCE = 0.008;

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
    const kf_schema *schema;
    const kf_table *table;
    const kf_profile *past;
    kf_rows *rows;
    kf_suspects *suspects;
    size_t most;
    double *sizes;
    kf_arena *arena;
    kf_outliers *found;
    uint64_t *label; /* of each row, in one feature */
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

/* Gives the count of the rows whose targets lie beyond a gap, and marks them. */
static size_t find_large(const search *work, bool *is_large) {
    const kf_rows *rows = work->rows;
    double centre = centre_of_targets(work);
    const kf_summary *past = knows_past(work) ? &work->past->target : &(kf_summary){0};
    double reach = fmax(distance(past->low, past->mean), distance(past->high, past->mean));
    for (size_t i = 0; i < rows->count; i++)
        work->sizes[i] = distance(kf_target(rows, i), centre);
    double limit = largest_ordinary(work->sizes, rows->count, reach, TARGET_GAP, work->most);
    size_t count = 0;
    for (size_t i = 0; i < rows->count; i++)
        count += is_large[i] = distance(kf_target(rows, i), centre) > limit;
    return count;
}

/* 0 for a missing category. */
static uint64_t label_at(const search *work, size_t row, size_t feature) {
    double cell = kf_cell(work->rows, row, feature);
    if (isnan(cell))
        return 0;
    kf_label_room room;
    kf_span label = kf_schema_label(work->schema, work->table, kf_row_entry(work->rows, row),
                                    feature, cell, &room);
    return kf_seed_for(kf_hash(label.start, label.length, 0), feature);
}

/* Takes it off the list, and gives its rows. */
static uint32_t release(kf_suspects *suspects, uint64_t label) {
    for (size_t i = 0; i < suspects->count; i++) {
        struct kf_suspect found = suspects->suspect[i];
        if (found.label != label)
            continue;
        memmove(suspects->suspect + i, suspects->suspect + i + 1,
                (--suspects->count - i) * sizeof found);
        return found.rows;
    }
    return 0;
}

static void suspect(kf_suspects *suspects, uint64_t label, size_t rows) {
    if (suspects->count == KF_MOST_SUSPECTS)
        release(suspects, suspects->suspect[0].label);
    suspects->suspect[suspects->count++] = (struct kf_suspect){label, (uint32_t)rows};
}

static double share_of(const search *work, size_t feature, double category, size_t in_batch) {
    double rows = (double)in_batch;
    double all = (double)work->rows->count;
    if (work->past && feature < work->past->features) {
        const kf_summary *past = &work->past->feature[feature];
        rows += category >= 0 && category < (double)past->categories
                    ? past->counts[(size_t)category]
                    : 0;
        all += past->present;
    }
    return rows / all;
}

/* Judges the category that a large row has in one feature, and marks all its rows as `judged`. */
static void judge_category(search *work, size_t row, size_t feature, const bool *is_large,
                           bool *judged, bool *belongs) {
    uint64_t label = work->label[row];
    size_t rows = 0;
    size_t large = 0;
    for (size_t i = 0; i < work->rows->count; i++) {
        bool is_member = work->label[i] == label;
        judged[i] |= is_member;
        rows += is_member;
        large += is_member && is_large[i];
    }
    size_t in_all = large + release(work->suspects, label);
    double share = share_of(work, feature, kf_cell(work->rows, row, feature), rows);
    if (2 * large <= rows)
        return;
    if (pow(share, (double)in_all - 1) >= MOST_CHANCE)
        suspect(work->suspects, label, in_all);
    else
        for (size_t i = 0; i < work->rows->count; i++)
            belongs[i] |= work->label[i] == label;
}

/* Marks the large rows that belong to a category. An ordinary row clears its own of suspicion. */
static void follow_categories(search *work, const bool *is_large, bool *belongs) {
    size_t count = work->rows->count;
    bool *judged = KF_NEW(work->arena, bool, count);
    work->label = KF_NEW(work->arena, uint64_t, count);
    for (size_t j = 0; !work->arena->failed && j < work->rows->features; j++) {
        if (!kf_schema_shape(work->schema)->feature[j].categorical)
            continue;
        for (size_t i = 0; i < count; i++) {
            work->label[i] = label_at(work, i, j);
            judged[i] = work->label[i] == 0;
        }
        for (size_t i = 0; i < count; i++)
            if (is_large[i] && !judged[i])
                judge_category(work, i, j, is_large, judged, belongs);
        for (size_t i = 0; i < count; i++)
            if (!judged[i])
                release(work->suspects, work->label[i]);
    }
}

static void drop_targets(search *work) {
    kf_rows *rows = work->rows;
    bool *is_large = KF_NEW(work->arena, bool, rows->count);
    bool *belongs = KF_NEW(work->arena, bool, rows->count);
    if (work->arena->failed || find_large(work, is_large) + work->suspects->count == 0)
        return;
    follow_categories(work, is_large, belongs);
    uint32_t *kept = KF_NEW(work->arena, uint32_t, rows->count);
    size_t count = 0;
    for (size_t i = 0; kept && i < rows->count; i++)
        if (!is_large[i] || belongs[i])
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

kf_status kf_remove_outliers(const kf_schema *schema, const kf_table *table, const kf_profile *past,
                             kf_rows *rows, kf_suspects *suspects, kf_arena *arena, kf_error *error,
                             kf_outliers *found) {
    double allowed =
        MOST_ON_END + (double)rows->count / ROWS_PER_OUTLIER - (past ? past->recent_outliers : 0);
    size_t most = (size_t)fmax(allowed, 0);
    *found = (kf_outliers){0, KF_NEW(arena, kf_outlier, 2 * most)};
    search work = {schema, table, past, rows, suspects, most, KF_NEW(arena, double, rows->count),
                   arena,  found};
    KF_TRY(kf_arena_check(arena, error));
    if (!kf_schema_shape(schema)->classes && rows->count)
        drop_targets(&work);
    KF_TRY(kf_arena_check(arena, error));
    if (rows->weight)
        cap_weights(&work);
    return kf_arena_check(arena, error);
}

void kf_suspects_save(const kf_suspects *suspects, kf_writer *out) {
    kf_write_u8(out, (uint8_t)suspects->count);
    for (size_t i = 0; i < suspects->count; i++) {
        kf_write_u64(out, suspects->suspect[i].label);
        kf_write_u32(out, suspects->suspect[i].rows);
    }
}

kf_suspects kf_suspects_load(kf_reader *in) {
    kf_suspects suspects = {0};
    size_t count = kf_read_u8(in);
    for (; kf_expect(in, count <= KF_MOST_SUSPECTS) && suspects.count < count; suspects.count++) {
        suspects.suspect[suspects.count].label = kf_read_u64(in);
        suspects.suspect[suspects.count].rows = kf_read_u32(in);
    }
    return suspects;
}
