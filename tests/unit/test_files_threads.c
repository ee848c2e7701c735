/* A model file is the old one or the new one, whole, whatever happens. */
#include <dirent.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "model/model.h"
#include "store/files.h"
#include "support/support.h"

enum { ROWS = 60, WRITERS = 4 };

/* The model, its lock, its previous version, its folder of versions and its log. */
enum { FILES_AFTER_UPDATE = 4 };

static const kf_update_options FORCED = {sizeof FORCED, .force = true};

/* Each test runs in a folder of its own, in which "m" holds the model. */
static char folder[32];
static sample *batch;
static kf_model *model;

/* Counts the files, and on request removes them and what folders hold. */
// NOLINTNEXTLINE(misc-no-recursion)
static size_t sweep(bool removes) {
    size_t count = 0;
    DIR *listing = opendir(".");
    assert_non_null(listing);
    for (struct dirent *entry; (entry = readdir(listing));) {
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        if (removes && strstr(entry->d_name, ".versions") && chdir(entry->d_name) == 0) {
            sweep(true);
            assert_int_equal(chdir(".."), 0);
        }
        count += !removes || remove(entry->d_name) == 0;
    }
    closedir(listing);
    return count;
}

static int set_up(void **state) {
    (void)state;
    snprintf(folder, sizeof folder, P_tmpdir "/keepfit-XXXXXX");
    assert_true(mkdtemp(folder) && chdir(folder) == 0);
    sample *data = sample_new(ROWS, 0, 1);
    batch = sample_new(ROWS, 0, 2);
    model = trained(data->table, QUICK_DUAL, NULL);
    sample_free(data);
    assert_ok(kf_model_save(model, "m", &last_error));
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    kf_model_free(model);
    sample_free(batch);
    sweep(true);
    return chdir("/") || rmdir(folder);
}

static uint64_t batches_in(const char *path) {
    kf_model *loaded;
    assert_ok(kf_model_load(path, &loaded, &last_error));
    uint64_t batches = loaded->ledger.batches_seen;
    kf_model_free(loaded);
    return batches;
}

static mode_t mode_of(const char *path) {
    struct stat file;
    assert_int_equal(lstat(path, &file), 0);
    return file.st_mode;
}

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

static void *update_file(void *status) {
    *(kf_status *)status = kf_update_file("m", batch->table, &FORCED, NULL, NULL, NULL);
    return NULL;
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

#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_FOLDER(an_update_leaves_the_previous_version),
        IN_FOLDER(a_dry_run_or_a_refusal_writes_nothing),
        IN_FOLDER(links_and_permissions_are_kept),
        IN_FOLDER(a_pipe_is_written_to_and_not_replaced),
        IN_FOLDER(a_missing_file_or_folder_is_named),
        IN_FOLDER(a_failed_write_loses_nothing),
        IN_FOLDER(a_kill_at_any_moment_leaves_a_whole_model),
        IN_FOLDER(updates_at_once_all_take_effect),
        IN_FOLDER(the_wait_for_the_lock_can_be_cancelled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
