/* What the C tests share. A helper fails the running test if a call that it makes fails. */
#ifndef KF_TESTS_SUPPORT_H
#define KF_TESTS_SUPPORT_H

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "base/arena.h"
#include "base/random.h"

/* ---- Assertions ----------------------------------------------------------------------------- */

/* For a call's `error` argument, so that a failure can be shown or examined. */
extern kf_error last_error;

#define assert_ok(call) check_status((call), KF_OK, "", __FILE__, __LINE__)

/* The message in `last_error` must contain `part`. */
#define assert_fails(call, status, part) check_status((call), (status), (part), __FILE__, __LINE__)
#define assert_contains(text, part) check_contains((text), (part), __FILE__, __LINE__)
#define assert_between(value, low, high) check_between((value), (low), (high), __FILE__, __LINE__)
#define assert_near(value, expected, tolerance) \
    assert_between((value), (expected) - (tolerance), (expected) + (tolerance))

void check_status(kf_status status, kf_status expected, const char *part, const char *file,
                  int line);
void check_contains(const char *text, const char *part, const char *file, int line);
void check_between(double value, double low, double high, const char *file, int line);

/* The number after the keys of `path` in a report, each found after the one before, as in
 * "check.after". It is NaN for null. */
double number_at(const char *json, const char *path);

/* ---- Generated rows ------------------------------------------------------------------------- */

/* The target "y" depends on the numbers "a" and "b" and the category "colour", but not on "noise".
 * It is a number or, with `classes`, that number cut into classes "c0", "c1"... of about equal
 * size. The table borrows the arrays, so a test may change them. */
typedef struct {
    kf_arena arena;
    size_t rows, classes;
    double *a, *b, *noise, *y;
    const char **colour, **label;
    kf_table *table;
} sample;

sample *sample_new(size_t rows, size_t classes, uint64_t seed);

/* Rebuilds the table from the columns whose initials are given, in that order, such as "yban". */
void sample_arrange(sample *data, const char *initials);
void sample_shuffle_target(sample *data);
void sample_free(sample *data);

void add_numbers(kf_table *table, const char *name, const double *values);
void add_texts(kf_table *table, const char *name, const char *const *values);

/* ---- Models --------------------------------------------------------------------------------- */

/* Settings files that keep each learner quick. */
#define QUICK_BOOST "target=y\neffort=fast\nchains=2\nmax_networks=4\nmemory_bytes=20000\n"
#define QUICK_DUAL "target=y\nlearner=dual\ndual_units=16\ndual_epochs=20\n"
#define QUICK_LEARNPP \
    "target=y\nlearner=learnpp\nlearnpp_networks=5\nlearnpp_units=8\nlearnpp_voting=mt\n"

/* A learner and a task. The list ends in one without a name. */
typedef struct {
    const char *name, *settings;
    size_t classes;
} learner_case;
extern const learner_case LEARNER_CASES[];

/* Runs the tests once for each case, which they find in `*state`. Returns how many failed. */
int run_for_each_learner(struct CMUnitTest *tests, size_t count);

kf_settings *settings_of(const char *lines);

/* kf_train with the settings of `lines`, and then of `more` unless that is NULL. */
kf_status try_training(const kf_table *table, const char *lines, const char *more,
                       const kf_run *run, kf_model **model, char **report);
kf_model *trained(const kf_table *table, const char *lines, const char *more);
kf_model *updated(const kf_model *model, const kf_table *batch);
kf_model *reloaded(const kf_model *model);
bool same_bytes(const kf_model *a, const kf_model *b);

/* Release these two with free. */
double *predictions(const kf_model *model, const kf_table *table);
char *described(const kf_model *model);

/* Every prediction is finite, and probabilities sum to 1. */
void assert_sound_predictions(const kf_model *model, const kf_table *table);

/* A number of the model's scores on `table`, such as "error". */
double score_of(const kf_model *model, const kf_table *table, const char *key);

#endif
