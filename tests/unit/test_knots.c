/* Placing knots and slots, and finding a value among them. */
#include <float.h>

#include "net/knots.h"
#include "support/support.h"

enum { ROWS = 4000 };

static kf_arena arena;
static double values[ROWS];

static const kf_axis *axis_of(size_t rows, uint32_t categories, const kf_axis *old) {
    kf_feature feature = {categories > 0, categories};
    kf_rows view = kf_rows_of_matrix(values, rows, 1, &arena);
    kf_job job = kf_job_start(NULL, &last_error);
    kf_grid grid;
    assert_ok(kf_grid_fit(&view, &(kf_shape){1, &feature},
                          (kf_grid_plan){32, 256, .keep_old = true},
                          old ? &(kf_grid){1, old} : NULL, &arena, &job, &grid));
    return grid.axis;
}

static void timestamps_one_second_apart_stay_distinct(void **state) {
    (void)state;
    for (size_t i = 0; i < ROWS; i++)
        values[i] = 1.7e9 + (double)i;
    const kf_axis *axis = axis_of(ROWS, 0, NULL);
    for (size_t i = 1; i < ROWS; i++)
        assert_true(kf_axis_position(axis, values[i]) > kf_axis_position(axis, values[i - 1]));
}

static void a_mostly_zero_column_keeps_its_knots(void **state) {
    (void)state;
    for (size_t i = 0; i < ROWS; i++)
        values[i] = i % 20 ? 0 : (double)i;
    assert_between(axis_of(ROWS, 0, NULL)->slots, 28, 33);
}

static void recurring_values_each_get_a_knot(void **state) {
    (void)state;
    for (size_t i = 0; i < ROWS; i++)
        values[i] = (double)(i % 100) * 3;
    const kf_axis *axis = axis_of(ROWS, 0, NULL);
    assert_int_equal(axis->slots, KF_FIRST_KNOT_SLOT + 100);
    assert_true(kf_axis_settle(axis, 7) == 6 && kf_axis_settle(axis, 1e9) == 297);
}

static void the_largest_doubles_do_not_overflow(void **state) {
    (void)state;
    values[0] = -DBL_MAX;
    values[1] = DBL_MAX;
    const kf_axis *axis = axis_of(2, 0, NULL);
    assert_near(kf_axis_position(axis, 0), KF_FIRST_KNOT_SLOT + 0.5, 1e-6);
    assert_true(kf_axis_position(axis, NAN) == KF_MISSING_SLOT);
}

static void knots_stay_until_a_value_lies_beyond_them(void **state) {
    (void)state;
    for (size_t i = 0; i < ROWS; i++)
        values[i] = (double)i;
    const kf_axis *old = axis_of(ROWS, 0, NULL);
    assert_memory_equal(axis_of(100, 0, old)->knot, old->knot, (old->slots - 1) * sizeof(double));
    values[0] = -50;
    const kf_axis *wider = axis_of(100, 0, old);
    assert_between(wider->knot[0], -70, -50);
    assert_between(wider->knot[wider->slots - 2], ROWS - 1, ROWS + 100);
}

static void only_common_categories_get_slots_when_there_are_too_many(void **state) {
    (void)state;
    for (size_t i = 0; i < ROWS; i++)
        values[i] = i < 3000 ? (double)i : (double)(i % 10);
    const kf_axis *axis = axis_of(ROWS, 3000, NULL);
    assert_int_equal(axis->slots, KF_RARE_SLOT + 1 + 10);
    assert_true(kf_axis_position(axis, 9) > KF_RARE_SLOT);
    assert_true(kf_axis_position(axis, 2999) == KF_RARE_SLOT);
    assert_true(kf_axis_position(axis, KF_UNSEEN) == KF_RARE_SLOT);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(timestamps_one_second_apart_stay_distinct),
        cmocka_unit_test(a_mostly_zero_column_keeps_its_knots),
        cmocka_unit_test(recurring_values_each_get_a_knot),
        cmocka_unit_test(the_largest_doubles_do_not_overflow),
        cmocka_unit_test(knots_stay_until_a_value_lies_beyond_them),
        cmocka_unit_test(only_common_categories_get_slots_when_there_are_too_many),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    kf_arena_free(&arena);
    return failed;
}
