/* What is particular to the `boost` learner: its guards, its update steps, and what it forgets. */
#include "support/support.h"

enum { MOST_ROWS = 4000 };

#define SMALL "target=y\ntask=regression\neffort=fast\nchains=2\nmemory_bytes=20000\n"
#define MANN "target=y\ntask=regression\npreset=mann\nepochs=15\n"

/* y = sin(3x) + `lift` + noise, for x from `from` to `to`. */
typedef struct {
    size_t rows;
    double from, to, lift, noise;
} stretch;

static kf_arena arena;
static kf_random random_source;
static char *report;

static kf_table *table_of(stretch part) {
    double *x = KF_NEW(&arena, double, part.rows);
    double *y = KF_NEW(&arena, double, part.rows);
    for (size_t i = 0; i < part.rows; i++) {
        x[i] = part.from + (part.to - part.from) * kf_random_uniform(&random_source);
        y[i] = sin(3 * x[i]) + part.lift + part.noise * kf_random_normal(&random_source);
    }
    kf_table *table;
    assert_ok(kf_table_new(part.rows, &table, &last_error));
    add_numbers(table, "x", x);
    add_numbers(table, "y", y);
    return table;
}

static kf_model *train_on(stretch part, const char *lines) {
    kf_table *table = table_of(part);
    kf_model *model = trained(table, lines, NULL);
    kf_table_free(table);
    return model;
}

/* Replaces the model, and leaves the update's report in `report`. */
static void update_on(kf_model **model, stretch part, const char *lines) {
    kf_table *table = table_of(part);
    kf_settings *settings = settings_of(lines);
    kf_update_options options = {
        .size = sizeof options, .settings = settings, .force = 1, .flush = 1};
    kf_model *old = *model;
    kf_free(report);
    assert_ok(kf_update(old, table, &options, NULL, model, &report, &last_error));
    kf_model_free(old);
    kf_settings_free(settings);
    kf_table_free(table);
}

static double error_on(const kf_model *model, double from, double to, double lift) {
    kf_table *table = table_of((stretch){200, from, to, lift});
    double error = score_of(model, table, "rmse");
    kf_table_free(table);
    return error;
}

static double networks_in(const kf_model *model) {
    char *json = described(model);
    double networks = number_at(json, "networks");
    free(json);
    return networks;
}

static double networks_after(stretch part, const char *lines) {
    kf_model *model = train_on(part, lines);
    double networks = networks_in(model);
    kf_model_free(model);
    return networks;
}

static void boosting_stops_by_patience_or_at_a_threshold(void **state) {
    (void)state;
    stretch noise = {400, 0, 0.01, 0, 1};
    stretch clean = {400, 0, 2};
    assert_near(networks_after(noise, MANN "max_networks=30\npatience=0"), 30, 0);
    assert_between(networks_after(noise, MANN "max_networks=30"), 1, 15);
    assert_between(networks_after(clean, MANN "max_networks=30\nstop_error=0.3"), 1, 5);
    assert_between(networks_after(clean, MANN "max_networks=30"), 8, 30);
}

static void a_network_stops_before_it_learns_the_noise(void **state) {
    (void)state;
    sample *data = sample_new(200, 0, 1);
    sample_shuffle_target(data);
    const char *lines =
        "target=y\neffort=fast\nmax_networks=1\npatience=0\nepochs=300\nvalidation_share=0.3\n"
        "fast_layer=off";
    kf_model *guarded = trained(data->table, lines, "epoch_patience=5");
    kf_model *unguarded = trained(data->table, lines, "epoch_patience=0");
    sample *fresh = sample_new(1000, 0, 2);
    sample_shuffle_target(fresh);
    assert_between(score_of(guarded, fresh->table, "r2"), -0.1, 0.02);
    assert_true(score_of(unguarded, fresh->table, "r2") <
                score_of(guarded, fresh->table, "r2") - 0.1);
    kf_model_free(guarded);
    kf_model_free(unguarded);
    sample_free(data);
    sample_free(fresh);
}

static void the_papers_three_steps_can_each_be_chosen(void **state) {
    (void)state;
    kf_model *model =
        train_on((stretch){600, 0, 2, 0, 0.1}, MANN "keep_tolerance=0.5\nvalidation_share=0.3");
    update_on(&model, (stretch){600, 0, 2, 0, 0.1}, "");
    assert_contains(report, "\"action\":\"kept\"");
    double networks = networks_in(model);
    update_on(&model, (stretch){600, 0, 2, 1, 0.1}, "extend=false");
    assert_contains(report, "\"action\":\"retrained\"");
    assert_near(networks_in(model), networks, 0);
    assert_between(error_on(model, 0, 2, 1), 0, 0.15);
    update_on(&model, (stretch){600, 0, 2, 2, 0.1}, "extend=true\nretrain=false");
    assert_contains(report, "\"action\":\"extended\"");
    assert_true(networks_in(model) > networks);
    assert_between(error_on(model, 0, 2, 2), 0, 0.15);
    kf_model_free(model);
}

static void what_a_batch_does_not_show_lasts_even_without_a_memory(void **state) {
    (void)state;
    for (int remembers = 0; remembers < 2; remembers++) {
        kf_model *model =
            train_on((stretch){600, 0, 2, 0, 0.1}, remembers ? SMALL : SMALL "memory_bytes=0");
        update_on(&model, (stretch){200, 2, 3, 2, 0.1}, "");
        update_on(&model, (stretch){200, 3, 4, 2, 0.1}, "");
        assert_between(error_on(model, 3, 4, 2), 0, 0.15);
        assert_between(error_on(model, 0, 1.8, 0), 0, remembers ? 0.06 : 0.15);
        kf_model_free(model);
    }
}

static void new_rows_win_only_where_they_contradict_the_past(void **state) {
    (void)state;
    kf_model *model = train_on((stretch){2000, 0, 4, 0, 0.1}, SMALL);
    update_on(&model, (stretch){500, 0, 4, 0, 0.1}, "");
    assert_between(number_at(report, "forgotten"), 0, 0.02);
    update_on(&model, (stretch){500, 2, 4, 1, 0.1}, "");
    assert_between(number_at(report, "forgotten"), 0.4, 0.55);
    assert_between(error_on(model, 0, 1.8, 0), 0, 0.08);
    assert_between(error_on(model, 2.2, 4, 1), 0, 0.15);
    kf_model_free(model);
}

static void a_batch_counts_by_its_rows_when_the_past_is_kept(void **state) {
    (void)state;
    static const size_t ROWS[] = {1, 300, 2700};
    for (size_t i = 0; i < 3; i++) {
        kf_model *model = train_on((stretch){900, 0, 2, 0, 0.1}, SMALL "past=keep");
        update_on(&model, (stretch){ROWS[i], 0, 2, 1, 0.1}, "");
        assert_near(number_at(report, "forgotten"), 0, 0);
        assert_between(error_on(model, 0, 2, (double)ROWS[i] / (double)(ROWS[i] + 900)), 0, 0.12);
        kf_model_free(model);
    }
}

static void the_past_can_be_forgotten_everywhere(void **state) {
    (void)state;
    kf_model *model = train_on((stretch){900, 0, 2, 0, 0.1}, SMALL);
    update_on(&model, (stretch){200, 1, 2, 3, 0.1}, "past=forget");
    assert_near(number_at(report, "forgotten"), 1, 0);
    assert_between(error_on(model, 1, 2, 3), 0, 0.1);
    assert_true(error_on(model, 0, 1, 0) > 1);
    kf_model_free(model);
}

static void a_model_is_distilled_down_to_max_networks(void **state) {
    (void)state;
    kf_model *model = train_on((stretch){900, 0, 2, 0, 0.1}, SMALL "max_networks=12\npatience=0");
    assert_near(networks_in(model), 12, 0);
    update_on(&model, (stretch){100, 2, 2.2, 0, 0.1}, "max_networks=4");
    assert_contains(report, "\"distilled\":true");
    assert_between(networks_in(model), 1, 4);
    assert_between(error_on(model, 0, 2.2, 0), 0, 0.06);
    kf_model_free(model);
}

static void fast_weights_change_the_retraining_and_still_learn(void **state) {
    (void)state;
    kf_model *model = train_on((stretch){900, 0, 2, 0, 0.1}, SMALL);
    kf_model *fast = reloaded(model);
    kf_random same_rows = random_source;
    update_on(&model, (stretch){300, 2, 2.5, 0, 0.1}, "");
    double plain_after = number_at(report, "after");
    random_source = same_rows;
    update_on(&fast, (stretch){300, 2, 2.5, 0, 0.1}, "fast_scale=2");
    assert_true(number_at(report, "after") != plain_after);
    assert_between(error_on(fast, 0, 2.5, 0), 0, 0.08);
    kf_model_free(model);
    kf_model_free(fast);
}

/* Each of 100 codes has an effect of its own, which no smooth curve follows. */
static void a_jagged_column_is_learned_value_by_value(void **state) {
    (void)state;
    static double code[MOST_ROWS];
    static double y[MOST_ROWS];
    for (size_t i = 0; i < MOST_ROWS; i++) {
        code[i] = (double)(i % 100);
        y[i] = (double)(kf_seed_for(1, i % 100) % 3);
    }
    kf_table *table;
    assert_ok(kf_table_new(MOST_ROWS, &table, &last_error));
    add_numbers(table, "code", code);
    add_numbers(table, "y", y);
    kf_model *model = trained(table, SMALL, NULL);
    assert_between(score_of(model, table, "rmse"), 0, 0.03);
    kf_model_free(model);
    kf_table_free(table);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(boosting_stops_by_patience_or_at_a_threshold),
        cmocka_unit_test(a_network_stops_before_it_learns_the_noise),
        cmocka_unit_test(the_papers_three_steps_can_each_be_chosen),
        cmocka_unit_test(what_a_batch_does_not_show_lasts_even_without_a_memory),
        cmocka_unit_test(new_rows_win_only_where_they_contradict_the_past),
        cmocka_unit_test(a_batch_counts_by_its_rows_when_the_past_is_kept),
        cmocka_unit_test(the_past_can_be_forgotten_everywhere),
        cmocka_unit_test(a_model_is_distilled_down_to_max_networks),
        cmocka_unit_test(fast_weights_change_the_retraining_and_still_learn),
        cmocka_unit_test(a_jagged_column_is_learned_value_by_value),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    kf_free(report);
    kf_arena_free(&arena);
    return failed;
}
