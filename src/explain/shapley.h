/* Shapley values of a row's columns, for any predictor.
 *
 * The worth of a set of columns is the mean prediction with the row's cells in those columns and a
 * background row's in the others. So the values are the mean of one game for each background row,
 * whose players are the columns in which the two rows differ. A game of few players is enumerated.
 * A larger one follows one random order of them and its reverse, which is still exact for effects
 * of single columns and of pairs. Either way, the values sum to the difference in predictions. */
#ifndef KF_EXPLAIN_SHAPLEY_H
#define KF_EXPLAIN_SHAPLEY_H

#include "learners/predictor.h"

enum { KF_MOST_EXACT_COLUMNS = 6 };

/* A column is the features from `start[column]` up to the next column's start, in `feature`. */
typedef struct {
    size_t count;
    size_t *start;
    uint32_t *feature;
} kf_players;

/* `column_of` has a column below `columns` for each feature. Check the arena afterwards. */
kf_players kf_players_of(const uint32_t *column_of, size_t features, size_t columns,
                         kf_arena *arena);

typedef struct {
    kf_predictor predictor;
    kf_players columns;
    size_t background_rows;
    double *background;    /* [background_rows][features] */
    const uint32_t *order; /* [background_rows][columns] */
} kf_game;

/* Draws the orders. Check the arena afterwards. */
kf_game kf_game_of(kf_predictor predictor, kf_players players, const kf_rows *background,
                   uint64_t seed, kf_arena *arena);

/* The most predictions that one background row takes. */
size_t kf_game_cost(size_t columns);

/* Scratch for one thread. Check the arena afterwards. */
typedef struct kf_game_board kf_game_board;
kf_game_board *kf_game_board_new(const kf_game *game, kf_arena *arena);

/* Writes outputs x (columns + 1) numbers: each column's value, then the mean prediction for the
 * background. */
kf_status kf_shapley(kf_game_board *board, const double *row, kf_job *job, double *values);

#endif
