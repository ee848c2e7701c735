/* What every learner promises. */
#include "model/format.h"
#include "model/model.h"
#include "support/support.h"
#include "system/system.h"

enum { ROWS = 300 };

static void assert_same_predictions(const kf_model *a, const kf_model *b, const sample *data) {
    double *ours = predictions(a, data->table);
    double *theirs = predictions(b, data->table);
    assert_memory_equal(ours, theirs, data->rows * kf_model_outputs(a) * sizeof *ours);
    free(ours);
    free(theirs);
}

static void assert_has_learned(const kf_model *model, size_t classes) {
    sample *test = sample_new(500, classes, 99);
    assert_between(score_of(model, test->table, classes ? "accuracy" : "r2"), 0.75, 1);
    assert_sound_predictions(model, test->table);
    sample_free(test);
}

static void learns_and_keeps_learning(void **state) {
    const learner_case *learner = *state;
    sample *first = sample_new(ROWS, learner->classes, 1);
    sample *second = sample_new(ROWS, learner->classes, 2);
    kf_model *model = trained(first->table, learner->settings, NULL);
    kf_model *copy = reloaded(model);
    kf_model *next = updated(model, second->table);
    assert_true(same_bytes(model, copy));
    assert_has_learned(model, learner->classes);
    kf_model_free(model);
    sample_free(first);
    sample_free(second);
    assert_has_learned(next, learner->classes);
    kf_model_free(copy);
    kf_model_free(next);
}

static void saving_and_loading_changes_nothing(void **state) {
    const learner_case *learner = *state;
    sample *data = sample_new(ROWS, learner->classes, 1);
    kf_model *model = trained(data->table, learner->settings, NULL);
    for (uint64_t seed = 2; seed < 5; seed++) {
        sample *batch = sample_new(100, learner->classes, seed);
        kf_model *loaded = reloaded(model);
        assert_same_predictions(model, loaded, batch);
        kf_model *without_stop = updated(model, batch->table);
        kf_model *after_stop = updated(loaded, batch->table);
        assert_true(same_bytes(without_stop, after_stop));
        kf_model_free(after_stop);
        kf_model_free(loaded);
        kf_model_free(model);
        model = without_stop;
        sample_free(batch);
    }
    kf_model_free(model);
    sample_free(data);
}

static void only_the_seed_changes_the_model(void **state) {
    const learner_case *learner = *state;
    sample *data = sample_new(100, learner->classes, 1);
    kf_model *model = trained(data->table, learner->settings, "seed=1");
    kf_model *other = trained(data->table, learner->settings, "seed=2");
    kf_model *reported;
    char *report;
    assert_ok(try_training(data->table, learner->settings, "seed=1", NULL, &reported, &report));
    assert_true(same_bytes(model, reported));
    double *ours = predictions(model, data->table);
    double *theirs = predictions(other, data->table);
    assert_memory_not_equal(ours, theirs, data->rows * sizeof *ours);
    free(ours);
    free(theirs);
    kf_free(report);
    kf_model_free(reported);
    kf_model_free(other);
    kf_model_free(model);
    sample_free(data);
}

static void neither_a_report_nor_column_order_changes_an_update(void **state) {
    const learner_case *learner = *state;
    sample *data = sample_new(ROWS, learner->classes, 1);
    sample *batch = sample_new(200, learner->classes, 2);
    kf_model *model = trained(data->table, learner->settings, NULL);
    kf_model *plain = updated(model, batch->table);
    sample_arrange(batch, "ycnba");
    kf_model *reported;
    char *report;
    assert_ok(kf_update(model, batch->table, NULL, NULL, &reported, &report, &last_error));
    assert_true(same_bytes(plain, reported));
    assert_true(number_at(report, "before") == score_of(model, batch->table, "error"));
    assert_false(number_at(report, "after") > (learner->classes ? 0.4 : 1.5));
    kf_free(report);
    kf_model_free(reported);
    kf_model_free(plain);
    kf_model_free(model);
    sample_free(batch);
    sample_free(data);
}

static void one_row_predicts_as_it_does_in_a_table(void **state) {
    const learner_case *learner = *state;
    sample *data = sample_new(100, learner->classes, 1);
    kf_model *model = trained(data->table, learner->settings, NULL);
    data->a[3] = NAN;
    data->colour[4] = "never seen";
    double *expected = predictions(model, data->table);
    size_t outputs = kf_model_outputs(model);
    kf_workspace *workspace;
    assert_ok(kf_workspace_new(model, &workspace, &last_error));
    for (size_t i = 0; i < data->rows; i++) {
        double out[3];
        assert_ok(kf_predict_row(model, (double[]){data->a[i], data->b[i], data->noise[i], 0},
                                 (const char *[]){NULL, NULL, NULL, data->colour[i]}, 4, workspace,
                                 out, outputs, &last_error));
        assert_memory_equal(out, expected + i * outputs, outputs * sizeof *out);
    }
    free(expected);
    kf_workspace_free(workspace);
    kf_model_free(model);
    sample_free(data);
}

/* Rows of the colour "pink" get a class of their own, or a much higher value. */
static sample *sample_with_pink(size_t classes, uint64_t seed) {
    sample *data = sample_new(ROWS, classes, seed);
    for (size_t i = 0; i < data->rows; i += 3) {
        data->colour[i] = "pink";
        data->label[i] = "a new class";
        data->y[i] += 8;
    }
    return data;
}

static void takes_new_categories_and_classes(void **state) {
    const learner_case *learner = *state;
    sample *data = sample_new(ROWS, learner->classes, 1);
    sample *batch = sample_with_pink(learner->classes, 2);
    sample *test = sample_with_pink(learner->classes, 3);
    kf_model *model = trained(data->table, learner->settings, NULL);
    kf_model *next = updated(model, batch->table);
    assert_true(score_of(next, test->table, "error") < 0.7 * score_of(model, test->table, "error"));
    assert_sound_predictions(next, test->table);
    for (size_t c = 0; c < learner->classes; c++)
        assert_string_equal(kf_model_class(next, c), kf_model_class(model, c));
    if (learner->classes)
        assert_string_equal(kf_model_class(next, learner->classes), "a new class");
    kf_model_free(next);
    kf_model_free(model);
    sample_free(test);
    sample_free(batch);
    sample_free(data);
}

static void learns_an_extra_column_on_request(void **state) {
    const learner_case *learner = *state;
    sample *data = sample_new(ROWS, learner->classes, 1);
    sample *batch = sample_new(ROWS, learner->classes, 2);
    sample_arrange(data, "bncy");
    kf_model *model = trained(data->table, learner->settings, "extra_columns=learn");
    kf_model *next = updated(model, batch->table);
    assert_int_equal(kf_schema_columns(next->schema), 4);
    assert_true(score_of(next, batch->table, "error") < score_of(model, batch->table, "error"));
    kf_model_free(next);
    kf_model_free(model);
    sample_free(batch);
    sample_free(data);
}

/* Callbacks are spaced in time, so waiting lets the next one come at the very next chance. */
static int wait_then_cancel(void *calls, const char *stage, double fraction) {
    assert_non_null(stage);
    assert_between(fraction, 0, 1 + 1e-9);
    if (--*(int *)calls > 0)
        kf_sleep(70);
    return *(int *)calls <= 0;
}

static void can_be_cancelled(void **state) {
    const learner_case *learner = *state;
    sample *data = sample_new(ROWS, learner->classes, 1);
    sample *batch = sample_new(ROWS, learner->classes, 2);
    kf_model *model = trained(data->table, learner->settings, NULL);
    kf_model *copy = reloaded(model);
    for (int last_call = 1; last_call <= 4; last_call += 3) {
        int calls = last_call;
        kf_run run = {sizeof run, 2, wait_then_cancel, &calls};
        kf_model *result = model;
        assert_fails(try_training(data->table, learner->settings, NULL, &run, &result, NULL),
                     KF_CANCELLED, "cancelled");
        assert_null(result);
        calls = last_call;
        assert_fails(kf_update(model, batch->table, NULL, &run, &result, NULL, &last_error),
                     KF_CANCELLED, "cancelled");
        assert_null(result);
    }
    assert_true(same_bytes(model, copy));
    kf_model_free(copy);
    kf_model_free(model);
    sample_free(batch);
    sample_free(data);
}

static void a_slim_model_only_predicts(void **state) {
    const learner_case *learner = *state;
    sample *data = sample_new(100, learner->classes, 1);
    kf_model *model = trained(data->table, learner->settings, NULL);
    void *bytes;
    size_t size;
    kf_model *slim;
    kf_model *result;
    assert_ok(kf_model_encode(model, true, &bytes, &size, &last_error));
    assert_ok(kf_model_from_bytes(bytes, size, &slim, &last_error));
    assert_same_predictions(model, slim, data);
    assert_fails(kf_update(slim, data->table, NULL, NULL, &result, NULL, &last_error),
                 KF_UNSUPPORTED, "slim");
    assert_fails(kf_merge((const kf_model *[]){slim, model}, 2, NULL, &result, NULL, &last_error),
                 KF_UNSUPPORTED, "slim");
    char *json = described(slim);
    assert_contains(json, "\"slim\":true");
    assert_true(number_at(json, "bytes") == (double)size);
    assert_true(number_at(json, "memory_bytes") == 0);
    kf_free(json);
    kf_free(bytes);
    kf_model_free(slim);
    kf_model_free(model);
    sample_free(data);
}

static void a_diverging_setting_gives_no_nan(void **state) {
    const learner_case *learner = *state;
    const char *wild = "optimizer=sgd\nlearning_rate=1e6\nlearnpp_rate=100\ndual_input_rate=100\n"
                       "dual_output_rate=100\ndual_fast_scale=1000\n";
    sample *data = sample_new(100, learner->classes, 1);
    kf_model *tame = trained(data->table, learner->settings, NULL);
    kf_settings *changes = settings_of(wild);
    kf_update_options options = {sizeof options, changes, .force = true};
    kf_model *models[2];
    kf_status statuses[] = {
        try_training(data->table, learner->settings, wild, NULL, &models[0], NULL),
        kf_update(tame, data->table, &options, NULL, &models[1], NULL, &last_error)};
    for (size_t i = 0; i < 2; i++) {
        assert_int_equal(statuses[i], models[i] ? KF_OK : KF_DIVERGED);
        if (models[i]) {
            assert_sound_predictions(models[i], data->table);
            kf_model_free(reloaded(models[i]));
        }
        kf_model_free(models[i]);
    }
    kf_settings_free(changes);
    kf_model_free(tame);
    sample_free(data);
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(learns_and_keeps_learning),
        cmocka_unit_test(saving_and_loading_changes_nothing),
        cmocka_unit_test(only_the_seed_changes_the_model),
        cmocka_unit_test(neither_a_report_nor_column_order_changes_an_update),
        cmocka_unit_test(one_row_predicts_as_it_does_in_a_table),
        cmocka_unit_test(takes_new_categories_and_classes),
        cmocka_unit_test(learns_an_extra_column_on_request),
        cmocka_unit_test(can_be_cancelled),
        cmocka_unit_test(a_slim_model_only_predicts),
        cmocka_unit_test(a_diverging_setting_gives_no_nan),
    };
    return run_for_each_learner(tests, sizeof tests / sizeof *tests);
}
