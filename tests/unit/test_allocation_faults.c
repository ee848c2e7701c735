/* Each allocation fails in turn. The call must say so, give nothing and leak nothing. */
#include "support/support.h"

void *__real_kf_aligned_alloc(size_t alignment, size_t size);
void __real_kf_aligned_free(void *memory);
void *__real_realloc(void *memory, size_t size);
void __real_free(void *memory);
void *__wrap_kf_aligned_alloc(size_t alignment, size_t size);
void __wrap_kf_aligned_free(void *memory);
void *__wrap_realloc(void *memory, size_t size);
void __wrap_free(void *memory);

/* Allocations are counted only while `countdown` is armed; the one at which it reaches 0 fails. */
static bool armed;
static long countdown, live_blocks;

static bool fails_now(void) {
    return armed && countdown-- == 0;
}

void *__wrap_kf_aligned_alloc(size_t alignment, size_t size) {
    if (fails_now())
        return NULL;
    live_blocks++;
    return __real_kf_aligned_alloc(alignment, size);
}

void __wrap_kf_aligned_free(void *memory) {
    long blocks = live_blocks; /* it may call free, or not */
    __real_kf_aligned_free(memory);
    live_blocks = blocks - 1;
}

void *__wrap_realloc(void *memory, size_t size) {
    if (fails_now())
        return NULL;
    live_blocks += memory == NULL;
    return __real_realloc(memory, size);
}

void __wrap_free(void *memory) {
    live_blocks -= memory != NULL;
    __real_free(memory);
}

static const char TINY[] = "width=4\ndepth=1\nchains=2\nmax_networks=2\nepochs=1\ndual_units=2\n"
                           "dual_epochs=3\nlearnpp_networks=2\nlearnpp_epochs=2\nkeep_rows=5\n";
static const kf_run ALONE = {sizeof ALONE, .threads = 1};

static struct {
    sample *data, *batch, *few;
    kf_settings *settings;
    kf_model *model;
    void *bytes;
    size_t size;
} given;

/* Two series over the steps in "noise", from the step `first` on. */
static void make_series(sample *data, size_t first) {
    for (size_t i = 0; i < data->rows; i++) {
        data->colour[i] = i % 2 ? "red" : "blue";
        data->noise[i] = (double)first + floor((double)i / 2);
    }
}

static const learner_case SERIES_CASE = {"series",
                                         QUICK_BOOST "series=colour\ntime=noise\nhorizon=2\n"};

static const learner_case EVENTS_CASE = {
    "events", QUICK_BOOST "entity=colour\ntime=noise\nlabel_delay=3\nkey=b\n", 2};
static const learner_case TEXT_CASE = {"text", QUICK_BOOST "text=colour\n", 3};

static int set_up(void **state) {
    const learner_case *learner = *state;
    given.data = sample_new(55, learner->classes, 1);
    given.batch = sample_new(55, learner->classes, 2);
    given.few = sample_new(2, learner->classes, 3);
    if (learner == &SERIES_CASE || learner == &EVENTS_CASE) {
        make_series(given.data, 0);
        make_series(given.batch, 28);
        make_series(given.few, 28);
    }
    given.batch->colour[0] = "pink";
    given.batch->label[0] = "new";
    given.settings = settings_of(learner->settings);
    assert_ok(kf_settings_parse(given.settings, TINY, &last_error));
    if (learner->classes)
        assert_ok(kf_settings_set(given.settings, "class_weight", "c1=2", &last_error));
    assert_ok(
        kf_train(given.data->table, NULL, given.settings, &ALONE, &given.model, NULL, &last_error));
    assert_ok(kf_model_to_bytes(given.model, &given.bytes, &given.size, &last_error));
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    kf_model *original;
    assert_ok(kf_model_from_bytes(given.bytes, given.size, &original, &last_error));
    assert_true(same_bytes(original, given.model));
    kf_model_free(original);
    kf_free(given.bytes);
    kf_model_free(given.model);
    kf_settings_free(given.settings);
    sample_free(given.few);
    sample_free(given.batch);
    sample_free(given.data);
    return 0;
}

typedef kf_status fallible(kf_model **model, char **text);

static void fail_every(long stride, fallible *call) {
    for (long turn = 0;; turn += stride) {
        long blocks = live_blocks;
        kf_model *model = NULL;
        char *text = NULL;
        countdown = turn;
        armed = true;
        kf_status status = call(&model, &text);
        armed = false;
        bool gave_nothing = !model && !text;
        kf_model_free(model);
        kf_free(text);
        if (live_blocks != blocks)
            fail_msg("failing allocation %ld leaks %ld blocks", turn, live_blocks - blocks);
        if (countdown >= 0) {
            assert_ok(status);
            assert_true(turn > 0);
            return;
        }
        if (status != KF_NO_MEMORY || last_error.status != KF_NO_MEMORY || !gave_nothing)
            fail_msg("failing allocation %ld gives status %d", turn, status);
    }
}

static void fail_each_allocation(fallible *call) {
    fail_every(1, call);
}

static kf_status train(kf_model **model, char **report) {
    return kf_train(given.data->table, NULL, given.settings, &ALONE, model, report, &last_error);
}

static kf_status update(kf_model **model, char **report) {
    kf_update_options options = {sizeof options, given.settings, given.data->table, .force = true};
    return kf_update(given.model, given.batch->table, &options, &ALONE, model, report, &last_error);
}

/* The second batch meets a fast layer and a pending row, which the flush then learns. */
static kf_status learn_rows_and_flush(kf_model **model, char **report) {
    static const double NUMBERS[4];
    kf_update_options flush = {.size = sizeof flush, .flush = true};
    kf_model *first = NULL, *second = NULL;
    kf_status status =
        kf_learn_row(given.model, NUMBERS, NULL, 4, 0,
                     kf_model_outputs(given.model) > 1 ? "c0" : NULL, &ALONE, &first, &last_error);
    kf_update_options forced = {.size = sizeof forced, .force = true};
    if (status == KF_OK)
        status = kf_update(first, given.few->table, &forced, &ALONE, &second, NULL, &last_error);
    if (status == KF_OK)
        status = kf_update(second, NULL, &flush, &ALONE, model, report, &last_error);
    kf_model_free(first);
    kf_model_free(second);
    return status;
}

static kf_status load_and_describe(kf_model **model, char **json) {
    KF_TRY(kf_model_from_bytes(given.bytes, given.size, model, &last_error));
    kf_status status = kf_model_describe(*model, json, &last_error);
    kf_model_free(*model);
    *model = NULL;
    return status;
}

static kf_status predict_and_score(kf_model **model, char **report) {
    (void)model;
    double out[3 * 55];
    kf_workspace *workspace;
    kf_scorer *scorer;
    KF_TRY(kf_workspace_new(given.model, &workspace, &last_error));
    kf_workspace_free(workspace);
    KF_TRY(kf_predict(given.model, given.batch->table, NULL, &ALONE, out, sizeof out / sizeof *out,
                      &last_error));
    KF_TRY(kf_scorer_new(given.model, &scorer, &last_error));
    kf_status status = kf_scorer_add(scorer, given.batch->table, &ALONE, &last_error);
    if (status == KF_OK)
        status = kf_scorer_report(scorer, report, &last_error);
    kf_scorer_free(scorer);
    return status;
}

static kf_status backtest(kf_model **model, char **report) {
    (void)model;
    kf_replay replay = {sizeof replay, .batches = 2, .test = given.batch->table};
    return kf_backtest(given.data->table, &replay, given.settings, &ALONE, report, &last_error);
}

static kf_status merge(kf_model **model, char **report) {
    const kf_model *models[] = {given.model, given.model};
    return kf_merge(models, 2, &ALONE, model, report, &last_error);
}

static kf_status explain(kf_model **model, char **report) {
    (void)model;
    double out[3 * 55];
    kf_explain_options options = {sizeof options, given.model};
    if (kf_predict_interval(given.model, given.batch->table, 0.9, &ALONE, out,
                            sizeof out / sizeof *out, &last_error) == KF_NO_MEMORY)
        return KF_NO_MEMORY;
    KF_TRY(kf_new_categories(given.model, given.batch->table, &ALONE, report, &last_error));
    kf_free(*report);
    *report = NULL;
    return kf_explain(given.model, given.few->table, &options, &ALONE, report, &last_error);
}

static kf_status export_twice(kf_model **model, char **text) {
    (void)model;
    void *bytes;
    KF_TRY(kf_export(given.model, "graph", &bytes, NULL, &last_error));
    kf_free(bytes);
    kf_status status = kf_export(given.model, "c", &bytes, NULL, &last_error);
    *text = bytes;
    return status;
}

static void in_training(void **state) {
    (void)state;
    fail_each_allocation(train);
}

static void in_an_update(void **state) {
    (void)state;
    for (size_t i = 0; i < given.batch->rows; i++)
        given.batch->noise[i] = NAN;
    fail_each_allocation(update);
    fail_each_allocation(learn_rows_and_flush);
}

static void in_loading_and_predicting(void **state) {
    (void)state;
    fail_each_allocation(load_and_describe);
    fail_each_allocation(predict_and_score);
}

static void in_a_backtest_or_a_merge(void **state) {
    (void)state;
    char *json = described(given.model);
    fail_each_allocation(number_at(json, "memory_bytes") > 0 ? merge : backtest);
    kf_free(json);
}

static void in_explaining_and_exporting(void **state) {
    const learner_case *learner = *state;
    fail_each_allocation(explain);
    if (!strstr(learner->name, "learnpp"))
        fail_each_allocation(export_twice);
}

static kf_status forecast_and_explain(kf_model **model, char **report) {
    (void)model;
    kf_spread spread = {sizeof spread, (double[]){0.9}, 1, (double[]){0.2}, 1};
    kf_forecast_options options = {sizeof options, 0, given.batch->table, &spread, 3};
    kf_forecasts *forecasts;
    KF_TRY(kf_forecast(given.model, &options, &ALONE, &forecasts, &last_error));
    kf_forecasts_free(forecasts);
    return kf_explain(given.model, given.few->table, NULL, &ALONE, report, &last_error);
}

static kf_status roll_origins(kf_model **model, char **report) {
    (void)model;
    kf_replay replay = {sizeof replay, .batches = 1, .horizon = 2};
    return kf_backtest(given.data->table, &replay, given.settings, &ALONE, report, &last_error);
}

/* The settings cannot make a history model tiny, so most of its learning is passed over. */
static void with_series(void **state) {
    (void)state;
    fail_each_allocation(load_and_describe);
    fail_each_allocation(forecast_and_explain);
    fail_each_allocation(export_twice);
    fail_every(31, train);
    fail_every(31, update);
    fail_every(31, merge);
    fail_every(61, roll_origins);
}

static kf_status watch_and_export(kf_model **model, char **report) {
    (void)model;
    kf_reason reasons[2];
    void *bytes;
    KF_TRY(kf_reasons(given.model, given.few->table, 1, &ALONE, reasons, 2, &last_error));
    KF_TRY(kf_export(given.model, "c", &bytes, NULL, &last_error));
    kf_free(bytes);
    return kf_monitor(given.model, given.batch->table, &ALONE, report, &last_error);
}

static void with_derived_features(void **state) {
    (void)state;
    given.batch->label[0] = given.data->label[0];
    fail_each_allocation(load_and_describe);
    fail_each_allocation(predict_and_score);
    fail_each_allocation(watch_and_export);
    fail_each_allocation(train);
    fail_each_allocation(update);
    fail_every(3, merge);
}

#define WITH_MODEL(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
    struct CMUnitTest tests[] = {
        WITH_MODEL(in_training),
        WITH_MODEL(in_an_update),
        WITH_MODEL(in_loading_and_predicting),
        WITH_MODEL(in_a_backtest_or_a_merge),
        WITH_MODEL(in_explaining_and_exporting),
    };
    const struct CMUnitTest others[] = {
        cmocka_unit_test_prestate_setup_teardown(with_series, set_up, tear_down,
                                                 (void *)&SERIES_CASE),
        cmocka_unit_test_prestate_setup_teardown(with_derived_features, set_up, tear_down,
                                                 (void *)&EVENTS_CASE),
        cmocka_unit_test_prestate_setup_teardown(with_derived_features, set_up, tear_down,
                                                 (void *)&TEXT_CASE)};
    return run_for_each_learner(tests, sizeof tests / sizeof *tests) +
           cmocka_run_group_tests(others, NULL, NULL);
}
