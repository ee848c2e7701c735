/* A folder with a model in it, for the tests of files. */
#ifndef KF_TESTS_MODEL_FOLDER_H
#define KF_TESTS_MODEL_FOLDER_H

#include <dirent.h>
#include <unistd.h>

#include "model/model.h"
#include "store/files.h"
#include "support/support.h"

enum { ROWS = 60, WRITERS = 4 };

/* The model, its lock, its folder of versions and its log. */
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
        count += !removes || remove(entry->d_name) == 0 || rmdir(entry->d_name) == 0;
    }
    closedir(listing);
    return count;
}

static int set_up(void **state) {
    (void)state;
    snprintf(folder, sizeof folder, "folder-%u", (unsigned)kf_os_process_id());
    assert_true(kf_os_make_folder(folder, ".") && chdir(folder) == 0);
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
    return chdir("..") || rmdir(folder);
}

static uint64_t batches_in(const char *path) {
    kf_model *loaded;
    assert_ok(kf_model_load(path, &loaded, &last_error));
    uint64_t batches = loaded->ledger.batches_seen;
    kf_model_free(loaded);
    return batches;
}

static void *update_file(void *status) {
    *(kf_status *)status = kf_update_file("m", batch->table, &FORCED, NULL, NULL, NULL);
    return NULL;
}

#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

#endif
