/* The head's filter against an exact one, and the table that holds its weights. */
#include "base/random.h"
#include "head/filter.h"
#include "support/support.h"

enum { SHOPS = 3, STATES = KF_PARTS * SHOPS };

/* A Kalman filter with a full covariance. State 2 s is the lasting level of shop s, and the next is
 * its fading one. The noise is 1. */
typedef struct {
    double mean[STATES], covariance[STATES][STATES];
} exact_filter;

static void age_exactly(exact_filter *filter, double kept, double fading_variance) {
    for (size_t a = 0; a < STATES; a++) {
        filter->mean[a] *= a % 2 ? kept : 1;
        for (size_t b = 0; b < STATES; b++)
            filter->covariance[a][b] *= (a % 2 ? kept : 1) * (b % 2 ? kept : 1);
        filter->covariance[a][a] += a % 2 ? (1 - kept * kept) * fading_variance : 0;
    }
}

/* Returns the prediction from before the row. */
static double learn_exactly(exact_filter *filter, size_t shop, double fade, double target,
                            double weight) {
    double gain[STATES];
    for (size_t a = 0; a < STATES; a++)
        gain[a] = filter->covariance[a][2 * shop] + fade * filter->covariance[a][2 * shop + 1];
    double predicted = filter->mean[2 * shop] + fade * filter->mean[2 * shop + 1];
    double variance = gain[2 * shop] + fade * gain[2 * shop + 1] + 1 / weight;
    for (size_t a = 0; a < STATES; a++) {
        filter->mean[a] += gain[a] * (target - predicted) / variance;
        for (size_t b = 0; b < STATES; b++)
            filter->covariance[a][b] -= gain[a] * gain[b] / variance;
    }
    return predicted;
}

/* With one group to learn, nothing is lost by taking slots as independent. */
static void it_matches_an_exact_kalman_filter(void **state) {
    (void)state;
    const float lasting = 0.7F, fading = 0.4F, zero = 0;
    kf_arena arena = {0};
    kf_shape shape = {1, &(kf_feature){true, SHOPS}};
    kf_head *head =
        kf_head_new(&shape, (kf_basis){{KF_SQUARED, 1, .scale = 1}, .base = &zero}, &arena);
    head->levels_only = false;
    for (size_t g = 0; g < head->groups; g++) {
        bool learns = g == KF_FIRST_FEATURE_GROUP;
        head->group[g].variance[KF_FADING] = learns ? fading : 0;
        kf_head_reset_group(head, &head->group[g], learns ? lasting : 0);
    }
    exact_filter exact = {0};
    for (size_t a = 0; a < STATES; a++)
        exact.covariance[a][a] = a % 2 ? fading : lasting;
    kf_head_pass pass = kf_head_pass_new(head, &arena);
    kf_random random = {1};
    for (size_t i = 0; i < 400; i++) {
        double shop = (double)kf_random_below(&random, SHOPS);
        double target = shop + sin((double)i / 30) + kf_random_normal(&random);
        float fade = (float)kf_random_uniform(&random), weight = 0.5F + (float)(i % 3);
        kf_head_age(head, 0.97F, 1);
        age_exactly(&exact, 0.97F, fading);
        kf_head_read(head, (kf_network_row){&shop, NULL, &zero}, fade, &pass.row);
        double predicted = learn_exactly(&exact, (size_t)shop, fade, target, weight);
        assert_true(fabs(*pass.row.scores - predicted) < 1e-4);
        assert_true(kf_head_compare(head, target, &pass));
        kf_head_step(head, &pass, weight);
    }
    assert_true(exact.mean[4] > 1);
    kf_arena_free(&arena);
}

/* Each generation changes and appends a few records, and the one before it is then freed. */
static void a_copy_of_records_changes_alone_and_outlives_its_source(void **state) {
    (void)state;
    enum { FIRST = 1000, GENERATIONS = 200 };
    float expected[FIRST + GENERATIONS] = {0};
    kf_arena arena = {0};
    kf_records records = {1};
    kf_records_grow(&records, FIRST, &(float){0}, &arena);
    kf_random random = {2};
    size_t shared = 0;
    for (size_t generation = 1; generation <= GENERATIONS; generation++) {
        kf_arena next = {0};
        kf_records copy = kf_records_copy(&records, &next);
        size_t index = kf_random_below(&random, records.count);
        kf_records_grow(&copy, FIRST + generation, &(float){-1}, &next);
        *kf_record_edit(&copy, index, &next) = (float)generation;
        shared += copy.all == records.all;
        for (size_t i = 0; i < records.count; i++)
            assert_true(*kf_record(&records, i) == expected[i]);
        expected[FIRST + generation - 1] = -1;
        expected[index] = (float)generation;
        kf_arena_free(&arena);
        arena = next;
        records = copy;
    }
    assert_true(shared > GENERATIONS * 9 / 10);
    kf_arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_matches_an_exact_kalman_filter),
        cmocka_unit_test(a_copy_of_records_changes_alone_and_outlives_its_source),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
