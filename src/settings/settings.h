/* The resolved settings, as the rest of the library reads them. */
#ifndef KF_SETTINGS_SETTINGS_H
#define KF_SETTINGS_SETTINGS_H

#include "base/json.h"
#include "base/notices.h"
#include "settings/boost.h"
#include "settings/dual.h"
#include "settings/evolve.h"
#include "settings/learnpp.h"

enum { KF_TASK_AUTO, KF_TASK_REGRESSION, KF_TASK_CLASSIFICATION };
enum { KF_LEARNER_BOOST, KF_LEARNER_DUAL, KF_LEARNER_LEARNPP };
enum { KF_DECIMAL_AUTO, KF_DECIMAL_POINT, KF_DECIMAL_COMMA };
enum { KF_DATES_AUTO, KF_DATES_DAY_FIRST, KF_DATES_MONTH_FIRST };
enum { KF_EXTRA_IGNORE, KF_EXTRA_LEARN };
enum { KF_NEW_CLASSES_LEARN, KF_NEW_CLASSES_REFUSE };
enum { KF_OUTLIERS_GUARD, KF_OUTLIERS_LEARN };
enum {
    KF_METRIC_AUTO,
    KF_METRIC_RMSE,
    KF_METRIC_MAE,
    KF_METRIC_LOG_LOSS,
    KF_METRIC_ERROR_RATE,
    KF_METRIC_AUC,
    KF_METRIC_AVERAGE_PRECISION
};

/* Where a value came from. A source never overrides one that is later in this list. */
typedef enum { KF_BY_DEFAULT, KF_BY_PRESET, KF_BY_NAME } kf_source;

enum { KF_SETTINGS_BYTES = 1024, KF_LONGEST_HORIZON = 10000 };

typedef struct {
    const char **items;
    size_t count;
} kf_text_list;

struct kf_settings {
    kf_arena arena;
    int task, learner;
    int64_t seed;

    const char *target, *weight; /* column names, or NULL */
    kf_text_list ignore, categorical, text, missing, not_missing, class_weight;
    kf_text_list increasing, decreasing;
    int decimal, date_order, extra_columns;
    double check_tolerance;
    const char *key;                  /* a column name, or NULL */
    const char *threshold, *positive; /* or NULL */
    int metric, new_classes, outliers;
    int64_t keep_versions;
    kf_text_list series;
    const char *time; /* a column name, or NULL */
    int64_t horizon;  /* or KF_AUTO */
    kf_text_list entity;
    const char *label_delay; /* or NULL */

    kf_boost_settings boost;
    kf_dual_settings dual;
    kf_learnpp_settings learnpp;
    kf_evolve_settings evolve;

    uint8_t source[KF_SETTINGS_BYTES]; /* the kf_source of the field at each offset */
};

/* A copy that shares nothing with `settings`, or the defaults if that is NULL. */
kf_status kf_settings_copy(const kf_settings *settings, kf_settings **copy, kf_error *error);

/* Lays what `changes` sets, by name or by preset, over the settings of a model. A list gains the
 * new values. Changing a fixed setting is an error. `changes` may be NULL. */
kf_status kf_settings_overlay(kf_settings *settings, const kf_settings *changes, kf_error *error);

bool kf_settings_equal(const kf_settings *a, const kf_settings *b);

/* Whether a model may hold less of the past under `now` than under `before`. */
bool kf_keeps_less(const kf_settings *now, const kf_settings *before);

/* Returns the settings that the chosen learner does not read to their defaults, so that a model in
 * memory holds just what its file does. A notice names each one that had another value. */
void kf_settings_drop_unread(kf_settings *settings, kf_notices *notices);

/* Whether `series` is the one word none. */
bool kf_series_are_off(const kf_settings *settings);

static inline bool kf_has_events(const kf_settings *settings) {
    return settings->entity.count > 0 || settings->label_delay;
}

/* What a regression minimises, whichever the learner. */
typedef struct {
    int loss; /* KF_LOSS_... */
    double
        parameter; /* its power, delta or quantile; KF_AUTO for a delta that is yet to be found */
} kf_objective;

kf_objective kf_objective_of(const kf_settings *settings);

/* Fills in a parameter that is KF_AUTO. */
void kf_resolve_objective(kf_settings *settings, double parameter);

/* Makes pending_rows 0 if `given`, which may be NULL, sets memory_bytes=0 and leaves pending_rows
 * open. */
void kf_resolve_pending_rows(kf_settings *settings, const kf_settings *given);

/* Gives a model from an older file the values that keep its promises, for settings that it lacks.
 */
void kf_settings_migrate(kf_settings *settings, uint32_t format_version);

/* Adds "settings" to an open object: the general ones and the learner's, by name. */
void kf_settings_write_json(const kf_settings *settings, kf_json *json);

#endif
