/* Odd tables give every learner a sensible model: one that predicts, saves, loads and updates. */
#include "support/support.h"

enum { ROWS = 200 };

static kf_model *sound_model(const learner_case *learner, const sample *data) {
    kf_model *model = trained(data->table, learner->settings,
                              learner->classes ? "task=classification" : "task=regression");
    kf_model *copy = reloaded(model);
    assert_sound_predictions(copy, data->table);
    kf_model *next;
    char *report;
    kf_update_options forced = {sizeof forced, .force = true};
    assert_ok(kf_update(copy, data->table, &forced, NULL, &next, &report, &last_error));
    assert_sound_predictions(next, data->table);
    kf_model_free(reloaded(next));
    kf_free(report);
    kf_model_free(next);
    kf_model_free(copy);
    return model;
}

static void assert_learns(const learner_case *learner, sample *data) {
    kf_model *model = sound_model(learner, data);
    assert_between(score_of(model, data->table, learner->classes ? "accuracy" : "r2"), 0.7, 1);
    kf_model_free(model);
    sample_free(data);
}

/* The target does not vary in `data`, and does in a later batch. */
static void assert_constant_until_updated(const learner_case *learner, sample *data) {
    kf_model *model = sound_model(learner, data);
    assert_between(score_of(model, data->table, "error"), 0, 0.05 * fabs(data->y[0]));
    sample *batch = sample_new(400, learner->classes, 2);
    kf_model *next = updated(model, batch->table);
    assert_true(score_of(next, batch->table, "error") < score_of(model, batch->table, "error"));
    kf_model_free(next);
    kf_model_free(model);
    sample_free(batch);
    sample_free(data);
}

static void one_row(void **state) {
    const learner_case *learner = *state;
    assert_constant_until_updated(learner, sample_new(1, learner->classes, 1));
}

static void a_constant_target_or_a_single_class(void **state) {
    const learner_case *learner = *state;
    sample *data = sample_new(50, learner->classes, 1);
    for (size_t i = 0; i < data->rows; i++) {
        data->y[i] = 7;
        data->label[i] = "c1";
    }
    assert_constant_until_updated(learner, data);
}

static void a_constant_and_an_all_missing_column(void **state) {
    const learner_case *learner = *state;
    sample *data = sample_new(ROWS, learner->classes, 1);
    double *blank = KF_NEW(&data->arena, double, ROWS);
    for (size_t i = 0; i < ROWS; i++) {
        data->noise[i] = 3;
        blank[i] = NAN;
    }
    add_numbers(data->table, "blank", blank);
    assert_learns(learner, data);
}

static void more_columns_than_rows(void **state) {
    enum { FEW = 8, COLUMNS = 60 };
    const learner_case *learner = *state;
    sample *data = sample_new(FEW, learner->classes, 1);
    double *cells = KF_NEW(&data->arena, double, (FEW * COLUMNS));
    kf_random random = {1};
    for (size_t i = 0; i < (size_t)FEW * COLUMNS; i++)
        cells[i] = kf_random_normal(&random);
    assert_ok(kf_table_add_matrix(data->table, KF_FLOAT64, cells, COLUMNS, COLUMNS * sizeof *cells,
                                  sizeof *cells, NULL, &last_error));
    kf_model_free(sound_model(learner, data));
    sample_free(data);
}

static sample *scaled_sample(size_t classes, double scale) {
    sample *data = sample_new(ROWS, classes, 1);
    for (size_t i = 0; i < ROWS; i++) {
        data->a[i] *= scale;
        data->b[i] /= scale;
        data->y[i] *= scale;
    }
    return data;
}

static void huge_and_tiny_values(void **state) {
    const learner_case *learner = *state;
    assert_learns(learner, scaled_sample(learner->classes, 1e30));
    assert_learns(learner, scaled_sample(learner->classes, 1e-30));
}

static void values_at_the_ends_of_a_double(void **state) {
    const learner_case *learner = *state;
    sample *data = scaled_sample(learner->classes, 1e300);
    kf_model *model;
    kf_status status = try_training(data->table, learner->settings, NULL, NULL, &model, NULL);
    if (status == KF_OK)
        kf_model_free(sound_model(learner, data));
    else
        assert_true(status == KF_BAD_DATA || status == KF_DIVERGED);
    kf_model_free(model);
    sample_free(data);
}

static void wild_values_at_prediction(void **state) {
    const learner_case *learner = *state;
    sample *data = sample_new(ROWS, learner->classes, 1);
    sample *wild = scaled_sample(learner->classes, 1e300);
    kf_model *model = trained(data->table, learner->settings, NULL);
    assert_sound_predictions(model, wild->table);
    kf_model_free(model);
    sample_free(wild);
    sample_free(data);
}

/* As floats, all of these would be one number. */
static void timestamps_that_differ_by_one(void **state) {
    const learner_case *learner = *state;
    sample *data = sample_new(ROWS, learner->classes, 1);
    for (size_t i = 0; i < ROWS; i++) {
        data->a[i] = 1.7e9 + (double)(i % 2);
        data->y[i] = (double)(i % 2);
        data->label[i] = i % 2 ? "odd" : "even";
    }
    assert_learns(learner, data);
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(one_row),
        cmocka_unit_test(a_constant_target_or_a_single_class),
        cmocka_unit_test(a_constant_and_an_all_missing_column),
        cmocka_unit_test(more_columns_than_rows),
        cmocka_unit_test(huge_and_tiny_values),
        cmocka_unit_test(values_at_the_ends_of_a_double),
        cmocka_unit_test(wild_values_at_prediction),
        cmocka_unit_test(timestamps_that_differ_by_one),
    };
    return run_for_each_learner(tests, sizeof tests / sizeof *tests);
}
