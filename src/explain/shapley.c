#include "explain/shapley.h"

#include <math.h>
#include <string.h>

#include "base/random.h"
#include "base/sizes.h"

struct kf_game_board {
    const kf_game *game;
    size_t columns, features, outputs;
    const double *row;
    const double *other; /* the background row of the game in play */
    size_t players;
    uint32_t *player; /* their columns, in the order drawn */
    double *mixed;    /* the row's cells for some players, and the other's elsewhere */
    size_t queued, evaluated;
    double *queue; /* mixed rows that wait to be predicted */
    double *worth; /* [mixed rows so far][outputs] */
    void *scratch;
};

kf_players kf_players_of(const uint32_t *column_of, size_t features, size_t columns,
                         kf_arena *arena) {
    kf_players players = {columns, KF_NEW(arena, size_t, columns + 1),
                          KF_NEW(arena, uint32_t, features)};
    if (arena->failed)
        return players;
    for (size_t j = 0; j < features; j++)
        players.start[column_of[j]]++;
    for (size_t column = 0; column < columns; column++)
        players.start[column + 1] += players.start[column];
    for (size_t j = features; j-- > 0;)
        players.feature[--players.start[column_of[j]]] = (uint32_t)j;
    return players;
}

kf_game kf_game_of(kf_predictor predictor, kf_players players, const kf_rows *background,
                   uint64_t seed, kf_arena *arena) {
    size_t count = background->count, columns = players.count;
    double *cells = kf_alloc(arena, count, background->features * sizeof *cells);
    uint32_t *order = kf_alloc(arena, count, columns * sizeof *order);
    kf_random random = {seed};
    for (size_t b = 0; cells && order && b < count; b++) {
        kf_rows_gather(background, b, 1, cells + b * background->features);
        kf_permutation(&random, order + b * columns, columns);
    }
    return (kf_game){predictor, players, count, cells, order};
}

size_t kf_game_cost(size_t columns) {
    return kf_most((size_t)1 << kf_least(columns, KF_MOST_EXACT_COLUMNS), 2 * columns + 1);
}

kf_game_board *kf_game_board_new(const kf_game *game, kf_arena *arena) {
    kf_predictor predictor = game->predictor;
    size_t columns = game->columns.count, features = predictor.shape->features;
    size_t outputs = kf_shape_outputs(predictor.shape);
    kf_game_board board = {
        .game = game,
        .columns = columns,
        .features = features,
        .outputs = outputs,
        .player = KF_NEW(arena, uint32_t, columns),
        .mixed = KF_NEW(arena, double, features),
        .queue = kf_alloc(arena, KF_PREDICT_BLOCK, features * sizeof(double)),
        .worth = kf_alloc(arena, kf_game_cost(columns), outputs * sizeof(double)),
        .scratch = kf_alloc(arena, predictor.learner->scratch_bytes(predictor.state), 1)};
    return kf_copy(arena, &board, 1, sizeof board);
}

static bool differs(const kf_game_board *board, size_t column) {
    const kf_players *all = &board->game->columns;
    for (const uint32_t *j = all->feature + all->start[column];
         j < all->feature + all->start[column + 1]; j++)
        if (board->row[*j] != board->other[*j] &&
            !(isnan(board->row[*j]) && isnan(board->other[*j])))
            return true;
    return false;
}

static void set_up(kf_game_board *board, size_t background_row) {
    const uint32_t *order = board->game->order + background_row * board->columns;
    board->other = board->game->background + background_row * board->features;
    board->players = board->queued = board->evaluated = 0;
    for (size_t i = 0; i < board->columns; i++)
        if (differs(board, order[i]))
            board->player[board->players++] = order[i];
    memcpy(board->mixed, board->other, board->features * sizeof(double));
}

static void seat(kf_game_board *board, size_t player, bool joins) {
    const kf_players *all = &board->game->columns;
    size_t column = board->player[player];
    for (const uint32_t *j = all->feature + all->start[column];
         j < all->feature + all->start[column + 1]; j++)
        board->mixed[*j] = joins ? board->row[*j] : board->other[*j];
}

static kf_status flush(kf_game_board *board, kf_job *job) {
    kf_predict_cells(board->game->predictor, board->queue, board->queued, board->scratch,
                     board->worth + board->evaluated * board->outputs);
    board->evaluated += board->queued;
    board->queued = 0;
    return kf_poll(job);
}

static kf_status enqueue(kf_game_board *board, kf_job *job) {
    if (board->queued == KF_PREDICT_BLOCK)
        KF_TRY(flush(board, job));
    memcpy(board->queue + board->queued++ * board->features, board->mixed,
           board->features * sizeof(double));
    return KF_OK;
}

/* Credits a player with a share of the difference in worth between two mixed rows. */
static void credit(const kf_game_board *board, size_t player, size_t with, size_t without,
                   double share, double *values) {
    share /= (double)board->game->background_rows;
    for (size_t k = 0; k < board->outputs; k++)
        values[k * (board->columns + 1) + board->player[player]] +=
            share * board->worth[with * board->outputs + k] -
            share * board->worth[without * board->outputs + k];
}

/* The chance that just a given set of `before` players comes ahead of one of `players`:
 * before! (players - 1 - before)! / players! */
static double chance_of_set(size_t before, size_t players) {
    double chance = 1 / (double)players;
    for (size_t i = 1; i <= before; i++)
        chance *= (double)i / (double)(players - i);
    return chance;
}

static kf_status enumerate(kf_game_board *board, kf_job *job, double *values) {
    size_t players = board->players, sets = (size_t)1 << players;
    for (size_t set = 0; set < sets; set++) {
        for (size_t p = 0; p < players; p++)
            seat(board, p, set >> p & 1);
        KF_TRY(enqueue(board, job));
    }
    KF_TRY(flush(board, job));
    for (size_t set = 0; set + 1 < sets; set++) {
        double chance = chance_of_set((size_t)__builtin_popcountll(set), players);
        for (size_t p = 0; p < players; p++)
            if (!(set >> p & 1))
                credit(board, p, set | (size_t)1 << p, set, chance, values);
    }
    return KF_OK;
}

/* The players join in turn, and then leave in the same order, which is joining in reverse. */
static kf_status walk(kf_game_board *board, kf_job *job, double *values) {
    size_t players = board->players;
    KF_TRY(enqueue(board, job));
    for (size_t step = 0; step < 2 * players; step++) {
        seat(board, step % players, step < players);
        KF_TRY(enqueue(board, job));
    }
    KF_TRY(flush(board, job));
    for (size_t p = 0; p < players; p++) {
        credit(board, p, p + 1, p, 0.5, values);
        credit(board, p, players + p, players + p + 1, 0.5, values);
    }
    return KF_OK;
}

kf_status kf_shapley(kf_game_board *board, const double *row, kf_job *job, double *values) {
    size_t width = board->columns + 1, games = board->game->background_rows;
    board->row = row;
    memset(values, 0, board->outputs * width * sizeof *values);
    for (size_t b = 0; b < games; b++) {
        set_up(board, b);
        KF_TRY(board->players <= KF_MOST_EXACT_COLUMNS ? enumerate(board, job, values)
                                                       : walk(board, job, values));
        /* Both ways begin with the background row itself. */
        for (size_t k = 0; k < board->outputs; k++)
            values[k * width + board->columns] += board->worth[k] / (double)games;
    }
    return KF_OK;
}
