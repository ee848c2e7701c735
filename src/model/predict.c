#include "model/predict.h"

#include "model/extrapolation.h"
#include "model/reading.h"
#include "model/spread.h"
#include "table/table.h"

struct kf_workspace {
    kf_arena arena;
    const kf_model *model;
    size_t features, scratch_bytes; /* a later model may lie where a freed one did */
    kf_predict_buffers buffers;
};

kf_status kf_workspace_new(const kf_model *model, kf_workspace **workspace, kf_error *error) {
    kf_predictor predictor = kf_model_predictor(model);
    kf_arena arena = {0};
    kf_predict_buffers buffers = kf_predict_buffers_new(predictor, &arena);
    *workspace = KF_NEW(&arena, kf_workspace, 1);
    if (!*workspace || arena.failed) {
        *workspace = NULL;
        kf_arena_free(&arena);
        return kf_fail_no_memory(error);
    }
    **workspace = (kf_workspace){arena, model, predictor.shape->features,
                                 predictor.learner->scratch_bytes(predictor.state), buffers};
    return KF_OK;
}

void kf_workspace_free(kf_workspace *workspace) {
    if (workspace)
        kf_arena_free(&workspace->arena);
}

static kf_status check_workspace(const kf_workspace *workspace, const kf_model *model,
                                 kf_error *error) {
    kf_predictor predictor = kf_model_predictor(model);
    if (workspace && workspace->model == model &&
        workspace->features == predictor.shape->features &&
        workspace->scratch_bytes == predictor.learner->scratch_bytes(predictor.state))
        return KF_OK;
    return kf_fail(error, KF_BAD_ARGUMENT, "this model needs a workspace that was made for it");
}

static kf_status check_capacity(const kf_model *model, size_t rows, size_t capacity,
                                kf_error *error) {
    size_t outputs = kf_model_outputs(model);
    if (rows <= capacity / outputs)
        return KF_OK;
    return kf_fail(error, KF_BAD_ARGUMENT,
                   "the buffer holds %zu numbers, too few for %zu rows of %zu outputs", capacity,
                   rows, outputs);
}

kf_status kf_read_to_predict(const kf_model *model, const kf_table *table, kf_arena *scratch,
                             kf_job *job, kf_rows *rows) {
    kf_notices notices = {0};
    kf_status status = kf_read_rows(model, table, KF_READ_TO_PREDICT, scratch,
                                    job->run.notice ? &notices : NULL, job, rows);
    if (status == KF_OK && job->run.notice) {
        kf_notice_far_columns(model, rows, &notices);
        kf_notices_deliver(&notices, &job->run);
    }
    kf_notices_free(&notices);
    return status;
}

kf_status kf_predict(const kf_model *model, const kf_table *table, kf_workspace *workspace,
                     const kf_run *run, double *out, size_t capacity, kf_error *error) {
    if (workspace)
        KF_TRY(check_workspace(workspace, model, error));
    KF_TRY(check_capacity(model, kf_table_rows(table), capacity, error));
    kf_job job = kf_job_start(run, error);
    job.stage = "predicting";
    kf_arena scratch = {0};
    kf_rows rows;
    kf_status status = kf_read_to_predict(model, table, &scratch, &job, &rows);
    if (status == KF_OK)
        status = kf_predict_rows(kf_model_predictor(model), &rows,
                                 workspace ? &workspace->buffers : NULL, &job, out);
    kf_arena_free(&scratch);
    return status;
}

kf_status kf_predict_row(const kf_model *model, const double *numbers, const char *const *texts,
                         size_t columns, kf_workspace *workspace, double *out, size_t capacity,
                         kf_error *error) {
    KF_TRY(check_workspace(workspace, model, error));
    KF_TRY(check_capacity(model, 1, capacity, error));
    KF_TRY(kf_model_check_cells(model, columns, error));
    kf_predict_buffers buffers = workspace->buffers;
    KF_TRY(kf_schema_read_row(model->schema, numbers, texts, columns, buffers.cells, error));
    if (model->events)
        kf_events_read_row(model->events, model->schema, numbers, texts, columns, buffers.cells);
    kf_predict_cells(kf_model_predictor(model), buffers.cells, 1, buffers.scratch, out);
    return KF_OK;
}

static kf_status predict_spread(const kf_model *model, const kf_table *table,
                                const kf_spread *spread, kf_arena *scratch, kf_job *job,
                                double *out) {
    kf_rows rows;
    kf_answers answers;
    KF_TRY(kf_read_to_predict(model, table, scratch, job, &rows));
    KF_TRY(kf_answer(kf_model_predictor(model), &rows, scratch, job, &answers));
    return kf_spread_answers(model, &answers, spread, job, out);
}

kf_status kf_predict_spread(const kf_model *model, const kf_table *table, const kf_spread *spread,
                            const kf_run *run, double *out, size_t capacity, kf_error *error) {
    kf_spread own;
    KF_TRY(kf_read_spread(model, spread, error, &own));
    if (kf_table_rows(table) > capacity / kf_spread_width(&own))
        return kf_fail(error, KF_BAD_ARGUMENT,
                       "the buffer holds %zu numbers, too few for %zu rows of %zu", capacity,
                       kf_table_rows(table), kf_spread_width(&own));
    kf_job job = kf_job_start(run, error);
    job.stage = "predicting";
    kf_arena scratch = {0};
    kf_status status = predict_spread(model, table, &own, &scratch, &job, out);
    kf_arena_free(&scratch);
    return status;
}

kf_status kf_predict_interval(const kf_model *model, const kf_table *table, double level,
                              const kf_run *run, double *out, size_t capacity, kf_error *error) {
    kf_spread one = {sizeof one, &level, 1};
    return kf_predict_spread(model, table, &one, run, out, capacity, error);
}

kf_status kf_new_categories(const kf_model *model, const kf_table *table, const kf_run *run,
                            char **report, kf_error *error) {
    kf_job job = kf_job_start(run, error);
    kf_arena scratch = {0};
    kf_json json = {0};
    *report = NULL;
    kf_status status =
        kf_schema_describe_new_categories(model->schema, table, &scratch, &job, &json);
    kf_arena_free(&scratch);
    if (status == KF_OK)
        return kf_json_finish(&json, report, error);
    kf_writer_free(&json.out);
    return status;
}
