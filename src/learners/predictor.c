#include "learners/predictor.h"

#include "base/sizes.h"

/* A call with no more rows than this starts no thread. */
enum { ROWS_PER_TASK = 8 * KF_PREDICT_BLOCK };

kf_predict_buffers kf_predict_buffers_new(kf_predictor predictor, kf_arena *arena) {
    return (kf_predict_buffers){
        KF_NEW(arena, double, (KF_PREDICT_BLOCK * predictor.shape->features)),
        kf_alloc(arena, predictor.learner->scratch_bytes(predictor.state), 1)};
}

void kf_keep_within(kf_bounds bounds, double *values, size_t count) {
    for (size_t i = 0; bounds.hold && i < count; i++)
        values[i] = values[i] <= bounds.least ? bounds.least
                    : values[i] < bounds.most ? values[i]
                                              : bounds.most;
}

void kf_predict_cells(kf_predictor predictor, const double *cells, size_t count, void *scratch,
                      double *out) {
    predictor.learner->predict(predictor.state, cells, count, scratch, out);
    kf_keep_within(predictor.bounds, out, count);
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
    kf_predict_buffers *buffers; /* one for each worker */
    double *out;
} prediction;

static kf_status predict_task(void *context, size_t index, size_t worker, kf_job *job) {
    const prediction *work = context;
    kf_predictor predictor = work->predictor;
    kf_predict_buffers own = work->buffers[worker];
    size_t first = index * ROWS_PER_TASK;
    size_t end = kf_least(first + ROWS_PER_TASK, work->rows->count);
    for (; first < end; first += KF_PREDICT_BLOCK) {
        size_t count = kf_least(end - first, KF_PREDICT_BLOCK);
        gather(predictor.shape, work->rows, first, count, own.cells);
        kf_predict_cells(predictor, own.cells, count, own.scratch,
                         work->out + first * kf_shape_outputs(predictor.shape));
    }
    return kf_poll(job);
}

static kf_status share_out(prediction work, const kf_predict_buffers *given, kf_arena *scratch,
                           kf_job *job) {
    size_t tasks = kf_blocks(work.rows->count, ROWS_PER_TASK);
    size_t workers = kf_least(tasks, (size_t)job->run.threads);
    work.buffers = KF_NEW(scratch, kf_predict_buffers, workers);
    for (size_t i = 0; work.buffers && i < workers; i++)
        work.buffers[i] =
            given && i == 0 ? *given : kf_predict_buffers_new(work.predictor, scratch);
    KF_TRY(kf_arena_check(scratch, job->error));
    return kf_parallel(job, tasks, predict_task, &work);
}

kf_status kf_predict_rows(kf_predictor predictor, const kf_rows *rows,
                          const kf_predict_buffers *buffers, kf_job *job, double *out) {
    kf_arena scratch = {0};
    kf_status status = share_out((prediction){predictor, rows, .out = out}, buffers, &scratch, job);
    kf_arena_free(&scratch);
    return status;
}

kf_status kf_answer(kf_predictor predictor, const kf_rows *rows, kf_arena *arena, kf_job *job,
                    kf_answers *answers) {
    size_t outputs = kf_shape_outputs(predictor.shape);
    double *predictions = kf_alloc(arena, rows->count, outputs * sizeof *predictions);
    *answers = (kf_answers){*rows, predictions, outputs, predictor};
    KF_TRY(kf_arena_check(arena, job->error));
    return kf_predict_rows(predictor, rows, NULL, job, predictions);
}

kf_status kf_answer_batch(kf_predictor predictor, const kf_rows *rows, kf_arena *arena, kf_job *job,
                          kf_answers *answers) {
    if (!predictor.learner->score)
        return kf_answer(predictor, rows, arena, job, answers);
    size_t outputs = kf_shape_outputs(predictor.shape);
    double *predictions = kf_alloc(arena, rows->count, outputs * sizeof *predictions);
    *answers = (kf_answers){*rows, predictions, outputs, predictor};
    KF_TRY(kf_arena_check(arena, job->error));
    KF_TRY(
        predictor.learner->score(predictor.state, rows, arena, job, predictions, &answers->scored));
    kf_keep_within(predictor.bounds, predictions, rows->count);
    return KF_OK;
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
