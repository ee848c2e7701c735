#include "model/describe.h"

#include "kernels/kernels.h"
#include "model/decision.h"
#include "model/format.h"
#include "model/series.h"

void kf_model_write_identity(const kf_model *model, kf_json *json) {
    kf_json_text(json, "learner", kf_learner_of(model->settings)->name);
    kf_schema_describe(model->schema, json);
    kf_json_text(json, "metric", kf_metric_name(kf_metric_of(model->settings)));
    kf_decision_write(model->schema, model->decision, json);
    kf_describe_series(model, json);
    kf_events_describe(model->events, model->schema, json);
}

void kf_model_write_size(const kf_model *model, kf_json *json) {
    kf_json_number(json, "networks", (double)kf_model_census(model).networks);
    kf_json_number(json, "rows_seen", (double)model->ledger.rows_seen);
    kf_json_number(json, "pending_rows", (double)kf_model_census(model).pending_rows);
}

void kf_model_write_running_score(const kf_model *model, kf_json *json) {
    kf_metric metric = kf_model_metric(model);
    kf_arena scratch = {0};
    kf_json_text(json, "metric", kf_score_name(metric));
    kf_json_number(json, "running", kf_running_score(&model->running, metric, &scratch));
    json->out.failed = json->out.failed || scratch.failed;
    kf_arena_free(&scratch);
}

kf_status kf_model_describe(const kf_model *model, char **json, kf_error *error) {
    *json = NULL;
    const kf_kernels *kernels;
    size_t bytes;
    KF_TRY(kf_kernels_choose(&kernels, error));
    KF_TRY(kf_model_file_size(model, &bytes, error));

    kf_json text = {0};
    kf_json_object(&text, NULL);
    kf_model_write_identity(model, &text);
    kf_schema_describe_origin(model->schema, &text);
    kf_model_write_size(model, &text);
    kf_json_number(&text, "batches_seen", (double)model->ledger.batches_seen);
    kf_json_number(&text, "bytes", (double)bytes);
    kf_json_number(&text, "memory_bytes", (double)kf_model_census(model).memory_bytes);
    kf_json_text(&text, "link",
                 kf_model_shape(model)->classes        ? NULL
                 : kf_model_census(model).has_log_link ? "log"
                                                       : "identity");
    kf_json_number(&text, "fallback_bytes", 0); /* a report never loses a key */
    kf_json_object(&text, "score");
    kf_model_write_running_score(model, &text);
    kf_json_end_object(&text);
    kf_json_bool(&text, "slim", model->slim);
    kf_json_number(&text, "format_version", kf_model_format.version);
    kf_json_text(&text, "kernels", kernels->name);
    kf_settings_write_json(model->settings, &text);
    kf_ledger_write(&model->ledger, &text);
    kf_json_end_object(&text);
    return kf_json_finish(&text, json, error);
}
