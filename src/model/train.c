#include "model/train.h"

#include <math.h>

#include "base/sort.h"
#include "forecast/learning.h"
#include "guards/signal.h"
#include "intervals/intervals.h"
#include "model/decision.h"
#include "model/describe.h"
#include "model/fit_input.h"
#include "model/pair_search.h"
#include "model/reading.h"
#include "model/screening.h"
#include "model/series.h"
#include "schema/texts.h"
#include "table/table.h"

enum { FEWEST_SIGNAL_ROWS = 50 };

/* In standard deviations. Shuffled labels reach it one time in 20. */
static const double LEAST_SIGNAL = 1.645;

typedef struct {
    const kf_table *table, *valid_table;
    kf_job *job;
    kf_model *model;
    kf_arena scratch;
    kf_notices *notices;
    kf_rows rows, valid;
    kf_screening screening;
    bool has_series;
    kf_panel panel;
    kf_outcome outcome;
    kf_answers held;
} training;

/* Rows of a class that will never be predicted cannot tell when to stop. */
static kf_status drop_unseen_classes(training *work) {
    uint32_t *kept = KF_NEW(&work->scratch, uint32_t, work->valid.count);
    if (!kept)
        return kf_fail_no_memory(work->job->error);
    size_t count = 0;
    for (size_t i = 0; i < work->valid.count; i++)
        if (kf_target(&work->valid, i) != KF_UNSEEN)
            kept[count++] = (uint32_t)i;
    if (count == 0) {
        kf_error_start(work->job->error, KF_BAD_DATA,
                       "no validation row has a class that occurs in the training rows");
        kf_table_blame(work->valid_table, -1, NULL, work->job->error);
        return KF_BAD_DATA;
    }
    if (count < work->valid.count)
        kf_notice(work->notices,
                  "Validation rows of a class that no training row has: %zu, left out.",
                  work->valid.count - count);
    work->valid = kf_rows_pick(&work->valid, kept, count, &work->scratch);
    return kf_arena_check(&work->scratch, work->job->error);
}

static kf_status read_rows(training *work) {
    kf_model *model = work->model;
    kf_error *error = work->job->error;
    kf_events *events;
    KF_TRY(kf_add_gaps(&model->arena, error, &model->schema));
    KF_TRY(kf_events_start(model->settings, &model->arena, error, &model->schema, &events));
    KF_TRY(kf_schema_read(model->schema, work->table, events ? KF_READ_EVENTS : KF_READ_BATCH,
                          &work->scratch, work->notices, work->job, &work->rows));
    KF_TRY(kf_require_rows(work->table, &work->rows, error));
    KF_TRY(kf_screen(NULL, model, events, work->table, false, &work->rows, &work->scratch,
                     work->notices, work->job, &work->screening));
    if (work->rows.count > 0)
        return KF_OK;
    return kf_fail(error, KF_BAD_DATA,
                   "no label is final yet: a first table must go back further than label_delay=%s",
                   model->settings->label_delay ? model->settings->label_delay : "0");
}

static kf_status read_valid(training *work) {
    KF_TRY(kf_read_rows(work->model, work->valid_table, KF_READ_LABELLED, &work->scratch, NULL,
                        work->job, &work->valid));
    KF_TRY(kf_require_rows(work->valid_table, &work->valid, work->job->error));
    return kf_model_shape(work->model)->classes > 0 ? drop_unseen_classes(work) : KF_OK;
}

static kf_status read_table(training *work) {
    kf_model *model = work->model;
    KF_TRY(kf_schema_infer(work->table, model->settings, &model->arena, work->notices, work->job,
                           &model->schema));
    bool classifies = kf_model_shape(model)->classes > 0;
    model->settings->task = classifies ? KF_TASK_CLASSIFICATION : KF_TASK_REGRESSION;
    KF_TRY(kf_check_metric(kf_metric_of(model->settings), work->job->error));
    KF_TRY(kf_check_decision(model, work->job->error));
    KF_TRY(read_rows(work));
    return kf_find_panel(model->schema, &work->rows, model->settings, work->job, &work->panel,
                         &work->has_series);
}

static bool has_nameless_series(const training *work) {
    const kf_shape *shape = kf_model_shape(work->model);
    for (size_t k = 0; work->has_series && k < work->panel.keys; k++) {
        size_t feature = work->panel.label[k];
        for (size_t row = 0; shape->feature[feature].categorical && row < work->rows.count; row++)
            if (kf_cell(&work->rows, row, feature) == KF_UNSEEN)
                return true;
    }
    return false;
}

static kf_status learn_words(training *work) {
    kf_model *model = work->model;
    if (!kf_schema_has_words(model->schema))
        return KF_OK;
    kf_word_lesson lesson = {work->table,          model->settings,
                             kf_model_seed(model), work->notices,
                             work->panel.label,    work->has_series ? work->panel.labels : 0};
    return kf_learn_words(&lesson, &model->arena, &work->scratch, work->job, &model->schema,
                          &work->rows);
}

/* A label of a single row has a name only in a column that is known to tell series apart. So once
 * such columns have been found, the table may have to be read again. */
static kf_status read_tables(training *work) {
    KF_TRY(kf_progress(work->job, "reading", 0));
    size_t said = work->notices ? work->notices->sentences.size : 0;
    KF_TRY(read_table(work));
    if (has_nameless_series(work)) {
        if (work->notices)
            work->notices->sentences.size = said;
        KF_TRY(read_table(work));
    }
    KF_TRY(learn_words(work));
    return work->valid_table ? read_valid(work) : KF_OK;
}

/* The metric needs the delta too, so it is settled here, once: a quarter of the interquartile
 * range, which the outliers that call for this loss cannot move. */
static kf_status resolve_huber_delta(training *work) {
    kf_metric metric = kf_metric_of(work->model->settings);
    if (metric.loss != KF_LOSS_HUBER || metric.parameter > 0)
        return KF_OK;
    size_t count = work->rows.count;
    double *targets = KF_NEW(&work->scratch, double, count);
    if (!targets)
        return kf_fail_no_memory(work->job->error);
    for (size_t i = 0; i < count; i++)
        targets[i] = kf_target(&work->rows, i);
    kf_sort(targets, count);
    double spread = targets[3 * count / 4] - targets[count / 4];
    if (spread == 0)
        spread = sqrt(work->model->profile.target.variance);
    kf_resolve_objective(work->model->settings,
                         spread > 0 ? fmax(1e-300, fmin(spread / 4, 1e300)) : 1);
    return KF_OK;
}

static kf_status learn(training *work, kf_job *job) {
    kf_model *model = work->model;
    kf_error *error = work->job->error;
    KF_TRY(kf_profile_of(kf_model_shape(model), &work->rows, &model->arena, work->job,
                         &model->profile));
    KF_TRY(resolve_huber_delta(work));
    const kf_rows *valid = work->valid_table ? &work->valid : NULL;
    kf_fit_input input;
    KF_TRY(kf_fit_input_prepare(model, &work->rows, valid, &work->scratch, work->notices, error,
                                &input));
    if (model->events)
        input.held_with = kf_intake_stretches(&work->screening.intake, &work->rows);
    KF_TRY(kf_arena_check(&work->scratch, error));
    kf_job learning = kf_job_part(job, 0.02, work->has_series ? 0.7 : 0.99);
    kf_job forecasting = kf_job_part(job, 0.7, 0.99);
    KF_TRY(kf_learner_of(model->settings)
               ->train(&input, kf_state_arena(model), &learning, &model->state, &work->outcome));
    if (work->has_series) {
        KF_TRY(kf_forecaster_train(&work->panel, &input, kf_table_predictor(model), &model->arena,
                                   &forecasting, &model->forecaster));
        kf_announce_series(model, work->notices);
    }
    if (valid && work->outcome.held_count == 0)
        return kf_answer(kf_table_predictor(model), valid, &work->scratch, work->job, &work->held);
    return kf_held_answers(model, &work->outcome, valid ? valid : &work->rows, &work->scratch,
                           error, &work->held);
}

/* Who keeps no summary of rows will not expect one of pairs. Series have their history instead. */
static kf_status learn_again_with_pairs(training *work) {
    kf_model *model = work->model;
    if (work->has_series || kf_model_census(model).memory_bytes == 0)
        return KF_OK;
    kf_column_pair pairs[KF_MOST_PAIRS];
    size_t count;
    kf_job last = kf_job_part(work->job, 0.99, 0.99);
    KF_TRY(kf_find_pairs(model->schema, &work->held, &last, pairs, &count));
    if (count == 0)
        return KF_OK;
    KF_TRY(kf_learn_pairs(pairs, count, kf_model_seed(model), &model->arena, &work->scratch, &last,
                          &model->schema, &work->rows));
    if (work->valid_table)
        KF_TRY(read_valid(work));
    kf_arena_free(&work->outcome.arena);
    work->outcome = (kf_outcome){0};
    return learn(work, &last);
}

/* The first update is checked against this. */
static kf_status measure_signal(training *work) {
    kf_model *model = work->model;
    const kf_shape *shape = kf_model_shape(model);
    kf_association found = {0};
    kf_job probing = kf_job_part(work->job, 0.99, 1);
    if (work->held.rows.count >= FEWEST_SIGNAL_ROWS)
        KF_TRY(kf_associate(&work->held, shape->classes > 0, work->job->error, &found));
    else if (work->rows.count >= FEWEST_SIGNAL_ROWS)
        KF_TRY(kf_probe(shape, &work->rows, (uint64_t)model->settings->seed, &probing, &found));
    model->profile.signal = found.signal;
    if (found.signal.rows > 0 && found.score < LEAST_SIGNAL && !work->has_series)
        kf_notice(work->notices,
                  "On rows that were held back, predictions of \"%s\" are not clearly better than "
                  "chance. More rows may help, or columns that say more.",
                  kf_schema_target(model->schema));
    return KF_OK;
}

static kf_status take_stock(training *work) {
    kf_model *model = work->model;
    KF_TRY(kf_settle_decision(model, &work->held, work->notices, work->job->error));
    if (!model->throwaway)
        KF_TRY(measure_signal(work));
    kf_ledger_count_batch(&model->ledger, work->rows.count, work->screening.fingerprint);
    kf_ledger_add_event(&model->ledger,
                        (kf_event){KF_EVENT_TRAINED, .rows = work->rows.count,
                                   .networks = kf_model_census(model).networks, .before = NAN,
                                   .after = kf_answers_error(&work->held, kf_model_metric(model))});
    if (model->throwaway)
        return KF_OK;
    model->expectation = kf_expectation_after(&model->expectation, &work->held, &model->arena);
    KF_TRY(kf_arena_check(&model->arena, work->job->error));
    return kf_intervals_learn(kf_intervals_context_of(model), NULL, NULL, &work->held,
                              work->job->error, &model->intervals);
}

static void write_held_back(training *work, kf_json *json) {
    if (work->held.rows.count == 0) {
        kf_json_raw(json, "held_back", "null");
        return;
    }
    kf_scores scores = {kf_model_metric(work->model)};
    if (work->held.outputs >= 2)
        scores.auc.points = KF_NEW(&work->scratch, kf_auc_point, KF_AUC_POINTS);
    json->out.failed = json->out.failed || work->scratch.failed;
    kf_answers_score(&work->held, &scores);
    kf_json_object(json, "held_back");
    kf_scores_write(&scores, json);
    kf_json_end_object(json);
}

/* Rows that were given for validation may lie ahead of their series, unlike those held back. */
static kf_status write_report(training *work, char **report) {
    if (work->valid_table && work->has_series && work->held.rows.count > 0)
        KF_TRY(kf_add_history(work->model->forecaster, &work->scratch, work->job, &work->held));
    kf_json json = {0};
    kf_json_object(&json, NULL);
    kf_model_write_identity(work->model, &json);
    kf_json_number(&json, "rows", (double)work->rows.count);
    kf_json_number(&json, "rows_skipped",
                   (double)(kf_table_rows(work->table) - work->rows.count -
                            work->screening.intake.waiting.count));
    kf_json_number(&json, "rows_observed", (double)work->screening.intake.waiting.count);
    kf_json_number(&json, "networks", (double)kf_model_census(work->model).networks);
    kf_outliers_write(work->model, &work->screening.outliers, true, &json);
    write_held_back(work, &json);
    kf_curves_write(&work->outcome, &json);
    kf_notices_write(work->notices, &json);
    kf_json_end_object(&json);
    return kf_json_finish(&json, report, work->job->error);
}

/* The rows have gained features since they were observed, if there are texts or pairs. */
static kf_status note_predictions(training *work) {
    kf_rows *waiting = &work->screening.intake.waiting;
    if (waiting->count == 0)
        return KF_OK;
    kf_rows all;
    KF_TRY(kf_schema_read(work->model->schema, work->table, KF_READ_FEATURES, &work->scratch, NULL,
                          work->job, &all));
    kf_walk_finish(&work->screening.intake.walk, &all);
    waiting->features = all.features;
    waiting->feature = all.feature;
    return kf_note_predictions(kf_model_predictor(work->model), &work->screening, work->job);
}

static kf_status train(training *work, const kf_settings *settings, bool throwaway) {
    KF_TRY(kf_model_new(settings, &work->model, work->job->error));
    work->model->throwaway = throwaway;
    kf_settings_drop_unread(work->model->settings, work->notices);
    kf_resolve_pending_rows(work->model->settings, settings);
    KF_TRY(read_tables(work));
    KF_TRY(learn(work, work->job));
    KF_TRY(learn_again_with_pairs(work));
    KF_TRY(note_predictions(work));
    return take_stock(work);
}

static kf_status finish(training *work, kf_status status, kf_model **model) {
    kf_arena_free(&work->outcome.arena);
    kf_arena_free(&work->scratch);
    return kf_model_hand_over(work->model, status, model);
}

kf_status kf_model_train(const kf_table *table, const kf_settings *settings, bool throwaway,
                         kf_notices *notices, kf_job *job, kf_model **model) {
    training work = {table, .job = job, .notices = notices};
    return finish(&work, train(&work, settings, throwaway), model);
}

kf_status kf_train(const kf_table *table, const kf_table *valid, const kf_settings *settings,
                   const kf_run *run, kf_model **model, char **report, kf_error *error) {
    if (report)
        *report = NULL;
    kf_job job = kf_job_start(run, error);
    kf_notices notices = {0};
    training work = {table, valid, &job, .notices = report ? &notices : NULL};
    kf_status status = train(&work, settings, false);
    if (status == KF_OK && report)
        status = write_report(&work, report);
    kf_notices_free(&notices);
    return finish(&work, status, model);
}
