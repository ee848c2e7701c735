/* Pending rows, and the calls that add and flush them. */
#include "memory/pending.h"
#include "support/support.h"

static double pending_in(const kf_model *model) {
    char *json = described(model);
    double rows = number_at(json, "pending_rows");
    free(json);
    return rows;
}

/* Seconds since 1970 and tiny amounts both need more than a bare float has. */
static void cells_keep_their_spread_at_any_scale(void **state) {
    (void)state;
    static const kf_feature FEATURE[] = {{0}, {0}, {true, 3}};
    static const double CELLS[] = {1.7e9, 1e-60, 2, 1.7e9 + 1, NAN, NAN, 1.7e9 + 3, 3e-60, 0};
    static const double TARGET[] = {1e50, -2e50, 3e50}, WEIGHT[] = {1, 0.5, 7};
    kf_arena arena = {0};
    kf_rows rows = kf_rows_of_matrix(CELLS, 3, 3, &arena);
    rows.target = TARGET;
    rows.weight = WEIGHT;
    kf_pending pending = kf_pending_add(&(kf_pending){0}, &rows, &(kf_shape){3, FEATURE}, &arena);
    kf_rows both = kf_pending_rows(&pending, &rows, &(kf_shape){3, FEATURE}, &(kf_grid){0}, &arena);
    assert_int_equal(both.count, 6);
    for (size_t i = 0; i < 6; i++) {
        assert_near(kf_cell(&both, i, 0), CELLS[i % 3 * 3], 1e-3);
        assert_near(kf_target(&both, i), TARGET[i % 3], 1e44);
        assert_near(kf_weight(&both, i), WEIGHT[i % 3], 0);
    }
    assert_near(kf_cell(&both, 2, 1), 3e-60, 1e-66);
    assert_near(kf_cell(&both, 0, 2), 2, 0);
    assert_true(isnan(kf_cell(&both, 1, 1)) && isnan(kf_cell(&both, 1, 2)));
    kf_arena_free(&arena);
}

static void a_model_outlives_those_whose_networks_it_shares(void **state) {
    (void)state;
    sample *data = sample_new(300, 0, 1);
    sample_arrange(data, "ya");
    kf_model *model = trained(data->table, QUICK_BOOST, NULL);
    for (size_t i = 0; i < 20; i++) {
        kf_model *old = model;
        assert_ok(
            kf_learn_row(old, data->a + i, NULL, 1, data->y[i], NULL, NULL, &model, &last_error));
        kf_model_free(old);
    }
    assert_near(pending_in(model), 20, 0);
    kf_model *copy = reloaded(model);
    assert_near(score_of(model, data->table, "rmse"), score_of(copy, data->table, "rmse"), 0);
    kf_model_free(copy);
    kf_model_free(model);
    sample_free(data);
}

static void only_a_flush_may_lack_a_batch(void **state) {
    (void)state;
    sample *data = sample_new(300, 2, 1), *batch = sample_new(20, 2, 2);
    kf_model *model = trained(data->table, QUICK_BOOST, NULL), *flushed;
    kf_update_options flush = {.size = sizeof flush, .flush = true};
    assert_fails(kf_update(model, NULL, NULL, NULL, &flushed, NULL, &last_error), KF_BAD_ARGUMENT,
                 "needs a batch");
    assert_ok(kf_update(model, NULL, &flush, NULL, &flushed, NULL, &last_error));
    assert_null(flushed);
    kf_model *waiting = updated(model, batch->table);
    assert_ok(kf_update(waiting, NULL, &flush, NULL, &flushed, NULL, &last_error));
    assert_near(pending_in(waiting), 20, 0);
    assert_near(pending_in(flushed), 0, 0);
    kf_model_free(flushed);
    kf_model_free(waiting);
    kf_model_free(model);
    sample_free(batch);
    sample_free(data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cells_keep_their_spread_at_any_scale),
        cmocka_unit_test(a_model_outlives_those_whose_networks_it_shares),
        cmocka_unit_test(only_a_flush_may_lack_a_batch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
