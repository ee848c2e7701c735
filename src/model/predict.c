#include "model/predict.h"

#include "base/sizes.h"
#include "model/intervals.h"
#include "table/table.h"

/* A call with no more rows than this starts no thread. */
enum { ROWS_PER_TASK = 8 * KF_PREDICT_BLOCK };

typedef struct {
    double *cells; /* KF_PREDICT_BLOCK x features */
    void *scratch;
} workbench;

struct kf_workspace {
    kf_arena arena;
    const kf_model *model;
    size_t features, scratch_bytes; /* a later model may lie where a freed one did */
    workbench bench;
};

kf_predictor kf_model_predictor(const kf_model *model) {
    return (kf_predictor){kf_learner_of(model->settings), model->state, kf_model_shape(model)};
}

static workbench new_bench(kf_predictor predictor, kf_arena *arena) {
    return (workbench){KF_NEW(arena, double, (KF_PREDICT_BLOCK * predictor.shape->features)),
                       kf_alloc(arena, predictor.learner->scratch_bytes(predictor.state), 1)};
}

static void gather(const kf_shape *shape, const kf_rows *rows, size_t first, size_t count,
                   double *cells) {
    kf_rows known = *rows;
    known.features = shape->features;
    kf_rows_gather(&known, first, count, cells);
    for (size_t j = 0; j < shape->features; j++)
        for (size_t i = 0; shape->feature[j].categorical && i < count; i++)
            if (cells[i * shape->features + j] >= shape->feature[j].categories)
                cells[i * shape->features + j] = KF_UNSEEN;
}

typedef struct {
    kf_predictor predictor;
    const kf_rows *rows;
    workbench *benches; /* one for each worker */
    double *out;
} prediction;

static kf_status predict_task(void *context, size_t index, size_t worker, kf_job *job) {
    const prediction *work = context;
    kf_predictor predictor = work->predictor;
    workbench bench = work->benches[worker];
    size_t first = index * ROWS_PER_TASK;
    size_t end = kf_least(first + ROWS_PER_TASK, work->rows->count);
    for (; first < end; first += KF_PREDICT_BLOCK) {
        size_t count = kf_least(end - first, KF_PREDICT_BLOCK);
        gather(predictor.shape, work->rows, first, count, bench.cells);
        predictor.learner->predict(predictor.state, bench.cells, count, bench.scratch,
                                   work->out + first * kf_shape_outputs(predictor.shape));
    }
    return kf_poll(job);
}

/* `workspace` may be NULL. */
static kf_status share_out(prediction work, kf_workspace *workspace, kf_arena *scratch,
                           kf_job *job) {
    size_t tasks = kf_blocks(work.rows->count, ROWS_PER_TASK);
    size_t workers = kf_least(tasks, (size_t)job->run.threads);
    work.benches = KF_NEW(scratch, workbench, workers);
    for (size_t i = 0; work.benches && i < workers; i++)
        work.benches[i] =
            workspace && i == 0 ? workspace->bench : new_bench(work.predictor, scratch);
    KF_TRY(kf_arena_check(scratch, job->error));
    return kf_parallel(job, tasks, predict_task, &work);
}

kf_status kf_predict_rows(kf_predictor predictor, const kf_rows *rows, kf_job *job, double *out) {
    kf_arena scratch = {0};
    kf_status status = share_out((prediction){predictor, rows, .out = out}, NULL, &scratch, job);
    kf_arena_free(&scratch);
    return status;
}

kf_status kf_answer(kf_predictor predictor, const kf_rows *rows, kf_arena *arena, kf_job *job,
                    kf_answers *answers) {
    size_t outputs = kf_shape_outputs(predictor.shape);
    double *predictions = kf_alloc(arena, rows->count, outputs * sizeof *predictions);
    *answers = (kf_answers){*rows, predictions, outputs};
    KF_TRY(kf_arena_check(arena, job->error));
    return kf_predict_rows(predictor, rows, job, predictions);
}

void kf_answers_score(const kf_answers *answers, kf_scores *scores) {
    const kf_rows *rows = &answers->rows;
    for (size_t i = 0; i < rows->count; i++)
        kf_scores_add(scores, answers->predictions + i * answers->outputs, answers->outputs,
                      kf_target(rows, i), kf_weight(rows, i));
}

double kf_answers_error(const kf_answers *answers, kf_metric metric) {
    kf_scores scores = {.metric = metric};
    kf_answers_score(answers, &scores);
    return kf_scores_error(&scores);
}

kf_status kf_workspace_new(const kf_model *model, kf_workspace **workspace, kf_error *error) {
    kf_predictor predictor = kf_model_predictor(model);
    kf_arena arena = {0};
    workbench bench = new_bench(predictor, &arena);
    *workspace = KF_NEW(&arena, kf_workspace, 1);
    if (!*workspace || arena.failed) {
        *workspace = NULL;
        kf_arena_free(&arena);
        return kf_fail_no_memory(error);
    }
    **workspace = (kf_workspace){arena, model, predictor.shape->features,
                                 predictor.learner->scratch_bytes(predictor.state), bench};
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

kf_status kf_predict(const kf_model *model, const kf_table *table, kf_workspace *workspace,
                     const kf_run *run, double *out, size_t capacity, kf_error *error) {
    if (workspace)
        KF_TRY(check_workspace(workspace, model, error));
    KF_TRY(check_capacity(model, kf_table_rows(table), capacity, error));
    kf_job job = kf_job_start(run, error);
    job.stage = "predicting";
    kf_arena scratch = {0};
    kf_rows rows;
    kf_status status =
        kf_schema_read(model->schema, table, KF_READ_FEATURES, &scratch, NULL, &job, &rows);
    if (status == KF_OK)
        status = share_out((prediction){kf_model_predictor(model), &rows, .out = out}, workspace,
                           &scratch, &job);
    kf_arena_free(&scratch);
    return status;
}

kf_status kf_predict_row(const kf_model *model, const double *numbers, const char *const *texts,
                         size_t columns, kf_workspace *workspace, double *out, size_t capacity,
                         kf_error *error) {
    KF_TRY(check_workspace(workspace, model, error));
    KF_TRY(check_capacity(model, 1, capacity, error));
    if (columns != kf_schema_columns(model->schema))
        return kf_fail(error, KF_BAD_ARGUMENT, "the row has %zu cells, but the model reads %zu",
                       columns, kf_schema_columns(model->schema));
    workbench bench = workspace->bench;
    KF_TRY(kf_schema_read_row(model->schema, numbers, texts, bench.cells, error));
    kf_learner_of(model->settings)->predict(model->state, bench.cells, 1, bench.scratch, out);
    return KF_OK;
}

kf_status kf_predict_interval(const kf_model *model, const kf_table *table, double level,
                              const kf_run *run, double *out, size_t capacity, kf_error *error) {
    kf_job job = kf_job_start(run, error);
    return kf_intervals_predict(model, model->intervals, table, level, &job, out, capacity);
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
