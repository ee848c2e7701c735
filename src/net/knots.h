/* Where a value lies in a network's first layer.
 *
 * Each feature has a run of slots, which are rows of that layer's table. Slot 0 is for a missing
 * value. A number has a slot for each knot after that, and lies between two of them. A category has
 * a slot of its own if it is common enough, and else shares slot 1 with those never seen. */
#ifndef KF_NET_KNOTS_H
#define KF_NET_KNOTS_H

#include "base/bytes.h"
#include "base/job.h"
#include "kernels/batch.h"
#include "table/rows.h"

enum { KF_MISSING_SLOT = 0, KF_FIRST_KNOT_SLOT = 1, KF_RARE_SLOT = 1, KF_MOST_SLOTS = 2048 };

typedef struct {
    uint32_t slots;
    bool discrete;      /* the knots are all the values that occur */
    const double *knot; /* slots - 1 rising values; NULL for a category */
    uint32_t categories;
    const uint16_t *slot_of; /* [categories] */
    int8_t direction;        /* of a monotone constraint: see net/monotone.h */
} kf_axis;

typedef struct {
    size_t features;
    const kf_axis *axis;
    const uint32_t *first_slot; /* of each feature, and then the total */
    bool monotone;              /* some axis has a direction */
} kf_grid;

typedef struct {
    size_t knots;       /* about this many for a number; 0: two, far apart, which makes a line */
    size_t codes;       /* up to this many, if that gives each of its recurring values one */
    bool number_labels; /* treat a category's index as a number */
    bool keep_old;      /* the rows do not stand for the past, so old knots count among them */
    const int8_t *direction; /* [features] or NULL */
    kf_rows rare;            /* those of the rare classes, if one class has nearly all; or none */
} kf_grid_plan;

/* How far the two knots of a line lie from the mean, in standard deviations. */
enum { KF_LINE_REACH = 32 };

/* Places knots and slots for `rows`. Given an `old` grid, a number keeps its knots while they still
 * span its values, so that networks carry over exactly. A category keeps its slot. */
kf_status kf_grid_fit(const kf_rows *rows, const kf_shape *shape, kf_grid_plan plan,
                      const kf_grid *old, kf_arena *arena, kf_job *job, kf_grid *grid);

static inline bool kf_has_slot(const kf_axis *axis, size_t category) {
    return category < axis->categories && axis->slot_of[category] != KF_RARE_SLOT;
}

static inline double kf_last_knot(const kf_axis *axis) {
    return axis->knot[axis->slots - KF_FIRST_KNOT_SLOT - 1];
}

/* Until a date's seconds do, its month says nothing that they do not. */
static inline bool kf_spans_a_year(const kf_axis *seconds) {
    return seconds->knot && kf_last_knot(seconds) - seconds->knot[0] > 365 * 86400.0;
}

/* A slot plus the fraction of the way to the next. Past the outer knots it stays at them. */
float kf_axis_position(const kf_axis *axis, double value);

/* The nearest value that the axis has met: within its knots, and on one if it is discrete. */
double kf_axis_settle(const kf_axis *axis, double value);

/* The positions of `count` rows, each `stride` cells from the last. */
void kf_grid_encode(const kf_grid *grid, const double *cells, size_t count, size_t stride,
                    float *positions);

/* For each slot of `to`, the position of its value on `from`. */
void kf_axis_translate(const kf_axis *from, const kf_axis *to, float *positions);

/* Whether the axes have these directions, which may be NULL for none. */
bool kf_grid_is_directed(const kf_grid *grid, const int8_t *direction);

void kf_grid_save(const kf_grid *grid, kf_writer *out);

/* The grid may have fewer features and categories than `shape`. */
kf_status kf_grid_load(kf_reader *in, const kf_shape *shape, kf_arena *arena, kf_error *error,
                       kf_grid *grid);

/* Check the arena after these two. */
kf_grid kf_grid_copy(const kf_grid *grid, kf_arena *arena);
kf_grid kf_grid_of(const kf_axis *axes, size_t features, kf_arena *arena);

#endif
