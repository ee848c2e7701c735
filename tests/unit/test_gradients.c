/* The gradient of every loss through every weight of a network, against finite differences. */
#include "metrics/loss.h"
#include "net/net.h"
#include "support/support.h"

enum { ROWS = 7, SPREAD_ROWS = 3, FEATURES = 2, UNITS = 5, MOST_OUTPUTS = 3 };

typedef struct {
    kf_arena arena;
    kf_layout layout;
    kf_loss loss;
    kf_labels labels;
    kf_pass pass;
    float *weights;
} problem;

static const uint32_t EVERY_ROW[ROWS] = {0, 1, 2, 3, 4, 5, 6};

static problem problem_of(kf_loss loss, size_t depth, const kf_kernels *kernels) {
    static const kf_axis AXES[FEATURES] = {{.slots = 5}, {.slots = 3}};
    static const float POSITIONS[ROWS * FEATURES] = {0, 1,    1, 2, 1.3F, 0, 2.5F,
                                                     2, 3.9F, 1, 4, 2,    2, 1};
    static const float TARGET[ROWS] = {0, 1, 2, 2, 0, 1, 2};
    static const float WEIGHT[ROWS] = {1, 2, 0.5F, 1, 1, 0.25F, 1};
    static const float SPREAD[ROWS * MOST_OUTPUTS] = {0.2F, 0.3F, 0.5F, 1,  0, 0,
                                                      0,    0.6F, 0.4F, -1, 2};
    bool residuals = loss.kind == KF_SQUARED && loss.outputs > 1;
    problem work = {.loss = loss,
                    .labels = {TARGET, WEIGHT, SPREAD, residuals ? ROWS : SPREAD_ROWS}};
    work.layout = kf_layout_of(kernels->batch, kf_grid_of(AXES, FEATURES, &work.arena), depth,
                               UNITS, loss.outputs);
    work.weights = KF_NEW(&work.arena, float, work.layout.size);
    kf_random random = {depth};
    for (size_t i = 0; i < work.layout.size; i++)
        work.weights[i] = (float)(0.25 * kf_random_normal(&random));
    float *memory = KF_NEW(&work.arena, float, kf_pass_floats(&work.layout, ROWS, true));
    work.pass = kf_pass_in(memory, &work.layout, ROWS, true);
    kf_pass_load(&work.pass, &work.layout, POSITIONS, NULL, ROWS);
    return work;
}

static double loss_with(problem *work, size_t weight, float nudge) {
    float scores[2 * KF_LANES] = {0};
    float before = work->weights[weight];
    work->weights[weight] += nudge;
    kf_net_add(&work->layout, work->weights, &work->pass, scores);
    work->weights[weight] = before;
    double sum = 0;
    for (size_t row = 0; row < ROWS; row++)
        sum += kf_loss_of(&work->loss, &work->labels, row, scores + row * work->loss.outputs);
    return sum;
}

static void check_every_weight(problem *work) {
    const float nudge = 0x1p-8F;
    float scores[2 * KF_LANES] = {0};
    float *gradient = KF_NEW(&work->arena, float, work->layout.size);
    kf_net_forward(&work->layout, work->weights, &work->pass, scores);
    kf_loss_gradient(&work->loss, work->layout.kernels, &work->labels, EVERY_ROW, ROWS, 1, scores);
    kf_net_backward(&work->layout, work->weights, &work->pass, scores, gradient);
    double largest = 0;
    for (size_t i = 0; i < work->layout.size; i++) {
        double slope = (loss_with(work, i, nudge) - loss_with(work, i, -nudge)) / (2 * nudge);
        assert_near(gradient[i], slope, 5e-4 + 2e-3 * fabs(slope));
        largest = fmax(largest, fabs(slope));
    }
    assert_true(largest > 0.1);
}

static void matches_finite_differences(void **state) {
    for (size_t set = 0; kf_kernels_at(set); set++)
        for (size_t depth = 1; depth <= KF_MOST_DEPTH; depth++) {
            problem work = problem_of(*(const kf_loss *)*state, depth, kf_kernels_at(set));
            check_every_weight(&work);
            kf_arena_free(&work.arena);
        }
}

#define LOSS_TEST(name, ...)                                            \
    {                                                                   \
        name, matches_finite_differences, .initial_state = &(kf_loss) { \
            __VA_ARGS__                                                 \
        }                                                               \
    }

int main(void) {
    const struct CMUnitTest tests[] = {
        LOSS_TEST("squared", KF_SQUARED, 1),
        LOSS_TEST("squared residuals of classes", KF_SQUARED, MOST_OUTPUTS),
        LOSS_TEST("poisson", KF_TWEEDIE, 1, 1),
        LOSS_TEST("tweedie", KF_TWEEDIE, 1, 1.5),
        LOSS_TEST("huber", KF_HUBER, 1, 0.7),
        LOSS_TEST("pinball", KF_PINBALL, 1, 0.8),
        LOSS_TEST("softmax", KF_SOFTMAX, MOST_OUTPUTS),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
