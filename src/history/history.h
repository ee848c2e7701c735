/* What each series did before: its latest values, and nothing that is derived from them. So the
 * state is the same in whatever batches the rows came, and a late or corrected value simply takes
 * its place. */
#ifndef KF_HISTORY_HISTORY_H
#define KF_HISTORY_HISTORY_H

#include "base/job.h"
#include "history/calendar.h"
#include "table/rows.h"

enum { KF_MOST_SERIES = 10000000, KF_MOST_LABELS = 16 };

#define KF_NO_SERIES UINT32_MAX

/* How the rows of a table make up series. It is settled by the first table. */
typedef struct {
    uint32_t time; /* a feature */
    kf_calendar calendar;
    size_t horizon;

    /* The features that are the same all along a series. The first `keys` of them identify it, and
     * the others describe it. */
    size_t labels, keys;
    uint32_t label[KF_MOST_LABELS];

    double unit; /* the scale of a series that has only ever been 0 */
} kf_panel;

static inline bool kf_is_label(const kf_panel *panel, size_t feature) {
    for (size_t k = 0; k < panel->labels; k++)
        if (panel->label[k] == feature)
            return true;
    return false;
}

typedef struct {
    int32_t step;
    float value;
} kf_point;

/* The values of one series, oldest first. */
typedef struct {
    const kf_point *point;
    size_t count;
} kf_timeline;

typedef struct {
    kf_panel panel;
    size_t series;
    double *labels; /* [series][panel.labels] */
    size_t *start;  /* [series + 1], into `point` */
    kf_point *point;

    /* These follow from the above. */
    uint32_t *slot; /* a hash table of the series, by their keys */
    size_t slots;
    int32_t present; /* the latest origin */
} kf_history;

/* Where a row belongs. Its series is KF_NO_SERIES if it has no time, or is unknown. */
typedef struct {
    uint32_t series;
    int32_t step;
} kf_place;

/* `old` and all values of `rows`, which win where they share a step. A history of no rows is
 * {panel}. `places`, unless NULL, receives one for each row. */
kf_status kf_history_add(const kf_history *old, const kf_rows *rows, kf_arena *arena, kf_job *job,
                         kf_history *all, kf_place *places);

/* A copy with only the values that later inputs will be made from. */
kf_status kf_history_trim(const kf_history *all, kf_arena *arena, kf_error *error,
                          kf_history *kept);

/* The most values that this leaves a series. */
size_t kf_history_depth(const kf_panel *panel);

/* A row for each place, with its labels and time among `features` cells that are otherwise missing.
 * Check the arena afterwards. */
kf_rows kf_history_rows(const kf_history *history, const kf_place *places, size_t count,
                        size_t features, kf_arena *arena);

kf_place kf_history_find(const kf_history *history, const double *cells);
kf_place kf_history_find_row(const kf_history *history, const kf_rows *rows, size_t row);

static inline kf_timeline kf_history_of(const kf_history *history, size_t series) {
    return (kf_timeline){history->point + history->start[series],
                         history->start[series + 1] - history->start[series]};
}

/* The values up to and including `step`. */
kf_timeline kf_timeline_until(kf_timeline timeline, int32_t step);

/* It must not be empty. */
static inline int32_t kf_origin(kf_timeline timeline) {
    return timeline.point[timeline.count - 1].step;
}

/* History serves up to twice the horizon, so that a series is not cut off when it lags behind the
 * others, or when an update is late. */
static inline int32_t kf_reach(const kf_panel *panel) {
    return 2 * (int32_t)panel->horizon;
}

/* The values from which a series is forecast. A lone value long after the others is not among them
 * until a second follows it, since it may have a mistyped date. */
kf_timeline kf_history_known(const kf_history *history, size_t series);

/* Whether its last value lies more than a horizon before the present. */
static inline bool kf_has_ended(const kf_history *history, kf_timeline known) {
    return history->present - kf_origin(known) > (int32_t)history->panel.horizon;
}

/* Makes the hash table and finds the present. It returns false if two series have one key. Check
 * the arena afterwards. */
bool kf_history_index(kf_history *history, kf_arena *arena);

size_t kf_history_bytes(const kf_history *history);
void kf_history_save(const kf_history *history, kf_writer *out);

/* Check the reader and the arena afterwards. */
kf_history kf_history_load(kf_reader *in, const kf_shape *shape, kf_arena *arena);

#endif
