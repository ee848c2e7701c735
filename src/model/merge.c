#include <math.h>

#include "forecast/learning.h"
#include "intervals/intervals.h"
#include "model/constraints.h"
#include "model/decision.h"
#include "model/describe.h"
#include "model/fit_input.h"
#include "model/update.h"

enum { RECALLED_ROWS = 10000 };

typedef struct {
    const kf_model *const *models;
    size_t count;
    kf_job *job;
    kf_model *merged;
    kf_arena scratch;
    kf_notices notices;
    kf_model **flushed; /* NULL for a model without pending rows */
} merging;

/* Huber's delta may differ, since it only says how to get at the same centre. */
static bool predict_the_same(const kf_model *a, const kf_model *b) {
    kf_metric ours = kf_metric_of(a->settings);
    kf_metric theirs = kf_metric_of(b->settings);
    return ours.classifies != theirs.classifies || /* the schemas will object to that */
           (ours.loss == theirs.loss &&
            (ours.loss == KF_LOSS_HUBER || ours.parameter == theirs.parameter));
}

static kf_status check_models(const kf_model *const *models, size_t count, kf_error *error) {
    if (count == 0)
        return kf_fail(error, KF_BAD_ARGUMENT, "there are no models to merge");
    for (size_t i = 0; i < count; i++) {
        const kf_learner *learner = kf_learner_of(models[i]->settings);
        KF_TRY(kf_model_require_whole(models[i], "merged", error));
        if (!learner->merge)
            return kf_fail(error, KF_UNSUPPORTED,
                           "model %zu cannot be merged: the %s learner has no memory of past rows",
                           i + 1, learner->name);
        if (!predict_the_same(models[0], models[i]))
            return kf_fail(error, KF_UNSUPPORTED,
                           "models 1 and %zu cannot be merged: they minimise different losses",
                           i + 1);
        if (!kf_constrained_alike(models[0]->settings, models[i]->settings))
            return kf_fail(error, KF_UNSUPPORTED,
                           "models 1 and %zu cannot be merged: they differ in what is increasing "
                           "or decreasing",
                           i + 1);
    }
    return KF_OK;
}

static kf_status join_events(merging *work, const kf_shape_map *maps) {
    const kf_events **parts = KF_NEW(&work->scratch, const kf_events *, work->count);
    size_t *classes = KF_NEW(&work->scratch, size_t, work->count);
    KF_TRY(kf_arena_check(&work->scratch, work->job->error));
    for (size_t i = 0; i < work->count; i++) {
        parts[i] = work->models[i]->events;
        classes[i] = kf_model_shape(work->models[i])->classes;
    }
    kf_events *events;
    KF_TRY(kf_events_merge(parts, maps, classes, work->count, &work->merged->arena,
                           work->job->error, &events));
    work->merged->events = events;
    return KF_OK;
}

/* Joins all but the learner's states, and says where each model lies in the result. */
static kf_status join_records(merging *work, kf_part *parts) {
    kf_model *merged = work->merged;
    kf_error *error = work->job->error;
    const kf_schema **schemas = KF_NEW(&work->scratch, const kf_schema *, work->count);
    kf_shape_map *maps = KF_NEW(&work->scratch, kf_shape_map, work->count);
    kf_intervals_part *intervals = KF_NEW(&work->scratch, kf_intervals_part, work->count);
    if (!schemas || !maps || !intervals)
        return kf_fail_no_memory(error);
    for (size_t i = 0; i < work->count; i++)
        schemas[i] = work->models[i]->schema;
    KF_TRY(kf_schema_merge(schemas, work->count, &merged->arena, error, &merged->schema, maps));
    KF_TRY(join_events(work, maps));
    KF_TRY(kf_profile_new(kf_model_shape(merged), &merged->arena, error, &merged->profile));
    merged->ledger = work->models[0]->ledger;
    kf_keys keys = {0};
    for (size_t i = 0; i < work->count; i++) {
        parts[i] = (kf_part){work->models[i]->state, maps[i]};
        intervals[i] = (kf_intervals_part){work->models[i]->intervals, &maps[i],
                                           (double)work->models[i]->ledger.rows_seen};
        kf_profile_add(&merged->profile, &work->models[i]->profile, &maps[i]);
        keys = kf_keys_join(keys, work->models[i]->keys,
                            kf_model_shape(merged)->classes ? maps[i].class : NULL, &work->scratch);
        if (i > 0)
            kf_ledger_absorb(&merged->ledger, &work->models[i]->ledger);
    }
    merged->keys = kf_keys_join(keys, (kf_keys){0}, NULL, &merged->arena);
    KF_TRY(kf_arena_check(&work->scratch, error));
    KF_TRY(kf_arena_check(&merged->arena, error));
    return kf_intervals_merge(kf_intervals_context_of(merged), intervals, work->count, error,
                              &merged->intervals);
}

static kf_status write_report(const merging *work, char **report) {
    kf_json json = {0};
    kf_json_object(&json, NULL);
    kf_json_array(&json, "models");
    for (size_t i = 0; i < work->count; i++) {
        kf_json_object(&json, NULL);
        kf_model_write_size(work->models[i], &json);
        kf_json_end_object(&json);
    }
    kf_json_end_array(&json);
    kf_model_write_identity(work->merged, &json);
    kf_model_write_size(work->merged, &json);
    kf_notices_write(&work->notices, &json);
    kf_json_end_object(&json);
    return kf_json_finish(&json, report, work->job->error);
}

/* A memory knows nothing of the rows that are pending beside it. */
static kf_status flush_models(merging *work) {
    const kf_model **models = KF_NEW(&work->scratch, const kf_model *, work->count);
    work->flushed = KF_NEW(&work->scratch, kf_model *, work->count);
    KF_TRY(kf_arena_check(&work->scratch, work->job->error));
    kf_update_options options = {.size = sizeof options, .force = true, .flush = true};
    kf_job flushing = kf_job_part(work->job, 0, 0);
    for (size_t i = 0; i < work->count; i++) {
        KF_TRY(kf_model_update(work->models[i], NULL, &options, &flushing, &work->flushed[i], NULL,
                               NULL));
        models[i] = work->flushed[i] ? work->flushed[i] : work->models[i];
    }
    work->models = models;
    return KF_OK;
}

/* The rows of a part, as the merged model reads them. Check the scratch. */
static kf_rows translate(merging *work, const kf_rows *own, const kf_shape_map *map) {
    size_t features = kf_model_shape(work->merged)->features;
    double *cells = kf_alloc(&work->scratch, own->count, features * sizeof *cells);
    for (size_t at = 0; cells && at < own->count * features; at++)
        cells[at] = NAN;
    for (size_t i = 0; cells && i < own->count; i++)
        for (size_t j = 0; j < own->features; j++) {
            double cell = kf_cell(own, i, j);
            cells[i * features + map->feature[j]] =
                map->category[j] && cell >= 0 ? map->category[j][(size_t)cell] : cell;
        }
    return cells ? kf_rows_of_matrix(cells, own->count, features, &work->scratch) : *own;
}

/* The odds that a part holds are those of another model. So they are found anew, on rows from its
 * memory. Each counts for a class by the probability that the part gives it, and together they
 * weigh what the class did. */
static kf_status add_odds(merging *work, const kf_model *part, const kf_shape_map *map) {
    kf_arena *scratch = &work->scratch;
    kf_rows own;
    kf_answers before;
    kf_answers after;
    KF_TRY(kf_learner_of(part->settings)
               ->recall(part->state, RECALLED_ROWS, 0, scratch, work->job->error, &own));
    KF_TRY(kf_answer(kf_model_predictor(part), &own, scratch, work->job, &before));
    kf_rows rows = translate(work, &own, map);
    KF_TRY(kf_answer(kf_model_predictor(work->merged), &rows, scratch, work->job, &after));
    for (size_t class = 0; class < before.outputs; class ++) {
        double total = 0;
        for (size_t i = 0; i < own.count; i++)
            total += before.predictions[i * before.outputs + class];
        for (size_t i = 0; total > 0 && i < own.count; i++)
            kf_odds_add(&work->merged->odds, after.predictions + 2 * i, map->class[class],
                        before.predictions[i * before.outputs + class] / total *
                            part->profile.target.counts[class]);
    }
    return KF_OK;
}

static kf_status settle_decision(merging *work, const kf_part *parts) {
    kf_model *merged = work->merged;
    const kf_summary *target = &merged->profile.target;
    if (target->categories == 2) {
        for (size_t i = 0; i < work->count; i++)
            KF_TRY(add_odds(work, work->models[i], &parts[i].map));
        double rarer = fmin(kf_class_share(target, 0), kf_class_share(target, 1));
        kf_odds_scale(&merged->odds, fmin(KF_RARE_ROWS / (rarer * target->present), 1));
    }
    return kf_settle_decision(merged, NULL, &work->notices, work->job->error);
}

/* The table models have been merged as `parts`. */
static kf_status merge_series(merging *work, kf_part *parts, const kf_fit_input *input) {
    kf_model *merged = work->merged;
    bool has_series = false;
    for (size_t i = 0; i < work->count; i++) {
        parts[i].state = work->models[i]->forecaster;
        has_series = has_series || parts[i].state;
    }
    if (!has_series)
        return KF_OK;
    kf_job last = kf_job_part(work->job, 1, 1);
    return kf_forecaster_merge(parts, work->count, input, kf_table_predictor(merged),
                               &merged->arena, &last, &merged->forecaster);
}

static kf_status merge(merging *work, char **report) {
    kf_model *merged = work->merged;
    kf_error *error = work->job->error;
    kf_part *parts = KF_NEW(&work->scratch, kf_part, work->count);
    if (!parts)
        return kf_fail_no_memory(error);
    KF_TRY(flush_models(work));
    KF_TRY(join_records(work, parts));
    KF_TRY(kf_check_decision(merged, error));
    kf_fit_input input;
    KF_TRY(kf_fit_input_prepare(merged, NULL, NULL, &work->scratch, &work->notices, error, &input));
    KF_TRY(
        kf_learner_of(merged->settings)
            ->merge(parts, work->count, &input, kf_state_arena(merged), work->job, &merged->state));
    KF_TRY(merge_series(work, parts, &input));
    KF_TRY(settle_decision(work, parts));
    kf_ledger_add_event(&merged->ledger, (kf_event){KF_EVENT_MERGED, .before = NAN, .after = NAN,
                                                    .rows = merged->ledger.rows_seen,
                                                    .networks = kf_model_census(merged).networks});
    return report ? write_report(work, report) : KF_OK;
}

kf_status kf_merge(const kf_model *const *models, size_t count, const kf_run *run,
                   kf_model **merged, char **report, kf_error *error) {
    *merged = NULL;
    if (report)
        *report = NULL;
    KF_TRY(check_models(models, count, error));
    kf_job job = kf_job_start(run, error);
    merging work = {models, count, &job};
    KF_TRY(kf_model_new(models[0]->settings, &work.merged, error));
    kf_status status = merge(&work, report);
    for (size_t i = 0; work.flushed && i < count; i++)
        kf_model_free(work.flushed[i]);
    kf_notices_free(&work.notices);
    kf_arena_free(&work.scratch);
    return kf_model_hand_over(work.merged, status, merged);
}
