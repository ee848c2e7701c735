/* kf_reasons: the columns that moved each prediction most.
 *
 * A column's effect is how far the prediction would move if that column alone were typical. That
 * takes one prediction for each column. A wide row has too many, so its columns are tried in runs,
 * and the run with the largest effect is halved until the predictions allowed are spent. */
#include <math.h>

#include "base/sizes.h"
#include "base/sort.h"
#include "explain/shapley.h"
#include "model/reading.h"
#include "table/table.h"

enum { MOST_PREDICTIONS = 44, FIRST_RUNS = 12, TYPICAL_ROWS = 255, ROWS_PER_TASK = 64 };

typedef struct {
    size_t first, end; /* of the columns */
    double effect;
} run;

typedef struct {
    const kf_model *model;
    kf_predictor predictor;
    kf_rows rows;
    kf_players columns;
    double *typical;
    kf_predict_buffers *buffers; /* these two for each worker */
    double **predictions;
    size_t count;
    kf_reason *reasons;
} reasoning;

/* One row in the making. */
typedef struct {
    const reasoning *work;
    kf_predict_buffers buffers;
    double *predictions;
    size_t row, output;
    double score;
    size_t runs;
    run run[MOST_PREDICTIONS + 1];
} inquiry;

/* The median, or the commonest category. It is missing if most are. */
static double typical_of(const kf_rows *rows, size_t feature, bool is_category) {
    double values[TYPICAL_ROWS];
    size_t count = 0, taken = kf_least(rows->count, TYPICAL_ROWS), best = 0, longest = 0;
    for (size_t i = 0; i < taken; i++) {
        values[count] = kf_cell(rows, i * rows->count / taken, feature);
        count += isnan(values[count]) == 0;
    }
    kf_sort(values, count);
    for (size_t i = 0, length = 0; is_category && i < count; i++) {
        length = i > 0 && values[i] == values[i - 1] ? length + 1 : 1;
        best = length > longest ? i : best;
        longest = kf_most(length, longest);
    }
    return 2 * count < taken || count == 0 ? NAN : values[is_category ? best : count / 2];
}

/* Of the past or, without a memory, of the rows given. */
static kf_status find_typical(reasoning *work, kf_arena *scratch, kf_error *error) {
    const kf_learner *learner = kf_learner_of(work->model->settings);
    const kf_shape *shape = work->predictor.shape;
    kf_rows past = {0};
    if (learner->recall)
        KF_TRY(learner->recall(work->model->state, TYPICAL_ROWS, 0, scratch, error, &past));
    for (size_t j = 0; j < shape->features; j++)
        work->typical[j] =
            typical_of(past.count ? &past : &work->rows, j, shape->feature[j].categorical);
    return KF_OK;
}

/* Log odds, since near 0 and 1 every change of a probability is small. */
static double score_of(const inquiry *own, const double *prediction) {
    size_t classes = own->work->predictor.shape->classes;
    double rest = 1e-30;
    for (size_t k = 0; k < classes; k++)
        rest += k == own->output ? 0 : prediction[k];
    return classes ? log((prediction[own->output] + 1e-30) / rest) : *prediction;
}

static void try_runs(inquiry *own, run *runs, size_t count) {
    const reasoning *work = own->work;
    size_t features = work->rows.features, outputs = kf_shape_outputs(work->predictor.shape);
    for (size_t r = 0; r < count; r++) {
        double *cells = own->buffers.cells + r * features;
        kf_rows_gather(&work->rows, own->row, 1, cells);
        for (size_t at = work->columns.start[runs[r].first]; at < work->columns.start[runs[r].end];
             at++)
            cells[work->columns.feature[at]] = work->typical[work->columns.feature[at]];
    }
    kf_predict_cells(work->predictor, own->buffers.cells, count, own->buffers.scratch,
                     own->predictions);
    for (size_t r = 0; r < count; r++)
        runs[r].effect = own->score - score_of(own, own->predictions + r * outputs);
}

/* Of single columns or of longer runs. NULL if none has an effect. */
static run *strongest(inquiry *own, bool single) {
    run *best = NULL;
    for (run *each = own->run; each < own->run + own->runs; each++)
        if ((each->end - each->first == 1) == single &&
            fabs(each->effect) > (best ? fabs(best->effect) : 0))
            best = each;
    return best;
}

/* The second half of a run is given the rest of its effect. */
static void narrow(inquiry *own) {
    for (run *whole; own->runs < MOST_PREDICTIONS && (whole = strongest(own, false));) {
        run *half = &own->run[own->runs++];
        *half = (run){whole->first, (whole->first + whole->end) / 2};
        try_runs(own, half, 1);
        *whole = (run){half->end, whole->end, whole->effect - half->effect};
    }
}

static void find_reasons(inquiry *own, kf_reason *reasons) {
    const reasoning *work = own->work;
    const kf_model *model = work->model;
    size_t columns = work->columns.count;
    kf_rows_gather(&work->rows, own->row, 1, own->buffers.cells);
    kf_predict_cells(work->predictor, own->buffers.cells, 1, own->buffers.scratch,
                     own->predictions);
    own->output = kf_model_outputs(model) == 2 ? kf_positive_class(model->decision)
                                               : kf_model_decide(model, own->predictions);
    own->score = score_of(own, own->predictions);
    own->runs = columns <= MOST_PREDICTIONS ? columns : FIRST_RUNS;
    for (size_t r = 0; r < own->runs; r++)
        own->run[r] = (run){r * columns / own->runs, (r + 1) * columns / own->runs};
    try_runs(own, own->run, own->runs);
    narrow(own);
    for (size_t i = 0; i < work->count; i++) {
        run *best = strongest(own, true);
        reasons[i] = best ? (kf_reason){(int64_t)best->first, best->effect} : (kf_reason){-1, 0};
        if (best)
            best->effect = 0;
    }
}

static kf_status reason_rows(void *context, size_t task, size_t worker, kf_job *job) {
    const reasoning *work = context;
    inquiry own = {work, work->buffers[worker], work->predictions[worker], task * ROWS_PER_TASK};
    for (size_t end = kf_least(own.row + ROWS_PER_TASK, work->rows.count); own.row < end; own.row++)
        find_reasons(&own, work->reasons + own.row * work->count);
    return kf_poll(job);
}

static kf_status reason(reasoning *work, const kf_table *table, kf_arena *scratch, kf_job *job) {
    const kf_schema *schema = work->model->schema;
    KF_TRY(kf_read_rows(work->model, table, KF_READ_TO_PREDICT, scratch, NULL, job, &work->rows));
    size_t features = work->rows.features, tasks = kf_blocks(work->rows.count, ROWS_PER_TASK);
    size_t workers = kf_least(tasks, (size_t)job->run.threads);
    uint32_t *column_of = KF_NEW(scratch, uint32_t, features);
    work->typical = KF_NEW(scratch, double, features);
    work->buffers = KF_NEW(scratch, kf_predict_buffers, workers);
    work->predictions = KF_NEW(scratch, double *, workers);
    KF_TRY(kf_arena_check(scratch, job->error));
    for (size_t j = 0; j < features; j++)
        column_of[j] = (uint32_t)kf_schema_column_of(schema, j);
    work->columns = kf_players_of(column_of, features, kf_schema_columns(schema), scratch);
    for (size_t w = 0; w < workers; w++) {
        work->buffers[w] = kf_predict_buffers_new(work->predictor, scratch);
        work->predictions[w] =
            kf_alloc(scratch, MOST_PREDICTIONS, kf_model_outputs(work->model) * sizeof(double));
    }
    KF_TRY(kf_arena_check(scratch, job->error));
    KF_TRY(find_typical(work, scratch, job->error));
    return kf_parallel(job, tasks, reason_rows, work);
}

kf_status kf_reasons(const kf_model *model, const kf_table *table, size_t count,
                     const kf_run *running, kf_reason *out, size_t capacity, kf_error *error) {
    if (count == 0 || kf_table_rows(table) > capacity / count)
        return kf_fail(error, KF_BAD_ARGUMENT,
                       "the buffer holds %zu reasons, and cannot take %zu for each of %zu rows",
                       capacity, count, kf_table_rows(table));
    kf_job job = kf_job_start(running, error);
    job.stage = "finding reasons";
    kf_arena scratch = {0};
    reasoning work = {model, kf_model_predictor(model), .count = count, .reasons = out};
    kf_status status = reason(&work, table, &scratch, &job);
    kf_arena_free(&scratch);
    return status;
}
