/* The inside of a model, and the forms of the public calls that take a job. */
#ifndef KF_MODEL_MODEL_H
#define KF_MODEL_MODEL_H

#include "base/random.h"
#include "guards/keys.h"
#include "guards/overlap.h"
#include "guards/profile.h"
#include "intervals/intervals.h"
#include "learners/predictor.h"
#include "metrics/running.h"
#include "model/fallback.h"
#include "model/ledger.h"
#include "schema/schema.h"

struct kf_model {
    kf_arena arena; /* holds the model itself, and all below but the settings */
    kf_settings *settings;
    const kf_schema *schema;
    const void *state; /* the learner's */
    kf_ledger ledger;
    kf_profile profile; /* only its ranges in a slim model, and empty in one of format 1 */
    const kf_intervals *intervals; /* or NULL */
    kf_decision decision;
    kf_odds_histogram odds; /* these five are empty in a slim model */
    kf_running running;
    kf_sketch last_batch;
    kf_keys keys;
    kf_fallback fallback;
    bool slim;      /* it can only predict */
    bool throwaway; /* see kf_model_train */
};

kf_predictor kf_model_predictor(const kf_model *model);

/* An empty model with a copy of `settings`, or with the defaults if that is NULL. */
kf_status kf_model_new(const kf_settings *settings, kf_model **model, kf_error *error);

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

/* kf_train, without a report. `notices` may be NULL. A `throwaway` model, and any update of it,
 * will only be scored: it learns the same, but no time goes into checks, or into what they need. */
kf_status kf_model_train(const kf_table *table, const kf_settings *settings, bool throwaway,
                         kf_notices *notices, kf_job *job, kf_model **model);

/* What an update did, in the words of its report. */
typedef struct {
    const char *action;
    const char *failed_check; /* or NULL; a forced update names it too */
} kf_update_result;

/* kf_update. A forced update runs no check unless `report` or `result` asks for the result. */
kf_status kf_model_update(const kf_model *model, const kf_table *batch,
                          const kf_update_options *options, kf_job *job, kf_model **updated,
                          char **report, kf_update_result *result);

/* Predicts the labelled rows of `table`, into `arena`. */
kf_status kf_model_answer(const kf_model *model, const kf_table *table, kf_arena *arena,
                          kf_notices *notices, kf_job *job, kf_answers *answers);

/* Predicts the labelled rows of `table` and adds them to each of `count` sets of scores. */
kf_status kf_model_score(const kf_model *model, const kf_table *table, kf_job *job,
                         kf_scores *const *scores, size_t count);

/* kf_model_to_bytes. `slim` leaves out all that only updates and merges need. */
kf_status kf_model_encode(const kf_model *model, bool slim, void **bytes, size_t *size,
                          kf_error *error);

/* Spares the checksum, which costs more than a small update. */
kf_status kf_model_file_size(const kf_model *model, size_t *size, kf_error *error);

/* Adds "learner", the schema's keys and "metric" to an open object. */
void kf_model_write_identity(const kf_model *model, kf_json *json);

/* Adds the "metric" of the score, and its "running" value. */
void kf_model_write_running_score(const kf_model *model, kf_json *json);

/* Adds "networks", "rows_seen" and "pending_rows". */
void kf_model_write_size(const kf_model *model, kf_json *json);

#endif
