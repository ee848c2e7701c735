#include "support/support.h"
#include "table/table.h"

const learner_case LEARNER_CASES[] = {
    {"boost-regression", QUICK_BOOST, 0},
    {"boost-classes", QUICK_BOOST, 3},
    {"mann-regression", "target=y\npreset=mann\nepochs=30\nmax_networks=8\n", 0},
    /* The default epochs: after fewer, a curve is still in the fast weights, which are dropped. */
    {"dual-regression", QUICK_DUAL "dual_epochs=auto\n", 0},
    {"dual-classes", QUICK_DUAL, 3},
    {"learnpp-classes", QUICK_LEARNPP, 3},
    {0},
};

int run_for_each_learner(struct CMUnitTest *tests, size_t count) {
    int failed = 0;
    for (const learner_case *each = LEARNER_CASES; each->name; each++) {
        for (size_t i = 0; i < count; i++)
            tests[i].initial_state = (void *)each;
        print_message("%s\n", each->name);
        failed += _cmocka_run_group_tests(each->name, tests, count, NULL, NULL);
    }
    return failed;
}

kf_settings *settings_of(const char *lines) {
    kf_settings *settings;
    assert_ok(kf_settings_new(&settings, &last_error));
    assert_ok(kf_settings_parse(settings, lines, &last_error));
    return settings;
}

kf_status try_training(const kf_table *table, const char *lines, const char *more,
                       const kf_run *run, kf_model **model, char **report) {
    kf_settings *settings = settings_of(lines);
    assert_ok(kf_settings_parse(settings, more ? more : "", &last_error));
    kf_status status = kf_train(table, NULL, settings, run, model, report, &last_error);
    kf_settings_free(settings);
    return status;
}

kf_model *trained(const kf_table *table, const char *lines, const char *more) {
    kf_model *model;
    assert_ok(try_training(table, lines, more, NULL, &model, NULL));
    return model;
}

kf_model *updated(const kf_model *model, const kf_table *batch) {
    kf_model *result;
    assert_ok(kf_update(model, batch, NULL, NULL, &result, NULL, &last_error));
    assert_non_null(result);
    return result;
}

kf_model *reloaded(const kf_model *model) {
    void *bytes;
    size_t size;
    kf_model *copy;
    assert_ok(kf_model_to_bytes(model, &bytes, &size, &last_error));
    assert_ok(kf_model_from_bytes(bytes, size, &copy, &last_error));
    kf_free(bytes);
    return copy;
}

bool same_bytes(const kf_model *a, const kf_model *b) {
    void *bytes[2];
    size_t sizes[2];
    assert_ok(kf_model_to_bytes(a, &bytes[0], &sizes[0], &last_error));
    assert_ok(kf_model_to_bytes(b, &bytes[1], &sizes[1], &last_error));
    bool same = sizes[0] == sizes[1] && memcmp(bytes[0], bytes[1], sizes[0]) == 0;
    kf_free(bytes[0]);
    kf_free(bytes[1]);
    return same;
}

double *predictions(const kf_model *model, const kf_table *table) {
    size_t count = kf_table_rows(table) * kf_model_outputs(model);
    double *out = calloc(count + 1, sizeof *out);
    assert_ok(kf_predict(model, table, NULL, NULL, out, count, &last_error));
    return out;
}

void assert_sound_predictions(const kf_model *model, const kf_table *table) {
    size_t outputs = kf_model_outputs(model);
    double *out = predictions(model, table);
    for (size_t i = 0; i < kf_table_rows(table); i++) {
        double total = 0;
        for (size_t c = 0; c < outputs; c++)
            total += fabs(out[i * outputs + c]);
        assert_true(isfinite(total));
        if (kf_model_class(model, 0))
            assert_near(total, 1, 1e-5);
    }
    free(out);
}

char *described(const kf_model *model) {
    char *json;
    assert_ok(kf_model_describe(model, &json, &last_error));
    return json;
}

double score_of(const kf_model *model, const kf_table *table, const char *key) {
    kf_scorer *scorer;
    char *report;
    assert_ok(kf_scorer_new(model, &scorer, &last_error));
    assert_ok(kf_scorer_add(scorer, table, NULL, &last_error));
    assert_ok(kf_scorer_report(scorer, &report, &last_error));
    double value = number_at(report, key);
    kf_free(report);
    kf_scorer_free(scorer);
    return value;
}
