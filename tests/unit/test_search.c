/* The tuned hyperparameters that the search finds for a table, and the hyperparameters that
 * follows. */
#include "learners/boost/fit/search.h"
#include "support/support.h"

enum { ROWS = 1500, FEATURES = 12 };
static const kf_feature NUMBERS[FEATURES] = {{0}};
static const kf_shape SHAPE = {FEATURES, NUMBERS, 0};

static kf_arena arena;

/* Only the first two features matter, and only together. */
static kf_rehearsal product_of_two(void) {
    kf_random random = {1};
    kf_rehearsal made = {ROWS, kf_alloc(&arena, ROWS, FEATURES * sizeof(double)),
                         KF_NEW(&arena, double, ROWS), KF_NEW(&arena, double, ROWS),
                         KF_NEW(&arena, uint32_t, ROWS)};
    for (uint32_t i = 0; i < ROWS; i++) {
        double *cell = made.cells + (size_t)i * FEATURES;
        for (size_t j = 0; j < FEATURES; j++)
            cell[j] = kf_random_normal(&random);
        made.value[i] = cell[0] * cell[1] + 0.1 * kf_random_normal(&random);
        made.weight[i] = 1;
        made.group[i] = i;
    }
    return made;
}

static kf_rows as_real(kf_rehearsal made) {
    kf_rows rows = kf_rows_of_matrix(made.cells, made.count, FEATURES, &arena);
    rows.target = made.value;
    return rows;
}

static kf_tuned tuned_for(const kf_rows *real, const kf_rehearsal *past, kf_tuned tuned) {
    kf_settings *settings = settings_of("");
    kf_job job = kf_job_start(NULL, &last_error);
    kf_training_set set;
    assert_ok(kf_training_set_of(&(kf_fit_input){settings, &SHAPE, real}, past, (kf_inheritance){0},
                                 &arena, &job, &set));
    assert_ok(kf_search_hyperparameters(&settings->boost, &set, &arena, &job, &tuned));
    kf_settings_free(settings);
    return tuned;
}

static void the_features_that_matter_are_emphasised(void **state) {
    (void)state;
    kf_rows rows = as_real(product_of_two());
    bool jagged[FEATURES] = {0};
    kf_tuned tuned = tuned_for(&rows, NULL, (kf_tuned){.jagged = jagged});
    double square = 0;
    for (size_t j = 0; j < FEATURES; j++) {
        assert_between(tuned.feature_scale[j], j < 2 ? 1.5 : 0.1, j < 2 ? 3 : 0.8);
        square += pow(tuned.feature_scale[j], 2) / FEATURES;
    }
    assert_near(square, 1, 1e-5);
}

static void jagged_marks_that_do_harm_are_dropped(void **state) {
    (void)state;
    kf_rows rows = as_real(product_of_two());
    bool jagged[FEATURES];
    memset(jagged, true, sizeof jagged);
    tuned_for(&rows, NULL, (kf_tuned){.jagged = jagged});
    assert_null(memchr(jagged, true, sizeof jagged));
}

static void only_real_rows_choose_the_spline_rate(void **state) {
    (void)state;
    kf_rehearsal past = product_of_two();
    kf_rows rows = as_real(past);
    bool jagged[FEATURES] = {0};
    kf_tuned given = {.spline_rate = 1.5, .jagged = jagged};
    assert_near(tuned_for(NULL, &past, given).spline_rate, 1.5, 0);
    assert_between(tuned_for(&rows, NULL, given).spline_rate, 0, 0.5);
}

static void only_scarce_classes_have_their_cells_swapped(void **state) {
    (void)state;
    kf_settings *settings = settings_of("");
    kf_tuned tuned = {.spline_rate = 1, .stop_fraction = 1};
    kf_shape classes = {FEATURES, NUMBERS, 2};
    kf_training_set set = {.shape = &classes, .rows.count = 5000, .rows_seen = 600};
    assert_near(kf_resolve_hyperparameters(&settings->boost, &tuned, &set).descent.swaps, 0.06,
                1e-9);
    set.shape = &SHAPE;
    assert_near(kf_resolve_hyperparameters(&settings->boost, &tuned, &set).descent.swaps, 0, 0);
    set = (kf_training_set){.shape = &classes, .rows.count = 1200, .rows_seen = 1200};
    assert_near(kf_resolve_hyperparameters(&settings->boost, &tuned, &set).descent.swaps, 0, 0);
    kf_settings_free(settings);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_features_that_matter_are_emphasised),
        cmocka_unit_test(jagged_marks_that_do_harm_are_dropped),
        cmocka_unit_test(only_real_rows_choose_the_spline_rate),
        cmocka_unit_test(only_scarce_classes_have_their_cells_swapped),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    kf_arena_free(&arena);
    return failed;
}
