/* A model file is the old one or the new one, whole, whatever happens. */
#include <errno.h>
#include <pthread.h>

#include "model_folder.h"

static void an_update_leaves_the_previous_version(void **state) {
    (void)state;
    assert_ok(kf_update_file("m", batch->table, NULL, NULL, NULL, &last_error));
    kf_model *expected = updated(model, batch->table);
    kf_model *files[2];
    assert_ok(kf_model_load("m", &files[0], &last_error));
    assert_ok(kf_model_load("m.versions/1.kf", &files[1], &last_error));
    assert_true(same_bytes(files[0], expected) && same_bytes(files[1], model));
    assert_int_equal(sweep(false), FILES_AFTER_UPDATE);

    assert_ok(kf_update_file("m", batch->table, NULL, NULL, NULL, &last_error));
    assert_true(batches_in("m") == 2 && batches_in("m.versions/1.kf") == 1);
    kf_model_free(files[0]);
    kf_model_free(files[1]);
    kf_model_free(expected);
}

static void a_dry_run_or_a_refusal_writes_nothing(void **state) {
    (void)state;
    kf_update_options dry = {sizeof dry, .dry_run = true};
    assert_ok(kf_update_file("m", batch->table, &dry, NULL, NULL, &last_error));
    assert_int_equal(sweep(false), 1);
    for (size_t i = 0; i < ROWS; i++)
        batch->a[i] = NAN;
    char *report;
    assert_fails(kf_update_file("m", batch->table, NULL, NULL, &report, &last_error), KF_REFUSED,
                 "wholly missing");
    assert_contains(report, "missing_column");
    assert_true(batches_in("m") == 1 && access("m.versions", F_OK) != 0);
    kf_free(report);
}

static void a_missing_file_or_folder_is_named(void **state) {
    (void)state;
    kf_model *loaded;
    assert_fails(kf_model_save(model, "no/m", &last_error), KF_IO_ERROR, "cannot write no/m");
    assert_int_equal(last_error.system_error, ENOENT);
    assert_fails(kf_model_load(".", &loaded, &last_error), KF_IO_ERROR, "directory");
    assert_fails(kf_update_file("other", batch->table, NULL, NULL, NULL, &last_error), KF_IO_ERROR,
                 "cannot open other");
    assert_int_equal(sweep(false), 1);
    assert_int_equal(truncate("m", 100), 0);
    assert_fails(kf_update_file("m", batch->table, NULL, NULL, NULL, &last_error), KF_BAD_MODEL,
                 "cannot load m: the file is truncated");
}

static int cancel_if_waiting(void *user, const char *stage, double fraction) {
    (void)user;
    (void)fraction;
    return strstr(stage, "waiting") != NULL;
}

static void the_wait_for_the_lock_can_be_cancelled(void **state) {
    (void)state;
    kf_job job = kf_job_start(NULL, &last_error);
    kf_file_lock lock;
    kf_run run = {sizeof run, .progress = cancel_if_waiting};
    assert_ok(kf_file_lock_take("m", &job, &lock));
    assert_fails(kf_update_file("m", batch->table, NULL, &run, NULL, &last_error), KF_CANCELLED,
                 "");
    kf_file_lock_release(&lock);
    assert_ok(kf_update_file("m", batch->table, NULL, &run, NULL, &last_error));
}

static void threads_take_turns_and_readers_see_whole_models(void **state) {
    (void)state;
    pthread_t threads[WRITERS];
    kf_status statuses[WRITERS];
    for (size_t i = 0; i < WRITERS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, update_file, &statuses[i]), 0);
    for (int reading = 0; reading < 20; reading++, kf_sleep(2))
        assert_in_range(batches_in("m"), 1, 1 + WRITERS);
    for (size_t i = 0; i < WRITERS; i++)
        assert_true(pthread_join(threads[i], NULL) == 0 && statuses[i] == KF_OK);
    assert_int_equal(batches_in("m"), 1 + WRITERS);
    assert_ok(kf_rollback("m", 2, NULL, NULL, &last_error));
    assert_int_equal(batches_in("m"), WRITERS - 1);
}

static void a_path_is_utf8(void **state) {
    (void)state;
    const char *path = "模型 é.kf";
    assert_ok(kf_model_save(model, path, &last_error));
    assert_int_equal(batches_in(path), 1);
    assert_true(kf_os_remove(path) && sweep(false) == 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_FOLDER(an_update_leaves_the_previous_version),
        IN_FOLDER(a_dry_run_or_a_refusal_writes_nothing),
        IN_FOLDER(a_missing_file_or_folder_is_named),
        IN_FOLDER(the_wait_for_the_lock_can_be_cancelled),
        IN_FOLDER(threads_take_turns_and_readers_see_whole_models),
        IN_FOLDER(a_path_is_utf8),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
