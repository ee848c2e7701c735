#include <math.h>

#include "backtest/late_labels.h"
#include "backtest/rolling.h"
#include "metrics/diagnostics.h"
#include "model/describe.h"
#include "model/scorer.h"
#include "model/train.h"
#include "model/update.h"
#include "table/table.h"

/* The matrix costs a pass over all earlier rows after each batch. */
enum { MOST_MATRIX_BATCHES = 200 };

/* The last is the updated model without its fast layer. */
enum { UPDATED, FROZEN, RETRAINED, NETWORKS, CONTENDERS };

typedef struct {
    kf_update_result result;
    size_t networks;
    kf_figures before[CONTENDERS]; /* on this batch, before learning it */
    kf_figures test[CONTENDERS];   /* on the test rows, after learning it */
} stage;

typedef struct {
    kf_replay replay;
    kf_settings *settings;
    kf_job *job;
    kf_arena arena;
    kf_notices notices;
    kf_batches batches;
    kf_rolling *rolling; /* or NULL, without a horizon */
    const kf_table **views;
    kf_open_rows open;
    kf_model *models[NETWORKS]; /* the first two start as one */
    kf_scores overall[CONTENDERS];
    stage *stages;
    double *matrix; /* [batch][stage], or NULL */
} backtest;

static kf_status split(backtest *work, const kf_table *table) {
    kf_error *error = work->job->error;
    KF_TRY(work->replay.horizon
               ? kf_rolling_start(table, &work->replay, work->settings, &work->arena, work->job,
                                  &work->batches, &work->rolling)
               : kf_replay_split(table, &work->replay, work->settings, &work->arena, error,
                                 &work->batches));
    size_t count = work->batches.groups.count;
    if (count < 2)
        return kf_fail(error, KF_BAD_DATA, "a backtest needs at least 2 batches, not %zu", count);
    KF_TRY(kf_replay_settle_task(&work->batches, work->settings, work->job));
    work->views = KF_NEW(&work->arena, const kf_table *, count);
    work->stages = KF_NEW(&work->arena, stage, count);
    if (work->replay.test && count <= MOST_MATRIX_BATCHES)
        work->matrix = KF_NEW(&work->arena, double, (count * count));
    KF_TRY(kf_arena_check(&work->arena, error));
    for (size_t k = 0; k < count; k++)
        KF_TRY(kf_batches_view(&work->batches, k, k + 1, &work->arena, error, &work->views[k]));
    return KF_OK;
}

/* Unless a metric is chosen, the score is the error. */
static kf_metric metric_of(const kf_model *model) {
    kf_metric metric = kf_model_metric(model);
    if (metric.classifies && metric.chosen == KF_METRIC_AUTO)
        metric.chosen = KF_METRIC_ERROR_RATE;
    return metric;
}

/* `model`, `table` and `overall` may be NULL. */
static kf_status score(const kf_model *model, const kf_table *table, kf_scores *overall,
                       kf_job *job, kf_figures *found) {
    *found = (kf_figures){NAN, NAN};
    if (!model || !table)
        return KF_OK;
    if (overall)
        overall->metric.decision = model->decision;
    kf_arena scratch = {0};
    kf_scores own = kf_scores_new(metric_of(model), kf_table_rows(table), &scratch);
    kf_status status =
        kf_model_score(model, table, job, (kf_scores *[]){&own, overall}, overall ? 2 : 1);
    *found = kf_scores_figures(&own, &scratch);
    if (status == KF_OK)
        status = kf_arena_check(&scratch, job->error);
    kf_arena_free(&scratch);
    return status;
}

static kf_status score_networks(backtest *work, size_t batch, kf_job *job) {
    kf_figures *found = &work->stages[batch].before[NETWORKS];
    *found = (kf_figures){NAN, NAN};
    if (!work->models[UPDATED])
        return KF_OK;
    kf_arena scratch = {0};
    kf_model bare = *work->models[UPDATED];
    const kf_learner *learner = kf_learner_of(bare.settings);
    if (learner->without_fast_layer)
        bare.state = learner->without_fast_layer(bare.state, &scratch);
    KF_TRY(kf_arena_check(&scratch, job->error));
    kf_forecaster forecaster;
    if (bare.forecaster) {
        forecaster = *bare.forecaster;
        forecaster.table = kf_table_predictor(&bare);
        bare.forecaster = &forecaster;
    }
    kf_status status = score(&bare, work->views[batch], &work->overall[NETWORKS], job, found);
    kf_arena_free(&scratch);
    return status;
}

static kf_status train_first(backtest *work, const kf_table *sent, kf_job *job) {
    KF_TRY(kf_model_train(sent, work->settings, false, &work->notices, job, &work->models[FROZEN]));
    const kf_model *first = work->models[UPDATED] = work->models[FROZEN];
    /* So that all are scored alike. */
    kf_resolve_objective(work->settings, kf_metric_of(first->settings).parameter);
    work->stages[0].result.action = kf_event_name(KF_EVENT_TRAINED);
    for (size_t i = 0; i < CONTENDERS; i++) {
        work->overall[i].metric = metric_of(first);
        if (work->overall[i].metric.classifies)
            work->overall[i].auc.points = KF_NEW(&work->arena, kf_auc_point, KF_AUC_POINTS);
    }
    return kf_arena_check(&work->arena, job->error);
}

static void replace(backtest *work, size_t contender, kf_model *model) {
    if (work->models[contender] != work->models[FROZEN])
        kf_model_free(work->models[contender]);
    work->models[contender] = model;
}

static kf_status update(backtest *work, size_t batch, const kf_table *sent, kf_job *job) {
    kf_update_options forced = {.size = sizeof forced, .force = true};
    kf_model *updated;
    KF_TRY(kf_model_update(work->models[UPDATED], sent, &forced, job, &updated, NULL,
                           &work->stages[batch].result));
    if (updated)
        replace(work, UPDATED, updated);
    return KF_OK;
}

static kf_status learn(backtest *work, size_t batch, kf_job *job) {
    kf_arena scratch = {0};
    const kf_table *sent;
    const kf_groups *groups = &work->batches.groups;
    size_t first = groups->start[batch], count = groups->start[batch + 1] - first;
    kf_status status = kf_reopen(&work->batches, groups->rows + first, count, &work->open,
                                 &work->arena, &scratch, job->error, &sent);
    if (status == KF_OK)
        status = batch == 0 ? train_first(work, sent, job) : update(work, batch, sent, job);
    if (status == KF_OK)
        status = kf_close_final(work->models[UPDATED], sent, &scratch, job, &work->open);
    kf_arena_free(&scratch);
    return status;
}

static kf_status retrain(backtest *work, size_t batch, kf_job *job) {
    bool will_be_scored = work->replay.test || batch + 1 < work->batches.groups.count;
    if (!work->replay.retrain || !will_be_scored)
        return KF_OK;
    kf_arena scratch = {0};
    const kf_table *so_far;
    kf_model *model = work->models[FROZEN];
    kf_status status = kf_batches_view(&work->batches, 0, batch + 1, &scratch, job->error, &so_far);
    if (status == KF_OK && batch > 0)
        status = kf_model_train(so_far, work->settings, true, NULL, job, &model);
    if (status == KF_OK)
        replace(work, RETRAINED, model);
    kf_arena_free(&scratch);
    return status;
}

static kf_status score_stage(backtest *work, size_t latest, kf_job *job) {
    stage *now = &work->stages[latest];
    const kf_model *model = work->models[UPDATED];
    size_t count = work->batches.groups.count;
    now->networks = kf_model_census(model).networks;
    KF_TRY(score(model, work->replay.test, NULL, job, &now->test[UPDATED]));
    KF_TRY(score(work->models[RETRAINED], work->replay.test, NULL, job, &now->test[RETRAINED]));
    for (size_t batch = 0; work->matrix && batch < count; batch++) {
        kf_figures found;
        KF_TRY(score(model, batch <= latest ? work->views[batch] : NULL, NULL, job, &found));
        work->matrix[batch * count + latest] = found.error;
    }
    return KF_OK;
}

static kf_status run_stage(backtest *work, size_t batch) {
    double count = (double)work->batches.groups.count;
    kf_job job = kf_job_part(work->job, (double)batch / count, (double)(batch + 1) / count);
    kf_job learning = kf_job_part(&job, 0, work->replay.retrain ? 0.3 : 1);
    kf_job retraining = kf_job_part(&job, 0.3, 1);
    KF_TRY(kf_progress(&job, "scoring", 0));
    for (size_t i = 0; i < NETWORKS; i++) {
        kf_model own = work->models[i] ? *work->models[i] : (kf_model){0};
        /* The frozen model learns nothing, but knows what entities have done. */
        if (i == FROZEN && work->models[UPDATED])
            own.events = work->models[UPDATED]->events;
        KF_TRY(score(work->models[i] ? &own : NULL, work->views[batch], &work->overall[i], &job,
                     &work->stages[batch].before[i]));
    }
    KF_TRY(score_networks(work, batch, &job));
    KF_TRY(learn(work, batch, &learning));
    KF_TRY(retrain(work, batch, &retraining));
    KF_TRY(kf_progress(&job, "scoring", 1));
    if (work->rolling)
        KF_TRY(kf_rolling_score(work->rolling, batch, work->models[UPDATED],
                                work->models[RETRAINED], &job));
    return score_stage(work, batch, &job);
}

static void write_scores(const kf_scores *scores, const char *key, kf_json *json) {
    if (!scores) {
        kf_json_raw(json, key, "null");
        return;
    }
    kf_json_object(json, key);
    kf_scores_write(scores, json);
    kf_arena scratch = {0};
    kf_json_number(json, "score", kf_scores_score(scores, &scratch));
    json->out.failed = json->out.failed || scratch.failed;
    kf_arena_free(&scratch);
    kf_json_end_object(json);
}

static double either(kf_figures both, bool score) {
    return score ? both.score : both.error;
}

static void write_figures(const stage *done, bool scores, kf_json *json) {
    kf_json_number(json, scores ? "updated" : "error", either(done->before[UPDATED], scores));
    kf_json_number(json, "without_fast_layer", either(done->before[NETWORKS], scores));
    kf_json_number(json, "frozen", either(done->before[FROZEN], scores));
    kf_json_number(json, "retrained", either(done->before[RETRAINED], scores));
    kf_json_number(json, "test", either(done->test[UPDATED], scores));
    kf_json_number(json, "retrained_test", either(done->test[RETRAINED], scores));
}

static void write_batch(const backtest *work, size_t batch, kf_json *json) {
    const stage *done = &work->stages[batch];
    kf_json_object(json, NULL);
    kf_json_text(json, "name", work->batches.groups.label[batch]);
    kf_json_number(json, "rows", (double)kf_table_rows(work->views[batch]));
    kf_json_text(json, "action", done->result.action);
    write_figures(done, false, json);
    kf_json_object(json, "score");
    write_figures(done, true, json);
    kf_json_end_object(json);
    kf_json_text(json, "refusal", done->result.failed_check);
    kf_json_number(json, "networks", (double)done->networks);
    kf_json_end_object(json);
}

static void write_matrix(const backtest *work, kf_json *json) {
    size_t count = work->batches.groups.count;
    if (!work->matrix) {
        kf_json_raw(json, "matrix", "null");
        return;
    }
    kf_json_array(json, "matrix");
    for (size_t batch = 0; batch < count; batch++)
        kf_json_numbers(json, NULL, work->matrix + batch * count, count);
    kf_json_end_array(json);
}

static kf_status write_report(const backtest *work, char **report) {
    kf_json json = {0};
    kf_json_object(&json, NULL);
    kf_model_write_identity(work->models[UPDATED], &json);
    kf_json_text(&json, "score_metric", kf_score_name(work->overall[UPDATED].metric));
    write_scores(&work->overall[UPDATED], "overall", &json);
    write_scores(&work->overall[NETWORKS], "without_fast_layer", &json);
    write_scores(&work->overall[FROZEN], "frozen", &json);
    write_scores(work->replay.retrain ? &work->overall[RETRAINED] : NULL, "retrained", &json);
    kf_json_array(&json, "batches");
    for (size_t batch = 0; batch < work->batches.groups.count; batch++)
        write_batch(work, batch, &json);
    kf_json_end_array(&json);
    write_matrix(work, &json);
    kf_rolling_write(work->rolling, &json);
    kf_notices_write(&work->notices, &json);
    kf_json_end_object(&json);
    return kf_json_finish(&json, report, work->job->error);
}

static kf_status run_backtest(backtest *work, const kf_table *table, char **report) {
    KF_TRY(split(work, table));
    for (size_t batch = 0; batch < work->batches.groups.count; batch++)
        KF_TRY(run_stage(work, batch));
    if (work->replay.test && !work->matrix)
        kf_notice(&work->notices, "There is no matrix for more than %d batches.",
                  MOST_MATRIX_BATCHES);
    return write_report(work, report);
}

kf_status kf_backtest(const kf_table *table, const kf_replay *replay, const kf_settings *settings,
                      const kf_run *run, char **report, kf_error *error) {
    if (report)
        *report = NULL;
    kf_job job = kf_job_start(run, error);
    backtest work = {.job = &job};
    kf_read_struct(&work.replay, sizeof work.replay, replay);
    KF_TRY(kf_settings_copy(settings, &work.settings, error));
    kf_status status = run_backtest(&work, table, report);
    replace(&work, UPDATED, NULL);
    replace(&work, RETRAINED, NULL);
    kf_model_free(work.models[FROZEN]);
    kf_settings_free(work.settings);
    kf_notices_free(&work.notices);
    kf_arena_free(&work.arena);
    return status;
}
