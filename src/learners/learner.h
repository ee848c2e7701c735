/* The one interface behind which every learner stands.
 *
 * A learner's state never changes. It lives in the arena that it was given, or in one that this
 * holds, and refers to nothing else: not to the settings or the shape. */
#ifndef KF_LEARNERS_LEARNER_H
#define KF_LEARNERS_LEARNER_H

#include "base/job.h"
#include "base/notices.h"
#include "learners/graph.h"
#include "settings/settings.h"
#include "table/rows.h"

/* What there is to learn. */
typedef struct {
    const kf_settings *settings;
    const kf_shape *shape;
    const kf_rows *rows;  /* at least one */
    const kf_rows *valid; /* or NULL */
    uint64_t seed;
    const char *const *class_names; /* for notices */
    kf_notices *notices;            /* or NULL */
    /* [features]: 1 if the last output may only rise with it, -1 if it may only fall; or NULL. */
    const int8_t *direction;

    /* [rows]: for each row, the first of those that it must be held back with; or NULL. */
    const uint32_t *held_with;

    /* For an update. */
    uint64_t rows_seen; /* before this batch */
    /* Leave no row pending. With a memory, `rows` may then be empty. If none is pending either, the
     * new state only follows the settings, and `arena` holds the old one's for it to borrow from.
     */
    bool flush;
    const void *scored;         /* what the old state's `score` made of `rows`, or NULL */
    const kf_rows *retracted;   /* rows of the past as they were wrongly learned, or NULL */
    bool is_resent;             /* those came again among rows whose labels were right */
    const double *former_range; /* see kf_evidence */
} kf_fit_input;

typedef enum { KF_KEPT, KF_RETRAINED, KF_EXTENDED } kf_action;

/* What came of it. The caller starts it as {0} and frees `arena`. */
typedef struct {
    kf_arena arena;

    /* Predictions for rows that the predicting part had not learned: rows of `valid` if it was
     * given, else of `rows`. A learner that holds nothing back leaves the count at 0. */
    size_t held_count;
    uint32_t *held_rows;
    double *held_predictions; /* held_count x outputs */

    size_t curve_length;               /* the loss after each round or epoch */
    double *train_curve, *valid_curve; /* either may be NULL */

    kf_action action; /* updates only */
    double forgotten; /* the share of the past's weight that an update dropped */
    bool fell_back;   /* a past that was set aside counts again */
    bool distilled;   /* the networks were rebuilt from the memory and the batch */
} kf_outcome;

/* One of the models being merged. */
typedef struct {
    const void *state;
    kf_shape_map map; /* from its shape into the merged one */
} kf_part;

typedef struct {
    size_t networks;
    size_t memory_bytes; /* as saved; 0 without a memory */
    size_t pending_rows;
    bool has_log_link;
    double mean_weight; /* of the rows that it has learned; 0 if that is not known */
} kf_census;

/* The most rows that `predict` is given at once. */
enum { KF_PREDICT_BLOCK = 64 };

typedef struct {
    const char *name;

    kf_status (*train)(const kf_fit_input *input, kf_arena *arena, kf_job *job, const void **state,
                       kf_outcome *outcome);
    kf_status (*update)(const void *old, const kf_fit_input *input, kf_arena *arena, kf_job *job,
                        const void **state, kf_outcome *outcome);

    /* Writes count x outputs finite numbers: values in the target's units, or probabilities. A
     * row's result does not depend on the other rows. `scratch` comes from kf_alloc. */
    size_t (*scratch_bytes)(const void *state);
    void (*predict)(const void *state, const double *features, size_t count, void *scratch,
                    double *out);

    /* `slim` leaves out what only an update needs. `load` trusts nothing that it reads. */
    void (*save)(const void *state, bool slim, kf_writer *out);
    kf_status (*load)(kf_reader *in, const kf_shape *shape, kf_arena *arena, kf_error *error,
                      const void **state);
    kf_census (*census)(const void *state);

    /* Fills `feature` and all of `graph` but what says where its features come from. It borrows
     * from `state`. */
    kf_status (*graph)(const void *state, const kf_shape *shape, kf_graph_feature *feature,
                       kf_arena *arena, kf_error *error, kf_graph *graph);

    /* The rest are NULL in a learner without a memory. */

    /* Predicts a batch that is about to be learned, and keeps in `arena` what spares `update` from
     * running the same rows again. */
    kf_status (*score)(const void *state, const kf_rows *rows, kf_arena *arena, kf_job *job,
                       double *out, const void **scored);

    /* The deviation that a value's prediction has beyond the usual errors, because the row has
     * cells of a kind that the state has hardly met. It is 0 for most rows. */
    double (*uncertainty)(const void *state, const double *features, double prediction);

    /* A state that only predicts, and borrows from this one. It is NULL if the arena fails. */
    const void *(*without_fast_layer)(const void *state, kf_arena *arena);

    /* `input` has no rows. */
    kf_status (*merge)(const kf_part *parts, size_t count, const kf_fit_input *input,
                       kf_arena *arena, kf_job *job, const void **state);

    /* Makes up to `count` equally likely rows that resemble the past, without targets. It makes
     * none if this state has no memory. */
    kf_status (*recall)(const void *state, size_t count, uint64_t seed, kf_arena *arena,
                        kf_error *error, kf_rows *rows);
} kf_learner;

extern const kf_learner kf_boost, kf_dual, kf_learnpp;

const kf_learner *kf_learner_of(const kf_settings *settings);

#endif
