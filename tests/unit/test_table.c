/* Building tables, and views and groups of their rows. */
#include "base/sort.h"
#include "table/bounds.h"
#include "unit/small_tables.h"

static void test_unsound_columns_are_refused(void **state) {
    (void)state;
    kf_table *table = table_of("a; 1; 2");
    int32_t codes[] = {0, 1};
    kf_column column = {sizeof column, " a", KF_INT32, codes};
    assert_fails(kf_table_add_column(table, &column, &last_error), KF_BAD_DATA, "two columns");
    column = (kf_column){sizeof column, "b", KF_CODES, codes, 0, (const char *[]){"x"}, 1};
    assert_fails(kf_table_add_column(table, &column, &last_error), KF_BAD_ARGUMENT, "no label");
    column = (kf_column){sizeof column, "b", (kf_type)99, codes};
    assert_fails(kf_table_add_column(table, &column, &last_error), KF_BAD_ARGUMENT, "type");
    assert_fails(kf_table_add_column(table, NULL, &last_error), KF_BAD_ARGUMENT, "name");
    assert_fails(kf_table_set(table, "decimal", ",", &last_error), KF_BAD_ARGUMENT, "comma");
    assert_fails(kf_table_set(table, "colour", "red", &last_error), KF_BAD_ARGUMENT, "no setting");
    assert_int_equal(kf_table_columns(table), 1);
}

static void test_rows_and_columns_have_limits(void **state) {
    (void)state;
    kf_table *table;
    assert_fails(kf_table_new((size_t)KF_MOST_ROWS + 1, &table, &last_error), KF_BAD_DATA, "rows");
    table = empty_table(0);
    assert_fails(
        kf_table_add_matrix(table, KF_UINT8, NULL, KF_MOST_COLUMNS + 1, 0, 0, NULL, &last_error),
        KF_BAD_DATA, "100000 columns");
    assert_non_null(kf_table_find(table, "X99999"));
}

static void test_an_error_in_a_view_names_the_original_row(void **state) {
    (void)state;
    kf_table *table = table_of("y|batch|a; 1|p|10; 2|q|bad; 3|r|30; 4|s|40");
    const kf_schema *schema = inferred(table_of("y|a; 1.5|1"), "");
    const kf_table *view, *inner;
    assert_ok(kf_table_view(table, (uint32_t[]){3, 2, 1}, 3, kf_table_find(table, "batch"), &arena,
                            &last_error, &view));
    assert_null(kf_table_find(view, "batch"));
    assert_ok(kf_table_view(view, NULL, 2, NULL, &arena, &last_error, &inner));
    assert_string_equal(features_of(schema, inner), "40;30");
    assert_ok(kf_table_view(view, (uint32_t[]){2}, 1, NULL, &arena, &last_error, &inner));
    kf_rows rows;
    assert_fails(try_reading(schema, inner, &rows), KF_BAD_DATA, "\"bad\"");
    assert_ptr_equal(last_error.table, table);
    assert_int_equal(last_error.row, 1);
}

static kf_status try_grouping(const char *text, kf_groups *groups) {
    kf_table *table = table_of(text);
    return kf_table_group(table, kf_table_column(table, 0), KF_NO_PERIOD, &(kf_settings){0}, &arena,
                          &last_error, groups);
}

static void test_groups_come_in_natural_order(void **state) {
    (void)state;
    const char *cases[] = {"b; 10; 9; 10.0; -1", "b; week 10; week 9; Week 10; week 1",
                           "b; 01/01/2024; 25/12/2023; 01/01/2024; 26/11/2023",
                           "b; Apr; Feb; Apr; Jan"};
    kf_groups groups;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_ok(try_grouping(cases[i], &groups));
        assert_int_equal(groups.count, 3);
        assert_memory_equal(groups.start, ((size_t[]){0, 1, 2, 4}), 4 * sizeof(size_t));
        assert_memory_equal(groups.rows, ((uint32_t[]){3, 1, 0, 2}), 4 * sizeof(uint32_t));
    }
    assert_fails(try_grouping("b; 1; NA", &groups), KF_BAD_DATA, "missing");
    assert_fails(try_grouping("b; 01/02/2024; 02/01/2024", &groups), KF_BAD_DATA, "ambiguous");
}

static void test_thinned_rows_stand_for_all_and_keep_the_rare_and_the_heavy(void **state) {
    (void)state;
    enum { ROWS = 100000, RARE = 30, MOST = 4000 };
    double *target = KF_NEW(&arena, double, ROWS), *weight = KF_NEW(&arena, double, ROWS);
    for (size_t i = 0; i < ROWS; i++) {
        target[i] = i < RARE;
        weight[i] = i == RARE ? ROWS : 1;
    }
    kf_rows rows = kf_thin_rows(&(kf_rows){ROWS, 0, NULL, target, weight}, 2, MOST, 1, &arena);
    double total[2] = {0};
    for (size_t i = 0; i < rows.count; i++)
        total[(size_t)kf_target(&rows, i)] += kf_weight(&rows, i);
    assert_in_range(rows.count, MOST / 5, MOST);
    assert_near(total[0], 2 * ROWS, 0.1 * ROWS);
    assert_near(total[1], RARE, 0);
    assert_near(kf_weight(&rows, RARE), ROWS, 0);
}

static void test_values_are_sorted_whatever_their_pattern(void **state) {
    (void)state;
    enum { MOST = 3000, PATTERNS = 6 };
    static double values[MOST];
    kf_random random = {1};
    for (size_t trial = 0; trial < 600; trial++) {
        size_t count = trial < 120 ? trial / PATTERNS : kf_random_below(&random, MOST);
        int tally[MOST] = {0};
        for (size_t i = 0; i < count; i++) {
            size_t patterns[PATTERNS] = {i,
                                         count - i,
                                         i % 3,
                                         7,
                                         i < count / 2 ? i : count - i,
                                         kf_random_below(&random, count)};
            values[i] = (double)patterns[trial % PATTERNS];
            tally[(size_t)values[i]]++;
        }
        kf_sort(values, count);
        for (size_t i = 0; i < count; i++)
            assert_true(tally[(size_t)values[i]]-- > 0 && (i == 0 || values[i - 1] <= values[i]));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(test_unsound_columns_are_refused, tidy_up),
        cmocka_unit_test_teardown(test_rows_and_columns_have_limits, tidy_up),
        cmocka_unit_test_teardown(test_an_error_in_a_view_names_the_original_row, tidy_up),
        cmocka_unit_test_teardown(test_groups_come_in_natural_order, tidy_up),
        cmocka_unit_test_teardown(test_thinned_rows_stand_for_all_and_keep_the_rare_and_the_heavy,
                                  tidy_up),
        cmocka_unit_test(test_values_are_sorted_whatever_their_pattern),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
