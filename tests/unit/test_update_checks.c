/* What an update refuses, skips and reports, for every learner. */
#include "support/support.h"

enum { ROWS = 600 };

typedef struct {
    const learner_case *learner;
    sample *first, *batch;
    kf_model *model;
    kf_update_options options;
    char *report;
} scene;

static int set_up(void **state) {
    scene *now = calloc(1, sizeof *now);
    assert_non_null(now);
    now->learner = *state;
    now->first = sample_new(ROWS, now->learner->classes, 1);
    now->batch = sample_new(ROWS, now->learner->classes, 2);
    now->model = trained(now->first->table, now->learner->settings, NULL);
    now->options.size = sizeof now->options;
    *state = now;
    return 0;
}

static int tear_down(void **state) {
    scene *now = *state;
    kf_free(now->report);
    kf_model_free(now->model);
    sample_free(now->batch);
    sample_free(now->first);
    free(now);
    return 0;
}

static void draw_batch(scene *now, size_t rows, uint64_t seed) {
    sample_free(now->batch);
    now->batch = sample_new(rows, now->learner->classes, seed);
}

/* Updates with the batch, and discards the result. */
static kf_status attempt(scene *now, bool gives_model) {
    kf_model *next;
    kf_free(now->report);
    kf_status status = kf_update(now->model, now->batch->table, &now->options, NULL, &next,
                                 &now->report, &last_error);
    if (status == KF_OK)
        assert_true(gives_model == (next != NULL));
    else
        assert_null(next);
    kf_model_free(next);
    return status;
}

static void assert_refused_unless_forced(scene *now, const char *check, const char *message) {
    assert_fails(attempt(now, false), KF_REFUSED, message);
    assert_contains(now->report, "\"action\":\"refused\"");
    assert_contains(now->report, check);
    assert_true(number_at(now->report, "rows_seen") == ROWS);
    now->options.force = true;
    assert_ok(attempt(now, true));
    assert_contains(now->report, "The update is forced, although");
    now->options.force = false;
}

static void an_ordinary_batch_raises_no_alarm(void **state) {
    scene *now = *state;
    now->options.dry_run = true;
    assert_ok(attempt(now, false));
    assert_contains(now->report, "\"refusal\":null,\"dry_run\":true");
    assert_contains(now->report, "\"new_classes\":[],\"drifted_columns\":[]");
    assert_true(number_at(now->report, "rows_seen") == 2 * ROWS);
    draw_batch(now, 49, 3);
    assert_ok(attempt(now, false));
    assert_true(number_at(now->report, "before") >= 0 && isnan(number_at(now->report, "after")));
}

static void shuffled_labels_are_refused(void **state) {
    scene *now = *state;
    sample_shuffle_target(now->batch);
    assert_refused_unless_forced(now, "no_signal", "no signal in \"y\"");
}

static void labels_that_follow_a_new_rule_are_learned(void **state) {
    scene *now = *state;
    double *was_noise = now->batch->noise;
    now->batch->noise = now->batch->a;
    now->batch->a = was_noise;
    for (size_t i = 0; i < ROWS; i++) {
        now->batch->b[i] = now->first->b[i];
        now->batch->colour[i] = now->first->colour[i];
    }
    sample_arrange(now->batch, "abncy");
    assert_ok(attempt(now, true));
}

static void a_tiny_or_one_class_batch_is_never_refused(void **state) {
    scene *now = *state;
    for (size_t i = 3; i < ROWS; i++) {
        now->batch->label[i] = "c1";
        now->batch->y[i] = 0;
    }
    sample_shuffle_target(now->batch);
    assert_ok(attempt(now, true));
    draw_batch(now, 45, 3);
    sample_shuffle_target(now->batch);
    assert_ok(attempt(now, true));
}

static void noise_is_accepted_where_there_never_was_signal(void **state) {
    scene *now = *state;
    sample_shuffle_target(now->first);
    kf_model_free(now->model);
    now->model = trained(now->first->table, now->learner->settings, NULL);
    sample_shuffle_target(now->batch);
    assert_ok(attempt(now, true));
}

static void blank(double *values, size_t rows) {
    for (size_t i = 0; i < rows; i++)
        values[i] = NAN;
}

static void only_a_column_that_matters_may_not_go_missing(void **state) {
    scene *now = *state;
    blank(now->batch->noise, ROWS);
    assert_ok(attempt(now, true));
    assert_contains(now->report, "\"drifted_columns\":[\"noise\"]");
    blank(now->batch->a, ROWS);
    assert_refused_unless_forced(now, "missing_column", "2 columns (\"a\", \"noise\") are wholly");

    draw_batch(now, 2, 3);
    blank(now->batch->a, 2);
    assert_ok(attempt(now, true));
    sample_arrange(now->batch, "bncy");
    assert_refused_unless_forced(now, "missing_column", "\"a\" is wholly missing");
}

static void an_update_that_harms_the_check_rows_is_refused(void **state) {
    scene *now = *state;
    draw_batch(now, 3 * (size_t)ROWS, 3);
    for (size_t i = 0; i < now->batch->rows; i++) {
        now->batch->label[i] = now->batch->y[i] > 0 ? "c0" : "other";
        now->batch->y[i] += 5;
    }
    now->options.check = now->first->table;
    assert_refused_unless_forced(now, "worse_on_check", "on the check rows rises");
    assert_true(number_at(now->report, "check.before") ==
                score_of(now->model, now->first->table, "error"));
    kf_settings *lenient = settings_of("check_tolerance=1000");
    now->options.settings = lenient;
    assert_ok(attempt(now, true));
    kf_settings_free(lenient);
}

static void a_batch_is_learned_only_once(void **state) {
    scene *now = *state;
    draw_batch(now, ROWS, 1);
    sample_arrange(now->batch, "ycnba");
    assert_ok(attempt(now, false));
    assert_contains(now->report, "\"action\":\"duplicate\"");
    now->batch->noise[17] += 1e-9;
    assert_ok(attempt(now, true));

    for (size_t rows = 1; rows <= 21; rows += 10) {
        draw_batch(now, rows, 3);
        kf_model *next = updated(now->model, now->batch->table);
        kf_model_free(now->model);
        now->model = next;
        assert_ok(attempt(now, false));
    }
    now->options.force = true;
    assert_ok(attempt(now, true));
}

static void a_batch_without_labels_is_an_error_unless_forced(void **state) {
    scene *now = *state;
    blank(now->batch->y, ROWS);
    memset(now->batch->label, 0, ROWS * sizeof *now->batch->label);
    assert_fails(attempt(now, false), KF_BAD_DATA, "every row lacks a target");
    assert_ptr_equal(last_error.table, now->batch->table);
    now->options.force = true;
    assert_ok(attempt(now, false));
    assert_true(number_at(now->report, "rows_skipped") == ROWS);
}

#define SCENE(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
    struct CMUnitTest tests[] = {
        SCENE(an_ordinary_batch_raises_no_alarm),
        SCENE(shuffled_labels_are_refused),
        SCENE(labels_that_follow_a_new_rule_are_learned),
        SCENE(a_tiny_or_one_class_batch_is_never_refused),
        SCENE(noise_is_accepted_where_there_never_was_signal),
        SCENE(only_a_column_that_matters_may_not_go_missing),
        SCENE(an_update_that_harms_the_check_rows_is_refused),
        SCENE(a_batch_is_learned_only_once),
        SCENE(a_batch_without_labels_is_an_error_unless_forced),
    };
    return run_for_each_learner(tests, sizeof tests / sizeof *tests);
}
