#include "forecast/forecaster.h"

#include <float.h>
#include <math.h>

#include "base/sizes.h"

/* A scaled target counts as no farther from its centre than this, and asinh of it as no more. */
static const double FARTHEST = 20;

/* A value at the floor is taught as lying a scale below it. Where most are there, the prediction
 * then falls well under the floor, and comes out as exactly that. */
double kf_history_target(const kf_history_model *model, kf_frame frame, double value) {
    double scaled = kf_scaled(frame, value);
    if (model->compresses)
        scaled = asinh(scaled - (value == frame.floor));
    return fmax(-FARTHEST, fmin(scaled, FARTHEST));
}

double kf_history_value(const kf_history_model *model, kf_frame frame, double predicted) {
    double scaled = fmax(-FARTHEST, fmin(predicted, FARTHEST));
    return fmax(frame.centre + frame.scale * (model->compresses ? sinh(scaled) : scaled),
                frame.floor);
}

bool kf_shows_feature(const kf_panel *panel, size_t feature) {
    size_t parts = panel->calendar.is_date ? KF_DATE_FEATURES : 1;
    bool shows = feature < panel->time || feature >= panel->time + parts;
    for (size_t k = 0; k < panel->keys; k++)
        shows = shows && panel->label[k] != feature;
    return shows;
}

kf_shape kf_history_shape(const kf_panel *panel, const kf_shape *table, kf_arena *arena) {
    size_t inputs = kf_input_count(panel);
    kf_feature *feature = KF_NEW(arena, kf_feature, inputs + table->features);
    for (size_t j = 0; feature && j < table->features; j++)
        if (kf_shows_feature(panel, j))
            feature[inputs + j] = table->feature[j];
    return (kf_shape){inputs + table->features, feature};
}

void kf_show_cells(const kf_panel *panel, const kf_shape *shape, const double *cells,
                   double *features) {
    for (size_t at = kf_input_count(panel), j = 0; at < shape->features; at++, j++) {
        bool is_new = shape->feature[at].categorical && cells[j] >= shape->feature[at].categories;
        features[at] = is_new ? KF_UNSEEN : kf_shows_feature(panel, j) ? cells[j] : NAN;
    }
}

/* The values that a row is forecast from. There are none if it is out of reach. */
static kf_timeline past_for(const kf_history *history, kf_place place) {
    if (place.series == KF_NO_SERIES)
        return (kf_timeline){0};
    kf_timeline known = kf_history_known(history, place.series);
    int32_t ahead = place.step - kf_origin(known);
    return ahead >= 1 && ahead <= kf_reach(&history->panel) ? known : (kf_timeline){0};
}

kf_outlook kf_outlook_of(const kf_forecaster *forecaster, const double *cells, double *features) {
    const kf_history *history = &forecaster->history;
    kf_place place = kf_history_find(history, cells);
    kf_timeline past = past_for(history, place);
    if (past.count == 0)
        return (kf_outlook){NAN};
    kf_show_cells(&history->panel, &forecaster->model.shape, cells, features);
    kf_frame frame = kf_inputs_of(&history->panel, past, place.step, features);
    int32_t ahead = place.step - kf_origin(past);
    return (kf_outlook){kf_trust_at(&forecaster->trust, ahead, frame.scale), frame, place.series};
}

static bool reaches(const kf_history *history, const kf_rows *rows, size_t row) {
    return past_for(history, kf_history_find_row(history, rows, row)).count > 0;
}

bool kf_reach_alike(const kf_forecaster *a, const kf_forecaster *b, const kf_rows *rows) {
    size_t row = 0;
    while (row < rows->count && reaches(&a->history, rows, row) == reaches(&b->history, rows, row))
        row++;
    return row == rows->count;
}

/* ---- The blend as a predictor --------------------------------------------------------------- */

/* The scratch serves either model in turn, and ends in the history model's features. */
static size_t learner_bytes(const kf_forecaster *forecaster) {
    const kf_learner *learner = forecaster->table.learner;
    size_t bytes = kf_most(learner->scratch_bytes(forecaster->table.state),
                           learner->scratch_bytes(forecaster->model.state));
    return kf_blocks(bytes, sizeof(double)) * sizeof(double);
}

static size_t scratch_bytes(const void *state) {
    const kf_forecaster *forecaster = state;
    return learner_bytes(forecaster) +
           KF_PREDICT_BLOCK * forecaster->model.shape.features * sizeof(double);
}

/* `out` has the table model's predictions. */
static void blend_in(const kf_forecaster *forecaster, const double *cells, size_t count,
                     size_t stride, void *scratch, double *out) {
    const kf_history_model *model = &forecaster->model;
    double *features = (double *)((char *)scratch + learner_bytes(forecaster));
    kf_outlook outlook[KF_PREDICT_BLOCK];
    size_t row[KF_PREDICT_BLOCK], reached = 0;
    for (size_t i = 0; i < count; i++) {
        outlook[reached] = kf_outlook_of(forecaster, cells + i * stride,
                                         features + reached * model->shape.features);
        if (kf_is_reached(outlook[reached]))
            row[reached++] = i;
    }
    if (reached == 0)
        return;
    double predicted[KF_PREDICT_BLOCK];
    kf_predict_cells(kf_history_predictor(forecaster), features, reached, scratch, predicted);
    for (size_t k = 0; k < reached; k++)
        out[row[k]] = kf_blend(out[row[k]], kf_history_value(model, outlook[k].frame, predicted[k]),
                               outlook[k].trust);
}

static void predict(const void *state, const double *cells, size_t count, void *scratch,
                    double *out) {
    const kf_forecaster *forecaster = state;
    kf_predict_cells(forecaster->table, cells, count, scratch, out);
    blend_in(forecaster, cells, count, forecaster->table.shape->features, scratch, out);
}

/* Only the intervals of rows that are out of reach ask for it. */
static double uncertainty(const void *state, const double *cells, double prediction) {
    return kf_uncertainty(((const kf_forecaster *)state)->table, cells, prediction);
}

static const kf_learner BLEND = {
    .scratch_bytes = scratch_bytes, .predict = predict, .uncertainty = uncertainty};

/* A forecast may leave the range of the past, but a target that was never negative stays so. */
kf_predictor kf_forecaster_predictor(const kf_forecaster *forecaster) {
    kf_bounds bounds = forecaster->table.bounds;
    return (kf_predictor){&BLEND,
                          forecaster,
                          forecaster->table.shape,
                          {true, bounds.hold && bounds.least >= 0 ? 0 : -DBL_MAX, DBL_MAX}};
}

kf_status kf_add_history(const kf_forecaster *forecaster, kf_arena *arena, kf_job *job,
                         kf_answers *answers) {
    const kf_rows *rows = &answers->rows;
    double *blend = kf_copy(arena, answers->predictions, rows->count, sizeof *blend);
    double *cells = kf_alloc(arena, KF_PREDICT_BLOCK, rows->features * sizeof *cells);
    void *scratch = kf_alloc(arena, scratch_bytes(forecaster), 1);
    KF_TRY(kf_arena_check(arena, job->error));
    for (size_t first = 0; first < rows->count; first += KF_PREDICT_BLOCK) {
        size_t count = kf_least(rows->count - first, KF_PREDICT_BLOCK);
        kf_rows_gather(rows, first, count, cells);
        blend_in(forecaster, cells, count, rows->features, scratch, blend + first);
        KF_TRY(kf_poll(job));
    }
    kf_keep_within(kf_forecaster_predictor(forecaster).bounds, blend, rows->count);
    answers->predictions = blend;
    return KF_OK;
}

/* ---- What the intervals read ---------------------------------------------------------------- */

const kf_shape *kf_error_shape(void) {
    static const kf_feature FEATURES[KF_ERROR_FEATURES] = {
        [KF_ERROR_SERIES] = {.categorical = true, .categories = UINT32_MAX}};
    static const kf_shape SHAPE = {KF_ERROR_FEATURES, FEATURES};
    return &SHAPE;
}

kf_status kf_find_reached(const kf_forecaster *forecaster, const kf_answers *answers,
                          kf_arena *arena, kf_job *job, kf_reached *reached) {
    const kf_rows *rows = &answers->rows;
    double *cells = KF_NEW(arena, double, rows->features);
    double *scaled = KF_NEW(arena, double, rows->count);
    /* Each row's features overwrite those of the row before, but for the first few. */
    double *inputs =
        KF_NEW(arena, double, rows->count *KF_ERROR_FEATURES + forecaster->model.shape.features);
    *reached = (kf_reached){forecaster->intervals, 0, KF_NEW(arena, uint32_t, rows->count),
                            KF_NEW(arena, kf_frame, rows->count)};
    KF_TRY(kf_arena_check(arena, job->error));
    for (uint32_t row = 0; row < rows->count; row++) {
        KF_TRY(kf_poll_at_row(job, row));
        kf_rows_gather(rows, row, 1, cells);
        double *own = inputs + reached->count * KF_ERROR_FEATURES;
        kf_outlook outlook = kf_outlook_of(forecaster, cells, own);
        if (!kf_is_reached(outlook))
            continue;
        own[KF_ERROR_SERIES] = outlook.series;
        scaled[reached->count] = kf_scaled(outlook.frame, answers->predictions[row]);
        reached->frame[reached->count] = outlook.frame;
        reached->row[reached->count++] = row;
    }
    reached->scaled = (kf_answers){
        kf_rows_of_matrix(inputs, reached->count, KF_ERROR_FEATURES, arena), scaled, 1};
    return kf_arena_check(arena, job->error);
}
