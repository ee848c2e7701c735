/* Running statistics of the rows that a model has learned, against which a batch is checked. */
#ifndef KF_GUARDS_PROFILE_H
#define KF_GUARDS_PROFILE_H

#include "learners/graph.h"

/* One feature, or the target. */
typedef struct {
    double present, missing;          /* rows */
    double mean, variance, low, high; /* of a number */
    size_t categories;
    double *counts; /* the rows of each category, or the weight of each class */
} kf_summary;

/* How closely predictions for rows not yet learned have followed their labels. */
typedef struct {
    double correlation; /* from -1 to 1 */
    double rows;        /* that vouch for it */
} kf_label_signal;

/* How predicting uses the least and greatest values. Until its next batch, format 1 sets no bounds
 * by them, and format 2 takes them as they are. So does a slim model, which has them rounded
 * already. */
typedef enum { KF_IDLE_RANGES, KF_EXACT_RANGES, KF_ROUNDED_RANGES } kf_range_use;

typedef struct {
    size_t features;
    kf_summary *feature;
    kf_summary target;
    kf_label_signal signal;
    double largest_weight; /* or 0 if it is not known */
    kf_range_use ranges;
    double recent_outliers; /* see guards/outliers.h */

    /* With a date, each month's numbers again: [KF_MONTHS][features + 1], with the target last. */
    size_t month_feature;
    kf_summary *monthly; /* or NULL */
} kf_profile;

enum { KF_MONTHS = 12 };

/* A month counts from 0. The target is the feature after the last. */
static inline kf_summary *kf_monthly(const kf_profile *profile, size_t month, size_t feature) {
    return &profile->monthly[month * (profile->features + 1) + feature];
}

/* Adds all but the counts of categories. */
void kf_summary_add(kf_summary *summary, const kf_summary *part);

/* The root mean square. */
double kf_size_of(const kf_summary *summary);

/* Of a target. For classes, it is the summed variances of their indicators. */
double kf_variance_of(const kf_summary *target);

/* The profile of no rows. */
kf_status kf_profile_new(const kf_shape *shape, kf_arena *arena, kf_error *error,
                         kf_profile *profile);

/* The profile of `rows`, with no signal. */
kf_status kf_profile_of(const kf_shape *shape, const kf_rows *rows, kf_arena *arena, kf_job *job,
                        kf_profile *profile);

/* Adds a profile of a narrower shape, which lies in the wider as `map` says or, if that is NULL, at
 * its start. */
void kf_profile_add(kf_profile *profile, const kf_profile *part, const kf_shape_map *map);

void kf_label_signal_add(kf_label_signal *signal, kf_label_signal more);

/* The range of a number as predicting knows it. An extreme is one row's value, so it is rounded. */
typedef struct {
    double low, high;
} kf_range;
kf_range kf_range_of(const kf_profile *profile, const kf_summary *summary);

/* What a regression may predict. Networks can give anything in a corner that no row has reached,
 * so that is the target's range and a quarter more. A target that was never negative stays so. */
kf_bounds kf_target_bounds(const kf_profile *profile);

static inline double kf_missing_share(const kf_summary *summary) {
    return summary->present > 0 ? summary->missing / (summary->present + summary->missing) : 1;
}

/* Of the weight of all classes. */
double kf_class_share(const kf_summary *target, size_t class);

/* Marks, in `drifted`, each column of `schema` whose values in `rows` differ sharply from the past,
 * and says how in a notice. The target comes after the last. `batch` is the profile of `rows`. */
void kf_find_drift(const kf_schema *schema, const kf_profile *past, const kf_profile *batch,
                   const kf_rows *rows, kf_notices *notices, bool *drifted);

/* The second needs `categories` and `counts` to be in place. */
void kf_summary_save(const kf_summary *summary, kf_writer *out);
void kf_summary_load(kf_reader *in, kf_summary *summary);

void kf_profile_save(const kf_profile *profile, kf_writer *out);
kf_status kf_profile_load(kf_reader *in, const kf_shape *shape, kf_arena *arena, kf_error *error,
                          kf_profile *profile);

/* Only the least and greatest values, which are all that predicting needs. A profile that is {0}
 * takes no bytes. */
void kf_profile_save_ranges(const kf_profile *profile, kf_writer *out);
kf_status kf_profile_load_ranges(kf_reader *in, const kf_shape *shape, kf_arena *arena,
                                 kf_error *error, kf_profile *profile);

#endif
