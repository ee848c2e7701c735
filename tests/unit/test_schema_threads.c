/* Reading tables in the light of a schema. */
#include <float.h>

#include "unit/small_tables.h"

static void add_typed(kf_table *table, const char *name, kf_type type, const void *values) {
    static const char *const LABELS[] = {"unused", "12.0", "True", "NA"};
    kf_column column = {sizeof column, name, type, values, 0, LABELS, 4};
    assert_ok(kf_table_add_column(table, &column, &last_error));
}

static void test_every_type_spells_the_same_values(void **state) {
    (void)state;
    const struct {
        kf_type type;
        const void *values;
    } CASES[] = {{KF_FLOAT64, (double[]){12, 1}},
                 {KF_FLOAT32, (float[]){12, 1}},
                 {KF_INT64, (int64_t[]){12, 1}},
                 {KF_INT32, (int32_t[]){12, 1}},
                 {KF_UINT8, (uint8_t[]){12, 1}},
                 {KF_CODES, (int32_t[]){1, 2}},
                 {KF_TEXT, (const char *[]){"1.2e1", "TRUE"}}};
    const kf_schema *schema =
        grown_twice(NULL, "y|c|n; 1|1|5; 12|12|6", "categorical=c\ntask=classification");
    for (size_t i = 0; i < sizeof CASES / sizeof *CASES; i++) {
        kf_table *table = empty_table(2);
        add_typed(table, " N ", CASES[i].type, CASES[i].values);
        add_typed(table, "C", CASES[i].type, CASES[i].values);
        add_typed(table, "Y", CASES[i].type, CASES[i].values);
        assert_string_equal(features_of(schema, table), "1|12;0|1");
        kf_rows rows = rows_of(schema, table);
        assert_true(kf_target(&rows, 0) == 1 && kf_target(&rows, 1) == 0);
    }
}

static void test_long_integers_stay_apart(void **state) {
    (void)state;
    const kf_schema *schema =
        grown_twice(NULL, "y|c; 1.5|9007199254740992; 2.5|9007199254740993", "categorical=c");
    kf_table *table = table_of("y; 1; 2");
    add_typed(table, "c", KF_INT64, (int64_t[]){9007199254740993, 9007199254740994});
    assert_string_equal(features_of(schema, table), "1;-1");
}

static void test_timestamps_equal_their_text(void **state) {
    (void)state;
    kf_table *text = table_of("y|d; 1.5|2023-11-14 22:13:20; 2.5|"),
             *times = table_of("y; 1.5; 2.5");
    add_typed(times, "d", KF_TIME, (double[]){1.7e9, NAN});
    assert_string_equal(features_of(inferred(text, ""), times),
                        features_of(inferred(times, ""), text));
}

static void test_a_coded_class_may_be_called_na(void **state) {
    (void)state;
    kf_table *table = table_of("a; 1; 2; 3");
    add_typed(table, "y", KF_CODES, (int32_t[]){3, 1, -1});
    const kf_schema *schema = inferred(table, "");
    assert_contains(report_of(schema), "[\"12\",\"NA\"]");
    assert_int_equal(rows_of(schema, table).count, 2);
    size_t index;
    assert_true(kf_schema_find_class(schema, "12.00", &index) && index == 0);
    assert_false(kf_schema_find_class(schema, "unused", &index));
}

static void test_floats_are_borrowed_unless_they_hold_a_missing_number(void **state) {
    (void)state;
    float matrix[] = {1, 2, 3, -999.9F};
    kf_table *table = table_of("y; 1.5; 2.5");
    assert_ok(kf_table_add_matrix(table, KF_FLOAT32, matrix, 2, 0, 0, NULL, &last_error));
    const kf_schema *schema = inferred(table, "missing=-999.9");
    assert_ptr_equal(rows_of(schema, table).feature[0].first, matrix);
    assert_string_equal(features_of(schema, table), "1|2;3|nan");

    matrix[2] = -INFINITY;
    kf_rows rows;
    assert_fails(try_reading(schema, table, &rows), KF_BAD_DATA, "\"-inf\" is not a finite");
    assert_string_equal(last_error.column, "x0");
    assert_string_equal(features_of(inferred(table, "missing=-inf"), table),
                        "1|2;nan|-999.900024414");
}

static void test_weights_are_checked(void **state) {
    (void)state;
    kf_table *table = table_of("y|a|w; 1.5|1|2; 2.5|2|0; |3|1; 3.5|4|0.5");
    const kf_schema *schema = inferred(table, "weight=w");
    kf_rows rows = rows_of(schema, table);
    assert_string_equal(features_of(schema, table), "1;4");
    assert_true(kf_weight(&rows, 1) == 0.5 && kf_target(&rows, 1) == 3.5);
    assert_null(rows_of(schema, table_of("y|a; 1|1")).weight);
    const char *bad[] = {"y|a|w; 1|1|-1", "y|a|w; 1|1|", "y|a|w; 1|1|inf", "y|a|w; 1|1|heavy"};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        assert_fails(try_reading(schema, table_of(bad[i]), &rows), KF_BAD_DATA, "a weight must");
}

static void test_absent_columns(void **state) {
    (void)state;
    const kf_schema *schema = inferred(table_of("y|t|T; 1.5|1|2; 2.5|3|4"), "");
    kf_table *table = table_of("y|T|extra; 1|5|6"), *stranger = table_of("y|f1; 1|1");
    kf_rows rows;
    assert_fails(try_reading(schema, table, &rows), KF_BAD_DATA, "no column \"t\"");
    kf_job job = kf_job_start(NULL, &last_error);
    assert_ok(kf_schema_read(schema, table, KF_READ_BATCH, &arena, &notices, &job, &rows));
    assert_true(isnan(kf_cell(&rows, 0, 0)));
    assert_contains(report_of(schema), "\\\"extra\\\" is ignored");

    assert_ok(kf_table_set(table, "absent_columns", "zero", &last_error));
    assert_ok(kf_table_set(stranger, "absent_columns", "zero", &last_error));
    assert_string_equal(features_of(schema, table), "0|5");
    assert_fails(try_reading(schema, stranger, &rows), KF_BAD_DATA, "no column \"t\"");
}

static void test_one_row_reads_as_a_table_does(void **state) {
    (void)state;
    const kf_schema *schema =
        grown_twice(NULL, "y|n|e|c|d; 1.5|1||x|1970-01-01; 2.5|2||12|", "missing=-1");
    double features[6];
    assert_ok(
        kf_schema_read_row(schema, (double[]){-1, 0, 12, 90000}, NULL, 4, features, &last_error));
    assert_true(isnan(features[0]));
    assert_memory_equal(features + 1, ((double[]){0, 90000, 1, 4, 1}), 5 * sizeof(double));
    assert_ok(kf_schema_read_row(schema, NULL, (const char *[]){"2.5", "any", "X", NULL}, 4,
                                 features, &last_error));
    assert_true(features[0] == 2.5 && features[1] == 1 && isnan(features[5]));
    assert_ok(
        kf_schema_read_row(schema, (double[]){-INFINITY, 0, 0, 0}, NULL, 4, features, &last_error));
    assert_true(features[0] == -DBL_MAX);
}

static int cancel(void *user, const char *stage, double fraction) {
    (void)user, (void)stage, (void)fraction;
    return 1;
}

static void test_many_categories_on_any_number_of_threads(void **state) {
    (void)state;
    enum { CATEGORIES = 100000, ROWS = 2 * CATEGORIES, FIRST_FLAW = 70000 };
    kf_table *table = empty_table(ROWS);
    add_series(table, "y", "", 1, 1000);
    add_series(table, "c", "shop ", 7, CATEGORIES);
    double *numbers = KF_NEW(&arena, double, ROWS);
    add_numbers(table, "n", numbers);
    const kf_schema *schema = inferred(table, "");
    kf_rows rows;
    for (int threads = 1; threads <= 5; threads += 4) {
        kf_job job = kf_job_start(&(kf_run){sizeof(kf_run), threads}, &last_error);
        numbers[FIRST_FLAW] = numbers[ROWS - 1] = 0;
        assert_ok(kf_schema_read(schema, table, KF_READ_FEATURES, &arena, NULL, &job, &rows));
        for (size_t i = 0; i < ROWS; i++)
            assert_true(kf_cell(&rows, i, 0) == (double)(i * 7 % CATEGORIES));
        numbers[FIRST_FLAW] = numbers[ROWS - 1] = INFINITY;
        assert_fails(kf_schema_read(schema, table, KF_READ_FEATURES, &arena, NULL, &job, &rows),
                     KF_BAD_DATA, "finite");
        assert_int_equal(last_error.row, FIRST_FLAW);
    }
    kf_job job = kf_job_start(&(kf_run){sizeof(kf_run), 1, cancel}, &last_error);
    assert_fails(kf_schema_read(schema, table, KF_READ_FEATURES, &arena, NULL, &job, &rows),
                 KF_CANCELLED, "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(test_every_type_spells_the_same_values, tidy_up),
        cmocka_unit_test_teardown(test_long_integers_stay_apart, tidy_up),
        cmocka_unit_test_teardown(test_timestamps_equal_their_text, tidy_up),
        cmocka_unit_test_teardown(test_a_coded_class_may_be_called_na, tidy_up),
        cmocka_unit_test_teardown(test_floats_are_borrowed_unless_they_hold_a_missing_number,
                                  tidy_up),
        cmocka_unit_test_teardown(test_weights_are_checked, tidy_up),
        cmocka_unit_test_teardown(test_absent_columns, tidy_up),
        cmocka_unit_test_teardown(test_one_row_reads_as_a_table_does, tidy_up),
        cmocka_unit_test_teardown(test_many_categories_on_any_number_of_threads, tidy_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
