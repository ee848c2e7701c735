/* Forecasting series from their history.
 *
 * A model of series has two predictors. The *table model* is the one that any model has: it knows
 * each series and date by name. The *history model* is a second state of the same learner, which
 * reads the inputs of history/inputs.h and then the row's other columns. For a row that lies within
 * reach of its series' origin,
 *
 *     prediction = (1 - trust) * table + trust * (centre + scale * history)
 *
 * and any other row gets the table model's prediction. */
#ifndef KF_FORECAST_FORECASTER_H
#define KF_FORECAST_FORECASTER_H

#include "forecast/trust.h"
#include "history/inputs.h"
#include "intervals/intervals.h"

/* The history model. An update that has nothing to teach it shares it with the old forecaster, so
 * its shape may lack the newest columns and categories. */
typedef struct {
    kf_shared_arena *arena;
    const void *state;
    kf_shape shape;
    uint64_t examples; /* that it has learned */

    /* It predicts a quantile, which any rising function of the target leaves in place. So it learns
     * the asinh of the scaled target, which tames spikes. */
    bool compresses;
} kf_history_model;

/* It never changes, and lives in the arena of its model. */
typedef struct {
    kf_history history;
    kf_history_model model;
    kf_trust trust;
    const kf_intervals *intervals; /* of errors over their scales, or NULL */
    kf_predictor table;            /* borrowed from the model */
} kf_forecaster;

/* The blend, over the features of the table model. */
kf_predictor kf_forecaster_predictor(const kf_forecaster *forecaster);

/* Turns the table model's answers into the blend's. */
kf_status kf_add_history(const kf_forecaster *forecaster, kf_arena *arena, kf_job *job,
                         kf_answers *answers);

static inline kf_predictor kf_history_predictor(const kf_forecaster *forecaster) {
    return (kf_predictor){forecaster->table.learner, forecaster->model.state,
                          &forecaster->model.shape};
}

/* What the history model learns for a value, and the value that its prediction stands for. */
double kf_history_target(const kf_history_model *model, kf_frame frame, double value);
double kf_history_value(const kf_history_model *model, kf_frame frame, double predicted);

/* The history model is not shown which series or date a row has, or it would learn them by heart.
 * Such a feature is always missing there. */
bool kf_shows_feature(const kf_panel *panel, size_t feature);

/* The shape of a history model that goes with a table model's. Check the arena afterwards. */
kf_shape kf_history_shape(const kf_panel *panel, const kf_shape *table, kf_arena *arena);

/* Writes those features of that `shape` that follow the inputs, from the `cells` of a row. */
void kf_show_cells(const kf_panel *panel, const kf_shape *shape, const double *cells,
                   double *features);

/* What history says of one row. */
typedef struct {
    double trust; /* NaN if the row is out of reach */
    kf_frame frame;
    uint32_t series;
} kf_outlook;

static inline bool kf_is_reached(kf_outlook outlook) {
    return outlook.trust >= 0;
}

/* For a row within reach, it writes the features of the history model. */
kf_outlook kf_outlook_of(const kf_forecaster *forecaster, const double *cells, double *features);

/* Whether each row is within reach of both or of neither. */
bool kf_reach_alike(const kf_forecaster *a, const kf_forecaster *b, const kf_rows *rows);

/* The intervals read the first few inputs, and then which series it is. */
enum { KF_ERROR_SERIES = KF_ERROR_INPUTS, KF_ERROR_FEATURES };

const kf_shape *kf_error_shape(void);

/* Those of some answers that lie within reach. */
typedef struct {
    const kf_intervals *intervals;
    size_t count;
    uint32_t *row; /* in rising order */
    kf_frame *frame;
    kf_answers scaled; /* as the intervals read them */
} kf_reached;

kf_status kf_find_reached(const kf_forecaster *forecaster, const kf_answers *answers,
                          kf_arena *arena, kf_job *job, kf_reached *reached);

/* NULL writes nothing, and an empty section loads as NULL. */
void kf_forecaster_save(const kf_forecaster *forecaster, bool slim, kf_writer *out);
kf_status kf_forecaster_load(kf_reader *in, kf_predictor table, kf_arena *arena, kf_error *error,
                             const kf_forecaster **loaded);

#endif
