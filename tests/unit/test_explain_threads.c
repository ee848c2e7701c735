#include "explain/shapley.h"
#include "support/support.h"

enum { ROWS = 12, MOST_COLUMNS = 9 };

static double *contributions_of(const kf_model *model, const kf_model *against,
                                const kf_table *table, size_t numbers, int threads, char **report) {
    kf_explain_options options = {sizeof options, against, calloc(numbers, sizeof(double)),
                                  numbers};
    kf_run run = {sizeof run, threads};
    assert_ok(kf_explain(model, table, &options, &run, report, &last_error));
    return options.contributions;
}

static double sum_of(const double *values, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    return sum;
}

static void contributions_sum_to_the_prediction_at_any_thread_count(void **state) {
    const learner_case *each = *state;
    sample *data = sample_new(400, each->classes, 1), *rows = sample_new(ROWS, each->classes, 2);
    rows->a[0] = NAN;
    rows->colour[1] = "mauve";
    kf_model *model = trained(data->table, each->settings, NULL);
    size_t lines = ROWS * kf_model_outputs(model);
    char *reports[2];
    double *one = contributions_of(model, NULL, rows->table, lines * 5, 1, &reports[0]);
    double *three = contributions_of(model, NULL, rows->table, lines * 5, 3, &reports[1]);
    double *expected = predictions(model, rows->table);
    assert_memory_equal(one, three, lines * 5 * sizeof *one);
    assert_string_equal(reports[0], reports[1]);
    for (size_t line = 0; line < lines; line++)
        assert_near(sum_of(one + 5 * line, 5), expected[line], 1e-12);
    assert_contains(reports[0], strstr(each->name, "boost") ? "\"background\":\"memory\""
                                                            : "\"background\":\"data\"");
    assert_contains(reports[0], "\"importances\":[{\"name\":\"a\"");
    assert_null(strstr(strstr(strstr(reports[0], "\"importances\""), "\"noise\""), "\"name\""));
    kf_free(reports[0]);
    kf_free(reports[1]);
    free(one);
    free(three);
    free(expected);
    kf_model_free(model);
    sample_free(data);
    sample_free(rows);
}

/* The earlier model is no ancestor: it has fewer columns, in another order, and other categories.
 */
static void contributions_against_another_model_sum_to_the_change(void **state) {
    const learner_case *each = *state;
    sample *first = sample_new(200, each->classes, 1), *rows = sample_new(ROWS, each->classes, 2);
    sample *second = sample_new(200, each->classes, 3);
    for (size_t i = 0; i < first->rows; i += 3)
        first->colour[i] = rows->colour[0] = "amber";
    sample_arrange(first, "cbay");
    kf_model *earlier = trained(first->table, each->settings, NULL);
    kf_model *model = trained(second->table, each->settings, NULL);
    size_t lines = ROWS * kf_model_outputs(model);
    double *values = contributions_of(model, earlier, rows->table, lines * 5, 2, NULL);
    double *now = predictions(model, rows->table), *before = predictions(earlier, rows->table);
    for (size_t line = 0; line < lines; line++)
        assert_near(sum_of(values + 5 * line, 5), now[line] - before[line], 1e-12);
    kf_explain_options options = {sizeof options, model};
    assert_fails(kf_explain(earlier, rows->table, &options, NULL, NULL, &last_error),
                 KF_BAD_ARGUMENT, "reads the column \"noise\"");
    options = (kf_explain_options){sizeof options, NULL, values, lines * 5 - 1};
    assert_fails(kf_explain(model, rows->table, &options, NULL, NULL, &last_error), KF_BAD_ARGUMENT,
                 "too few");
    free(values);
    free(now);
    free(before);
    kf_model_free(earlier);
    kf_model_free(model);
    sample_free(first);
    sample_free(second);
    sample_free(rows);
}

static kf_table *table_of(const double *cells, size_t rows, size_t columns, const double *target) {
    kf_table *table;
    assert_ok(kf_table_new(rows, &table, &last_error));
    assert_ok(kf_table_add_matrix(table, KF_FLOAT64, cells, columns, MOST_COLUMNS * sizeof *cells,
                                  sizeof *cells, NULL, &last_error));
    if (target)
        add_numbers(table, "y", target);
    return table;
}

/* The mean prediction with the first row's cells in the columns of `set`. */
static double worth_of(const kf_model *model, const double *cells, size_t columns, size_t set) {
    double mixed[ROWS * MOST_COLUMNS];
    for (size_t i = 0; i < (size_t)ROWS * MOST_COLUMNS; i++)
        mixed[i] = cells[set >> i % MOST_COLUMNS & 1 ? i % MOST_COLUMNS : i];
    kf_table *table = table_of(mixed, ROWS, columns, NULL);
    double *predicted = predictions(model, table), worth = sum_of(predicted, ROWS) / ROWS;
    free(predicted);
    kf_table_free(table);
    return worth;
}

/* The definition: a column's mean gain over every order of the columns that are not in `set`. */
static void add_orders(const double *worth, size_t columns, size_t set, double chance,
                       double *values) {
    chance /= (double)(columns - (size_t)__builtin_popcountll(set));
    for (size_t j = 0; j < columns; j++)
        if (!(set >> j & 1)) {
            values[j] += chance * (worth[set | 1U << j] - worth[set]);
            add_orders(worth, columns, set | 1U << j, chance, values);
        }
}

/* Without a memory, the background is the rows that are given, so the test knows it. */
static void compare_with_enumeration(size_t columns, double tolerance) {
    enum { LEARNED = 1000 };
    static double cells[LEARNED * MOST_COLUMNS], target[LEARNED], worth[1 << MOST_COLUMNS];
    kf_random random = {1};
    for (size_t i = 0; i < LEARNED; i++) {
        double *x = cells + i * MOST_COLUMNS;
        for (size_t j = 0; j < MOST_COLUMNS; j++)
            x[j] = 2 * kf_random_uniform(&random) - 0.5;
        target[i] = x[0] * x[1] * x[2] + sin(2 * x[3] + x[0]) + x[4];
    }
    kf_table *all = table_of(cells, LEARNED, columns, target);
    kf_table *few = table_of(cells, ROWS, columns, NULL);
    kf_model *model = trained(all, QUICK_BOOST, "memory_bytes=0\n");
    double *values = contributions_of(model, NULL, few, ROWS * (columns + 1), 1, NULL);
    double expected[MOST_COLUMNS] = {0};
    for (size_t set = 0; set < 1U << columns; set++)
        worth[set] = worth_of(model, cells, columns, set);
    add_orders(worth, columns, 0, 1, expected);
    for (size_t j = 0; j < columns; j++)
        assert_near(values[j], expected[j], tolerance);
    assert_near(sum_of(values, columns + 1), worth[(1U << columns) - 1], 1e-12);
    assert_near(values[columns], worth[0], 1e-12);
    assert_true(fabs(expected[0]) + fabs(expected[1]) + fabs(expected[2]) > 0.3);
    free(values);
    kf_model_free(model);
    kf_table_free(all);
    kf_table_free(few);
}

static void six_columns_agree_with_enumeration(void **state) {
    (void)state;
    compare_with_enumeration(KF_MOST_EXACT_COLUMNS, 1e-12);
}

static void more_columns_come_close_to_enumeration(void **state) {
    (void)state;
    compare_with_enumeration(MOST_COLUMNS, 0.03);
}

int main(void) {
    struct CMUnitTest for_each[] = {
        cmocka_unit_test(contributions_sum_to_the_prediction_at_any_thread_count),
        cmocka_unit_test(contributions_against_another_model_sum_to_the_change),
    };
    const struct CMUnitTest once[] = {
        cmocka_unit_test(six_columns_agree_with_enumeration),
        cmocka_unit_test(more_columns_come_close_to_enumeration),
    };
    return run_for_each_learner(for_each, 2) + cmocka_run_group_tests(once, NULL, NULL);
}
