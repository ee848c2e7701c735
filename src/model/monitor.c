/* kf_monitor: how a table and its predictions compare with the past, without any label. */
#include <math.h>

#include "base/number.h"
#include "model/decision.h"
#include "model/reading.h"
#include "table/table.h"

enum { FEWEST_ROWS = 10 };

/* A change must be large as well as beyond chance: a mean moves by so many of the past's standard
 * deviations, and a share by this factor. */
static const double MEAN_CHANGE = 0.5, SHARE_FACTOR = 1.5, STANDARD_ERRORS = 4;

typedef struct {
    const kf_model *model;
    kf_job job;
    kf_arena scratch;
    kf_notices notices;
    kf_answers answers;
    bool *drifted;
    kf_expectation now;
    double flagged, flagged_before; /* NaN unless there are two classes */
    bool predictions_drifted, flagged_drifted;
} monitoring;

static double chance(const monitoring *work, double variance) {
    return STANDARD_ERRORS *
           sqrt(variance * (1 / work->now.rows + 1 / work->model->expectation.rows));
}

static bool share_has_moved(const monitoring *work, double before, double now, double variance) {
    double least = fmin(fmin(before, now), fmin(1 - before, 1 - now)), gap = fabs(now - before);
    return gap > (SHARE_FACTOR - 1) * least && gap > chance(work, variance);
}

static void compare_predictions(monitoring *work) {
    const kf_expectation *past = &work->model->expectation;
    for (size_t k = 0; k < past->outputs && !work->predictions_drifted; k++) {
        double before = past->mean[k], now = work->now.mean[k], gap = fabs(now - before);
        double variance = fmax(past->variance[k], work->now.variance[k]);
        const char *class = kf_model_class(work->model, k);
        work->predictions_drifted =
            class ? share_has_moved(work, before, now, variance) &&
                        fmax(before, now) * work->now.rows >= FEWEST_ROWS
                  : gap > MEAN_CHANGE * sqrt(past->variance[k]) && gap > chance(work, variance);
        if (work->predictions_drifted)
            kf_notice(&work->notices, "The mean %s%s%s is %s, against %s before.",
                      class ? "probability of \"" : "prediction", class ? class : "",
                      class ? "\"" : "", kf_format_rounded(now, 4).text,
                      kf_format_rounded(before, 4).text);
    }
}

static void compare_flagged(monitoring *work) {
    const kf_model *model = work->model;
    size_t positive = kf_positive_class(model->decision), flagged = 0;
    for (size_t i = 0; i < work->answers.rows.count; i++)
        flagged += kf_model_decide(model, work->answers.predictions + 2 * i) == positive;
    double now = work->flagged = (double)flagged / (double)work->answers.rows.count;
    double before = work->flagged_before = kf_flagged_share(&model->odds, model->decision);
    double variance = fmax(before * (1 - before), now * (1 - now));
    work->flagged_drifted = work->now.rows >= FEWEST_ROWS &&
                            model->expectation.rows >= FEWEST_ROWS &&
                            share_has_moved(work, before, now, variance);
    if (work->flagged_drifted)
        kf_notice(&work->notices, "%s%% of the rows are flagged as \"%s\", against %s%% before.",
                  kf_format_rounded(100 * now, 3).text, kf_model_class(model, positive),
                  kf_format_rounded(100 * before, 3).text);
}

static kf_status compare(monitoring *work, const kf_table *table) {
    const kf_model *model = work->model;
    kf_rows rows;
    kf_profile profile;
    KF_TRY(kf_read_rows(model, table, KF_READ_TO_PREDICT, &work->scratch, &work->notices,
                        &work->job, &rows));
    KF_TRY(kf_answer(kf_model_predictor(model), &rows, &work->scratch, &work->job, &work->answers));
    KF_TRY(kf_profile_of(kf_model_shape(model), &rows, &work->scratch, &work->job, &profile));
    work->drifted = KF_NEW(&work->scratch, bool, kf_schema_columns(model->schema) + 1);
    work->now = kf_expectation_after(&(kf_expectation){0}, &work->answers, &work->scratch);
    KF_TRY(kf_arena_check(&work->scratch, work->job.error));
    kf_find_drift(model->schema, &model->profile, &profile, &rows, &work->notices, work->drifted);
    if (work->now.rows >= FEWEST_ROWS && model->expectation.rows >= FEWEST_ROWS)
        compare_predictions(work);
    if (kf_model_outputs(model) == 2)
        compare_flagged(work);
    return KF_OK;
}

static void write_comparison(const char *key, const double *now, const double *before, size_t count,
                             size_t known, bool drifted, kf_json *json) {
    kf_json_object(json, key);
    kf_json_numbers(json, "now", now, count);
    kf_json_numbers(json, "before", before, known);
    kf_json_bool(json, "drifted", drifted);
    kf_json_end_object(json);
}

static kf_status write_report(const monitoring *work, char **report) {
    const kf_model *model = work->model;
    bool alert = work->predictions_drifted || work->flagged_drifted;
    kf_json json = {0};
    kf_json_object(&json, NULL);
    kf_schema_describe(model->schema, &json);
    kf_decision_write(model->schema, model->decision, &json);
    kf_json_number(&json, "rows", (double)work->answers.rows.count);
    kf_json_array(&json, "drifted_columns");
    for (size_t j = 0; j < kf_schema_columns(model->schema); j++) {
        if (work->drifted[j])
            kf_json_text(&json, NULL, kf_schema_column_name(model->schema, j));
        alert |= work->drifted[j];
    }
    kf_json_end_array(&json);
    write_comparison("predictions", work->now.mean, model->expectation.mean, work->now.outputs,
                     model->expectation.outputs, work->predictions_drifted, &json);
    size_t shares = kf_model_outputs(model) == 2;
    write_comparison("flagged", &work->flagged, &work->flagged_before, shares, shares,
                     work->flagged_drifted, &json);
    kf_json_bool(&json, "alert", alert);
    kf_notices_write(&work->notices, &json);
    kf_json_end_object(&json);
    return kf_json_finish(&json, report, work->job.error);
}

kf_status kf_monitor(const kf_model *model, const kf_table *table, const kf_run *run, char **report,
                     kf_error *error) {
    *report = NULL;
    KF_TRY(kf_model_require_whole(model, "compared with a table", error));
    if (kf_table_rows(table) == 0) {
        kf_error_start(error, KF_BAD_DATA, "the table has no rows");
        kf_table_blame(table, -1, NULL, error);
        return KF_BAD_DATA;
    }
    monitoring work = {model, kf_job_start(run, error)};
    work.job.stage = "comparing";
    kf_status status = compare(&work, table);
    if (status == KF_OK)
        status = write_report(&work, report);
    kf_notices_free(&work.notices);
    kf_arena_free(&work.scratch);
    return status;
}
