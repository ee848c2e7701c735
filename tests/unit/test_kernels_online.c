/* Every variant of the row-by-row kernels, against double precision. */
#include "support/mlp_twin.h"

enum { INPUTS = 5, SIGNALS = 3 };
static const kf_signal X[SIGNALS] = {{0, 0.7F}, {2, -1.3F}, {4, 2}};

/* Between them, these end in a tile of every size on the widest vectors. */
static const size_t UNITS[] = {1, 17, 33, 50, 77, 95, 100, 127, 131};
static const size_t OUTPUTS[] = {1, 3, 17};

typedef struct {
    const kf_online_kernels *kernels;
    kf_arena arena;
    kf_mlp before, net;
    twin exact; /* of `before` */
    float *hidden, *scores;
    size_t target;
} fixture;

static void check_one(void (*check)(fixture *), const kf_online_kernels *kernels, size_t units,
                      size_t outputs) {
    fixture f = {kernels, .target = outputs - 1};
    f.before = kf_mlp_new(INPUTS, units, outputs, &f.arena);
    kf_mlp_draw(&f.before, &TWIN_SETTINGS, &(kf_random){units});
    f.net = kf_mlp_copy(&f.before, &f.arena);
    f.exact = twin_of(&f.before, &f.arena);
    f.hidden = KF_NEW(&f.arena, float, f.net.layers.width);
    f.scores = KF_NEW(&f.arena, float, kf_padded(outputs));
    kernels->forward(&f.net.layers, X, SIGNALS, f.hidden, f.scores);
    twin_forward(&f.exact, X, SIGNALS);
    check(&f);
    kf_arena_free(&f.arena);
}

static void check_all(void (*check)(fixture *)) {
    for (size_t set = 0; kf_kernels_at(set); set++)
        for (size_t i = 0; i < sizeof UNITS / sizeof *UNITS; i++)
            check_one(check, kf_kernels_at(set)->online, UNITS[i], OUTPUTS[i % 3]);
}

static bool is_absent(float weight) {
    return weight == 0 && signbit(weight);
}

static void check_forward(fixture *f) {
    for (size_t j = 0; j < f->net.units; j++)
        assert_near(f->hidden[j], f->exact.hidden[j], 1e-5);
    for (size_t k = 0; k < f->net.layers.outputs; k++)
        assert_near(f->scores[k], f->exact.scores[k], 2e-5);
}

static void check_errors(fixture *f) {
    size_t outputs = f->net.layers.outputs;
    bool any = f->kernels->class_errors(f->scores, outputs, f->target, 0.45F), expected = false;
    for (size_t k = 0; k < outputs; k++) {
        double error = 1 / (1 + exp(-f->exact.scores[k])) - (k == f->target);
        expected = expected || fabs(error) > 0.45;
        assert_near(f->scores[k], fabs(error) > 0.45 ? error : 0, 1e-5);
    }
    assert_int_equal(any, expected);
    for (size_t k = 0; k < outputs; k++)
        f->scores[k] = k == f->target ? 1e20F : -1e20F;
    assert_false(f->kernels->class_errors(f->scores, outputs, f->target, 0));
}

static void check_gradient(fixture *f) {
    f->kernels->class_errors(f->scores, f->net.layers.outputs, f->target, 0);
    f->kernels->backward(&f->net.layers, X, SIGNALS, f->hidden, f->scores,
                         &(kf_rates){0.01F, 0.02F, 0.03F, 0.04F});
    for (size_t i = 0; i < kf_mlp_size(&f->net); i++) {
        double rate = twin_rate(&f->exact, &TWIN_SETTINGS, i);
        double step = rate > 0 ? rate * twin_gradient(&f->exact, X, SIGNALS, f->target, i) : 0;
        assert_near(f->net.layers.input[i], f->exact.weights[i] - step, 1e-6);
        assert_int_equal(is_absent(f->net.layers.input[i]), rate == 0);
    }
}

/* A unit that is fully on has no slope of its own, so its whole step comes from the offset. */
static void check_prime_offset(fixture *f) {
    for (size_t j = 0; j < f->net.layers.width; j++)
        f->hidden[j] = 1;
    memset(f->scores, 0, f->net.layers.outputs * sizeof(float));
    f->scores[0] = 2;
    f->kernels->backward(&f->net.layers, X, SIGNALS, f->hidden, f->scores,
                         &(kf_rates){.hidden_bias = 0.5F, .prime_offset = 0.1F});
    for (size_t j = 0; j < f->net.units; j++)
        assert_near(f->net.layers.hidden_bias[j],
                    f->before.layers.hidden_bias[j] - 0.1 * f->before.layers.output[j], 1e-6);
}

static void check_decay(fixture *f) {
    size_t size = kf_mlp_size(&f->net);
    float *anchors = KF_NEW(&f->arena, float, size);
    for (size_t i = 0; i < size; i++)
        anchors[i] = 0.5F * f->net.layers.input[i]; /* so three quarters are slow */
    f->kernels->decay(f->net.layers.input, anchors, size, &(kf_decay){0.25F, 0.9F, 0.2F});
    for (size_t i = 0; i < size; i++) {
        double slow = 0.9 * 0.75 * f->exact.weights[i], fast = 0.2 * 0.25 * f->exact.weights[i];
        assert_near(f->net.layers.input[i], slow + fast, 1e-6);
        assert_near(anchors[i], slow - 0.25 * (slow + fast), 1e-6);
    }
    f->kernels->decay(f->net.layers.input, anchors, size, &(kf_decay){0.25F, 1e-40F, 1e-40F});
    for (size_t i = 0; i < size; i++) {
        assert_true(f->net.layers.input[i] == 0 && anchors[i] == 0);
        assert_int_equal(is_absent(f->net.layers.input[i]), is_absent(f->before.layers.input[i]));
    }
}

static void forward_matches_double_precision(void **state) {
    (void)state;
    check_all(check_forward);
}

static void errors_within_the_tolerance_are_zero(void **state) {
    (void)state;
    check_all(check_errors);
}

static void a_step_follows_the_finite_differences(void **state) {
    (void)state;
    check_all(check_gradient);
}

static void the_prime_offset_moves_saturated_units(void **state) {
    (void)state;
    check_all(check_prime_offset);
}

static void decay_keeps_connections_and_leaves_no_subnormals(void **state) {
    (void)state;
    check_all(check_decay);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(forward_matches_double_precision),
        cmocka_unit_test(errors_within_the_tolerance_are_zero),
        cmocka_unit_test(a_step_follows_the_finite_differences),
        cmocka_unit_test(the_prime_offset_moves_saturated_units),
        cmocka_unit_test(decay_keeps_connections_and_leaves_no_subnormals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
