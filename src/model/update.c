#include "model/update.h"

#include <math.h>

#include "base/sizes.h"
#include "forecast/learning.h"
#include "model/checks.h"
#include "model/constraints.h"
#include "model/decision.h"
#include "model/fit_input.h"
#include "model/spread.h"
#include "model/update_report.h"
#include "schema/pairs.h"
#include "schema/texts.h"
#include "table/table.h"

enum { FEWEST_ROWS_FOR_AFTER = 50 };

/* An update that sets more of the past aside has overturned the model. */
static const double MOST_FORGOTTEN = 0.25;

static kf_status change_settings(kf_updating *update) {
    kf_settings *settings = update->model->settings;
    KF_TRY(kf_settings_overlay(settings, update->options.settings, update->job->error));
    kf_settings_drop_unread(settings, update->notices);
    kf_resolve_pending_rows(settings, update->options.settings);
    return kf_check_metric(kf_metric_of(settings), update->job->error);
}

static kf_status profile_batch(kf_updating *update) {
    KF_TRY(kf_arena_check(&update->scratch, update->job->error));
    return kf_profile_of(kf_model_shape(update->model), &update->rows, &update->scratch,
                         update->job, &update->batch_profile);
}

/* They are picked by their labels, so the guards would take them for a fault. */
static void set_corrections_aside(kf_updating *update) {
    const kf_rows *rows = &update->rows;
    size_t corrected = update->screening.relearned, count[2] = {0, rows->count - corrected};
    uint32_t *order = corrected ? KF_NEW(&update->scratch, uint32_t, rows->count) : NULL;
    for (uint32_t i = 0; order && i < rows->count; i++)
        order[count[!isnan(update->screening.former[kf_row_entry(rows, i)])]++] = i;
    if (!order)
        return;
    update->rows = kf_rows_pick(rows, order, rows->count, &update->scratch);
    update->rows.count -= corrected;
}

static kf_status read_batch(kf_updating *update) {
    kf_model *model = update->model;
    kf_job *job = update->job;
    KF_TRY(kf_progress(job, "reading", 0));
    KF_TRY(kf_schema_grow(update->old->schema, update->batch, model->settings, &model->arena,
                          update->notices, job, &model->schema));
    KF_TRY(kf_read_check_rows(update)); /* before the entities move on */
    kf_events *events = model->events ? kf_events_copy(update->old->events, &model->arena) : NULL;
    KF_TRY(kf_arena_check(&model->arena, job->error));
    KF_TRY(kf_schema_read(model->schema, update->batch, events ? KF_READ_EVENTS : KF_READ_BATCH,
                          &update->scratch, update->notices, job, &update->rows));
    if (!update->options.force && (!events || kf_table_rows(update->batch) == 0))
        KF_TRY(kf_require_rows(update->batch, &update->rows, job->error));
    KF_TRY(kf_screen(update->old, model, events, update->batch, update->options.force,
                     &update->rows, &update->scratch, update->notices, job, &update->screening));
    KF_TRY(kf_note_predictions(kf_model_predictor(update->old), &update->screening, job));
    set_corrections_aside(update);
    return profile_batch(update);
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

/* A row that waited for its label is judged by what was predicted when it first came. */
static void judge_at_the_delay(kf_updating *update) {
    kf_answers *judged = &update->judged;
    *judged = update->old_answers;
    const double *then = update->screening.intake.predicted;
    size_t outputs = judged->outputs;
    double *predictions = then && outputs <= 2
                              ? kf_copy(&update->scratch, judged->predictions, judged->rows.count,
                                        outputs * sizeof *predictions)
                              : NULL;
    for (size_t i = 0; predictions && i < judged->rows.count; i++) {
        double last = then[kf_row_entry(&judged->rows, i)];
        if (isnan(last))
            continue;
        last = kf_model_shape(update->old)->classes ? fmax(0, fmin(last, 1)) : last;
        predictions[i * outputs] = 1 - last;
        predictions[(i + 1) * outputs - 1] = last;
    }
    judged->predictions = predictions ? predictions : judged->predictions;
}

/* The guards, the intervals and the report share the result. */
static kf_status score_batch(kf_updating *update) {
    KF_TRY(kf_answer_batch(kf_table_predictor(update->old), &update->rows, &update->scratch,
                           update->job, &update->table_answers));
    update->old_answers = update->table_answers;
    if (update->old->forecaster)
        KF_TRY(kf_add_history(update->old->forecaster, &update->scratch, update->job,
                              &update->old_answers));
    judge_at_the_delay(update);
    return kf_arena_check(&update->scratch, update->job->error);
}

static kf_status measure_coverage(kf_updating *update) {
    kf_answers known = update->judged;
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
    update->before = kf_figures_of(update, update->old, &update->judged);
    update->flags = (kf_scores){kf_model_metric(update->old)};
    if (update->wants_report && update->old->decision.threshold > 0)
        kf_answers_score(&update->judged, &update->flags);
    if (update->wants_report && update->old->intervals)
        KF_TRY(measure_coverage(update));
    return kf_associate(&update->old_answers, kf_model_shape(update->old)->classes > 0,
                        update->job->error, &update->old_association);
}

static void follow_running_score(kf_updating *update) {
    kf_model *model = update->model;
    const kf_answers *answers = &update->judged;
    kf_metric metric = kf_model_metric(update->old);
    kf_running_age(&model->running, answers->rows.count);
    for (size_t i = 0; i < answers->rows.count; i++)
        kf_running_add(&model->running, metric, answers->predictions + i * answers->outputs,
                       answers->outputs, kf_target(&answers->rows, i),
                       kf_weight(&answers->rows, i));
}

static bool restores_units(const kf_updating *update) {
    return update->disputes_change &&
           kf_has_former_units(&update->old->probation, &update->batch_profile);
}

static kf_status copy_profile(kf_updating *update) {
    const kf_profile *past = &update->old->profile;
    kf_profile *profile = &update->model->profile;
    KF_TRY(kf_profile_new(kf_model_shape(update->model), &update->model->arena, update->job->error,
                          profile));
    kf_profile_add(profile, past, NULL);
    if (restores_units(update))
        profile->target = update->old->probation.target;
    profile->recent_outliers = kf_recent_outliers(
        past->recent_outliers, update->screening.outliers.count, update->rows.count);
    return KF_OK;
}

/* A model from an earlier format predicts as it did, until now. */
static kf_status unname_singles(kf_updating *update) {
    kf_model *model = update->model;
    if (!kf_schema_names_singles(model->schema))
        return KF_OK;
    const double **rows_of = KF_NEW(&update->scratch, const double *, model->profile.features);
    KF_TRY(kf_arena_check(&update->scratch, update->job->error));
    for (size_t j = 0; j < model->profile.features; j++)
        rows_of[j] = model->profile.feature[j].counts;
    return kf_schema_unname_singles(update->old->schema, rows_of, &model->arena, update->job->error,
                                    &model->schema);
}

/* Rows may wait for the networks, unless the user wants fewer kept or they change the picture. */
static bool is_urgent(const kf_updating *update) {
    return update->options.flush || kf_keeps_less(update->model->settings, update->old->settings) ||
           update->contradicts_columns || update->contradicts_target || update->disputes_change;
}

/* The table model has its new state already. */
static kf_status teach_forecaster(kf_updating *update, const kf_fit_input *input, kf_job *job) {
    kf_model *model = update->model;
    if (!update->old->forecaster)
        return KF_OK;
    return kf_forecaster_update(update->old->forecaster, input, update->table_answers.predictions,
                                kf_table_predictor(model), &model->arena, job, &model->forecaster);
}

/* `rows` is NULL if there are none but the pending ones. */
static kf_status teach(kf_updating *update, const kf_rows *rows, kf_job *job) {
    kf_model *model = update->model;
    const kf_summary *former = &update->old->probation.target;
    kf_fit_input input;
    KF_TRY(kf_fit_input_prepare(model, rows, NULL, &update->scratch, update->notices, job->error,
                                &input));
    kf_rows none = {.features = input.shape->features};
    input.rows = rows ? input.rows : &none;
    input.rows_seen = update->old->ledger.rows_seen;
    input.flush = is_urgent(update);
    input.retracted =
        update->screening.revises && update->retracted.count > 0 ? &update->retracted : NULL;
    input.is_resent = update->screening.relearned > update->screening.corrected;
    input.flush = input.flush || input.retracted;
    if (model->events && rows)
        input.held_with = kf_intake_stretches(&update->screening.intake, rows);
    KF_TRY(kf_arena_check(&update->scratch, job->error));
    input.scored = update->table_answers.scored;
    input.former_range = restores_units(update) ? (double[]){former->low, former->high} : NULL;
    double share = update->old->forecaster ? 0.6 : 1;
    kf_job learning = kf_job_part(job, 0, share), forecasting = kf_job_part(job, share, 1);
    KF_TRY(kf_learner_of(model->settings)
               ->update(update->old->state, &input, kf_state_arena(model), &learning, &model->state,
                        &update->outcome));
    return teach_forecaster(update, &input, &forecasting);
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
    if (update->rows.count >= FEWEST_ROWS_FOR_AFTER)
        update->after = kf_figures_of(update, model, &held);

    kf_ledger_count_batch(&model->ledger, update->rows.count, update->screening.fingerprint);
    record_event(update, update->rows.count);
    if (model->throwaway)
        return KF_OK;
    follow_running_score(update);
    model->expectation =
        kf_expectation_after(&update->old->expectation, &update->judged, &model->arena);
    KF_TRY(kf_arena_check(&model->arena, update->job->error));
    return kf_intervals_learn(kf_intervals_context_of(model), update->old->intervals,
                              model->events ? &update->judged : &update->table_answers, &held,
                              update->job->error, &model->intervals);
}

static void hear_batch(kf_updating *update) {
    kf_model *model = update->model;
    bool is_error = !kf_score_ranks(kf_metric_of(model->settings));
    update->disputes_change =
        kf_probation_hear(&model->probation, &update->old->profile, &update->batch_profile,
                          is_error ? update->before.score : NAN);
}

/* Going back is a change like any other. A forced one that is still open stays the measure. */
static void settle_probation(kf_updating *update) {
    const kf_model *old = update->old;
    kf_probation *probation = &update->model->probation;
    bool is_over = update->disputes_change || update->outcome.fell_back;
    bool overturns = update->contradicts_target || update->outcome.fell_back ||
                     update->outcome.forgotten > MOST_FORGOTTEN;
    if (is_over)
        *probation = (kf_probation){0};
    if (overturns && !probation->was_forced)
        *probation = kf_probation_start(&old->profile, update->rows.count,
                                        update->contradicts_target, update->after.score);
}

static void follow_features(kf_updating *update) {
    kf_answers *all[] = {&update->table_answers, &update->old_answers, &update->judged};
    for (size_t i = 0; i < sizeof all / sizeof *all; i++) {
        all[i]->rows.features = update->rows.features;
        all[i]->rows.feature = update->rows.feature;
        all[i]->scored = NULL;
    }
}

/* They follow the other rows. Their labels count for the threshold, and for no score. */
static kf_status take_corrections(kf_updating *update) {
    if (update->screening.relearned == 0)
        return KF_OK;
    kf_model *model = update->model;
    kf_answers judged = update->judged;
    kf_rows fresh = update->rows;
    update->rows.count += update->screening.relearned;
    KF_TRY(score_batch(update));
    KF_TRY(kf_settle_decision(model, &update->judged, update->notices, update->job->error));
    update->retracted =
        (kf_rows){update->screening.relearned, fresh.features, fresh.feature,
                  update->screening.former,    fresh.weight,   fresh.picked + fresh.count};
    update->judged = judged;
    model->ledger.rows_seen -= kf_least(update->retracted.count, model->ledger.rows_seen);
    return profile_batch(update);
}

/* So far the rows have had the features that they were predicted with. */
static kf_status learn_words_and_pairs(kf_updating *update) {
    kf_model *model = update->model;
    bool has_words = kf_schema_has_words(model->schema),
         has_pairs = kf_schema_has_pairs(model->schema);
    kf_word_lesson lesson = {update->batch, model->settings, kf_model_seed(model), update->notices};
    if (has_words)
        KF_TRY(kf_learn_words(&lesson, &model->arena, &update->scratch, update->job, &model->schema,
                              &update->rows));
    if (has_pairs)
        KF_TRY(kf_learn_pairs(NULL, 0, lesson.seed, &model->arena, &update->scratch, update->job,
                              &model->schema, &update->rows));
    if (!has_words && !has_pairs)
        return KF_OK;
    follow_features(update);
    return profile_batch(update);
}

static kf_status learn(kf_updating *update) {
    kf_model *model = update->model;
    kf_job learning = kf_job_part(update->job, 0.05, 0.98);
    if (update->screening.relearned == 0)
        KF_TRY(kf_settle_decision(model, &update->judged, update->notices, update->job->error));
    hear_batch(update);
    KF_TRY(take_corrections(update));
    KF_TRY(learn_words_and_pairs(update));
    KF_TRY(copy_profile(update));
    kf_profile_add(&model->profile, &update->batch_profile, NULL);
    KF_TRY(unname_singles(update));
    KF_TRY(teach(update, &update->rows, &learning));
    if (update->outcome.forgotten > MOST_FORGOTTEN)
        KF_TRY(kf_forget_words(model->schema, 1 - update->outcome.forgotten, update->job->error));
    KF_TRY(take_stock(update));
    settle_probation(update);
    KF_TRY(kf_arena_check(&update->scratch, update->job->error));
    return kf_progress(update->job, "checking", 1);
}

/* Takes back whatever reading a batch has given to the new model. */
static kf_status copy_records(kf_updating *update) {
    const kf_model *old = update->old;
    kf_model *model = update->model;
    kf_error *error = update->job->error;
    kf_shape_map map;
    KF_TRY(kf_schema_respell(old->schema, model->settings, &model->arena, error, &model->schema,
                             &map));
    model->last_batch = old->last_batch;
    model->expectation = kf_expectation_after(&old->expectation, NULL, &model->arena);
    model->keys = kf_keys_join(old->keys, (kf_keys){0}, NULL, &model->arena);
    if (model->events == old->events && old->events)
        model->events = kf_events_copy(old->events, &model->arena);
    KF_TRY(copy_profile(update));
    return kf_intervals_merge(kf_intervals_context_of(model),
                              &(kf_intervals_part){old->intervals, &map, 1}, 1, error,
                              &model->intervals);
}

/* The new model borrows the old one's state, or all of it that the settings allow. */
static kf_status keep_state(kf_updating *update) {
    kf_model *model = update->model;
    const kf_model *old = update->old;
    if (is_urgent(update) && kf_learner_of(model->settings)->recall) {
        kf_arena_hold(kf_state_arena(model), old->state_arena);
        KF_TRY(kf_arena_check(kf_state_arena(model), update->job->error));
        return teach(update, NULL, update->job);
    }
    model->state = old->state;
    model->state_arena = old->state_arena;
    kf_arena_hold(&model->arena, model->state_arena);
    KF_TRY(kf_arena_check(&model->arena, update->job->error));
    return teach_forecaster(update, &(kf_fit_input){model->settings, kf_model_shape(model)},
                            update->job);
}

/* There is no row to learn, but pending rows may be due, outliers are counted, and settings hold
 * from now on. */
static kf_status learn_no_row(kf_updating *update, bool is_duplicate) {
    const kf_model *old = update->old;
    kf_model *model = update->model;
    update->action = is_duplicate ? "duplicate" : "kept";
    if (!kf_constrained_alike(old->settings, model->settings))
        return kf_fail(update->job->error, KF_BAD_ARGUMENT,
                       "a change to increasing or decreasing needs new rows to learn with it");
    bool has_pending = kf_model_census(old).pending_rows > 0;
    bool flushes = has_pending && is_urgent(update);
    bool counts = (!is_duplicate && update->screening.outliers.count > 0) ||
                  update->screening.intake.observed > 0;
    bool adjusts = !kf_settings_equal(old->settings, model->settings);
    if (!flushes && !counts && !adjusts)
        return KF_OK;
    KF_TRY(copy_records(update));
    KF_TRY(kf_settle_decision(model, NULL, update->notices, update->job->error));
    KF_TRY(kf_read_check_rows(update));
    if (!flushes)
        return keep_state(update);
    KF_TRY(teach(update, NULL, update->job));
    record_event(update, 0);
    if (is_duplicate)
        update->action = "duplicate";
    return kf_check_result(update);
}

static kf_status run_update(kf_updating *update) {
    KF_TRY(change_settings(update));
    if (!update->batch)
        return learn_no_row(update, false);
    KF_TRY(read_batch(update));
    if (update->rows.count == 0 && update->screening.relearned > 0) {
        KF_TRY(learn(update));
        return kf_check_result(update);
    }
    if (update->rows.count == 0) {
        bool observes = update->screening.intake.observed > 0;
        if (!observes)
            kf_notice(update->notices, "The batch has no row to learn.");
        return learn_no_row(update, update->screening.repeated > 0 && !observes);
    }
    if (!update->model->throwaway || update->old->forecaster)
        KF_TRY(score_batch(update));
    if (update->model->throwaway)
        return learn(update);
    KF_TRY(assess(update));
    kf_likeness likeness = update->screening.likeness;
    if (likeness == KF_DUPLICATE_BATCH) {
        kf_notice(update->notices, "This batch was learned before, so it is skipped.");
        return learn_no_row(update, true);
    }
    if (likeness == KF_EQUAL_BATCH)
        kf_notice(update->notices,
                  "This batch equals an earlier one. So few rows may by chance, so it is learned. "
                  "To skip repeats, set key to the column that identifies a row.");
    if (update->wants_report)
        KF_TRY(find_drift(update));
    KF_TRY(kf_check_batch(update));
    KF_TRY(learn(update));
    return kf_check_result(update);
}

static kf_status run_and_report(kf_updating *update, char **report, char **log_entry) {
    if (!update->batch && !update->options.flush)
        return kf_fail(update->job->error, KF_BAD_ARGUMENT,
                       "an update needs a batch, unless it is a flush");
    KF_TRY(kf_model_require_whole(update->old, "updated", update->job->error));
    KF_TRY(kf_model_new(update->old->settings, &update->model, update->job->error));
    update->model->ledger = update->old->ledger;
    update->model->events = update->old->events; /* until it has its own */
    update->model->odds = update->old->odds;
    update->model->decision = update->old->decision;
    update->model->running = update->old->running;
    update->model->suspects = update->old->suspects;
    update->model->probation = update->old->probation;
    update->model->throwaway = update->old->throwaway;
    kf_status status = run_update(update);
    if (status == KF_REFUSED) {
        update->action = "refused";
        kf_error_copy(update->job->error, &update->refusal);
    }
    if (report && (status == KF_OK || status == KF_REFUSED))
        KF_TRY(kf_update_report(update, status, report));
    if (log_entry && (status == KF_OK || status == KF_REFUSED))
        KF_TRY(kf_update_log_entry(update, status, log_entry));
    return status;
}

static bool leaves_rows_out(const kf_updating *update) {
    size_t learned = update->screening.likeness == KF_DUPLICATE_BATCH ? 0 : update->rows.count;
    return learned + update->screening.intake.waiting.count < kf_table_rows(update->batch);
}

kf_status kf_model_update(const kf_model *model, const kf_table *batch,
                          const kf_update_options *options, kf_job *job, kf_model **updated,
                          char **report, kf_update_result *result) {
    kf_notices notices = {0};
    kf_updating update = {model, batch, .job = job, .wants_report = report != NULL,
                          .notices = report || job->run.notice ? &notices : NULL};
    update.before = update.after = update.check_before = update.check_after =
        (kf_figures){NAN, NAN};
    update.coverage = NAN;
    kf_read_struct(&update.options, sizeof update.options, options);
    update.runs_checks = !update.options.force || report || result;
    if (report)
        *report = NULL;

    kf_status status = run_and_report(&update, report, result ? result->log_entry : NULL);
    if (status == KF_OK && !report && !result && batch && leaves_rows_out(&update))
        kf_notices_deliver(&notices, &job->run);
    if (result)
        *result = (kf_update_result){update.action, update.failed_check, result->log_entry};
    bool gives_model = status == KF_OK && update.model->state && !update.options.dry_run;
    *updated = gives_model ? update.model : NULL;
    if (!gives_model)
        kf_model_free(update.model);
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
