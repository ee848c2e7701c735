#include "history/history.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/random.h"
#include "base/sizes.h"
#include "cells/cell.h"

/* ---- Finding a series ----------------------------------------------------------------------- */

/* Missing is a label like any other, and -0 is 0. */
static uint64_t bits_of(double label) {
    uint64_t bits = UINT64_MAX;
    label += 0.0;
    if (!isnan(label))
        memcpy(&bits, &label, sizeof bits);
    return bits;
}

static bool have_one_key(const kf_panel *panel, const double *a, const double *b) {
    for (size_t k = 0; k < panel->keys; k++)
        if (bits_of(a[k]) != bits_of(b[k]))
            return false;
    return true;
}

static double *labels_of(const kf_history *history, size_t series) {
    return history->labels + series * history->panel.labels;
}

/* The slot of the series with these labels, or else the free one where it would go. */
static uint32_t *slot_for(const kf_history *history, const double *labels) {
    uint64_t hash = 0;
    for (size_t k = 0; k < history->panel.keys; k++)
        hash = kf_seed_for(hash, bits_of(labels[k]));
    for (;; hash++) {
        uint32_t *slot = &history->slot[hash & (history->slots - 1)];
        if (*slot == KF_NO_SERIES ||
            have_one_key(&history->panel, labels, labels_of(history, *slot)))
            return slot;
    }
}

/* With room for `capacity` series. */
static bool hash_series(kf_history *history, size_t capacity, kf_arena *arena) {
    history->slots = 2;
    while (history->slots < 2 * capacity)
        history->slots *= 2;
    history->slot = KF_NEW(arena, uint32_t, history->slots);
    if (!history->slot)
        return false;
    memset(history->slot, 0xFF, history->slots * sizeof *history->slot);
    for (size_t series = 0; series < history->series; series++) {
        uint32_t *slot = slot_for(history, labels_of(history, series));
        if (*slot != KF_NO_SERIES)
            return false;
        *slot = (uint32_t)series;
    }
    return true;
}

static kf_place place_of(const kf_history *history, const double *keys, double time) {
    kf_place place = {KF_NO_SERIES};
    if (kf_step_of(&history->panel.calendar, time, &place.step))
        place.series = *slot_for(history, keys);
    return place;
}

kf_place kf_history_find(const kf_history *history, const double *cells) {
    double keys[KF_MOST_LABELS];
    for (size_t k = 0; k < history->panel.keys; k++)
        keys[k] = cells[history->panel.label[k]];
    return place_of(history, keys, cells[history->panel.time]);
}

kf_place kf_history_find_row(const kf_history *history, const kf_rows *rows, size_t row) {
    double keys[KF_MOST_LABELS];
    for (size_t k = 0; k < history->panel.keys; k++)
        keys[k] = kf_cell(rows, row, history->panel.label[k]);
    return place_of(history, keys, kf_cell(rows, row, history->panel.time));
}

static void fill_row(const kf_history *history, kf_place place, double *cells) {
    const kf_panel *panel = &history->panel;
    for (size_t k = 0; k < panel->labels; k++)
        cells[panel->label[k]] = labels_of(history, place.series)[k];
    cells[panel->time] = kf_time_of(&panel->calendar, place.step);
    if (panel->calendar.is_date)
        kf_date_features(fmax(fmin(cells[panel->time], KF_FURTHEST_DATE), -KF_FURTHEST_DATE),
                         cells + panel->time);
}

kf_rows kf_history_rows(const kf_history *history, const kf_place *places, size_t count,
                        size_t features, kf_arena *arena) {
    double *cells = kf_alloc(arena, count, features * sizeof *cells);
    for (size_t i = 0; cells && i < count * features; i++)
        cells[i] = NAN;
    for (size_t row = 0; cells && row < count; row++)
        fill_row(history, places[row], cells + row * features);
    return kf_rows_of_matrix(cells, count, features, arena);
}

/* ---- Origins -------------------------------------------------------------------------------- */

kf_timeline kf_timeline_until(kf_timeline timeline, int32_t step) {
    size_t low = 0;
    while (low < timeline.count) {
        size_t middle = (low + timeline.count) / 2;
        if (timeline.point[middle].step <= step)
            low = middle + 1;
        else
            timeline.count = middle;
    }
    return timeline;
}

kf_timeline kf_history_known(const kf_history *history, size_t series) {
    kf_timeline known = kf_history_of(history, series);
    while (known.count > 1 &&
           kf_origin(known) - known.point[known.count - 2].step > kf_reach(&history->panel))
        known.count--;
    return known;
}

/* A series of one value may be a mistyped date too, so it counts only if all are such. */
static int32_t find_present(const kf_history *history) {
    int32_t latest[2] = {INT32_MIN, INT32_MIN};
    for (size_t series = 0; series < history->series; series++) {
        kf_timeline known = kf_history_known(history, series);
        int32_t *own = &latest[known.count > 1];
        *own = kf_origin(known) > *own ? kf_origin(known) : *own;
    }
    return latest[latest[1] > INT32_MIN];
}

bool kf_history_index(kf_history *history, kf_arena *arena) {
    history->present = find_present(history);
    return hash_series(history, history->series, arena);
}

/* ---- Moving on ------------------------------------------------------------------------------ */

typedef struct {
    const kf_history *old;
    const kf_rows *rows;
    kf_history *all;
    kf_place *places;
    size_t capacity; /* in series */
    kf_arena *arena;
} adding;

static bool make_room(adding *work) {
    kf_history *all = work->all;
    const double *labels = all->labels;
    work->capacity = 2 * all->series + 64;
    all->labels = kf_alloc(work->arena, work->capacity, all->panel.labels * sizeof *labels);
    if (all->labels && labels)
        memcpy(all->labels, labels, all->series * all->panel.labels * sizeof *labels);
    return all->labels && hash_series(all, work->capacity, work->arena);
}

/* What describes a series is as its last row has it, unless that is blank. */
static kf_status place_row(adding *work, size_t row, kf_error *error) {
    kf_history *all = work->all;
    const kf_panel *panel = &all->panel;
    kf_place *place = &work->places[row];
    place->series = KF_NO_SERIES;
    if (!kf_step_of(&panel->calendar, kf_cell(work->rows, row, panel->time), &place->step))
        return KF_OK;
    if (all->series == work->capacity && !make_room(work))
        return kf_fail_no_memory(error);
    double labels[KF_MOST_LABELS];
    for (size_t k = 0; k < panel->labels; k++)
        labels[k] = kf_cell(work->rows, row, panel->label[k]);
    uint32_t *slot = slot_for(all, labels);
    bool is_new = *slot == KF_NO_SERIES;
    if (is_new && all->series == KF_MOST_SERIES)
        return kf_fail(error, KF_BAD_DATA, "there are more than %d series, the limit",
                       KF_MOST_SERIES);
    if (is_new)
        *slot = (uint32_t)all->series++;
    place->series = *slot;
    for (size_t k = 0; k < panel->labels; k++)
        if (is_new || !isnan(labels[k]))
            labels_of(all, *slot)[k] = labels[k];
    return KF_OK;
}

/* Each series gets its old values and then the new ones, in the order of the rows. */
static kf_status deal_points(adding *work, kf_error *error) {
    const kf_history *old = work->old;
    kf_history *all = work->all;
    size_t *next = KF_NEW(work->arena, size_t, all->series);
    all->start = KF_NEW(work->arena, size_t, all->series + 1);
    KF_TRY(kf_arena_check(work->arena, error));
    for (size_t row = 0; row < work->rows->count; row++)
        if (work->places[row].series != KF_NO_SERIES)
            next[work->places[row].series]++;
    for (size_t series = 0; series < all->series; series++) {
        size_t known = series < old->series ? kf_history_of(old, series).count : 0;
        all->start[series + 1] = all->start[series] + known + next[series];
        next[series] = all->start[series] + known;
    }
    all->point = KF_NEW(work->arena, kf_point, all->start[all->series]);
    KF_TRY(kf_arena_check(work->arena, error));
    for (size_t series = 0; series < old->series; series++) {
        kf_timeline own = kf_history_of(old, series);
        memcpy(all->point + all->start[series], own.point, own.count * sizeof *own.point);
    }
    for (size_t row = 0; row < work->rows->count; row++) {
        kf_place place = work->places[row];
        double value = fmax(-FLT_MAX, fmin(kf_target(work->rows, row), FLT_MAX));
        if (place.series != KF_NO_SERIES)
            all->point[next[place.series]++] = (kf_point){place.step, (float)value};
    }
    return KF_OK;
}

/* A merge sort, since it must be stable. It takes one pass over points that are in order. */
// NOLINTNEXTLINE(misc-no-recursion)
static void sort_points(kf_point *point, size_t count, kf_point *spare) {
    if (count < 2)
        return;
    size_t half = count / 2;
    sort_points(point, half, spare);
    sort_points(point + half, count - half, spare);
    if (point[half - 1].step <= point[half].step)
        return;
    memcpy(spare, point, half * sizeof *point);
    for (size_t left = 0, right = half, out = 0; left < half; out++)
        point[out] =
            right < count && point[right].step < spare[left].step ? point[right++] : spare[left++];
}

/* Of the values at one step, the last to come stays. */
static kf_status put_in_order(kf_history *all, kf_arena *arena, kf_job *job) {
    size_t longest = 0, kept = 0;
    for (size_t series = 0; series < all->series; series++)
        longest = kf_most(longest, kf_history_of(all, series).count);
    kf_point *spare = KF_NEW(arena, kf_point, longest / 2);
    KF_TRY(kf_arena_check(arena, job->error));
    for (size_t series = 0; series < all->series; series++) {
        KF_TRY(kf_poll_at_row(job, series));
        size_t first = all->start[series], end = all->start[series + 1];
        sort_points(all->point + first, end - first, spare);
        all->start[series] = kept;
        for (size_t i = first; i < end; i++)
            if (i + 1 == end || all->point[i + 1].step != all->point[i].step)
                all->point[kept++] = all->point[i];
    }
    all->start[all->series] = kept;
    return KF_OK;
}

kf_status kf_history_add(const kf_history *old, const kf_rows *rows, kf_arena *arena, kf_job *job,
                         kf_history *all, kf_place *places) {
    *all = *old;
    adding work = {old, rows, all, places ? places : KF_NEW(arena, kf_place, rows->count),
                   .arena = arena};
    if (!work.places || !make_room(&work))
        return kf_fail_no_memory(job->error);
    for (size_t row = 0; row < rows->count; row++) {
        KF_TRY(kf_poll_at_row(job, row));
        KF_TRY(place_row(&work, row, job->error));
    }
    KF_TRY(deal_points(&work, job->error));
    KF_TRY(put_in_order(all, arena, job));
    all->present = find_present(all);
    return KF_OK;
}

/* The next row is learned from an origin as far back as the reach, with a window before that. */
size_t kf_history_depth(const kf_panel *panel) {
    return kf_window_of(&panel->calendar) + (size_t)kf_reach(panel);
}

kf_status kf_history_trim(const kf_history *all, kf_arena *arena, kf_error *error,
                          kf_history *kept) {
    size_t depth = kf_history_depth(&all->panel);
    *kept = *all;
    kept->labels = kf_copy(arena, all->labels, all->series, all->panel.labels * sizeof(double));
    kept->start = KF_NEW(arena, size_t, all->series + 1);
    KF_TRY(kf_arena_check(arena, error));
    for (size_t series = 0; series < all->series; series++)
        kept->start[series + 1] =
            kept->start[series] + kf_least(kf_history_of(all, series).count, depth);
    kept->point = KF_NEW(arena, kf_point, kept->start[all->series]);
    KF_TRY(kf_arena_check(arena, error));
    for (size_t series = 0; series < all->series; series++) {
        size_t count = kf_history_of(kept, series).count;
        memcpy(kept->point + kept->start[series], all->point + all->start[series + 1] - count,
               count * sizeof(kf_point));
    }
    kf_history_index(kept, arena);
    return kf_arena_check(arena, error);
}
