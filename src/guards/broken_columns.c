/* Columns that are in other units, or that have changed places. Their summaries suggest a repair,
 * and the old model judges it. */
#include <math.h>
#include <string.h>

#include "base/number.h"
#include "guards/contradiction.h"
#include "table/copies.h"

/* Each trial predicts the batch again. */
enum { FEWEST_ROWS = 3, MOST_TRIALS = 4 };

static const double LEAST_FACTOR = 6, SHARE_BEYOND = 0.25, SWAP_DEVIATIONS = 2;

/* A repair must cut the misfit by a factor, and raise the log likelihood of the batch by so much.
 * Much of a log loss is noise that no repair removes. */
static const double VALUE_GAIN = 1.5, CLASS_GAIN = 1.25, LEAST_EVIDENCE = 8;

typedef struct {
    const kf_batch_evidence *batch;
    kf_arena *scratch;
    kf_job *job;
    kf_values *feature; /* the batch's, with the repair that is on trial */
    double *predictions;
    size_t trials;
    kf_rows distinct; /* the batch without its copies */
    const uint32_t *distinct_row;
    double misfit; /* of those rows as they came */
} repairing;

static bool is_watched(const kf_batch_evidence *batch, size_t feature) {
    size_t column = kf_schema_column_of(batch->schema, feature);
    const kf_summary *past = &batch->past->feature[feature];
    return kf_schema_column_kind(batch->schema, column) == KF_COLUMN_NUMBER &&
           past->present >= KF_FEWEST_PAST_ROWS && past->variance > 0 &&
           batch->now->feature[feature].present >= FEWEST_ROWS;
}

static const char *name_of(const kf_batch_evidence *batch, size_t feature) {
    return kf_schema_feature_name(batch->schema, feature);
}

static void withdraw_repairs(repairing *work) {
    const kf_rows *rows = &work->batch->answers->rows;
    for (size_t j = 0; j < rows->features; j++)
        work->feature[j] = rows->feature[j];
}

/* Over the distinct rows. It overwrites the work's predictions, which `predictions` may be. */
static double misfit_of(const repairing *work, const double *predictions) {
    size_t outputs = work->batch->answers->outputs;
    for (size_t i = 0; i < work->distinct.count; i++)
        memmove(work->predictions + i * outputs, predictions + work->distinct_row[i] * outputs,
                outputs * sizeof *predictions);
    return kf_misfit(&(kf_answers){work->distinct, work->predictions, outputs},
                     work->batch->predictor.shape->classes > 0);
}

/* Copies of a row, as of a group's booking, are one piece of evidence. Most batches have no trial,
 * so this waits for the first. */
static kf_status start_trials(repairing *work) {
    const kf_answers *answers = work->batch->answers;
    size_t count;
    work->distinct_row = kf_list_originals(&answers->rows, work->scratch, &count);
    KF_TRY(kf_arena_check(work->scratch, work->job->error));
    work->distinct = kf_rows_pick(&answers->rows, work->distinct_row, count, work->scratch);
    KF_TRY(kf_arena_check(work->scratch, work->job->error));
    work->misfit = misfit_of(work, answers->predictions);
    return KF_OK;
}

static kf_status try_repair(repairing *work, bool *fits_far_better) {
    const kf_batch_evidence *batch = work->batch;
    if (work->trials++ == 0)
        KF_TRY(start_trials(work));
    kf_rows repaired = batch->answers->rows;
    repaired.feature = work->feature;
    KF_TRY(kf_arena_check(work->scratch, work->job->error));
    KF_TRY(kf_predict_rows(batch->predictor, &repaired, NULL, work->job, work->predictions));
    withdraw_repairs(work);
    bool classifies = batch->predictor.shape->classes > 0;
    double before = work->misfit, after = misfit_of(work, work->predictions);
    double evidence = classifies ? before - after : log(before / after);
    *fits_far_better = before > (classifies ? CLASS_GAIN : VALUE_GAIN) * after &&
                       evidence * (double)work->distinct.count >= LEAST_EVIDENCE;
    return KF_OK;
}

/* ---- Other units ---------------------------------------------------------------------------- */

/* By how much a column seems to have been multiplied, or 1. */
static double factor_of(const kf_batch_evidence *batch, size_t feature) {
    const kf_summary *past = &batch->past->feature[feature];
    const kf_summary *now = &batch->now->feature[feature];
    double ratio = is_watched(batch, feature) ? kf_size_of(now) / kf_size_of(past) : 1;
    if (!isnormal(ratio) || fmax(ratio, 1 / ratio) < LEAST_FACTOR)
        return 1;
    const kf_rows *rows = &batch->answers->rows;
    double beyond = 0;
    for (size_t i = 0; i < rows->count; i++)
        beyond += kf_cell(rows, i, feature) < past->low || kf_cell(rows, i, feature) > past->high;
    if (beyond < SHARE_BEYOND * now->present)
        return 1;
    double power = pow(10, round(log10(ratio)));
    return fmax(ratio / power, power / ratio) < 1.3 ? power : ratio;
}

static void scale_back(repairing *work, size_t feature) {
    const kf_rows *rows = &work->batch->answers->rows;
    double factor = factor_of(work->batch, feature);
    double *values = factor != 1 ? KF_NEW(work->scratch, double, kf_rows_entries(rows)) : NULL;
    if (!values)
        return;
    for (size_t i = 0; i < rows->count; i++)
        values[kf_row_entry(rows, i)] = kf_cell(rows, i, feature) / factor;
    work->feature[feature] = (kf_values){(const char *)values, sizeof *values};
}

static void tell_units(const kf_batch_evidence *batch, size_t feature, bool has_company,
                       kf_error *finding) {
    const kf_summary *past = &batch->past->feature[feature];
    const kf_summary *now = &batch->now->feature[feature];
    kf_error_start(finding, KF_REFUSED,
                   "the column \"%s\" runs from %s to %s, where it ran from %s to %s; it may be in "
                   "other units%s",
                   name_of(batch, feature), kf_format_rounded(now->low, 4).text,
                   kf_format_rounded(now->high, 4).text, kf_format_rounded(past->low, 4).text,
                   kf_format_rounded(past->high, 4).text, has_company ? ", as may others" : "");
}

/* The first few columns are tried alone, and then all together. */
static kf_status find_other_units(repairing *work, bool *found, kf_error *finding) {
    const kf_batch_evidence *batch = work->batch;
    size_t suspects = 0;
    size_t last = 0;
    for (size_t j = 0; j < batch->past->features && !*found; j++) {
        if (factor_of(batch, j) == 1)
            continue;
        last = j;
        if (++suspects > MOST_TRIALS)
            continue;
        scale_back(work, j);
        KF_TRY(try_repair(work, found));
    }
    bool has_company = !*found && suspects > 1;
    for (size_t j = 0; has_company && j <= last; j++)
        scale_back(work, j);
    if (has_company)
        KF_TRY(try_repair(work, found));
    if (*found)
        tell_units(batch, last, has_company, finding);
    return KF_OK;
}

/* ---- Swapped columns ------------------------------------------------------------------------ */

static bool has_moved(const kf_batch_evidence *batch, size_t feature) {
    const kf_summary *past = &batch->past->feature[feature];
    return is_watched(batch, feature) && fabs(batch->now->feature[feature].mean - past->mean) >
                                             SWAP_DEVIATIONS * sqrt(past->variance);
}

/* Whether a column now lies within the past of another, and much nearer to that than to its own. */
static bool lies_like(const kf_batch_evidence *batch, size_t feature, size_t other) {
    double mean = batch->now->feature[feature].mean;
    const kf_summary *own = &batch->past->feature[feature];
    const kf_summary *theirs = &batch->past->feature[other];
    return fabs(mean - theirs->mean) < 2 * sqrt(theirs->variance) &&
           fabs(mean - theirs->mean) * 2 < fabs(mean - own->mean);
}

static kf_status try_swap(repairing *work, size_t a, size_t b, bool *found, kf_error *finding) {
    const kf_batch_evidence *batch = work->batch;
    work->feature[a] = batch->answers->rows.feature[b];
    work->feature[b] = batch->answers->rows.feature[a];
    KF_TRY(try_repair(work, found));
    if (*found)
        kf_error_start(finding, KF_REFUSED,
                       "the columns \"%s\" and \"%s\" look swapped: their means are %s and %s, and "
                       "were %s and %s",
                       name_of(batch, a), name_of(batch, b),
                       kf_format_rounded(batch->now->feature[a].mean, 4).text,
                       kf_format_rounded(batch->now->feature[b].mean, 4).text,
                       kf_format_rounded(batch->past->feature[a].mean, 4).text,
                       kf_format_rounded(batch->past->feature[b].mean, 4).text);
    return KF_OK;
}

static kf_status find_swap(repairing *work, bool *found, kf_error *finding) {
    const kf_batch_evidence *batch = work->batch;
    size_t features = batch->past->features;
    for (size_t a = 0; a < features; a++) {
        if (!has_moved(batch, a))
            continue;
        for (size_t b = 0; b < features && !*found && work->trials < MOST_TRIALS; b++) {
            bool was_tried = b <= a && has_moved(batch, b);
            if (!was_tried && is_watched(batch, b) && lies_like(batch, a, b) &&
                lies_like(batch, b, a))
                KF_TRY(try_swap(work, a, b, found, finding));
        }
    }
    return KF_OK;
}

kf_status kf_find_broken_columns(const kf_batch_evidence *batch, kf_arena *scratch, kf_job *job,
                                 const char **check, kf_error *finding) {
    const kf_rows *rows = &batch->answers->rows;
    repairing work = {batch, scratch, job,
                      kf_copy(scratch, rows->feature, rows->features, sizeof *rows->feature),
                      kf_alloc(scratch, rows->count, batch->answers->outputs * sizeof(double))};
    KF_TRY(kf_arena_check(scratch, job->error));
    bool is_swapped = false;
    bool is_scaled = false;
    KF_TRY(find_swap(&work, &is_swapped, finding));
    if (!is_swapped)
        KF_TRY(find_other_units(&work, &is_scaled, finding));
    *check = is_swapped ? "swapped_columns" : is_scaled ? "other_units" : NULL;
    return KF_OK;
}
