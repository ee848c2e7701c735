/* Model files among links, pipes, full disks and other processes. */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "model_folder.h"

static mode_t mode_of(const char *path) {
    struct stat file;
    assert_int_equal(lstat(path, &file), 0);
    return file.st_mode;
}

static void links_and_permissions_are_kept(void **state) {
    (void)state;
    assert_true(chmod("m", 0640) == 0 && symlink("m", "link") == 0);
    assert_ok(kf_update_file("link", batch->table, NULL, NULL, NULL, &last_error));
    assert_int_equal(batches_in("m"), 2);
    assert_int_equal(mode_of("m.versions/1.kf") & 0777, 0640);
    assert_ok(kf_model_save(model, "./link", &last_error));
    assert_int_equal(batches_in("m"), 1);
    assert_true(S_ISLNK(mode_of("link")) && (mode_of("m") & 0777) == 0640);

    assert_true(symlink("later", "dangling") == 0 && symlink("loop", "loop") == 0);
    assert_ok(kf_model_save(model, "dangling", &last_error));
    assert_true(S_ISREG(mode_of("later")));
    assert_fails(kf_model_save(model, "loop", &last_error), KF_IO_ERROR, "loop");
}

static void *save_to_pipe(void *status) {
    *(kf_status *)status = kf_model_save(model, "pipe", NULL);
    return NULL;
}

static void a_pipe_is_written_to_and_not_replaced(void **state) {
    (void)state;
    pthread_t thread;
    kf_status status;
    assert_int_equal(mkfifo("pipe", 0600), 0);
    assert_int_equal(pthread_create(&thread, NULL, save_to_pipe, &status), 0);
    assert_int_equal(batches_in("pipe"), 1);
    pthread_join(thread, NULL);
    assert_true(status == KF_OK && S_ISFIFO(mode_of("pipe")));
}

static void a_failed_write_loses_nothing(void **state) {
    (void)state;
    assert_ok(kf_update_file("m", batch->table, NULL, NULL, NULL, &last_error));
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){500, usual.rlim_max});
    char *report;
    kf_status saving = kf_model_save(model, "m", NULL);
    kf_status updating = kf_update_file("m", batch->table, &FORCED, NULL, &report, &last_error);
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_true(saving == KF_IO_ERROR && updating == KF_IO_ERROR);
    assert_int_equal(last_error.system_error, EFBIG);
    assert_null(report);
    assert_true(batches_in("m") == 2 && batches_in("m.versions/1.kf") == 1 &&
                sweep(false) == FILES_AFTER_UPDATE);
}

static void a_kill_at_any_moment_leaves_a_whole_model(void **state) {
    (void)state;
    kf_run alone = {sizeof alone, .threads = 1};
    uint64_t batches = 1;
    for (long round = 0; round < 30 || batches < 3; round++) {
        pid_t child = fork();
        assert_true(child >= 0);
        while (child == 0)
            if (kf_update_file("m", batch->table, &FORCED, &alone, NULL, NULL) != KF_OK)
                _exit(1);
        nanosleep(&(struct timespec){.tv_nsec = 370000 * round}, NULL);
        int how = -1;
        assert_true(kill(child, SIGKILL) == 0 && waitpid(child, &how, 0) == child);
        assert_true(WIFSIGNALED(how) && batches_in("m") >= batches);
        batches = batches_in("m");
        char latest[64];
        snprintf(latest, sizeof latest, "m.versions/%d.kf", (int)batches - 1);
        assert_true(batches == 1 || batches_in(latest) + 1 == batches);
    }
    assert_ok(kf_update_file("m", batch->table, &FORCED, NULL, NULL, &last_error));
    assert_int_equal(sweep(false), FILES_AFTER_UPDATE);
}

static void updates_at_once_all_take_effect(void **state) {
    (void)state;
    pthread_t threads[WRITERS];
    kf_status statuses[WRITERS];
    pid_t child = fork();
    if (child == 0) {
        update_file(statuses);
        _exit(statuses[0] != KF_OK);
    }
    for (size_t i = 0; i < WRITERS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, update_file, &statuses[i]), 0);
    for (size_t i = 0; i < WRITERS; i++)
        assert_true(pthread_join(threads[i], NULL) == 0 && statuses[i] == KF_OK);
    int how = -1;
    assert_true(waitpid(child, &how, 0) == child && how == 0);
    assert_int_equal(batches_in("m"), 2 + WRITERS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_FOLDER(links_and_permissions_are_kept),
        IN_FOLDER(a_pipe_is_written_to_and_not_replaced),
        IN_FOLDER(a_failed_write_loses_nothing),
        IN_FOLDER(a_kill_at_any_moment_leaves_a_whole_model),
        IN_FOLDER(updates_at_once_all_take_effect),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
