#include "model/model.h"
#include "support/support.h"

static kf_status merge(const kf_model *a, const kf_model *b, kf_model **merged, char **report) {
    return kf_merge((const kf_model *[]){a, b}, 2, NULL, merged, report, &last_error);
}

/* Rows of only these two classes keep their label. */
static sample *sample_of(const char *one, const char *other, uint64_t seed) {
    sample *data = sample_new(600, 3, seed);
    for (size_t i = 0; i < data->rows; i++)
        if (strcmp(data->label[i], one) != 0 && strcmp(data->label[i], other) != 0)
            data->label[i] = NULL;
    return data;
}

static void models_of_other_classes_and_column_orders_become_one(void **state) {
    (void)state;
    sample *parts[] = {sample_of("c1", "c2", 1), sample_of("c0", "c1", 2)};
    sample *test = sample_new(400, 3, 3);
    sample_arrange(parts[1], "ycnba");
    kf_model *a = trained(parts[0]->table, QUICK_BOOST, NULL);
    kf_model *b = trained(parts[1]->table, QUICK_BOOST, NULL);
    kf_model *merged;
    char *report;
    assert_ok(merge(a, b, &merged, &report));
    assert_contains(report, "\"classes\":[\"c1\",\"c2\",\"c0\"]");
    assert_between(score_of(merged, test->table, "accuracy"), 0.8, 1);
    assert_int_equal(merged->ledger.rows_seen, a->ledger.rows_seen + b->ledger.rows_seen);
    assert_true(merged->profile.target.counts[2] == b->profile.target.counts[0]);
    assert_near(merged->profile.feature[1].mean, 2, 0.2);

    kf_model *loaded = reloaded(merged);
    kf_model *next;
    assert_ok(kf_update(loaded, parts[1]->table, NULL, NULL, &next, NULL, &last_error));
    assert_null(next);
    next = updated(loaded, test->table);
    char *json = described(next);
    assert_contains(json, "{\"batch\":2,\"action\":\"merged\"");
    kf_free(json);
    kf_free(report);
    kf_model *models[] = {a, b, merged, loaded, next};
    for (size_t i = 0; i < 5; i++)
        kf_model_free(models[i]);
    sample_free(parts[0]);
    sample_free(parts[1]);
    sample_free(test);
}

static void models_that_do_not_belong_together_are_refused(void **state) {
    (void)state;
    const char *others[][2] = {{"learner=dual", "the dual learner has no memory"},
                               {"loss=quantile", "different losses"},
                               {"memory_bytes=0", "memory"},
                               {"target=a", "\"a\""}};
    sample *data = sample_new(40, 0, 1);
    kf_model *model = trained(data->table, QUICK_BOOST, NULL);
    kf_model *merged;
    for (size_t i = 0; i < sizeof others / sizeof *others; i++) {
        kf_model *other = trained(data->table, QUICK_BOOST, others[i][0]);
        assert_int_not_equal(merge(model, other, &merged, NULL), KF_OK);
        assert_contains(last_error.message, others[i][1]);
        assert_null(merged);
        kf_model_free(other);
    }
    assert_fails(kf_merge(NULL, 0, NULL, &merged, NULL, &last_error), KF_BAD_ARGUMENT, "no models");
    kf_model_free(model);
    sample_free(data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(models_of_other_classes_and_column_orders_become_one),
        cmocka_unit_test(models_that_do_not_belong_together_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
