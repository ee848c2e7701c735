#include "explain/history.h"

#include <math.h>
#include <string.h>

#include "model/series.h"

struct kf_history_board {
    const kf_forecaster *forecaster;
    const kf_game *table;
    kf_game game; /* its last column is the season, and its background changes with the row */
    kf_game_board *board;
    double *features, *scores;
};

/* The inputs that are not of the season never differ from the background, so they may be anyone's.
 */
static kf_players players_of(const kf_forecaster *forecaster, const kf_players *table,
                             kf_arena *arena) {
    size_t features = forecaster->model.shape.features;
    size_t inputs = kf_input_count(&forecaster->history.panel);
    uint32_t *column_of = KF_NEW(arena, uint32_t, features);
    if (!column_of)
        return (kf_players){0};
    for (size_t j = 0; j < inputs; j++)
        column_of[j] = (uint32_t)table->count;
    for (uint32_t column = 0; column < table->count; column++)
        for (size_t i = table->start[column]; i < table->start[column + 1]; i++)
            if (inputs + table->feature[i] < features)
                column_of[inputs + table->feature[i]] = column;
    return kf_players_of(column_of, features, table->count + 1, arena);
}

kf_history_board *kf_history_board_new(const kf_forecaster *forecaster, const kf_game *game,
                                       kf_arena *arena) {
    size_t features = forecaster->model.shape.features, count = game->background_rows;
    kf_history_board *board = KF_NEW(arena, kf_history_board, 1);
    double *zeros = kf_alloc(arena, count, features * sizeof *zeros);
    kf_rows blank = kf_rows_of_matrix(zeros, count, features, arena);
    kf_players players = players_of(forecaster, &game->columns, arena);
    if (arena->failed)
        return NULL;
    *board = (kf_history_board){
        forecaster, game, kf_game_of(kf_history_predictor(forecaster), players, &blank, 0, arena),
        .features = KF_NEW(arena, double, features),
        .scores = KF_NEW(arena, double, players.count + 1)};
    board->board = kf_game_board_new(&board->game, arena);
    return board;
}

static void set_background(kf_history_board *board) {
    const kf_panel *panel = &board->forecaster->history.panel;
    const kf_shape *shape = &board->forecaster->model.shape;
    size_t inputs = kf_input_count(panel);
    for (size_t b = 0; b < board->game.background_rows; b++) {
        double *own = board->game.background + b * shape->features;
        kf_show_cells(panel, shape,
                      board->table->background + b * board->table->predictor.shape->features, own);
        for (size_t j = 0; j < shape->features; j++)
            if (j < inputs ? j < KF_FIRST_SEASON_INPUT || isnan(board->features[j])
                           : kf_is_label(panel, j - inputs))
                own[j] = board->features[j];
            else if (j < inputs)
                own[j] = 0;
    }
}

static double sum_of(const double *values, size_t count) {
    double sum = 0;
    for (size_t j = 0; j < count; j++)
        sum += values[j];
    return sum;
}

/* What one unit of the history model's score is worth, between the background and the row. */
static double slope_between(const kf_history_model *model, kf_frame frame, double from, double to) {
    double step = fabs(to - from) > 1e-6 ? to - from : 1e-6;
    frame.floor = -INFINITY;
    return (kf_history_value(model, frame, from + step) - kf_history_value(model, frame, from)) /
           step;
}

kf_status kf_explain_history(kf_history_board *board, const double *cells, kf_job *job,
                             double *values) {
    const kf_forecaster *forecaster = board->forecaster;
    size_t columns = board->table->columns.count;
    double base = values[columns], table = sum_of(values, columns + 1), *topics = values + columns;
    memset(topics, 0, KF_TOPICS * sizeof *topics);
    topics[KF_TOPICS] = base;
    kf_outlook outlook = kf_outlook_of(forecaster, cells, board->features);
    if (!(outlook.trust > 0))
        return KF_OK;
    set_background(board);
    KF_TRY(kf_shapley(board->board, board->features, job, board->scores));

    kf_frame frame = outlook.frame;
    double score = sum_of(board->scores, columns + 2);
    double slope = slope_between(&forecaster->model, frame, board->scores[columns + 1], score);
    double blend =
        kf_blend(table, kf_history_value(&forecaster->model, frame, score), outlook.trust);
    kf_keep_within(kf_forecaster_predictor(forecaster).bounds, &blend, 1);
    for (size_t j = 0; j < columns; j++)
        values[j] = kf_blend(values[j], slope * board->scores[j], outlook.trust);
    topics[KF_RECENT_LEVEL] = outlook.trust * (frame.level - base);
    topics[KF_SEASON] =
        outlook.trust * (frame.centre - frame.level + slope * board->scores[columns]);
    topics[KF_TREND] = blend - sum_of(values, columns + KF_TOPICS + 1);
    return KF_OK;
}
