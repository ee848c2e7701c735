/* How the fast layer learns rows, a block at a time. */
#ifndef KF_FAST_LEARNING_H
#define KF_FAST_LEARNING_H

#include "fast/layer.h"

/* Consecutive rows, and what some networks make of them. */
typedef struct {
    const kf_rows *rows;
    size_t first, count;
    const double *cells;    /* [count][rows->features] */
    const float *positions; /* [count][the grid's features] */
    const float *scores;    /* [count][outputs] */
    const float *hidden;    /* [count][KF_FAST_UNITS] */
} kf_scored_rows;

/* The filters that read hidden units serve only the networks that have those units. */
typedef enum { KF_LEVEL_FILTERS = 1, KF_HIDDEN_FILTERS = 2, KF_ALL_FILTERS = 3 } kf_filter_set;

static inline bool kf_filter_is_in(const kf_filter *filter, kf_filter_set set) {
    return set & (filter->inputs > 1 ? KF_HIDDEN_FILTERS : KF_LEVEL_FILTERS);
}

typedef struct {
    kf_fast_layer *layer;
    const kf_loss *loss;
    const kf_grid *grid;
    const float *base;
    double noise;
    uint32_t *slot;
    kf_additive_row additive_row;
    double *cells;
    float *positions;
    float *scores, *descent, *proposal; /* [outputs], twice, and [KF_BLEND_TERMS][outputs] */
    float level_noise;                  /* of the additive model, before it learns these rows */
} kf_fast_learning;

/* Check the scratch afterwards. */
kf_fast_learning kf_fast_learning_start(kf_fast_layer *layer, const kf_loss *loss,
                                        const kf_grid *grid, const float *base, double usual_loss,
                                        kf_arena *scratch);

/* Tells the blend how the parts of `old`, which has not learned these rows, would have done on
 * them. */
void kf_fast_validate(kf_fast_learning *work, const kf_fast_layer *old,
                      const kf_scored_rows *block);

/* The same for the additive model alone, given its scores for a row and those of the networks. */
void kf_fast_compare(kf_fast_learning *work, const kf_rows *rows, size_t row, const float *networks,
                     const float *additive);

void kf_fast_learn(kf_fast_learning *work, kf_filter_set set, const kf_scored_rows *block);

/* Fills `additive_row`. */
void kf_fast_read_additive(kf_fast_learning *work, const kf_rows *rows, size_t row);

void kf_fast_learn_additive(kf_fast_learning *work, const kf_rows *rows, size_t row);

/* Makes the level filters follow `wanted` less the block's scores, in place of the residuals. */
void kf_fast_learn_scores(kf_fast_learning *work, const kf_scored_rows *block, const float *wanted);

/* Notes the weights of rows that are about to be learned for the first time. */
void kf_fast_weigh(kf_fast_layer *layer, const kf_rows *rows);

#endif
