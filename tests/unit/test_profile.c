/* The statistics behind the checks of an update: drift, signal, fingerprints and the ledger. */
#include "guards/fingerprint.h"
#include "guards/signal.h"
#include "model/model.h"
#include "support/support.h"

static const char *const TINY_MODEL = "target=y\nlearner=dual\ndual_units=2\ndual_epochs=1\n";

static void assert_drifted(const kf_model *model, sample *batch, const char *names) {
    kf_update_options options = {sizeof options, .force = true, .dry_run = true};
    kf_model *none;
    char *report;
    char expected[100];
    assert_ok(kf_update(model, batch->table, &options, NULL, &none, &report, &last_error));
    snprintf(expected, sizeof expected, "\"drifted_columns\":[%s]", names);
    assert_contains(report, expected);
    kf_free(report);
    sample_free(batch);
}

static sample *with_changed_a(double factor, double offset) {
    sample *batch = sample_new(200, 0, 2);
    for (size_t i = 0; i < batch->rows; i++)
        batch->a[i] = batch->a[i] * factor + offset;
    return batch;
}

static void a_change_of_unit_or_of_categories_is_drift(void **state) {
    (void)state;
    sample *data = sample_new(500, 0, 1);
    kf_model *model = trained(data->table, TINY_MODEL, NULL);
    assert_drifted(model, with_changed_a(100, 0), "\"a\"");
    assert_drifted(model, with_changed_a(0.01, 0), "\"a\"");
    assert_drifted(model, with_changed_a(1, 2), "\"a\"");
    assert_drifted(model, with_changed_a(1.3, 0.3), "");

    sample *batch = sample_new(200, 0, 2);
    for (size_t i = 0; i < batch->rows; i++) {
        batch->colour[i] = i % 4 ? "rouge" : batch->colour[i];
        batch->b[i] = i % 2 ? NAN : batch->b[i];
    }
    batch->a[0] = 1e4;
    assert_drifted(model, batch, "\"b\",\"colour\"");
    kf_model_free(model);
    sample_free(data);
}

static void a_steady_stream_does_not_drift_at_any_batch_size(void **state) {
    (void)state;
    sample *data = sample_new(60, 0, 1);
    kf_model *model = trained(data->table, TINY_MODEL, NULL);
    for (size_t rows = 1; rows < 45; rows++)
        assert_drifted(model, sample_new(rows, 0, 100 + rows), "");
    kf_model_free(model);
    sample_free(data);
}

static void running_statistics_equal_those_of_all_rows(void **state) {
    (void)state;
    sample *first = sample_new(30, 2, 1);
    sample *second = sample_new(70, 2, 2);
    double sum = 0;
    double squares = 0;
    for (size_t i = 0; i < 100; i++) {
        double *a = i < 30 ? &first->a[i] : &second->a[i - 30];
        double offset = (double)(i * i % 17) + (i < 30 ? 50 : 0);
        *a = 1.7e9 + offset;
        sum += offset;
        squares += offset * offset;
    }
    kf_model *model = trained(first->table, TINY_MODEL, NULL);
    kf_model *next = updated(model, second->table);
    const kf_summary *a = &next->profile.feature[0];
    assert_near(a->mean, 1.7e9 + sum / 100, 1e-5);
    assert_near(a->variance, squares / 100 - sum * sum / 1e4, 1e-3);
    assert_true(a->present == 100 && a->low == 1.7e9 && a->high == 1.7e9 + 66);
    assert_true(next->profile.target.counts[0] + next->profile.target.counts[1] == 100);
    kf_model_free(next);
    kf_model_free(model);
    sample_free(second);
    sample_free(first);
}

/* The thresholds of the check for signal rest on this. Predictions favour one class, and one of the
 * four classes is unknown to them. */
static void the_score_of_unrelated_labels_is_standard_normal(void **state) {
    (void)state;
    enum { ROWS = 80, TRIALS = 1000 };
    kf_random random = {1};
    double predicted[3 * ROWS];
    double labels[ROWS];
    for (size_t outputs = 1; outputs <= 3; outputs += 2) {
        double sum = 0;
        double squares = 0;
        for (int trial = 0; trial < TRIALS; trial++) {
            for (size_t i = 0; i < ROWS; i++) {
                labels[i] = floor(4 * pow(kf_random_uniform(&random), 2));
                predicted[3 * i] = kf_random_uniform(&random) / 4;
                predicted[3 * i + 1] = kf_random_uniform(&random) / 8;
                predicted[3 * i + 2] = 1 - predicted[3 * i] - predicted[3 * i + 1];
            }
            kf_answers answers = {{.count = ROWS, .target = labels}, predicted, outputs};
            kf_association found;
            assert_ok(kf_associate(&answers, outputs > 1, &last_error, &found));
            sum += found.score;
            squares += found.score * found.score;
        }
        assert_near(sum / TRIALS, 0, 0.1);
        assert_near(squares / TRIALS, 1, 0.15);
    }
}

static void a_fingerprint_ignores_row_order_but_not_pairing(void **state) {
    (void)state;
    sample *data = sample_new(40, 0, 1);
    kf_model *model = trained(data->table, TINY_MODEL, NULL);
    kf_job job = kf_job_start(NULL, &last_error);
    kf_rows rows;
    uint32_t order[40];
    uint64_t fingerprint;
    assert_ok(kf_schema_read(model->schema, data->table, KF_READ_LABELLED, &data->arena, NULL, &job,
                             &rows));
    kf_permutation(&(kf_random){1}, order, 40);
    rows = kf_rows_pick(&rows, order, 40, &data->arena);
    assert_ok(kf_fingerprint(model->schema, data->table, &rows, &data->arena, &job, &fingerprint,
                             &(const uint64_t *){NULL}));
    assert_true(kf_ledger_has(&model->ledger, fingerprint));

    sample_shuffle_target(data);
    rows.target = data->y;
    assert_ok(kf_fingerprint(model->schema, data->table, &rows, &data->arena, &job, &fingerprint,
                             &(const uint64_t *){NULL}));
    assert_false(kf_ledger_has(&model->ledger, fingerprint));
    kf_model_free(model);
    sample_free(data);
}

static void the_ledger_keeps_only_the_latest(void **state) {
    (void)state;
    static kf_ledger ledger;
    for (uint64_t batch = 1; batch <= 1200; batch++) {
        kf_ledger_count_batch(&ledger, 20, batch);
        kf_ledger_add_event(&ledger, (kf_event){KF_EVENT_RETRAINED});
    }
    assert_false(kf_ledger_has(&ledger, 200));
    assert_true(kf_ledger_has(&ledger, 201) && kf_ledger_has(&ledger, 1200));
    assert_int_equal(ledger.rows_seen, 24000);
    assert_int_equal(ledger.events, 100);
    assert_true(ledger.event[0].batch == 1101 && ledger.event[99].batch == 1200);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_change_of_unit_or_of_categories_is_drift),
        cmocka_unit_test(a_steady_stream_does_not_drift_at_any_batch_size),
        cmocka_unit_test(running_statistics_equal_those_of_all_rows),
        cmocka_unit_test(the_score_of_unrelated_labels_is_standard_normal),
        cmocka_unit_test(a_fingerprint_ignores_row_order_but_not_pairing),
        cmocka_unit_test(the_ledger_keeps_only_the_latest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
