/* What the columns of a first table are taken for. */
#include "table/bounds.h"
#include "unit/small_tables.h"

static void test_each_kind_of_column_gives_its_features(void **state) {
    (void)state;
    kf_table *table = table_of("y|n|c|d|t|b|e;"
                               "1.5|2|pear|2024-03-05 18:30|06:15|True|;"
                               "2.5|NA|Apple|?|23:00|false|null;"
                               "3.5|-1e3|apple|1970-01-01||TRUE| ");
    const kf_schema *schema = inferred(table, "");
    assert_string_equal(features_of(schema, table), "2|-1|1709663400|3|1|18.5|6.25|1;"
                                                    "nan|0|nan|nan|nan|nan|23|0;"
                                                    "-1000|0|0|1|3|0|nan|1");
    assert_int_equal(kf_schema_column_kind(schema, 5), KF_COLUMN_EMPTY);
    assert_string_equal(kf_schema_feature_name(schema, 4), "d (weekday)");
    assert_contains(report_of(schema), "differ only in letter case, kind of space or character "
                                       "width count as one, such as \\\"apple");
}

static void test_a_no_break_space_is_named_as_why_two_labels_are_one(void **state) {
    (void)state;
    kf_table *table = table_of("y|c; 1.5|New York; 2.5|New\u00A0York; 3.5|Oslo; 4.5|Oslo");
    const kf_schema *schema = inferred(table, "");
    assert_string_equal(features_of(schema, table), "0;0;1;1");
    assert_contains(report_of(schema), "kind of space");
}

static void test_the_decimal_mark_is_settled_by_the_whole_table(void **state) {
    (void)state;
    kf_table *commas = table_of("y|a; 1,5|1.234; 2|2,345"),
             *points = table_of("y|a; 1.5|1.234; 2|2,345");
    assert_string_equal(features_of(inferred(commas, ""), commas), "1234;2.345");
    assert_string_equal(features_of(inferred(points, ""), points), "1.234;2345");

    kf_table *labels = table_of("y|a|c; 5|1,234.5|1,045; 6|2|b");
    assert_string_equal(features_of(inferred(labels, ""), labels), "1234.5|-1;2|-1");

    kf_table *unclear = table_of("y|a; 5|7; 6|2,345");
    kf_rows rows;
    assert_fails(try_reading(inferred(unclear, ""), unclear, &rows), KF_BAD_DATA, "ambiguous");
    assert_int_equal(last_error.row, 1);
    assert_string_equal(last_error.remedy_name, "decimal");
    assert_string_equal(features_of(inferred(unclear, "decimal=comma"), unclear), "7;2.345");
    assert_contains(report_of(inferred(table_of("y|a; 5|7; 6|2.345"), "")),
                    "If it marks thousands");

    const kf_schema *schema;
    assert_fails(try_schema(NULL, table_of("y|a; 1.5|2.5; 2.5|3,5"), "", &schema), KF_BAD_DATA,
                 "decimal mark");
}

static void test_a_row_is_read_as_its_table_was(void **state) {
    (void)state;
    const kf_schema *schema =
        inferred(table_of("y|a|d; 1,5|-200|25/01/1970; 2,5|3|01/01/1970"), "missing=-200");
    assert_string_equal(features_of(schema, table_of("y|a|d; 1|1,234|02/01/1970")),
                        "1.234|86400|1|4|0");
    assert_string_equal(features_of(schema, table_of("y|a|d; 1|-200,0|-200")),
                        "nan|nan|nan|nan|nan");
    kf_rows rows;
    assert_fails(try_reading(schema, table_of("y|a|d; 1|1.234|"), &rows), KF_BAD_DATA, "ambiguous");
    assert_fails(try_reading(schema, table_of("y|a|d; 1|1|01/25/1970"), &rows), KF_BAD_DATA,
                 "order");
    assert_string_equal(last_error.remedy_value, "month_first");
    assert_fails(try_reading(schema, table_of("y|a|d; 1|1|45421"), &rows), KF_BAD_DATA,
                 "has dates");
}

static void test_a_table_may_show_or_state_another_spelling(void **state) {
    (void)state;
    const kf_schema *schema = inferred(table_of("y|a; 1.5|2.5; 2.5|3"), "");
    assert_string_equal(features_of(schema, table_of("y|a; 1,5|1,234")), "1.234");
    assert_string_equal(features_of(schema, table_of("y|a; 1.5|1,234")), "1234");
    kf_table *stated = table_of("y|a; 1|1.234; 2|none");
    assert_ok(kf_table_set(stated, "decimal", "comma", &last_error));
    assert_ok(kf_table_set(stated, "missing", "none", &last_error));
    assert_string_equal(features_of(schema, stated), "1234;nan");
    assert_int_equal(kf_schema_spelling(grown(schema, stated, ""))->decimal, KF_DECIMAL_POINT);
}

static void test_dates_in_doubt_are_asked_about(void **state) {
    (void)state;
    kf_table *table = table_of("y|d; 1.5|01/01/1970; 2.5|01/02/1970");
    kf_rows rows;
    assert_fails(try_reading(inferred(table, ""), table, &rows), KF_BAD_DATA, "ambiguous");
    assert_string_equal(last_error.remedy_name, "date_order");
    rows = rows_of(inferred(table, "date_order=month_first"), table);
    assert_true(kf_cell(&rows, 1, KF_DATE_TREND) == 86400);
    assert_contains(report_of(inferred(table_of("y|d; 1|01/25/70"), "")), "is read as 1970-01-25");
}

static void test_stray_words_never_make_a_category(void **state) {
    (void)state;
    const char *cases[] = {
        "y|a; 1|1; 2|2; 3|12,5O; 4|4", "y|a; 1|2024-01-01; 2|2024-01-02; 3|soon; 4|2024-01-04",
        "y|a; 1|1; 2|2; oops|3; 4|4", "y|a; 1|1.5; 2|2.5; 3|<0.1; 4|3.5; 5|<0.2; 6|>9"};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const kf_schema *schema;
        assert_fails(try_schema(NULL, table_of(cases[i]), "", &schema), KF_BAD_DATA, "is not a");
        assert_int_equal(last_error.row, 2);
        assert_string_equal(last_error.remedy_name, "missing");
    }
    kf_table *table = table_of(cases[0]);
    assert_string_equal(features_of(inferred(table, "missing=12,5O"), table), "1;2;nan;4");
    assert_string_equal(features_of(grown_twice(NULL, cases[0], "categorical=a"), table),
                        "0;1;3;2");
    assert_contains(report_of(inferred(table_of("y|a; 1|1; 2|2; 3|3+; 4|3+; 5|1"), "")),
                    "read as 3 categories");
}

static void test_ids_are_left_out_but_no_measurement(void **state) {
    (void)state;
    static const struct {
        const char *name, *prefix;
        size_t step, period;
        bool is_used;
    } CASES[] = {{"", "", 7, 30, false},        {"PassengerId", "", 1, 30, false},
                 {"user_ID", "", 7, 30, false}, {"index", "", 1, 30, false},
                 {"key", "k-", 7, 30, false},   {"note", "it is said that ", 1, 20, true},
                 {"paid", "", 1, 30, true},     {"ACID", "", 1, 30, true},
                 {"x0", "", 1, 30, true},       {"time", "17000000", 1, 30, true},
                 {"index", "", 7, 30, true},    {"store_id", "", 1, 5, true},
                 {"id", "0.5", 1, 30, true},    {"city", "c", 1, 20, true}};
    for (size_t i = 0; i < sizeof CASES / sizeof *CASES; i++) {
        kf_table *table = empty_table(30);
        add_series(table, "y", "", 11, 17);
        add_series(table, "a", "", 1, 3);
        add_series(table, CASES[i].name, CASES[i].prefix, CASES[i].step, CASES[i].period);
        const kf_schema *schema = inferred(table, "");
        bool is_mentioned = strstr(report_of(schema), "is left out") != NULL;
        if ((kf_schema_columns(schema) == 2) != CASES[i].is_used ||
            is_mentioned == CASES[i].is_used)
            fail_msg("case %zu, \"%s\"", i, CASES[i].name);
    }
}

static size_t classes_of(const char *text, const char *lines) {
    return kf_schema_shape(inferred(table_of(text), lines))->classes;
}

static void test_the_task_follows_from_the_target(void **state) {
    (void)state;
    assert_int_equal(classes_of("y|a; cat|1; dog|2; eel|3", ""), 3);
    assert_int_equal(classes_of("y|a; 2|1; 4.0|2; 4|3; 2|4", ""), 2);
    assert_int_equal(classes_of("y|a; 0|1; 0|2", ""), 1);
    assert_int_equal(classes_of("y|a; 7.5|1; 7.5|2", ""), 0);
    assert_int_equal(classes_of("y|a; 5|1; 6|2; 6|3; 7|4", ""), 0);
    assert_int_equal(classes_of("y|a; 5|1; 6|2; 6|3; 7|4", "task=classification"), 3);
    assert_int_equal(classes_of("y|a; 5|1; 6|2; 6|3; 7|4", "categorical=y"), 3);
    assert_int_equal(classes_of("y|a; 0|1; 1|2; 1|3; 0|4", "task=regression"), 0);
    kf_notices_free(&notices);

    kf_table *digits = empty_table(60);
    add_series(digits, "y", "", 1, 10);
    add_series(digits, "a", "", 1, 7);
    assert_contains(report_of(inferred(digits, "")), "each about as often. If they are quantities");
}

static void test_a_leak_is_warned_of(void **state) {
    (void)state;
    sample *data = sample_new(300, 0, 1);
    assert_null(strstr(report_of(inferred(data->table, "")), "Warning"));
    for (size_t i = 0; i < data->rows; i++)
        data->noise[i] = exp(data->y[i]);
    assert_contains(report_of(inferred(data->table, "")), "\\\"noise\\\" all but gives");

    /* Rows that are sorted by class do not make a constant column look like a leak. */
    for (size_t i = 0; i < data->rows; i++) {
        data->y[i] = i < data->rows / 2;
        data->noise[i] = 1;
    }
    assert_null(strstr(report_of(inferred(data->table, "")), "Warning"));
    sample_free(data);
}

static void test_a_table_with_nothing_to_learn_is_refused(void **state) {
    (void)state;
    static const char *const CASES[][3] = {{"y|a", "", "no rows"},
                                           {"z|a; 1|2", "", "it has \"z\", \"a\""},
                                           {"y|a; |2; NA|3", "", "no values"},
                                           {"y|a; 1|; 2|", "", "no column to learn from"},
                                           {"y|a; 1|2", "ignore=b", "no column \"b\""}};
    const kf_schema *schema;
    for (size_t i = 0; i < sizeof CASES / sizeof *CASES; i++)
        assert_fails(try_schema(NULL, table_of(CASES[i][0]), CASES[i][1], &schema), KF_BAD_DATA,
                     CASES[i][2]);
    assert_fails(try_schema(NULL, table_of("y|a; 1|2"), "ignore=y", &schema), KF_BAD_ARGUMENT,
                 "is the target");
}

static void test_classes_and_categories_have_limits(void **state) {
    (void)state;
    kf_table *table = empty_table(KF_MOST_CATEGORIES + 1);
    int32_t *numbers = KF_NEW(&arena, int32_t, table->rows);
    for (size_t i = 0; i < table->rows; i++)
        numbers[i] = (int32_t)i;
    assert_ok(kf_table_add_matrix(table, KF_INT32, numbers, 1, 0, 0, (const char *[]){"y"}, NULL));
    assert_ok(kf_table_add_matrix(table, KF_INT32, numbers, 1, 0, 0, NULL, NULL));
    const kf_schema *schema;
    assert_fails(try_schema(NULL, table, "task=classification", &schema), KF_BAD_DATA,
                 "2000 classes");
    assert_fails(try_schema(NULL, table, "categorical=x0", &schema), KF_BAD_DATA,
                 "1000000 categories");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(test_each_kind_of_column_gives_its_features, tidy_up),
        cmocka_unit_test_teardown(test_a_no_break_space_is_named_as_why_two_labels_are_one,
                                  tidy_up),
        cmocka_unit_test_teardown(test_the_decimal_mark_is_settled_by_the_whole_table, tidy_up),
        cmocka_unit_test_teardown(test_a_row_is_read_as_its_table_was, tidy_up),
        cmocka_unit_test_teardown(test_a_table_may_show_or_state_another_spelling, tidy_up),
        cmocka_unit_test_teardown(test_dates_in_doubt_are_asked_about, tidy_up),
        cmocka_unit_test_teardown(test_stray_words_never_make_a_category, tidy_up),
        cmocka_unit_test_teardown(test_ids_are_left_out_but_no_measurement, tidy_up),
        cmocka_unit_test_teardown(test_the_task_follows_from_the_target, tidy_up),
        cmocka_unit_test_teardown(test_a_leak_is_warned_of, tidy_up),
        cmocka_unit_test_teardown(test_a_table_with_nothing_to_learn_is_refused, tidy_up),
        cmocka_unit_test_teardown(test_classes_and_categories_have_limits, tidy_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
