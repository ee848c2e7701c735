/* The expected figures are those of scikit-learn and SciPy for the same rows. */
#include "metrics/diagnostics.h"
#include "metrics/scores.h"
#include "support/support.h"

static char *finished(kf_json *json) {
    char *text;
    assert_ok(kf_json_finish(json, &text, &last_error));
    return text;
}

static double score(const kf_scores *scores, const char *key) {
    kf_json json = {0};
    kf_scores_write(scores, &json);
    char *text = finished(&json);
    double value = number_at(text, key);
    kf_free(text);
    return value;
}

static kf_scores regression_scores(int loss, double parameter, double offset) {
    const double actual[] = {0, 1, 3, 8};
    const double predicted[] = {0.5, 2, 2.5, 4};
    const double weights[] = {1, 2, 1, 0.5};
    kf_scores scores = {{.loss = loss, .parameter = parameter}};
    for (size_t i = 0; i < 4; i++)
        kf_scores_add(&scores, &(double){predicted[i] + offset}, 1, actual[i] + offset, weights[i]);
    return scores;
}

static void each_loss_has_its_metric(void **state) {
    (void)state;
    static const struct {
        int loss;
        double parameter;
        const char *key;
        double expected;
    } CASES[] = {
        {KF_LOSS_SQUARED, 0, "rmse", 1.5275252316519468},
        {KF_LOSS_POISSON, 0, "poisson_deviance", 0.8592262362230019},
        {KF_LOSS_TWEEDIE, 1.3, "tweedie_deviance", 0.853967927305727},
        {KF_LOSS_HUBER, 0.8, "huber", 0.588888888888889},
        {KF_LOSS_QUANTILE, 0.9, "pinball", 0.5555555555555556},
    };
    for (size_t i = 0; i < sizeof CASES / sizeof *CASES; i++) {
        kf_scores scores = regression_scores(CASES[i].loss, CASES[i].parameter, 0);
        assert_near(score(&scores, CASES[i].key), CASES[i].expected, 1e-12);
        assert_near(score(&scores, "error"), CASES[i].expected, 1e-12);
        assert_near(score(&scores, "mae"), 1.1111111111111112, 1e-12);
    }
}

static void r2_holds_far_from_zero(void **state) {
    (void)state;
    kf_scores scores = regression_scores(KF_LOSS_SQUARED, 0, 1.7e9);
    assert_near(score(&scores, "r2"), 0.58, 1e-6);
    kf_scores constant = {0};
    assert_true(isnan(score(&constant, "rmse")));
    kf_scores_add(&constant, &(double){1}, 1, 2, 1);
    assert_true(isnan(score(&constant, "r2")));
}

static void classes_are_scored_with_ties_and_weights(void **state) {
    (void)state;
    const double actual[] = {0, 1, 1, 0, 1};
    const double second[] = {0.1, 0.4, 0.8, 0.4, 0.3};
    const double weights[] = {1, 2, 1, 0.5, 1};
    kf_auc_point points[6];
    kf_scores scores = {{.classifies = true}, .auc = {points}};
    for (size_t i = 0; i < 5; i++)
        kf_scores_add(&scores, (double[]){1 - second[i], second[i]}, 2, actual[i], weights[i]);
    assert_near(score(&scores, "log_loss"), 0.6582674812598686, 1e-12);
    assert_near(score(&scores, "auc"), 0.8333333333333334, 1e-12);
    assert_near(score(&scores, "accuracy"), 0.45454545454545453, 1e-12);

    kf_scores_add(&scores, (double[]){1, 0}, 2, -1, 4.5);
    assert_near(score(&scores, "error"), 0.75, 1e-12);
    assert_near(score(&scores, "auc"), 0.8333333333333334, 1e-12);
}

/* Every fourth row in the lower half is positive, and every other row in the upper. Of the 3/8 by
 * 5/8 pairs, the halves order 6/64 rightly and 2/64 wrongly, and the rest evenly. */
static void auc_stays_close_past_its_capacity(void **state) {
    (void)state;
    enum { ROWS = 3 * KF_AUC_POINTS };
    kf_arena arena = {0};
    uint32_t *order = KF_NEW(&arena, uint32_t, ROWS);
    kf_auc auc = {KF_NEW(&arena, kf_auc_point, KF_AUC_POINTS)};
    kf_permutation(&(kf_random){1}, order, ROWS);
    for (size_t i = 0; i < ROWS; i++)
        kf_auc_add(&auc, 0.5 + 1e-12 * order[i], order[i] % (order[i] < ROWS / 2 ? 4 : 2) == 0, 1);
    assert_near(kf_auc_area(&auc, &arena), (6 + 7.0 / 2) / 15, 1e-4);
    kf_arena_free(&arena);
}

static char *diagnosis(kf_diagnostics *diagnostics, kf_arena *arena) {
    kf_json json = {0};
    kf_diagnostics_write(diagnostics, &json);
    kf_arena_free(arena);
    return finished(&json);
}

static void classes_get_a_confusion_matrix_and_calibration(void **state) {
    (void)state;
    kf_arena arena = {0};
    kf_diagnostics *diagnostics = kf_diagnostics_new(2, (kf_decision){0}, &arena);
    kf_diagnostics_add(diagnostics, (double[]){0.75, 0.25}, 1, 1);
    kf_diagnostics_add(diagnostics, (double[]){0.75, 0.25}, 0, 3);
    kf_diagnostics_add(diagnostics, (double[]){0, 1}, -1, 1);
    char *text = diagnosis(diagnostics, &arena);
    assert_string_equal(text,
                        "\"unseen_class_rows\":1,\"confusion\":[[1,0],[1,0]],\"calibration\":["
                        "{\"predicted\":0.25,\"observed\":0.25,\"rows\":2},"
                        "{\"predicted\":1,\"observed\":0,\"rows\":1}]");
    kf_free(text);
}

static void the_sample_is_drawn_from_all_rows(void **state) {
    (void)state;
    kf_arena arena = {0};
    kf_diagnostics *diagnostics = kf_diagnostics_new(0, (kf_decision){0}, &arena);
    for (int i = 0; i < 20000; i++)
        kf_diagnostics_add(diagnostics, &(double){i < 10000 ? 1 : 7}, 0, 1);
    char *text = diagnosis(diagnostics, &arena);
    double late = 0;
    for (const char *at = text; *at; at++)
        late += *at == '7';
    assert_between(late, 440, 560);
    kf_free(text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_loss_has_its_metric),
        cmocka_unit_test(r2_holds_far_from_zero),
        cmocka_unit_test(classes_are_scored_with_ties_and_weights),
        cmocka_unit_test(auc_stays_close_past_its_capacity),
        cmocka_unit_test(classes_get_a_confusion_matrix_and_calibration),
        cmocka_unit_test(the_sample_is_drawn_from_all_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
