#include "store/versions.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_DIGITS = 18 };
static const char SUFFIX[] = ".versions";

static kf_version_path path_of(const kf_versions *versions, uint64_t number) {
    kf_version_path path;
    snprintf(path.text, sizeof path.text, "%s/%" PRIu64 ".kf", versions->folder, number);
    return path;
}

kf_version_path kf_version_before(const kf_versions *versions, size_t steps) {
    return path_of(versions, versions->number[versions->count - steps]);
}

static int is_version(const struct dirent *entry) {
    size_t digits = strspn(entry->d_name, "0123456789");
    return digits > 0 && digits <= MOST_DIGITS && *entry->d_name != '0' &&
           strcmp(entry->d_name + digits, ".kf") == 0;
}

static uint64_t number_of(const struct dirent *entry) {
    return strtoull(entry->d_name, NULL, 10);
}

static int by_number(const struct dirent **a, const struct dirent **b) {
    return (number_of(*a) > number_of(*b)) - (number_of(*a) < number_of(*b));
}

static kf_status list(kf_versions *versions, kf_error *error) {
    struct dirent **entries;
    int count = scandir(versions->folder, &entries, is_version, by_number);
    if (count < 0)
        return errno == ENOENT ? KF_OK : kf_fail_system(error, "read", versions->folder);
    versions->number = KF_NEW(&versions->arena, uint64_t, (size_t)count);
    for (int i = 0; i < count; i++) {
        if (versions->number)
            versions->number[versions->files++] = number_of(entries[i]);
        free(entries[i]);
    }
    free((void *)entries);
    return kf_arena_check(&versions->arena, error);
}

static bool are_equal(const kf_writer *a, const kf_writer *b) {
    return a->size == b->size && memcmp(a->bytes, b->bytes, a->size) == 0;
}

/* A version that is damaged is simply not equal, but one that cannot be read might be. */
static kf_status compare(const char *path, const kf_file_format *format, const kf_writer *current,
                         kf_error *error, bool *equal) {
    struct stat file;
    *equal = false;
    if (stat(path, &file) != 0 || (size_t)file.st_size != current->size)
        return KF_OK;
    kf_writer contents = {0};
    kf_status status = kf_container_read(path, format, &contents, error);
    *equal = status == KF_OK && are_equal(&contents, current);
    kf_writer_free(&contents);
    return status == KF_BAD_MODEL ? KF_OK : status;
}

bool kf_versions_exist(const char *path) {
    char real[PATH_MAX];
    char folder[PATH_MAX + sizeof SUFFIX];
    return realpath(path, real) && snprintf(folder, sizeof folder, "%s%s", real, SUFFIX) > 0 &&
           access(folder, F_OK) == 0;
}

kf_status kf_versions_find(const kf_file_lock *lock, const kf_file_format *format,
                           const kf_writer *current, kf_error *error, kf_versions *versions) {
    versions->lock = lock;
    versions->format = format;
    KF_TRY(kf_file_beside(lock, SUFFIX, error, versions->folder));
    KF_TRY(list(versions, error));
    for (versions->count = 0; versions->count < versions->files; versions->count++) {
        bool equal;
        KF_TRY(compare(path_of(versions, versions->number[versions->count]).text, format, current,
                       error, &equal));
        if (equal)
            break;
    }
    return KF_OK;
}

/* The latest goes first, so that what marks the others as stale goes last. */
static kf_status drop_stale(kf_versions *versions, kf_error *error) {
    for (; versions->files > versions->count; versions->files--) {
        kf_version_path path = path_of(versions, versions->number[versions->files - 1]);
        if (unlink(path.text) != 0 && errno != ENOENT)
            return kf_fail_system(error, "remove", path.text);
    }
    return KF_OK;
}

static kf_status write_whole(const kf_file_lock *lock, const char *path, const kf_writer *contents,
                             kf_error *error) {
    kf_staged_file staged;
    KF_TRY(kf_file_stage(lock, path, contents->bytes, contents->size, error, &staged));
    return kf_file_commit(&staged, KF_OK, error);
}

/* A version that is about to be the file again would make those after it look stale. */
static kf_status drop_twin(kf_versions *versions, const kf_writer *next, kf_error *error) {
    size_t left = 0;
    for (size_t i = 0; i < versions->count; i++) {
        kf_version_path path = path_of(versions, versions->number[i]);
        bool equal;
        KF_TRY(compare(path.text, versions->format, next, error, &equal));
        if (!equal)
            versions->number[left++] = versions->number[i];
        else if (unlink(path.text) != 0)
            return kf_fail_system(error, "remove", path.text);
    }
    versions->files = versions->count = left;
    return KF_OK;
}

static kf_status keep(kf_versions *versions, const kf_writer *current, const kf_writer *next,
                      size_t most, kf_error *error) {
    KF_TRY(drop_stale(versions, error));
    KF_TRY(drop_twin(versions, next, error));
    if (most == 0)
        return KF_OK;
    KF_TRY(kf_folder_make(versions->lock, versions->folder, error));
    for (size_t i = 0; i < versions->count; i++)
        kf_file_follow_access(versions->lock, path_of(versions, versions->number[i]).text);
    uint64_t number = versions->count ? versions->number[versions->count - 1] + 1 : 1;
    return write_whole(versions->lock, path_of(versions, number).text, current, error);
}

kf_status kf_versions_advance(kf_versions *versions, const kf_writer *current,
                              const kf_writer *next, size_t most, kf_error *error) {
    if (are_equal(current, next))
        return KF_OK;
    const kf_file_lock *lock = versions->lock;
    kf_staged_file staged;
    KF_TRY(kf_file_stage(lock, lock->path, next->bytes, next->size, error, &staged));
    KF_TRY(kf_file_commit(&staged, keep(versions, current, next, most, error), error));
    /* The change has taken effect, and the next will try again to remove these. */
    for (size_t i = 0; i < versions->count && versions->count - i >= most; i++)
        unlink(path_of(versions, versions->number[i]).text);
    return KF_OK;
}

kf_status kf_versions_go_back(kf_versions *versions, const kf_writer *earlier, size_t steps,
                              kf_error *error) {
    KF_TRY(write_whole(versions->lock, versions->lock->path, earlier, error));
    versions->count -= steps;
    drop_stale(versions, NULL); /* any that stay are still stale */
    return KF_OK;
}
