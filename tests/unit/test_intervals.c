#include "intervals/histogram.h"
#include "support/support.h"

enum { TEST_ROWS = 12000 };

/* Noise of a fixed size, plus some that grows with the column "b". */
typedef struct {
    double fixed, growing;
} noise;

static const noise EVEN = {1, 0}, LOUD = {4, 0}, UNEVEN = {0.3, 1};

static sample *noisy_sample(size_t rows, noise size, uint64_t seed) {
    sample *data = sample_new(rows, 0, seed);
    kf_random random = {~seed};
    for (size_t i = 0; i < rows; i++)
        data->y[i] += (size.fixed + size.growing * data->b[i]) * kf_random_normal(&random);
    return data;
}

static kf_model *model_of(const char *settings, const char *more, size_t rows, noise size) {
    sample *data = noisy_sample(rows, size, 1), *valid = noisy_sample(rows, size, 2);
    char lines[256];
    snprintf(lines, sizeof lines, "%s%s", settings, more);
    kf_settings *parsed = settings_of(lines);
    kf_model *model;
    assert_ok(kf_train(data->table, strstr(lines, "dual") ? valid->table : NULL, parsed, NULL,
                       &model, NULL, &last_error));
    kf_settings_free(parsed);
    sample_free(data);
    sample_free(valid);
    return model;
}

/* Frees the batch, and replaces the model. */
static void learn_batch(kf_model **model, sample *batch) {
    kf_model *old = *model;
    kf_update_options options = {sizeof options, .force = 1};
    assert_ok(kf_update(old, batch->table, &options, NULL, model, NULL, &last_error));
    kf_model_free(old);
    sample_free(batch);
}

static void learn(kf_model **model, size_t rows, noise size, uint64_t seed) {
    learn_batch(model, noisy_sample(rows, size, seed));
}

static double *intervals_of(const kf_model *model, const sample *data, double level) {
    double *out = calloc(3 * data->rows, sizeof *out);
    assert_ok(
        kf_predict_interval(model, data->table, level, NULL, out, 3 * data->rows, &last_error));
    for (const double *row = out; row < out + 3 * data->rows; row += 3)
        assert_true(isfinite(row[2] - row[1]) && row[1] <= row[0] && row[0] <= row[2]);
    return out;
}

/* Of the fresh rows whose "b" lies in [low, high), out of [0, 4). */
static double coverage_between(const kf_model *model, noise size, double level, double low,
                               double high) {
    sample *data = noisy_sample(TEST_ROWS, size, 99);
    double *out = intervals_of(model, data, level), covered = 0, rows = 0;
    for (size_t i = 0; i < data->rows; i++) {
        bool counts = data->b[i] >= low && data->b[i] < high;
        rows += counts;
        covered += counts && out[3 * i + 1] <= data->y[i] && data->y[i] <= out[3 * i + 2];
    }
    free(out);
    sample_free(data);
    return covered / rows;
}

static double coverage(const kf_model *model, noise size, double level) {
    return coverage_between(model, size, level, 0, 4);
}

static void each_noise_quartile_is_covered_before_and_after_updates(void **state) {
    kf_model *model = model_of(*state, "", 3000, UNEVEN);
    for (uint64_t stage = 0; stage < 3; stage++) {
        for (int quartile = 0; quartile < 4; quartile++)
            assert_between(coverage_between(model, UNEVEN, 0.9, quartile, quartile + 1), 0.85,
                           0.95);
        learn(&model, 1000, UNEVEN, 10 + stage);
    }
    kf_model_free(model);
}

static void any_level_is_met(void **state) {
    kf_model *model = model_of(*state, "", 3000, EVEN);
    assert_near(coverage(model, EVEN, 0.2), 0.2, 0.04);
    assert_near(coverage(model, EVEN, 0.5), 0.5, 0.05);
    assert_near(coverage(model, EVEN, 0.99), 0.99, 0.008);
    assert_near(coverage(model, EVEN, 1 - 1e-9), 1, 0);
    kf_model_free(model);
}

static void intervals_follow_the_noise_up_and_down(void **state) {
    kf_model *model = model_of(*state, "", 1000, EVEN);
    assert_between(coverage(model, LOUD, 0.9), 0, 0.5);
    for (uint64_t seed = 10; seed < 13; seed++)
        learn(&model, 600, LOUD, seed);
    assert_between(coverage(model, LOUD, 0.9), 0.86, 0.96);
    for (uint64_t seed = 20; seed < 25; seed++)
        learn(&model, 600, EVEN, seed);
    assert_between(coverage(model, EVEN, 0.9), 0.85, 0.95);
    kf_model_free(model);
}

static void a_saved_model_gives_the_same_intervals_around_its_predictions(void **state) {
    kf_model *model = model_of(*state, "", 300, UNEVEN), *copy = reloaded(model);
    sample *data = noisy_sample(100, UNEVEN, 3);
    data->a[0] = NAN;
    data->b[1] = 1e300;
    data->colour[2] = "mauve";
    double *ours = intervals_of(model, data, 0.8), *theirs = intervals_of(copy, data, 0.8);
    double *plain = predictions(model, data->table);
    assert_memory_equal(ours, theirs, 3 * data->rows * sizeof *ours);
    for (size_t i = 0; i < data->rows; i++)
        assert_near(ours[3 * i], plain[i], 0);
    free(ours);
    free(theirs);
    free(plain);
    sample_free(data);
    kf_model_free(model);
    kf_model_free(copy);
}

static void batches_of_a_few_rows_add_up(void **state) {
    (void)state;
    kf_model *model = model_of(QUICK_DUAL, "dual_epochs=1\n", 1000, EVEN);
    for (uint64_t seed = 10; seed < 410; seed++)
        learn(&model, 5, UNEVEN, seed);
    assert_between(coverage(model, UNEVEN, 0.9), 0.86, 0.94);
    assert_between(coverage_between(model, UNEVEN, 0.9, 3, 4), 0.8, 0.95);
    kf_model_free(model);
}

/* Each batch is off by an amount of its own, so its errors tell less than their number suggests. */
static void a_wandering_target_is_nearly_covered_in_the_long_run(void **state) {
    (void)state;
    enum { BATCHES = 300, ROWS = 200 };
    kf_model *model = model_of(QUICK_DUAL, "dual_epochs=3\n", 1000, EVEN);
    kf_random random = {1};
    double covered = 0;
    for (uint64_t seed = 10; seed < 10 + BATCHES; seed++) {
        sample *batch = noisy_sample(ROWS, EVEN, seed);
        double shift = kf_random_normal(&random), *out = intervals_of(model, batch, 0.9);
        for (size_t i = 0; i < ROWS; i++) {
            batch->y[i] += shift;
            covered += out[3 * i + 1] <= batch->y[i] && batch->y[i] <= out[3 * i + 2];
        }
        free(out);
        learn_batch(&model, batch);
    }
    assert_between(covered / (BATCHES * ROWS), 0.85, 0.93);
    kf_model_free(model);
}

static void a_merged_model_covers_the_rows_of_its_parts(void **state) {
    (void)state;
    sample *other = noisy_sample(2000, UNEVEN, 5);
    sample_arrange(other, "cnbay");
    kf_model *parts[] = {model_of(QUICK_BOOST, "", 2000, UNEVEN),
                         trained(other->table, QUICK_BOOST, NULL)};
    kf_model *merged;
    assert_ok(kf_merge((const kf_model *const *)parts, 2, NULL, &merged, NULL, &last_error));
    assert_between(coverage_between(merged, UNEVEN, 0.9, 0, 2), 0.85, 0.95);
    assert_between(coverage_between(merged, UNEVEN, 0.9, 2, 4), 0.85, 0.95);
    kf_model_free(merged);
    kf_model_free(parts[0]);
    kf_model_free(parts[1]);
    sample_free(other);
}

static void a_target_that_was_constant_can_start_to_vary(void **state) {
    (void)state;
    sample *flat = sample_new(300, 0, 1);
    memset(flat->y, 0, flat->rows * sizeof *flat->y);
    kf_model *model = trained(flat->table, QUICK_BOOST, "task=regression\npast=forget\n");
    double *out = intervals_of(model, flat, 0.9);
    assert_near(out[2] - out[1], 0, 1e-6);
    for (uint64_t seed = 10; seed < 13; seed++)
        learn(&model, 600, EVEN, seed);
    assert_between(coverage(model, EVEN, 0.9), 0.85, 0.96);
    free(out);
    kf_model_free(model);
    sample_free(flat);
}

static void what_cannot_be_done_is_refused_with_the_reason(void **state) {
    (void)state;
    sample *values = sample_new(200, 0, 1), *classes = sample_new(200, 2, 1);
    kf_model *model = trained(values->table, QUICK_DUAL, NULL);
    kf_model *classifier = trained(classes->table, QUICK_DUAL, NULL);
    double out[600];
    assert_fails(kf_predict_interval(classifier, values->table, 0.9, NULL, out, 600, &last_error),
                 KF_UNSUPPORTED, "for regression");
    assert_fails(kf_predict_interval(model, values->table, 0.9, NULL, out, 600, &last_error),
                 KF_UNSUPPORTED, "validation rows");
    learn(&model, 200, EVEN, 2);
    assert_ok(kf_predict_interval(model, values->table, 0.9, NULL, out, 600, &last_error));
    assert_fails(kf_predict_interval(model, values->table, 0.9, NULL, out, 599, &last_error),
                 KF_BAD_ARGUMENT, "too few");
    const double levels[] = {0, 1, 90, NAN};
    for (size_t i = 0; i < 4; i++)
        assert_fails(
            kf_predict_interval(model, values->table, levels[i], NULL, out, 600, &last_error),
            KF_BAD_ARGUMENT, "between 0 and 1");
    kf_model_free(model);
    kf_model_free(classifier);
    sample_free(values);
    sample_free(classes);
}

/* The guarantee that makes the intervals conformal, where it is hardest to keep. */
static void a_range_from_few_values_holds_the_next_as_often_as_it_says(void **state) {
    (void)state;
    kf_random random = {1};
    const double shifts[] = {0, 1.5};
    for (size_t s = 0; s < 2; s++) {
        double covered = 0;
        for (int trial = 0; trial < 4000; trial++) {
            kf_histogram values = {0};
            for (int i = 0; i < 30; i++)
                kf_histogram_add(&values, shifts[s] + kf_random_normal(&random), 1);
            kf_range range = kf_histogram_range(&values, 0.8);
            double next = shifts[s] + kf_random_normal(&random);
            covered += range.low <= next && next <= range.high;
            assert_true(range.low <= 0 && range.high >= 0);
        }
        assert_between(covered / 4000, 0.79, 0.84);
    }
}

#define WITH(test, learner) \
    { #test " " #learner, test, NULL, NULL, (void *)QUICK_##learner }

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH(each_noise_quartile_is_covered_before_and_after_updates, BOOST),
        WITH(each_noise_quartile_is_covered_before_and_after_updates, DUAL),
        WITH(any_level_is_met, BOOST),
        WITH(any_level_is_met, DUAL),
        WITH(intervals_follow_the_noise_up_and_down, BOOST),
        WITH(intervals_follow_the_noise_up_and_down, DUAL),
        WITH(a_saved_model_gives_the_same_intervals_around_its_predictions, BOOST),
        WITH(a_saved_model_gives_the_same_intervals_around_its_predictions, DUAL),
        cmocka_unit_test(batches_of_a_few_rows_add_up),
        cmocka_unit_test(a_wandering_target_is_nearly_covered_in_the_long_run),
        cmocka_unit_test(a_merged_model_covers_the_rows_of_its_parts),
        cmocka_unit_test(a_target_that_was_constant_can_start_to_vary),
        cmocka_unit_test(what_cannot_be_done_is_refused_with_the_reason),
        cmocka_unit_test(a_range_from_few_values_holds_the_next_as_often_as_it_says),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
