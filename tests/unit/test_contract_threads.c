/* Results never depend on the thread count, and threads may share a model. */
#include <pthread.h>

#include "support/support.h"

enum { ROWS = 1100, READERS = 3 };

static kf_model *train_and_update(const learner_case *learner, const sample *data,
                                  const sample *batch, const kf_run *run) {
    kf_model *model;
    kf_model *next;
    assert_ok(try_training(data->table, learner->settings, "epochs=4\ndual_epochs=2\n", run, &model,
                           NULL));
    assert_ok(kf_update(model, batch->table, NULL, run, &next, NULL, &last_error));
    kf_model_free(model);
    return next;
}

static void any_thread_count_gives_the_same_file_and_predictions(void **state) {
    const learner_case *learner = *state;
    sample *data = sample_new(ROWS, learner->classes, 1);
    sample *batch = sample_new(600, learner->classes, 2);
    kf_run run = {sizeof run, .threads = 1};
    kf_model *alone = train_and_update(learner, data, batch, &run);
    size_t count = ROWS * kf_model_outputs(alone);
    double *expected = KF_NEW(&data->arena, double, count);
    assert_ok(kf_predict(alone, data->table, NULL, &run, expected, count, &last_error));
    for (run.threads = 2; run.threads <= 5; run.threads += 3) {
        kf_model *shared = train_and_update(learner, data, batch, &run);
        assert_true(same_bytes(alone, shared));
        double *out = KF_NEW(&data->arena, double, count);
        assert_ok(kf_predict(shared, data->table, NULL, &run, out, count, &last_error));
        assert_memory_equal(out, expected, count * sizeof *out);
        kf_model_free(shared);
    }
    kf_model_free(alone);
    sample_free(batch);
    sample_free(data);
}

typedef struct {
    const kf_model *model;
    const sample *data;
    const double *expected;
    bool agreed;
} reader;

static void *predict_often(void *context) {
    reader *self = context;
    double out[3 * 100];
    size_t count = self->data->rows * kf_model_outputs(self->model);
    self->agreed = true;
    for (int round = 0; round < 20; round++)
        self->agreed =
            self->agreed &&
            kf_predict(self->model, self->data->table, NULL, NULL, out, count, NULL) == KF_OK &&
            memcmp(out, self->expected, count * sizeof *out) == 0;
    return NULL;
}

static void threads_predict_during_an_update(void **state) {
    const learner_case *learner = *state;
    sample *data = sample_new(100, learner->classes, 1);
    sample *batch = sample_new(100, learner->classes, 2);
    kf_model *model = trained(data->table, learner->settings, NULL);
    double *expected = predictions(model, data->table);
    reader readers[READERS];
    pthread_t threads[READERS];
    for (size_t i = 0; i < READERS; i++) {
        readers[i] = (reader){model, data, expected};
        assert_int_equal(pthread_create(&threads[i], NULL, predict_often, &readers[i]), 0);
    }
    kf_model_free(updated(model, batch->table));
    for (size_t i = 0; i < READERS; i++) {
        pthread_join(threads[i], NULL);
        assert_true(readers[i].agreed);
    }
    free(expected);
    kf_model_free(model);
    sample_free(batch);
    sample_free(data);
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(any_thread_count_gives_the_same_file_and_predictions),
        cmocka_unit_test(threads_predict_during_an_update),
    };
    return run_for_each_learner(tests, sizeof tests / sizeof *tests);
}
