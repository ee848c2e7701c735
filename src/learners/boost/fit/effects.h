/* Shrunk effects of the categories that have no slot in the networks (random effects).
 *
 * Each adds to the scores, and is kept with the evidence behind it:
 *
 *     effect = the sum of its rows' residuals / (evidence + ridge)
 *
 * So it goes on learning without the rows, and needs no rehearsal. */
#ifndef KF_LEARNERS_BOOST_FIT_EFFECTS_H
#define KF_LEARNERS_BOOST_FIT_EFFECTS_H

#include "net/knots.h"

typedef struct {
    size_t categories; /* 0 for a feature without effects */
    double ridge;      /* in the units of the rows' weights, like the evidence */
    float *effect;     /* [categories][outputs] */
    float *evidence;   /* [categories]: the weighted curvature of the loss, summed over its rows */
} kf_effect_table;

/* Starts as {0}, which adds nothing. */
typedef struct {
    size_t features, outputs;
    kf_effect_table *table; /* [features] */
} kf_effects;

/* The effects of an earlier model. */
typedef struct {
    const kf_effects *effects;
    const kf_grid *grid;
    const kf_shape_map *map; /* NULL: its features, categories and classes keep their indices */
    double ratio;            /* by which its scores grow */
    double kept;             /* the share of its evidence that still counts */
} kf_effects_source;

/* Zeros, for each feature in which `grid` leaves a category without a slot, or in which `old` has
 * effects. `old` may be NULL. Check the arena afterwards. */
kf_effects kf_effects_new(const kf_shape *shape, const kf_grid *grid, const kf_effects *old,
                          kf_arena *arena);

/* Check the arena afterwards. */
kf_effects kf_effects_copy(const kf_effects *effects, kf_arena *arena);

/* Adds what `source` knows. Given the grid of new networks, which will learn the rest from
 * rehearsed rows, it adds only the categories that have a slot in neither. */
void kf_effects_absorb(kf_effects *effects, kf_effects_source source, const kf_grid *new_grid);

/* NULL if the cell has no effect. */
static inline float *kf_effect_of(const kf_effects *effects, size_t feature, double cell) {
    const kf_effect_table *table = &effects->table[feature];
    bool is_known = cell >= 0 && cell < (double)table->categories;
    return is_known ? table->effect + (size_t)cell * effects->outputs : NULL;
}

void kf_effects_add(const kf_effects *effects, const double *cells, float *scores);

/* The same for each of `rows`. */
void kf_effects_add_all(const kf_effects *effects, const kf_rows *rows, float *scores);

void kf_effects_save(const kf_effects *effects, kf_writer *out);

/* Check the reader and the arena afterwards. */
kf_effects kf_effects_load(kf_reader *in, const kf_shape *shape, kf_arena *arena);

#endif
