/* Fitting with deferred decay, against a twin that decays every weight at every row. */
#include "support/mlp_twin.h"

enum { ROWS = 20, INPUTS = 2, UNITS = 5, CLASSES = 2, EPOCHS = 25, SEED = 7 };

static kf_mlp_rows make_rows(kf_arena *arena) {
    size_t *start = KF_NEW(arena, size_t, ROWS + 1);
    kf_signal *signals = KF_NEW(arena, kf_signal, (size_t)ROWS * INPUTS);
    float *target = KF_NEW(arena, float, ROWS);
    kf_random random = {1};
    for (size_t i = 0; i < ROWS; i++) {
        start[i + 1] = start[i] + INPUTS;
        for (uint32_t j = 0; j < INPUTS; j++)
            signals[start[i] + j] = (kf_signal){j, (float)kf_random_normal(&random)};
        target[i] = signals[start[i]].value > 0 ? 1 : 0;
    }
    return (kf_mlp_rows){ROWS, start, signals, target};
}

static void step_twin(const twin *sum, double *slow, const kf_dual_settings *settings,
                      const kf_mlp_rows *rows, size_t row, double *steps) {
    size_t size = kf_mlp_size(sum->net);
    for (size_t i = 0; i < size; i++) {
        steps[i] = twin_rate(sum, settings, i);
        if (steps[i] > 0)
            steps[i] *= twin_gradient(sum, rows->signals + rows->start[row], INPUTS,
                                      (size_t)rows->target[row], i);
    }
    for (size_t i = 0; i < size; i++) {
        double fast = sum->weights[i] - slow[i];
        fast = (1 - settings->fast_decay) * fast - settings->fast_scale * steps[i];
        slow[i] = (1 - settings->decay) * slow[i] - steps[i];
        sum->weights[i] = slow[i] + fast;
    }
}

static void fit_twin(const twin *sum, double *slow, const kf_dual_settings *settings,
                     const kf_mlp_rows *rows, kf_arena *arena) {
    double *steps = KF_NEW(arena, double, kf_mlp_size(sum->net));
    uint32_t order[ROWS];
    kf_permutation(&(kf_random){0}, order, ROWS);
    kf_random random = {SEED};
    for (int epoch = 0; epoch < EPOCHS; epoch++) {
        kf_shuffle(&random, order, ROWS);
        for (size_t i = 0; i < ROWS; i++)
            step_twin(sum, slow, settings, rows, order[i], steps);
    }
}

/* How far `net` is from the twin, as a share of how far the twin has moved from `first`. */
static double departure(const kf_mlp *net, const double *exact, const kf_mlp *first) {
    double apart = 0, moved = 0;
    for (size_t i = 0; i < kf_mlp_size(net); i++) {
        apart += pow(net->layers.input[i] - exact[i], 2);
        moved += pow(first->layers.input[i] - exact[i], 2);
    }
    return sqrt(apart / moved);
}

static void compare(double decay, double fast_scale, double fast_decay, double allowed) {
    kf_arena arena = {0};
    kf_dual_settings settings = TWIN_SETTINGS;
    settings.epochs = EPOCHS;
    settings.decay = decay;
    settings.fast_scale = fast_scale;
    settings.fast_decay = fast_decay;
    kf_mlp_rows rows = make_rows(&arena);
    kf_mlp first = kf_mlp_new(INPUTS, UNITS, CLASSES, &arena);
    kf_mlp_draw(&first, &settings, &(kf_random){2});
    twin sum = twin_of(&first, &arena), slow_twin = twin_of(&first, &arena);
    fit_twin(&sum, slow_twin.weights, &settings, &rows, &arena);

    for (size_t set = 0; kf_kernels_at(set); set++) {
        kf_mlp net = kf_mlp_copy(&first, &arena), slow = kf_mlp_copy(&first, &arena);
        kf_mlp_training_set training = {kf_kernels_at(set)->online, &settings, &rows,
                                        .random = &(kf_random){SEED}};
        uint32_t order[ROWS];
        kf_permutation(&(kf_random){0}, order, ROWS);
        kf_job job = kf_job_start(NULL, &last_error);
        assert_ok(kf_mlp_fit(&net, &slow, &training, order, ROWS, &job));
        assert_between(departure(&net, sum.weights, &first), 0, allowed);
        assert_between(departure(&slow, slow_twin.weights, &first), 0, allowed);
    }
    kf_arena_free(&arena);
}

static void decay_at_every_row_is_exact(void **state) {
    (void)state;
    compare(0, 0, 0, 1e-4);
    compare(0.001, 5, 0.2, 1e-4);
    compare(0.06, 5, 0.01, 1e-4);
}

static void deferred_decay_stays_within_two_percent(void **state) {
    (void)state;
    compare(0, 17, 0.0011, 0.02);
    compare(0.0005, 5, 0.01, 0.02);
    compare(0.001, 0, 0.2, 0.02);
}

static void samples_follow_the_chances_and_no_pattern(void **state) {
    (void)state;
    enum { COUNT = 1000 };
    static double chances[COUNT];
    uint32_t chosen[COUNT];
    kf_random random = {3};
    for (size_t i = 0; i < COUNT; i++)
        chances[i] = 1;
    kf_sample_evenly(chances, COUNT, &random, chosen, COUNT);
    for (size_t i = 0; i < COUNT; i++)
        assert_int_equal(chosen[i], i);

    kf_sample_evenly(chances, COUNT, &random, chosen, COUNT / 2);
    double odd = 0;
    for (size_t i = 0; i < COUNT / 2; i++)
        odd += chosen[i] % 2;
    assert_between(odd, 200, 300);

    chances[0] = COUNT - 1;
    kf_sample_evenly(chances, COUNT, &random, chosen, COUNT);
    assert_true(chosen[COUNT / 2 - 1] == 0 && chosen[COUNT / 2] > 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(decay_at_every_row_is_exact),
        cmocka_unit_test(deferred_decay_stays_within_two_percent),
        cmocka_unit_test(samples_follow_the_chances_and_no_pattern),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
