#include "model/update_report.h"

#include <string.h>

#include "model/decision.h"
#include "model/describe.h"
#include "model/fit_input.h"
#include "table/table.h"

/* What a failed check says where its evidence may not be quoted. */
static const char *plain_message(const char *check) {
    static const char *const MESSAGES[][2] = {
        {"other_units", "the target or a column may be in other units"},
        {"swapped_columns", "two columns look swapped"},
        {"relabelled", "the labels look swapped or renamed"},
        {"new_class", "a class is new, and the settings forbid that"}};
    for (size_t i = 0; i < sizeof MESSAGES / sizeof *MESSAGES; i++)
        if (strcmp(check, MESSAGES[i][0]) == 0)
            return MESSAGES[i][1];
    return NULL;
}

static void write_failed_check(const kf_updating *update, const char *key, bool applies,
                               bool quotes, kf_json *json) {
    if (!applies) {
        kf_json_raw(json, key, "null");
        return;
    }
    const char *plain = quotes ? NULL : plain_message(update->failed_check);
    kf_json_object(json, key);
    kf_json_text(json, "check", update->failed_check);
    kf_json_text(json, "message", plain ? plain : update->refusal.message);
    kf_json_end_object(json);
}

static void write_errors(const kf_updating *update, kf_json *json) {
    kf_json_text(json, "metric", kf_metric_name(kf_metric_of(update->old->settings)));
    kf_json_number(json, "before", update->before.error);
    kf_json_number(json, "after", update->after.error);
    if (!update->options.check || !update->model->state) {
        kf_json_raw(json, "check", "null");
        return;
    }
    kf_json_object(json, "check");
    kf_json_number(json, "rows", (double)update->check_rows.count);
    kf_json_number(json, "before", update->check_before.error);
    kf_json_number(json, "after", update->check_after.error);
    kf_json_end_object(json);
}

static void write_score(const kf_updating *update, kf_json *json) {
    kf_json_object(json, "score");
    kf_model_write_running_score(update->model, json);
    kf_json_number(json, "before", update->before.score);
    kf_json_number(json, "after", update->after.score);
    kf_json_number(json, "check_before", update->check_before.score);
    kf_json_number(json, "check_after", update->check_after.score);
    kf_json_end_object(json);
    kf_json_number(json, "precision", update->flags.found / update->flags.flagged);
    kf_json_number(json, "recall", update->flags.found / update->flags.positives);
    kf_json_number(json, "coverage", update->coverage);
}

static void write_changes(const kf_updating *update, bool quotes, kf_json *json) {
    const kf_schema *schema = update->model->schema ? update->model->schema : update->old->schema;
    kf_json_array(json, "new_classes");
    for (size_t c = kf_model_shape(update->old)->classes; c < kf_schema_shape(schema)->classes; c++)
        kf_json_text(json, NULL, quotes ? kf_schema_class(schema, c) : NULL);
    kf_json_end_array(json);
    kf_json_array(json, "drifted_columns");
    for (size_t column = 0; update->drifted && column < kf_schema_columns(schema); column++)
        if (update->drifted[column])
            kf_json_text(json, NULL, kf_schema_column_name(schema, column));
    if (update->drifted && update->drifted[kf_schema_columns(schema)])
        kf_json_text(json, NULL, kf_schema_target(schema));
    kf_json_end_array(json);
    kf_json_bool(json, "fell_back", update->outcome.fell_back);
    kf_json_number(json, "forgotten", update->outcome.forgotten);
    kf_json_bool(json, "distilled", update->outcome.distilled);
}

/* `quotes` is whether it may hold the values of cells. */
static kf_status write_report(const kf_updating *update, kf_status status, bool quotes,
                              char **report) {
    kf_json json = {0};
    kf_json_object(&json, NULL);
    kf_json_text(&json, "action", update->action);
    write_failed_check(update, "refusal", status == KF_REFUSED, quotes, &json);
    kf_json_bool(&json, "dry_run", update->options.dry_run);
    kf_json_number(&json, "rows", (double)update->rows.count);
    kf_json_number(&json, "rows_skipped",
                   update->batch ? (double)(kf_table_rows(update->batch) - update->rows.count -
                                            update->screening.intake.waiting.count)
                                 : 0);
    kf_json_number(&json, "rows_observed", (double)update->screening.intake.waiting.count);
    kf_json_number(&json, "rows_corrected", (double)update->screening.corrected);
    kf_json_number(&json, "rows_repeated", (double)update->screening.repeated);
    kf_outliers_write(update->model, &update->screening.outliers, quotes, &json);
    write_errors(update, &json);
    write_score(update, &json);
    write_failed_check(update, "forced", status == KF_OK && update->failed_check, quotes, &json);
    write_changes(update, quotes, &json);
    const kf_model *standing =
        status == KF_OK && update->model->state ? update->model : update->old;
    kf_model_write_size(standing, &json);
    if (quotes)
        kf_decision_write(standing->schema, standing->decision, &json);
    else
        kf_threshold_write(standing->schema, standing->decision, &json);
    kf_curves_write(&update->outcome, &json);
    kf_notices_write(quotes ? update->notices : &(kf_notices){0}, &json);
    kf_json_end_object(&json);
    return kf_json_finish(&json, report, update->job->error);
}

kf_status kf_update_report(const kf_updating *update, kf_status status, char **report) {
    return write_report(update, status, true, report);
}

kf_status kf_update_log_entry(const kf_updating *update, kf_status status, char **entry) {
    return write_report(update, status, false, entry);
}
