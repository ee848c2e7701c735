#include "backtest/replay.h"
#include "support/support.h"

enum { ROWS = 301 };

static kf_status backtest(const sample *data, const kf_replay *replay, char **report) {
    kf_settings *settings = settings_of(QUICK_DUAL);
    kf_status status = kf_backtest(data->table, replay, settings, NULL, report, &last_error);
    kf_settings_free(settings);
    return status;
}

static const kf_table *rows_of(sample *data, uint32_t first, uint32_t end) {
    uint32_t chosen[ROWS];
    const kf_table *view;
    for (uint32_t row = first; row < end; row++)
        chosen[row - first] = row;
    assert_ok(
        kf_table_view(data->table, chosen, end - first, NULL, &data->arena, &last_error, &view));
    return view;
}

static void it_gives_what_training_and_updating_by_hand_do(void **state) {
    (void)state;
    sample *data = sample_new(ROWS, 0, 1);
    sample *test = sample_new(50, 0, 2);
    char *report;
    assert_ok(backtest(data, &(kf_replay){sizeof(kf_replay), NULL, 3, test->table, true}, &report));

    const kf_table *batches[] = {rows_of(data, 0, 100), rows_of(data, 100, 200),
                                 rows_of(data, 200, ROWS)};
    kf_model *first = trained(batches[0], QUICK_DUAL, NULL);
    kf_model *second = updated(first, batches[1]);
    kf_model *afresh = trained(rows_of(data, 0, 200), QUICK_DUAL, NULL);
    double errors[] = {score_of(first, batches[1], "mae"), score_of(second, batches[2], "mae")};
    assert_true(number_at(report, "overall.rows") == 201);
    assert_near(number_at(report, "overall.mae"), (100 * errors[0] + 101 * errors[1]) / 201, 1e-12);
    assert_true(isnan(number_at(report, "batches.error")));
    assert_true(number_at(report, "batches.name.name.test") ==
                score_of(second, test->table, "error"));
    const char *last = strstr(report, "\"name\":\"3\"");
    assert_true(number_at(last, "error") == score_of(second, batches[2], "error"));
    assert_true(number_at(last, "frozen") == score_of(first, batches[2], "error"));
    assert_true(number_at(last, "retrained") == score_of(afresh, batches[2], "error"));

    const char *row = strstr(report, "],[null,");
    assert_non_null(row);
    assert_true(strtod(row + strlen("],[null,"), NULL) == score_of(second, batches[1], "error"));
    assert_contains(row, "],[null,null,");
    kf_free(report);
    kf_model_free(afresh);
    kf_model_free(second);
    kf_model_free(first);
    sample_free(test);
    sample_free(data);
}

static void a_column_forms_the_batches_and_is_no_feature(void **state) {
    (void)state;
    sample *data = sample_new(ROWS, 2, 1);
    char *report;
    assert_ok(backtest(data, &(kf_replay){sizeof(kf_replay), "colour"}, &report));
    assert_contains(report, "\"batches\":[{\"name\":\"blue\"");
    assert_null(strstr(report, "\"name\":\"colour\""));
    assert_contains(report, "\"retrained\":null,\"batches\"");
    assert_contains(report, "\"matrix\":null");
    assert_between(number_at(report, "overall.auc"), 0.85, 1);
    kf_free(report);
    sample_free(data);
}

static void it_learns_what_an_update_would_refuse_and_says_so(void **state) {
    (void)state;
    sample *data = sample_new(ROWS, 0, 1);
    for (size_t i = 150; i < ROWS; i++)
        data->a[i] = NAN;
    char *report;
    assert_ok(backtest(data, &(kf_replay){sizeof(kf_replay), .batches = 2}, &report));
    assert_contains(report, "\"action\":\"retrained\"");
    assert_contains(report, "\"refusal\":\"missing_column\"");
    kf_free(report);
    sample_free(data);
}

static void the_whole_table_decides_the_task(void **state) {
    (void)state;
    sample *data = sample_new(ROWS, 0, 1);
    for (size_t i = 0; i < 150; i++)
        data->y[i] = (double)(i % 2);
    char *report;
    assert_ok(backtest(data, &(kf_replay){sizeof(kf_replay), .batches = 2}, &report));
    assert_contains(report, "\"task\":\"regression\"");
    kf_free(report);
    sample_free(data);
}

static void a_plan_that_cannot_work_is_explained(void **state) {
    (void)state;
    static const struct {
        kf_replay replay;
        kf_status status;
        const char *message;
    } CASES[] = {
        {{sizeof(kf_replay)}, KF_BAD_ARGUMENT, "either"},
        {{sizeof(kf_replay), "colour", 2}, KF_BAD_ARGUMENT, "either"},
        {{sizeof(kf_replay), "y"}, KF_BAD_ARGUMENT, "both the target"},
        {{sizeof(kf_replay), NULL, 1}, KF_BAD_DATA, "at least 2 batches"},
        {{sizeof(kf_replay), NULL, 21}, KF_BAD_DATA, "20 rows are too few"},
    };
    sample *data = sample_new(20, 0, 1);
    for (size_t i = 0; i < sizeof CASES / sizeof *CASES; i++) {
        char *report;
        assert_fails(backtest(data, &CASES[i].replay, &report), CASES[i].status, CASES[i].message);
        assert_null(report);
    }
    sample_free(data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_gives_what_training_and_updating_by_hand_do),
        cmocka_unit_test(a_column_forms_the_batches_and_is_no_feature),
        cmocka_unit_test(it_learns_what_an_update_would_refuse_and_says_so),
        cmocka_unit_test(the_whole_table_decides_the_task),
        cmocka_unit_test(a_plan_that_cannot_work_is_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
