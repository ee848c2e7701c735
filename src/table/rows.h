/* Rows as the learners see them: every cell a double, in its own units. */
#ifndef KF_TABLE_ROWS_H
#define KF_TABLE_ROWS_H

#include <math.h>
#include <stdbool.h>

#include "base/arena.h"

/* A category is its index, or this if the model has never seen it. Missing is NaN in any feature;
 * all other values are finite. */
#define KF_UNSEEN (-1.0)

typedef struct {
    bool categorical;
    uint32_t categories;
    bool is_month;   /* of the date whose seconds are the feature before it */
    uint32_t scorer; /* 1 + the column whose score for `class` this is, or 0 */
    uint32_t class;
} kf_feature;

/* What a feature is in the rows from before it came. */
static inline double kf_value_before(const kf_feature *feature) {
    return feature->scorer ? 0 : NAN;
}

/* An update only appends: features, the categories of each, and classes. */
typedef struct {
    size_t features;
    const kf_feature *feature;
    size_t classes; /* 0 for regression */
} kf_shape;

static inline size_t kf_shape_outputs(const kf_shape *shape) {
    return shape->classes ? shape->classes : 1;
}

/* Where the features, categories and classes of one shape lie in a wider one. */
typedef struct {
    const uint32_t *feature;
    const uint32_t *const *category; /* [feature][category]; NULL for a number */
    const uint32_t *class;
} kf_shape_map;

/* Floats or doubles, which may lie in the caller's own memory. */
typedef struct {
    const char *first;
    ptrdiff_t stride;
    bool is_float;
} kf_values;

static inline double kf_value(const kf_values *values, size_t index) {
    const void *at = values->first + (ptrdiff_t)index * values->stride;
    return values->is_float ? (double)*(const float *)at : *(const double *)at;
}

/* A view that owns nothing. */
typedef struct {
    size_t count, features;
    const kf_values *feature;
    const double *target;   /* the value, or the class's index; never missing; NULL if unknown */
    const double *weight;   /* above 0; NULL: all 1 */
    const uint32_t *picked; /* row i is entry picked[i] of the arrays above; NULL: entry i */
} kf_rows;

static inline size_t kf_row_entry(const kf_rows *rows, size_t row) {
    return rows->picked ? rows->picked[row] : row;
}

static inline double kf_cell(const kf_rows *rows, size_t row, size_t feature) {
    return kf_value(&rows->feature[feature], kf_row_entry(rows, row));
}

static inline double kf_target(const kf_rows *rows, size_t row) {
    return rows->target[kf_row_entry(rows, row)];
}

static inline double kf_weight(const kf_rows *rows, size_t row) {
    return rows->weight ? rows->weight[kf_row_entry(rows, row)] : 1;
}

/* The length that an array by entry needs. */
size_t kf_rows_entries(const kf_rows *rows);

/* These two allocate from `arena`: check it before using the view. */
kf_rows kf_rows_pick(const kf_rows *rows, const uint32_t *chosen, size_t count, kf_arena *arena);
kf_rows kf_rows_of_matrix(const double *cells, size_t count, size_t features, kf_arena *arena);

/* Draws about `most` of `rows` at most, and sets a share `held_share` of those apart, each with its
 * copies. Check `arena`. */
typedef struct {
    kf_rows learned, held;
} kf_split;
kf_split kf_split_rows(const kf_rows *rows, size_t most, double held_share, uint64_t seed,
                       kf_arena *arena);

/* About `most` of `rows`, weighted to stand for all. Each class gets an equal part of them, or all
 * its rows, and a row is drawn by its weight. Check `arena`. */
kf_rows kf_thin_rows(const kf_rows *rows, size_t classes, size_t most, uint64_t seed,
                     kf_arena *arena);

/* The numbers 0 .. count - 1 by rising `key`, which has no NaN. Equal keys keep their order. Check
 * the arena afterwards. */
const uint32_t *kf_rising_order(const double *key, size_t count, kf_arena *arena);

/* Copies the features of `count` rows from `first` on into `cells`, row after row. */
void kf_rows_gather(const kf_rows *rows, size_t first, size_t count, double *cells);

#endif
