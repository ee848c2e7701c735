/* What the history of a series adds to the explanation of a row.
 *
 * The prediction blends two models, and so do the contributions. In the history model's share, the
 * *recent level* is how far the series' level lies from the base. The *season* and the columns that
 * vary along a series play a Shapley game, against the same series without any season and with the
 * background's cells. The *trend* is the rest: where the model expects the level to go. */
#ifndef KF_EXPLAIN_HISTORY_H
#define KF_EXPLAIN_HISTORY_H

#include "explain/shapley.h"
#include "forecast/forecaster.h"

/* Scratch for one thread, beside the `game` of the table model. Check the arena afterwards. */
typedef struct kf_history_board kf_history_board;
kf_history_board *kf_history_board_new(const kf_forecaster *forecaster, const kf_game *game,
                                       kf_arena *arena);

/* `values` holds the result of that game for the row with these `cells`. It becomes the value of
 * each column, of each of the KF_TOPICS, and the base. */
kf_status kf_explain_history(kf_history_board *board, const double *cells, kf_job *job,
                             double *values);

#endif
