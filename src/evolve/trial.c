#include "evolve/trial.h"

#include <math.h>

#include "backtest/late_labels.h"
#include "base/random.h"
#include "model/fit_input.h"
#include "model/scorer.h"
#include "model/train.h"
#include "model/update.h"
#include "settings/table.h"

/* ---- The data ------------------------------------------------------------------------------- */

static uint64_t with_number(uint64_t hash, double value) {
    value = isnan(value) ? NAN : value; /* NaN has many spellings */
    return kf_hash(&value, sizeof value, hash);
}

static uint64_t fingerprint_of(const kf_rows *rows, const kf_groups *groups) {
    uint64_t hash = kf_hash(groups->rows, groups->start[groups->count] * sizeof(uint32_t), 0);
    for (size_t batch = 0; batch < groups->count; batch++)
        hash = kf_seed_for(hash, groups->start[batch]);
    for (size_t i = 0; i < rows->count; i++) {
        hash = kf_seed_for(hash, kf_row_entry(rows, i));
        hash = with_number(with_number(hash, kf_target(rows, i)), kf_weight(rows, i));
        for (size_t j = 0; j < rows->features; j++)
            hash = with_number(hash, kf_cell(rows, i, j));
    }
    return hash;
}

static kf_status survey(kf_trial_data *data, const kf_settings *settings, kf_arena *scratch,
                        kf_notices *notices, kf_job *job) {
    size_t count = kf_table_rows(data->batches.table);
    const kf_table *whole;
    const kf_schema *schema;
    kf_rows rows;
    KF_TRY(kf_table_view(data->batches.table, NULL, count, data->batches.marker, scratch,
                         job->error, &whole));
    KF_TRY(kf_schema_infer(whole, settings, scratch, notices, job, &schema));
    KF_TRY(kf_schema_read(schema, whole, KF_READ_LABELLED, scratch, notices, job, &rows));
    KF_TRY(kf_require_rows(whole, &rows, job->error));
    data->classes = kf_schema_shape(schema)->classes;
    for (size_t i = 0; i < count; i++)
        data->class_of[i] = -1;
    for (size_t i = 0; i < rows.count; i++)
        data->class_of[kf_row_entry(&rows, i)] = data->classes ? (int32_t)kf_target(&rows, i) : 0;
    data->fingerprint = fingerprint_of(&rows, &data->batches.groups);
    return KF_OK;
}

kf_status kf_trial_data_prepare(const kf_table *table, const kf_replay *replay,
                                kf_settings *settings, kf_arena *arena, kf_notices *notices,
                                kf_job *job, kf_trial_data *data) {
    *data = (kf_trial_data){.class_of = KF_NEW(arena, int32_t, kf_table_rows(table))};
    KF_TRY(kf_arena_check(arena, job->error));
    KF_TRY(kf_replay_split(table, replay, settings, arena, job->error, &data->batches));
    kf_arena scratch = {0};
    kf_status status = survey(data, settings, &scratch, notices, job);
    kf_arena_free(&scratch);
    settings->task = data->classes ? KF_TASK_CLASSIFICATION : KF_TASK_REGRESSION;
    KF_TRY(status);
    kf_metric metric = kf_fitness_metric(settings);
    if (kf_score_ranks(metric) && data->classes > 2)
        return kf_fail(job->error, KF_BAD_ARGUMENT, "metric=%s needs two classes, not %zu",
                       kf_score_name(metric), data->classes);
    return kf_check_metric(kf_metric_of(settings), job->error);
}

/* ---- Running -------------------------------------------------------------------------------- */

typedef struct {
    const kf_trial_data *data;
    const kf_settings *settings;
    kf_job *job;
    kf_random random;
    kf_arena arena;
    const uint32_t *rows; /* of all batches, in turn */
    double *owed;         /* for each class, the part of a row that is still to be held back */
    uint32_t *learned;    /* rows of the current batch */
    uint32_t *held;       /* rows of every batch so far */
    size_t learned_count, held_count;
    kf_open_rows open;
    kf_model *model;
} trial;

/* Gives each place in the batches a random row of the class that stood there. */
static kf_status shuffle_batches(trial *t, size_t count) {
    const int32_t *class_of = t->data->class_of;
    uint32_t *order = KF_NEW(&t->arena, uint32_t, count);
    uint32_t *shuffled = KF_NEW(&t->arena, uint32_t, count);
    uint32_t *below = KF_NEW(&t->arena, uint32_t, count); /* a stack of places for each class */
    uint32_t *top = KF_NEW(&t->arena, uint32_t, t->data->classes + 2);
    KF_TRY(kf_arena_check(&t->arena, t->job->error));
    kf_permutation(&t->random, order, count);
    for (size_t i = 0; i < count; i++) {
        uint32_t *stack = &top[class_of[t->rows[order[i]]] + 1];
        below[order[i]] = *stack;
        *stack = order[i];
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t *stack = &top[class_of[t->rows[i]] + 1];
        shuffled[i] = t->rows[*stack];
        *stack = below[*stack];
    }
    t->rows = shuffled;
    return KF_OK;
}

/* Holds back the same share of each class, and shuffles the rest. */
static void divide_batch(trial *t, size_t batch) {
    const kf_groups *groups = &t->data->batches.groups;
    size_t count = groups->start[batch + 1] - groups->start[batch];
    kf_permutation(&t->random, t->learned, count);
    t->learned_count = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t row = t->rows[groups->start[batch] + t->learned[i]];
        int32_t class_index = t->data->class_of[row];
        if (class_index < 0)
            continue;
        double *owed = &t->owed[class_index];
        *owed += t->settings->evolve.validation_share;
        if (*owed > 0.5) {
            *owed -= 1;
            t->held[t->held_count++] = row;
        } else {
            t->learned[t->learned_count++] = row;
        }
    }
}

static kf_status learn(trial *t, const kf_table *batch) {
    if (!t->model)
        return kf_model_train(batch, t->settings, true, NULL, t->job, &t->model);
    kf_update_options options = {.size = sizeof options, .force = true};
    kf_model *updated;
    KF_TRY(kf_model_update(t->model, batch, &options, t->job, &updated, NULL, NULL));
    if (updated) {
        kf_model_free(t->model);
        t->model = updated;
    }
    return KF_OK;
}

static kf_status learn_batch(trial *t) {
    kf_arena scratch = {0};
    const kf_table *batch;
    kf_status status = kf_reopen(&t->data->batches, t->learned, t->learned_count, &t->open,
                                 &t->arena, &scratch, t->job->error, &batch);
    if (status == KF_OK)
        status = learn(t, batch);
    if (status == KF_OK)
        status = kf_close_final(t->model, batch, &scratch, t->job, &t->open);
    kf_arena_free(&scratch);
    return status;
}

kf_metric kf_fitness_metric(const kf_settings *settings) {
    kf_metric metric = kf_metric_of(settings);
    bool is_set = settings->source[KF_FIELD(evolve.fitness)] != KF_BY_DEFAULT;
    if (metric.classifies && (is_set || metric.chosen == KF_METRIC_AUTO))
        metric.chosen = settings->evolve.fitness == KF_FITNESS_LOG_LOSS ? KF_METRIC_LOG_LOSS
                                                                        : KF_METRIC_ERROR_RATE;
    return metric;
}

static kf_status score(trial *t, double *error) {
    const kf_table *held;
    kf_metric metric = kf_model_metric(t->model);
    metric.chosen = kf_fitness_metric(t->settings).chosen;
    kf_scores scores = kf_scores_new(metric, t->held_count, &t->arena);
    const kf_batches *batches = &t->data->batches;
    KF_TRY(kf_table_view(batches->table, t->held, t->held_count, batches->marker, &t->arena,
                         t->job->error, &held));
    KF_TRY(kf_model_score(t->model, held, t->job, (kf_scores *[]){&scores}, 1));
    double value = kf_scores_score(&scores, &t->arena);
    *error = isnan(value) ? INFINITY : kf_score_ranks(metric) ? 1 - value : value;
    return kf_arena_check(&t->arena, t->job->error);
}

static kf_status run(trial *t, double bar, kf_trial_errors *errors) {
    const kf_groups *groups = &t->data->batches.groups;
    t->owed = KF_NEW(&t->arena, double, t->data->classes + 1);
    t->learned = KF_NEW(&t->arena, uint32_t, groups->start[groups->count]);
    t->held = KF_NEW(&t->arena, uint32_t, groups->start[groups->count]);
    KF_TRY(kf_arena_check(&t->arena, t->job->error));
    t->rows = groups->rows;
    if (t->settings->evolve.batches == KF_BATCHES_SHUFFLED)
        KF_TRY(shuffle_batches(t, groups->start[groups->count]));
    for (size_t batch = 0; batch < groups->count; batch++) {
        divide_batch(t, batch);
        if (t->learned_count > 0)
            KF_TRY(learn_batch(t));
        if (batch == 0 && groups->count > 1 && t->model && t->held_count > 0)
            KF_TRY(score(t, &errors->first));
        if (errors->first > bar)
            return KF_OK;
    }
    if (!t->model || t->held_count == 0)
        return kf_fail(t->job->error, KF_BAD_DATA,
                       "there are too few rows both to learn from some and to hold some back");
    return score(t, &errors->last);
}

kf_status kf_trial_run(const kf_trial_data *data, const kf_settings *settings, double bar,
                       kf_job *job, kf_trial_errors *errors) {
    trial t = {data, settings, job, {(uint64_t)settings->seed}};
    *errors = (kf_trial_errors){.last = INFINITY};
    kf_status status = run(&t, bar, errors);
    kf_model_free(t.model);
    kf_arena_free(&t.arena);
    return status == KF_DIVERGED ? KF_OK : status;
}
