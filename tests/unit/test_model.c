/* Training, predicting and scoring through the public calls. */
#include "support/support.h"

static void the_report_counts_rows_and_scores_those_held_back(void **state) {
    (void)state;
    sample *data = sample_new(400, 2, 1);
    data->label[0] = data->label[1] = NULL;
    kf_model *model;
    char *report;
    assert_ok(try_training(data->table, QUICK_BOOST, "dual_units=3", NULL, &model, &report));
    assert_true(number_at(report, "rows") == 398 && number_at(report, "rows_skipped") == 2);
    assert_between(number_at(report, "held_back.auc"), 0.9, 1);
    assert_contains(report, "The setting dual_units has no effect");
    char *json = described(model);
    assert_contains(json, "\"target\":\"y\",\"task\":\"classification\",\"learner\":\"boost\"");
    assert_true(number_at(json, "history.after") == number_at(report, "held_back.error"));
    kf_free(json);
    kf_free(report);
    kf_model_free(model);
    sample_free(data);
}

static void validation_rows_of_an_unknown_class_are_left_out(void **state) {
    (void)state;
    sample *data = sample_new(200, 2, 1);
    sample *valid = sample_new(60, 2, 2);
    const char *learners[] = {QUICK_BOOST, QUICK_DUAL};
    valid->label[5] = "unknown";
    for (size_t i = 0; i < 2; i++) {
        kf_settings *settings = settings_of(learners[i]);
        kf_model *model;
        char *report;
        assert_ok(
            kf_train(data->table, valid->table, settings, NULL, &model, &report, &last_error));
        assert_true(number_at(report, "held_back.rows") == 59);
        kf_free(report);
        kf_model_free(model);
        kf_settings_free(settings);
    }
    sample_free(valid);
    sample_free(data);
}

static void a_wrong_buffer_or_workspace_is_refused(void **state) {
    (void)state;
    sample *data = sample_new(20, 3, 1);
    kf_model *model = trained(data->table, QUICK_DUAL, NULL);
    kf_model *other = reloaded(model);
    kf_workspace *workspace;
    double out[60];
    assert_ok(kf_workspace_new(model, &workspace, &last_error));
    assert_ok(kf_predict(model, data->table, workspace, NULL, out, 60, &last_error));
    assert_fails(kf_predict(model, data->table, workspace, NULL, out, 59, &last_error),
                 KF_BAD_ARGUMENT, "too few for 20 rows of 3");
    assert_fails(kf_predict(other, data->table, workspace, NULL, out, 60, &last_error),
                 KF_BAD_ARGUMENT, "workspace");
    assert_fails(kf_predict_row(model, NULL, NULL, 4, NULL, out, 3, &last_error), KF_BAD_ARGUMENT,
                 "workspace");
    assert_fails(kf_predict_row(model, NULL, NULL, 5, workspace, out, 3, &last_error),
                 KF_BAD_ARGUMENT, "the model reads 4");
    assert_null(kf_model_class(model, 3));
    kf_workspace_free(workspace);
    kf_model_free(other);
    kf_model_free(model);
    sample_free(data);
}

static void a_scorer_adds_tables_up(void **state) {
    (void)state;
    sample *data = sample_new(100, 0, 1);
    sample *more = sample_new(301, 0, 2);
    kf_model *model = trained(data->table, QUICK_DUAL, NULL);
    more->y[7] = NAN;
    kf_scorer *scorer;
    char *report;
    assert_ok(kf_scorer_new(model, &scorer, &last_error));
    assert_ok(kf_scorer_add(scorer, data->table, NULL, &last_error));
    assert_ok(kf_scorer_add(scorer, more->table, NULL, &last_error));
    assert_ok(kf_scorer_report(scorer, &report, &last_error));
    assert_true(number_at(report, "rows") == 400 && number_at(report, "rows_skipped") == 1);
    assert_near(number_at(report, "mae"),
                (score_of(model, data->table, "mae") + 3 * score_of(model, more->table, "mae")) / 4,
                1e-12);
    kf_free(report);
    kf_scorer_free(scorer);
    kf_model_free(model);
    sample_free(more);
    sample_free(data);
}

static void hubers_delta_is_settled_once(void **state) {
    (void)state;
    sample *data = sample_new(200, 0, 1);
    data->y[0] = 1e6;
    kf_model *model = trained(data->table, QUICK_BOOST, "loss=huber");
    char *json = described(model);
    assert_contains(json, "\"metric\":\"huber\"");
    assert_between(number_at(json, "settings.huber_delta"), 0.5, 1.5);
    kf_free(json);
    kf_model_free(model);
    sample_free(data);
}

/* One row in ten is "rare", whatever its other columns. */
static sample *skewed_sample(uint64_t seed) {
    sample *data = sample_new(1000, 2, seed);
    for (size_t i = 0; i < data->rows; i++)
        data->label[i] = i % 10 ? "common" : "rare=1";
    return data;
}

static double mean_chance_of_rare(const kf_model *model, const sample *data) {
    double *out = predictions(model, data->table);
    double sum = 0;
    assert_string_equal(kf_model_class(model, 1), "rare=1");
    for (size_t i = 0; i < data->rows; i++)
        sum += out[2 * i + 1];
    free(out);
    return sum / (double)data->rows;
}

static void class_weights_hold_across_updates(void **state) {
    (void)state;
    const char *weights[] = {"", "class_weight=balanced", "class_weight=rare=1=3"};
    const double expected[] = {0.1, 0.5, 0.25};
    sample *data = skewed_sample(1);
    sample *batch = skewed_sample(2);
    for (size_t i = 0; i < 3; i++) {
        kf_model *model = trained(data->table, QUICK_BOOST, weights[i]);
        kf_model *next = updated(model, batch->table);
        assert_near(mean_chance_of_rare(model, batch), expected[i], 0.06);
        assert_near(mean_chance_of_rare(next, data), expected[i], 0.06);
        kf_model_free(next);
        kf_model_free(model);
    }
    sample_free(batch);
    sample_free(data);
}

static void a_bad_class_weight_is_explained(void **state) {
    (void)state;
    sample *classes = sample_new(30, 2, 1);
    sample *values = sample_new(30, 0, 1);
    const char *bad[] = {"class_weight=c0", "class_weight=c0=-1", "class_weight=c0=nan"};
    kf_model *model;
    char *report;
    for (size_t i = 0; i < 3; i++)
        assert_fails(try_training(classes->table, QUICK_DUAL, bad[i], NULL, &model, NULL),
                     KF_BAD_ARGUMENT, "CLASS=WEIGHT");
    assert_fails(
        try_training(values->table, QUICK_DUAL, "class_weight=balanced", NULL, &model, NULL),
        KF_BAD_ARGUMENT, "regression");
    assert_ok(try_training(classes->table, QUICK_DUAL, "class_weight=c9=2", NULL, &model, &report));
    assert_contains(report, "which has not occurred");
    kf_free(report);
    kf_model_free(model);
    sample_free(values);
    sample_free(classes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_report_counts_rows_and_scores_those_held_back),
        cmocka_unit_test(validation_rows_of_an_unknown_class_are_left_out),
        cmocka_unit_test(a_wrong_buffer_or_workspace_is_refused),
        cmocka_unit_test(a_scorer_adds_tables_up),
        cmocka_unit_test(hubers_delta_is_settled_once),
        cmocka_unit_test(class_weights_hold_across_updates),
        cmocka_unit_test(a_bad_class_weight_is_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
