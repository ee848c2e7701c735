#include "model/spread.h"

#include <float.h>
#include <math.h>

#include "base/number.h"
#include "model/extrapolation.h"

enum { MOST_SHARES = 1000 };

static kf_status check_shares(const char *what, const double *shares, size_t count,
                              kf_error *error) {
    if (count > MOST_SHARES)
        return kf_fail(error, KF_BAD_ARGUMENT, "%s may be given at most %d times", what,
                       MOST_SHARES);
    for (size_t k = 0; k < count; k++)
        if (!(shares[k] > 0 && shares[k] < 1))
            return kf_fail(error, KF_BAD_ARGUMENT,
                           "%s must lie between 0 and 1, as 0.9 does, but is %s", what,
                           kf_format(shares[k]).text);
    return KF_OK;
}

kf_status kf_read_spread(const kf_model *model, const kf_spread *given, kf_error *error,
                         kf_spread *spread) {
    kf_read_struct(spread, sizeof *spread, given);
    KF_TRY(check_shares("an interval's level", spread->levels, spread->level_count, error));
    KF_TRY(check_shares("a quantile", spread->quantiles, spread->quantile_count, error));
    if (kf_model_shape(model)->classes)
        return kf_fail(error, KF_UNSUPPORTED,
                       "intervals are for regression, and this model predicts classes");
    if (!model->intervals && kf_spread_width(spread) > 1)
        return kf_fail(error, KF_UNSUPPORTED,
                       "this model has no intervals yet, since it has not been tried on rows that "
                       "it had not learned: train it with validation rows, or update it");
    return KF_OK;
}

/* The rows that one set of intervals serves: those forecast from history, or the others. */
typedef struct {
    const kf_intervals *intervals;
    const uint32_t *row;   /* where each stands among all */
    kf_answers answers;    /* as the model gave them */
    kf_answers judged;     /* as the intervals read them */
    const kf_frame *frame; /* that leads from the second to the first, or NULL */
} part;

typedef struct {
    const kf_model *model;
    const kf_spread *spread;
    kf_job *job;
    kf_arena scratch;
    double *lines; /* for each row of a part: its prediction and the ends of one interval */
    double *out;
} spreading;

static bool is_never_negative(const kf_model *model) {
    int loss = kf_metric_of(model->settings).loss;
    kf_bounds bounds = kf_target_bounds(&model->profile);
    return (bounds.hold && bounds.least >= 0) || loss == KF_LOSS_POISSON || loss == KF_LOSS_TWEEDIE;
}

static kf_status bracket(spreading *work, const part *some, double level) {
    size_t count = some->answers.rows.count;
    KF_TRY(kf_intervals_predict(some->intervals, &some->judged, level, work->job, work->lines));
    for (size_t i = 0; some->frame && i < 3 * count; i++)
        work->lines[i] =
            some->answers.predictions[i / 3] +
            some->frame[i / 3].scale * (work->lines[i] - some->judged.predictions[i / 3]);
    KF_TRY(kf_widen_outside(work->model, &some->answers, level, work->job, work->lines));
    kf_keep_within((kf_bounds){true, is_never_negative(work->model) ? 0 : -DBL_MAX, DBL_MAX},
                   work->lines, 3 * count);
    return KF_OK;
}

static void copy_end(const spreading *work, const part *some, bool upper, size_t column) {
    size_t width = kf_spread_width(work->spread);
    for (size_t i = 0; i < some->answers.rows.count; i++)
        work->out[some->row[i] * width + column] = work->lines[3 * i + 1 + upper];
}

/* A quantile is the end of an interval, so none crosses another. */
static kf_status spread_part(spreading *work, const part *some) {
    const kf_spread *spread = work->spread;
    size_t column = 1;
    for (size_t k = 0; k < spread->level_count; k++) {
        KF_TRY(bracket(work, some, spread->levels[k]));
        copy_end(work, some, false, column++);
        copy_end(work, some, true, column++);
    }
    for (size_t k = 0; k < spread->quantile_count; k++) {
        kf_interval_end end = kf_intervals_end_at(some->intervals, spread->quantiles[k]);
        KF_TRY(bracket(work, some, end.level));
        copy_end(work, some, end.upper, column++);
    }
    return KF_OK;
}

/* Check the scratch afterwards. */
static part part_of(spreading *work, const kf_intervals *intervals, const kf_answers *all,
                    const uint32_t *row, size_t count) {
    double *predictions = KF_NEW(&work->scratch, double, count);
    for (size_t i = 0; predictions && i < count; i++)
        predictions[i] = all->predictions[row[i]];
    kf_answers answers = *all;
    answers.rows = kf_rows_pick(&all->rows, row, count, &work->scratch);
    answers.predictions = predictions;
    return (part){intervals, row, answers, answers};
}

static kf_status spread_answers(spreading *work, const kf_answers *answers) {
    const kf_forecaster *forecaster = work->model->forecaster;
    size_t rows = answers->rows.count, others = 0;
    kf_reached reached = {0};
    if (forecaster && forecaster->intervals)
        KF_TRY(kf_find_reached(forecaster, answers, &work->scratch, work->job, &reached));
    uint32_t *other = KF_NEW(&work->scratch, uint32_t, rows - reached.count);
    work->lines = kf_alloc(&work->scratch, rows, 3 * sizeof *work->lines);
    KF_TRY(kf_arena_check(&work->scratch, work->job->error));
    for (uint32_t row = 0; row < rows; row++)
        if (row - others == reached.count || reached.row[row - others] != row)
            other[others++] = row;
    part plain = part_of(work, work->model->intervals, answers, other, others);
    part forecast = part_of(work, reached.intervals, answers, reached.row, reached.count);
    forecast.judged = reached.scaled;
    forecast.frame = reached.frame;
    KF_TRY(kf_arena_check(&work->scratch, work->job->error));
    if (others)
        KF_TRY(spread_part(work, &plain));
    return reached.count ? spread_part(work, &forecast) : KF_OK;
}

kf_status kf_spread_answers(const kf_model *model, const kf_answers *answers,
                            const kf_spread *spread, kf_job *job, double *out) {
    size_t width = kf_spread_width(spread);
    for (size_t i = 0; i < answers->rows.count; i++)
        out[i * width] = answers->predictions[i];
    spreading work = {model, spread, job, .out = out};
    kf_status status = width > 1 ? spread_answers(&work, answers) : KF_OK;
    kf_arena_free(&work.scratch);
    return status;
}
