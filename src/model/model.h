/* The inside of a model. */
#ifndef KF_MODEL_MODEL_H
#define KF_MODEL_MODEL_H

#include "base/random.h"
#include "forecast/forecaster.h"
#include "guards/expectation.h"
#include "guards/keys.h"
#include "guards/outliers.h"
#include "guards/overlap.h"
#include "guards/probation.h"
#include "guards/profile.h"
#include "history/events.h"
#include "intervals/intervals.h"
#include "learners/predictor.h"
#include "metrics/running.h"
#include "model/ledger.h"
#include "schema/schema.h"

struct kf_model {
    kf_arena arena; /* holds the model itself, and all below but the settings */
    kf_settings *settings;
    const kf_schema *schema;
    const void *state;            /* the learner's */
    kf_shared_arena *state_arena; /* a later model with the same state holds it too */
    kf_ledger ledger;
    kf_profile profile; /* only its ranges in a slim model, and empty in one of format 1 */
    const kf_intervals *intervals;   /* or NULL */
    const kf_forecaster *forecaster; /* NULL unless the rows are series */
    const kf_events *events;         /* NULL without entities or a delay */
    kf_decision decision;
    kf_odds_histogram odds; /* these seven are empty in a slim model */
    kf_running running;
    kf_expectation expectation;
    kf_sketch last_batch;
    kf_keys keys;
    kf_suspects suspects;
    kf_probation probation;
    bool slim;      /* it can only predict */
    bool throwaway; /* see kf_model_train */
};

/* The first is the learner's alone. The second blends it with the history of any series. */
kf_predictor kf_table_predictor(const kf_model *model);
kf_predictor kf_model_predictor(const kf_model *model);

/* An empty model with a copy of `settings`, or with the defaults if that is NULL. */
kf_status kf_model_new(const kf_settings *settings, kf_model **model, kf_error *error);

/* Where the learner is to make its state. */
static inline kf_arena *kf_state_arena(kf_model *model) {
    return kf_shared_arena_get(model->state_arena);
}

/* Passes `model` on through `result` if `status` is KF_OK, else frees it and passes NULL.
 * Returns `status`. */
kf_status kf_model_hand_over(kf_model *model, kf_status status, kf_model **result);

/* KF_UNSUPPORTED for a slim model. `what` completes "it cannot be ...". */
kf_status kf_model_require_whole(const kf_model *model, const char *what, kf_error *error);

/* KF_BAD_ARGUMENT unless a row of the model may have so many cells. */
kf_status kf_model_check_cells(const kf_model *model, size_t cells, kf_error *error);

static inline const kf_shape *kf_model_shape(const kf_model *model) {
    return kf_schema_shape(model->schema);
}

/* For learning the next batch. */
static inline uint64_t kf_model_seed(const kf_model *model) {
    return kf_seed_for((uint64_t)model->settings->seed, model->ledger.batches_seen);
}

/* The schema and the ledger must be in place. */
static inline kf_intervals_context kf_intervals_context_of(kf_model *model) {
    return (kf_intervals_context){
        kf_model_shape(model),
        kf_seed_for((uint64_t)model->settings->seed, model->ledger.rows_seen), &model->arena};
}

static inline kf_metric kf_model_metric(const kf_model *model) {
    kf_metric metric = kf_metric_of(model->settings);
    metric.decision = model->decision;
    return metric;
}

static inline kf_census kf_model_census(const kf_model *model) {
    return kf_learner_of(model->settings)->census(model->state);
}

#endif
