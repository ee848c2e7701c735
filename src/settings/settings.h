/* The resolved settings, as the rest of the library reads them. */
#ifndef KF_SETTINGS_SETTINGS_H
#define KF_SETTINGS_SETTINGS_H

#include "base/arena.h"
#include "settings/boost.h"
#include "settings/dual.h"
#include "settings/evolve.h"
#include "settings/learnpp.h"

enum { KF_TASK_AUTO, KF_TASK_REGRESSION, KF_TASK_CLASSIFICATION };
enum { KF_LEARNER_BOOST, KF_LEARNER_DUAL, KF_LEARNER_LEARNPP };
enum { KF_DECIMAL_AUTO, KF_DECIMAL_POINT, KF_DECIMAL_COMMA };
enum { KF_DATES_AUTO, KF_DATES_DAY_FIRST, KF_DATES_MONTH_FIRST };
enum { KF_EXTRA_IGNORE, KF_EXTRA_LEARN };

typedef struct {
    const char **items;
    size_t count;
} kf_text_list;

struct kf_settings {
    kf_arena arena;
    int task, learner;
    int64_t seed;

    const char *target, *weight; /* column names, or NULL */
    kf_text_list ignore, categorical, missing;
    int decimal, date_order, extra_columns;

    kf_boost_settings boost;
    kf_dual_settings dual;
    kf_learnpp_settings learnpp;
    kf_evolve_settings evolve;
};

#endif
