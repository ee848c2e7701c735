/* The summary of past rows: its budget, its clusters, and the rows drawn from it. */
#include "learners/boost/state.h"
#include "learners/predictor.h"
#include "memory/grouping.h"
#include "support/support.h"

enum { FEATURES = 3, CATEGORIES = 6 };
static const kf_feature FEATURE[FEATURES] = {{0}, {0}, {true, CATEGORIES}};

static kf_arena arena;

/* A timestamp, a number that follows it and is missing one time in five, and a category. */
static kf_rows rows_of(size_t count, size_t classes, uint64_t seed) {
    kf_random random = {seed};
    double *cells = KF_NEW(&arena, double, count *FEATURES);
    double *target = KF_NEW(&arena, double, count);
    for (size_t i = 0; i < count; i++) {
        double x = kf_random_normal(&random);
        cells[i * FEATURES] = 1.7e9 + x;
        cells[i * FEATURES + 1] = i % 5 ? 1e-30 * (x + kf_random_normal(&random)) : NAN;
        cells[i * FEATURES + 2] = (double)kf_random_below(&random, CATEGORIES);
        target[i] = classes ? (double)(i % classes) : 3 * x + 10;
    }
    kf_rows rows = kf_rows_of_matrix(cells, count, FEATURES, &arena);
    rows.target = target;
    return rows;
}

static const kf_boost_state *learn(const kf_boost_state *old, kf_rows rows, size_t classes,
                                   const char *lines, kf_notices *notices) {
    static const char *const NAMES[] = {"a", "b", "c"};
    kf_settings *settings = settings_of("effort=fast\nmax_networks=1\nepochs=1\npast=keep\n");
    assert_ok(kf_settings_parse(settings, lines, &last_error));
    static const kf_feature NUMBERS[2 * FEATURES];
    kf_shape shape = {rows.features, rows.features == FEATURES ? FEATURE : NUMBERS, classes};
    kf_fit_input input = {settings, &shape, &rows, NULL, rows.count, NAMES, notices};
    kf_job job = kf_job_start(NULL, &last_error);
    kf_outcome outcome = {0};
    const void *state;
    input.flush = true;
    assert_ok(old ? kf_boost.update(old, &input, &arena, &job, &state, &outcome)
                  : kf_boost.train(&input, &arena, &job, &state, &outcome));
    kf_arena_free(&outcome.arena);
    kf_settings_free(settings);
    return state;
}

static void clusters_hold_five_rows_and_fit_the_budget(void **state) {
    (void)state;
    static const size_t SIZES[] = {23, 1, 3, 2000, 4, 611, 1};
    const kf_boost_state *learned = NULL;
    size_t seen = 0;
    for (size_t batch = 0; batch < sizeof SIZES / sizeof *SIZES; batch++) {
        learned = learn(learned, rows_of(SIZES[batch], 3, batch), 3, "memory_bytes=5000", NULL);
        seen += SIZES[batch];
        const kf_clusters *clusters = &learned->memory.clusters;
        size_t rows = 0;
        for (size_t i = 0; i < clusters->count; i++) {
            assert_true(clusters->head[i].rows >= KF_FEWEST_IN_A_CLUSTER);
            rows += clusters->head[i].rows;
        }
        assert_int_equal(rows, seen);
        assert_near(kf_clusters_weight(clusters), (double)seen, 1e-9);
    }
    kf_writer saved = {0};
    kf_memory_save(&learned->memory, &saved);
    assert_int_equal(saved.size, kf_memory_bytes(&learned->memory));
    assert_true(saved.size <= 5000);
    /* The last row had a place until it joined its nearest cluster. */
    size_t capacity = kf_memory_capacity(5000, FEATURES);
    assert_in_range(learned->memory.clusters.count, capacity - 1, capacity);
    kf_writer_free(&saved);
}

static void a_new_class_of_few_rows_is_kept_with_a_notice(void **state) {
    (void)state;
    kf_notices notices = {0};
    const kf_boost_state *old = learn(NULL, rows_of(40, 2, 1), 2, "", &notices);
    assert_int_equal(notices.sentences.size, 0);
    const kf_clusters *clusters = &learn(old, rows_of(6, 3, 2), 3, "", &notices)->memory.clusters;
    assert_contains((const char *)notices.sentences.bytes, "class \"c\" has only 2 rows");
    size_t rows = 0;
    for (size_t i = 0; i < clusters->count; i++)
        rows += clusters->head[i].class == 2 ? clusters->head[i].rows : 0;
    assert_int_equal(rows, 2);
    kf_notices_free(&notices);
}

static kf_drawn drawn_from(const kf_boost_state *learned) {
    kf_drawn drawn;
    assert_ok(kf_memory_draw(&learned->memory, &learned->ensemble.layout.grid, 20000, 1, &arena,
                             &last_error, &drawn));
    return drawn;
}

/* With few clusters, most of each moment lies within them and has been through many merges. */
static void drawn_rows_have_the_moments_of_the_past(void **state) {
    (void)state;
    const kf_boost_state *learned = NULL;
    for (size_t batch = 0; batch < 4; batch++)
        learned = learn(learned, rows_of(2000, 0, batch), 0, "memory_bytes=300", NULL);
    assert_between((double)learned->memory.clusters.count, 1, 3);
    kf_drawn drawn = drawn_from(learned);
    enum { X, XX, XY, XZ, MISSING, KNOWN_CATEGORY, MOMENTS };
    double moment[MOMENTS] = {0};
    for (size_t i = 0; i < drawn.count; i++) {
        const double *cell = drawn.cells + i * FEATURES;
        double x = cell[0] - 1.7e9;
        double own[MOMENTS] = {x,
                               x * x,
                               x * (drawn.target[i] - 10),
                               isnan(cell[1]) ? 0 : x * cell[1] * 1e30,
                               isnan(cell[1]) != 0,
                               cell[2] < CATEGORIES};
        for (size_t m = 0; m < MOMENTS; m++)
            moment[m] += own[m] * drawn.weight[i] / 8000;
    }
    assert_near(moment[X], 0, 0.05);
    assert_near(moment[XX], 1, 0.08);
    assert_near(moment[XY], 3, 0.25);
    assert_near(moment[XZ], 0.8, 0.12);
    assert_near(moment[MISSING], 0.2, 0.02);
    assert_near(moment[KNOWN_CATEGORY], 1, 1e-9);
}

/* The variance of the rows drawn from one cluster of `rows` rows whose numbers have variance 1. */
static double variance_of_a_wide_cluster(uint32_t rows) {
    enum { WIDE = 40 };
    static const kf_feature NUMBERS[WIDE] = {{0}};
    kf_memory memory = kf_memory_empty(&(kf_shape){WIDE, NUMBERS, 2}, &arena);
    memory.rows_seen = rows;
    memory.clusters = kf_clusters_new(1, WIDE, &arena);
    memory.clusters.head[memory.clusters.count++] = (kf_cluster){rows, rows};
    for (size_t j = 0; j < WIDE; j++) {
        memory.coordinate[j] = (kf_coordinate){.anchored = true, .unit = 1};
        memory.domain[j] = KF_SEEN_ANYTHING;
        memory.clusters.stats[j].number.present = KF_FULL_SHARE;
        kf_set_deviation(&memory.clusters.stats[j].number, 1);
    }
    kf_drawn drawn;
    assert_ok(kf_memory_draw(&memory, &(kf_grid){0}, 1000, 1, &arena, &last_error, &drawn));
    double square = 0;
    for (size_t i = 0; i < drawn.count * WIDE; i++)
        square += drawn.cells[i] * drawn.cells[i];
    return square / (double)(drawn.count * WIDE);
}

static void a_cluster_of_few_rows_is_drawn_wider(void **state) {
    (void)state;
    assert_between(variance_of_a_wide_cluster(5), 1.1 * 6 / 4, 1.5 * 6 / 4);
    assert_near(variance_of_a_wide_cluster(10), 11.0 / 9, 0.03);
    assert_near(variance_of_a_wide_cluster(1000), 1, 0.03);
}

enum { WHOLE, MOSTLY_ZERO, FIRST_HOT, HOT = 3, FLAG = FIRST_HOT + HOT, KINDS };

static kf_rows rows_of_each_kind(size_t count, uint64_t seed) {
    kf_random random = {seed};
    double *cells = KF_NEW(&arena, double, count *KINDS), *target = KF_NEW(&arena, double, count);
    for (size_t i = 0; i < count; i++) {
        double *cell = cells + i * KINDS;
        cell[WHOLE] = (double)kf_random_below(&random, 5000);
        cell[MOSTLY_ZERO] = kf_random_below(&random, 5) ? 0 : 100 * kf_random_uniform(&random);
        cell[FIRST_HOT + kf_random_below(&random, HOT)] = 1;
        cell[FLAG] = kf_random_below(&random, 4) == 0;
        target[i] = kf_random_normal(&random);
    }
    kf_rows rows = kf_rows_of_matrix(cells, count, KINDS, &arena);
    rows.target = target;
    return rows;
}

/* So few clusters that each mixes the values of every column. */
static void drawn_cells_have_values_that_their_columns_can_have(void **state) {
    (void)state;
    const kf_boost_state *learned = NULL;
    for (size_t batch = 0; batch < 2; batch++)
        learned = learn(learned, rows_of_each_kind(2000, batch), 0, "memory_bytes=400", NULL);
    kf_drawn drawn = drawn_from(learned);
    double zeros = 0, flags = 0;
    for (size_t i = 0; i < drawn.count; i++) {
        const double *cell = drawn.cells + i * KINDS;
        assert_true(cell[WHOLE] == round(cell[WHOLE]) && cell[MOSTLY_ZERO] >= 0);
        for (size_t j = FIRST_HOT; j <= FLAG; j++)
            assert_true(cell[j] == 0 || cell[j] == 1);
        assert_near(cell[FIRST_HOT] + cell[FIRST_HOT + 1] + cell[FIRST_HOT + 2], 1, 0);
        zeros += (cell[MOSTLY_ZERO] == 0) * drawn.weight[i] / 4000;
        flags += cell[FLAG] * drawn.weight[i] / 4000;
    }
    assert_near(zeros, 0.8, 0.08);
    assert_near(flags, 0.25, 0.04);
}

static void kept_rows_are_real_and_come_from_every_batch(void **state) {
    (void)state;
    kf_rows batch[2] = {rows_of(300, 0, 1), rows_of(900, 0, 2)};
    const char *lines = "memory_bytes=0\nkeep_rows=200";
    kf_drawn drawn =
        drawn_from(learn(learn(NULL, batch[0], 0, lines, NULL), batch[1], 0, lines, NULL));
    assert_int_equal(drawn.count, 200);
    double from[2] = {0};
    for (size_t i = 0; i < drawn.count; i++) {
        bool found = false;
        for (size_t b = 0; b < 2; b++)
            for (size_t row = 0; row < batch[b].count && !found; row++) {
                found = fabs(batch[b].target[row] - drawn.target[i]) < 1e-5;
                from[b] += found;
            }
        assert_near(drawn.weight[i], 6, 1e-9);
    }
    assert_near(from[0] + from[1], 200, 0);
    assert_between(from[0], 30, 70);
}

static void equal_clusters_pair_off_in_one_pass(void **state) {
    (void)state;
    enum { CLUSTERS = 200 };
    kf_clusters clusters = kf_clusters_new(CLUSTERS, 0, &arena);
    for (; clusters.count < CLUSTERS; clusters.count++)
        clusters.head[clusters.count] = (kf_cluster){5, 5};
    uint32_t leader[CLUSTERS];
    kf_job job = kf_job_start(NULL, &last_error);
    assert_ok(kf_group_in_pairs((kf_points){&clusters, KF_NEW(&arena, kf_embedding, CLUSTERS)}, 50,
                                &job, leader));
    size_t pairs = 0;
    for (size_t i = 0; i < CLUSTERS; i++)
        pairs += leader[i] != i;
    assert_int_equal(pairs, 50);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(clusters_hold_five_rows_and_fit_the_budget),
        cmocka_unit_test(a_new_class_of_few_rows_is_kept_with_a_notice),
        cmocka_unit_test(drawn_rows_have_the_moments_of_the_past),
        cmocka_unit_test(a_cluster_of_few_rows_is_drawn_wider),
        cmocka_unit_test(drawn_cells_have_values_that_their_columns_can_have),
        cmocka_unit_test(equal_clusters_pair_off_in_one_pass),
        cmocka_unit_test(kept_rows_are_real_and_come_from_every_batch),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    kf_arena_free(&arena);
    return failed;
}
