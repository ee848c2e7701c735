#include "model/update.h"

#include <math.h>
#include <string.h>

#include "intervals/intervals.h"
#include "model/constraints.h"
#include "model/decision.h"
#include "model/extrapolation.h"
#include "model/fit_input.h"
#include "model/format.h"

enum { FEWEST_ROWS_FOR_AFTER = 50 };
static const double TRIAL_HELD_SHARE = 0.2;

/* An update that forgets more of the past has overturned the model. */
static const double MOST_FORGOTTEN = 0.25;

static kf_status read_check_rows(kf_updating *update) {
    const kf_table *table = update->options.check;
    if (!table)
        return KF_OK;
    KF_TRY(kf_schema_read(update->model->schema, table, KF_READ_LABELLED, &update->scratch, NULL,
                          update->job, &update->check_rows));
    return kf_require_rows(table, &update->check_rows, update->job->error);
}

static kf_status change_settings(kf_updating *update) {
    kf_settings *settings = update->model->settings;
    KF_TRY(kf_settings_overlay(settings, update->options.settings, update->job->error));
    kf_settings_drop_unread(settings, update->notices);
    kf_resolve_pending_rows(settings, update->options.settings);
    return kf_check_metric(kf_metric_of(settings), update->job->error);
}

static kf_status consider_fallback(kf_updating *update) {
    KF_TRY(kf_fallback_if_better(update->given, update->batch, update->job, &update->fallback));
    if (!update->fallback)
        return KF_OK;
    update->old = update->fallback;
    update->model->odds = update->old->odds;
    return KF_OK;
}

static kf_status read_batch(kf_updating *update) {
    kf_model *model = update->model;
    kf_job *job = update->job;
    KF_TRY(kf_progress(job, "reading", 0));
    KF_TRY(kf_schema_grow(update->old->schema, update->batch, model->settings, &model->arena,
                          update->notices, job, &model->schema));
    KF_TRY(kf_schema_read(model->schema, update->batch, KF_READ_BATCH, &update->scratch,
                          update->notices, job, &update->rows));
    if (!update->options.force)
        KF_TRY(kf_require_rows(update->batch, &update->rows, job->error));
    KF_TRY(kf_screen(update->old, model, update->batch, &update->rows, &update->scratch,
                     update->notices, job, &update->screening));
    KF_TRY(kf_profile_of(kf_model_shape(model), &update->rows, &update->scratch, job,
                         &update->batch_profile));
    return read_check_rows(update);
}

static kf_status find_drift(kf_updating *update) {
    const kf_schema *schema = update->model->schema;
    update->drifted = KF_NEW(&update->scratch, bool, kf_schema_columns(schema) + 1);
    if (!update->drifted)
        return kf_fail_no_memory(update->job->error);
    kf_find_drift(schema, &update->old->profile, &update->batch_profile, &update->rows,
                  update->notices, update->drifted);
    return KF_OK;
}

/* The guards, the intervals and the report share the result. */
static kf_status score_batch(kf_updating *update) {
    return kf_answer(kf_model_predictor(update->old), &update->rows, &update->scratch, update->job,
                     &update->old_answers);
}

kf_figures kf_figures_of(kf_updating *update, const kf_model *model, const kf_answers *answers) {
    kf_metric metric = kf_metric_of(update->model->settings);
    metric.decision = model->decision;
    kf_scores scores = kf_scores_new(metric, answers->rows.count, &update->scratch);
    kf_answers_score(answers, &scores);
    return kf_scores_figures(&scores, &update->scratch);
}

static kf_status measure_coverage(kf_updating *update) {
    kf_answers known = update->old_answers;
    known.rows.features = kf_model_shape(update->old)->features;
    double *bounds = kf_alloc(&update->scratch, known.rows.count, 3 * sizeof *bounds);
    KF_TRY(kf_arena_check(&update->scratch, update->job->error));
    KF_TRY(kf_bracket(update->old, &known, 0.9, update->job, bounds));
    size_t covered = 0;
    for (size_t i = 0; i < known.rows.count; i++)
        covered += bounds[3 * i + 1] <= kf_target(&known.rows, i) &&
                   kf_target(&known.rows, i) <= bounds[3 * i + 2];
    update->coverage = (double)covered / (double)known.rows.count;
    return KF_OK;
}

/* How the batch looks to the old model. The error before is the one that production had. */
static kf_status assess(kf_updating *update) {
    KF_TRY(kf_progress(update->job, "checking", 0.01));
    kf_answers given = update->old_answers;
    if (update->fallback)
        KF_TRY(kf_model_answer(update->given, update->batch, &update->scratch, NULL, update->job,
                               &given));
    update->before = kf_figures_of(update, update->given, &given);
    if (update->notices && update->old->intervals)
        KF_TRY(measure_coverage(update));
    return kf_associate(&update->old_answers, kf_model_shape(update->old)->classes > 0,
                        update->job->error, &update->old_association);
}

static void follow_running_score(kf_updating *update) {
    kf_model *model = update->model;
    const kf_answers *answers = &update->old_answers;
    kf_metric metric = kf_model_metric(update->old);
    kf_running_age(&model->running, answers->rows.count);
    for (size_t i = 0; i < answers->rows.count; i++)
        kf_running_add(&model->running, metric, answers->predictions + i * answers->outputs,
                       answers->outputs, kf_target(&answers->rows, i),
                       kf_weight(&answers->rows, i));
}

static kf_status prepare_input(kf_updating *update) {
    kf_model *model = update->model;
    kf_error *error = update->job->error;
    KF_TRY(kf_profile_new(kf_model_shape(model), &model->arena, error, &model->profile));
    kf_profile_add(&model->profile, &update->old->profile, NULL);
    kf_profile_add(&model->profile, &update->batch_profile, NULL);
    model->profile.recent_outliers = kf_recent_outliers(
        update->old->profile.recent_outliers, update->screening.outliers.count, update->rows.count);
    KF_TRY(kf_fit_input_prepare(model, &update->rows, NULL, &update->scratch, update->notices,
                                error, &update->input));
    update->input.rows_seen = update->old->ledger.rows_seen;
    update->input.flush = update->options.flush || update->contradicts;
    return KF_OK;
}

static bool wants_after(const kf_updating *update) {
    return update->rows.count >= FEWEST_ROWS_FOR_AFTER;
}

/* For a learner that holds nothing back: learns most of the batch, scores the rest and discards
 * the result. Only the report depends on it. */
static kf_status run_trial(kf_updating *update, kf_job *job) {
    kf_arena *scratch = &update->scratch;
    kf_fit_input input = update->input;
    kf_split split = kf_split_rows(input.rows, SIZE_MAX, TRIAL_HELD_SHARE, input.seed, scratch);
    KF_TRY(kf_arena_check(scratch, job->error));
    split.held.weight = update->rows.weight;
    input.rows = &split.learned;
    input.notices = NULL;
    input.is_kept_trial = update->outcome.action == KF_KEPT;
    kf_predictor trial = kf_model_predictor(update->model);
    kf_outcome outcome = {0};
    kf_status status =
        trial.learner->update(update->old->state, &input, scratch, job, &trial.state, &outcome);
    kf_arena_free(&outcome.arena);
    KF_TRY(status);
    kf_answers answers;
    KF_TRY(kf_answer(trial, &split.held, scratch, job, &answers));
    update->after = kf_figures_of(update, update->model, &answers);
    return KF_OK;
}

static void record_event(kf_updating *update, size_t rows) {
    kf_event event = {(kf_event_kind)update->outcome.action, .rows = rows,
                      .networks = kf_model_census(update->model).networks,
                      .before = update->before.error, .after = update->after.error};
    kf_ledger_add_event(&update->model->ledger, event);
    update->action = kf_event_name(event.kind);
}

/* The learner's held-back rows tell of the signal better than the old model does, which knows
 * nothing of a new class. */
static kf_status take_stock(kf_updating *update) {
    kf_model *model = update->model;
    kf_metric metric = kf_metric_of(model->settings);
    kf_association found = update->old_association;
    kf_answers held;
    KF_TRY(kf_held_answers(model, &update->outcome, &update->rows, &update->scratch,
                           update->job->error, &held));
    if (held.rows.count >= FEWEST_ROWS_FOR_AFTER && !model->throwaway)
        KF_TRY(kf_associate(&held, metric.classifies, update->job->error, &found));
    kf_label_signal_add(&model->profile.signal, found.signal);
    if (wants_after(update))
        update->after = kf_figures_of(update, model, &held);

    kf_ledger_count_batch(&model->ledger, update->rows.count, update->screening.fingerprint);
    record_event(update, update->rows.count);
    if (model->throwaway)
        return KF_OK;
    follow_running_score(update);
    return kf_intervals_learn(kf_intervals_context_of(model), update->old->intervals,
                              &update->old_answers, &held, update->job->error, &model->intervals);
}

/* The history still tells of the batches that are dropped, but they may be learned again. */
static void drop_later_batches(kf_updating *update) {
    kf_ledger_forget_since(&update->model->ledger, &update->old->ledger);
    kf_notice(update->notices,
              "The model from before batch %llu fits this batch far better, so it is back, and "
              "the rows that were learned since are dropped.",
              (unsigned long long)update->old->ledger.batches_seen + 1);
}

static kf_status pass_on_fallback(kf_updating *update, size_t rows) {
    bool overturned = update->contradicts || update->outcome.forgotten > MOST_FORGOTTEN;
    return kf_fallback_pass_on(update->old, rows, overturned, update->job, update->model);
}

static kf_status learn(kf_updating *update) {
    kf_model *model = update->model;
    const kf_learner *learner = kf_learner_of(model->settings);
    bool may_need_trial = update->notices && wants_after(update);
    double share = may_need_trial && !learner->holds_back ? 0.55 : 0.98;
    kf_job learning = kf_job_part(update->job, 0.05, share);
    kf_job trying = kf_job_part(update->job, share, 1);
    KF_TRY(kf_settle_decision(model, &update->old_answers, update->notices, update->job->error));
    KF_TRY(prepare_input(update));
    KF_TRY(learner->update(update->old->state, &update->input, &model->arena, &learning,
                           &model->state, &update->outcome));
    KF_TRY(take_stock(update));
    if (may_need_trial && update->outcome.held_count == 0)
        KF_TRY(run_trial(update, &trying));
    KF_TRY(pass_on_fallback(update, update->rows.count));
    KF_TRY(kf_arena_check(&update->scratch, update->job->error));
    return kf_progress(update->job, "checking", 1);
}

/* For a model that learns no batch. */
static kf_status copy_records(kf_updating *update) {
    const kf_model *old = update->old;
    kf_model *model = update->model;
    kf_error *error = update->job->error;
    kf_shape_map map;
    KF_TRY(kf_schema_merge(&old->schema, 1, &model->arena, error, &model->schema, &map));
    model->last_batch = old->last_batch;
    model->keys = kf_keys_join(old->keys, (kf_keys){0}, &model->arena);
    KF_TRY(kf_profile_new(kf_model_shape(model), &model->arena, error, &model->profile));
    kf_profile_add(&model->profile, &old->profile, NULL);
    model->profile.recent_outliers += (double)update->screening.outliers.count;
    return kf_intervals_merge(kf_intervals_context_of(model),
                              &(kf_intervals_part){old->intervals, &map, 1}, 1, error,
                              &model->intervals);
}

/* A state cannot be shared with another model, but it can be saved and loaded. */
static kf_status copy_state(kf_updating *update) {
    kf_model *model = update->model;
    const kf_learner *learner = kf_learner_of(model->settings);
    kf_writer out = {0};
    learner->save(update->old->state, false, &out);
    kf_reader in = {out.bytes, out.size, .version = kf_model_format.version};
    kf_status status = out.failed ? kf_fail_no_memory(update->job->error)
                                  : learner->load(&in, kf_model_shape(model), &model->arena,
                                                  update->job->error, &model->state);
    kf_writer_free(&out);
    return status;
}

/* There is no row to learn, but pending rows may be due, outliers are counted, and a threshold may
 * have changed. */
static kf_status learn_no_row(kf_updating *update, const char *action) {
    const kf_model *old = update->old = update->given;
    kf_model *model = update->model;
    update->action = action;
    if (!kf_constrained_alike(old->settings, model->settings))
        return kf_fail(update->job->error, KF_BAD_ARGUMENT,
                       "a change to increasing or decreasing needs new rows to learn with it");
    bool flushes = update->options.flush && kf_model_census(old).pending_rows > 0;
    bool counts = update->rows.count == 0 && update->screening.outliers.count > 0;
    if (!flushes && !counts && kf_decide_alike(old->settings, model->settings))
        return KF_OK;
    KF_TRY(copy_records(update));
    model->odds = old->odds;
    KF_TRY(kf_settle_decision(model, NULL, update->notices, update->job->error));
    KF_TRY(read_check_rows(update));
    KF_TRY(pass_on_fallback(update, 0));
    if (!flushes)
        return copy_state(update);
    kf_fit_input input;
    KF_TRY(kf_fit_input_prepare(model, NULL, NULL, &update->scratch, update->notices,
                                update->job->error, &input));
    input.rows = &(kf_rows){.features = input.shape->features};
    input.rows_seen = old->ledger.rows_seen;
    input.flush = true;
    KF_TRY(kf_learner_of(model->settings)
               ->update(old->state, &input, &model->arena, update->job, &model->state,
                        &update->outcome));
    record_event(update, 0);
    if (strcmp(action, "duplicate") == 0)
        update->action = action;
    return kf_check_result(update);
}

static kf_status run_update(kf_updating *update) {
    KF_TRY(change_settings(update));
    if (!update->batch)
        return learn_no_row(update, "kept");
    KF_TRY(consider_fallback(update));
    KF_TRY(read_batch(update));
    if (update->rows.count == 0) {
        kf_notice(update->notices, "The batch has no row to learn.");
        return learn_no_row(update, update->screening.repeated ? "duplicate" : "kept");
    }
    if (update->model->throwaway)
        return learn(update);
    KF_TRY(score_batch(update));
    KF_TRY(assess(update));
    if (!update->options.force &&
        kf_ledger_has(&update->old->ledger, update->screening.fingerprint))
        return learn_no_row(update, "duplicate");
    if (update->notices)
        KF_TRY(find_drift(update));
    KF_TRY(kf_check_batch(update));
    if (update->fallback)
        drop_later_batches(update);
    KF_TRY(learn(update));
    return kf_check_result(update);
}

static kf_status run_and_report(kf_updating *update, char **report) {
    if (!update->batch && !update->options.flush)
        return kf_fail(update->job->error, KF_BAD_ARGUMENT,
                       "an update needs a batch, unless it is a flush");
    KF_TRY(kf_model_require_whole(update->old, "updated", update->job->error));
    KF_TRY(kf_model_new(update->old->settings, &update->model, update->job->error));
    update->model->ledger = update->old->ledger;
    update->model->odds = update->old->odds;
    update->model->decision = update->old->decision;
    update->model->running = update->old->running;
    update->model->throwaway = update->old->throwaway;
    kf_status status = run_update(update);
    if (status == KF_REFUSED) {
        update->action = "refused";
        kf_error_copy(update->job->error, &update->refusal);
    }
    if (report && (status == KF_OK || status == KF_REFUSED))
        KF_TRY(kf_update_report(update, status, report));
    return status;
}

kf_status kf_model_update(const kf_model *model, const kf_table *batch,
                          const kf_update_options *options, kf_job *job, kf_model **updated,
                          char **report, kf_update_result *result) {
    kf_notices notices = {0};
    kf_updating update = {model, model, .batch = batch, .job = job,
                          .notices = report ? &notices : NULL};
    update.before = update.after = update.check_before = update.check_after =
        (kf_figures){NAN, NAN};
    update.coverage = NAN;
    kf_read_struct(&update.options, sizeof update.options, options);
    update.runs_checks = !update.options.force || report || result;
    if (report)
        *report = NULL;

    kf_status status = run_and_report(&update, report);
    if (result)
        *result = (kf_update_result){update.action, update.failed_check};
    bool gives_model = status == KF_OK && update.model->state && !update.options.dry_run;
    *updated = gives_model ? update.model : NULL;
    if (!gives_model)
        kf_model_free(update.model);
    kf_model_free(update.fallback);
    kf_notices_free(&notices);
    kf_arena_free(&update.outcome.arena);
    kf_arena_free(&update.scratch);
    return status;
}

kf_status kf_update(const kf_model *model, const kf_table *batch, const kf_update_options *options,
                    const kf_run *run, kf_model **updated, char **report, kf_error *error) {
    kf_job job = kf_job_start(run, error);
    return kf_model_update(model, batch, options, &job, updated, report, NULL);
}
