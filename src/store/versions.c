#include "store/versions.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

static void note_version(void *numbers, const char *name) {
    size_t digits = strspn(name, "0123456789");
    if (digits > 0 && digits <= MOST_DIGITS && *name != '0' && strcmp(name + digits, ".kf") == 0)
        kf_write_u64(numbers, strtoull(name, NULL, 10));
}

static int by_number(const void *a, const void *b) {
    uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;
    return (x > y) - (x < y);
}

static kf_status list(kf_versions *versions, kf_error *error) {
    kf_writer numbers = {0};
    kf_status status = kf_os_list(versions->folder, note_version, &numbers) || errno == ENOENT
                           ? KF_OK
                           : kf_fail_system(error, "read", versions->folder);
    versions->files = numbers.size / sizeof(uint64_t);
    versions->number = kf_copy(&versions->arena, numbers.bytes, versions->files, sizeof(uint64_t));
    versions->arena.failed |= numbers.failed;
    kf_writer_free(&numbers);
    KF_TRY(status);
    KF_TRY(kf_arena_check(&versions->arena, error));
    qsort(versions->number, versions->files, sizeof(uint64_t), by_number);
    return KF_OK;
}

static bool are_equal(const kf_writer *a, const kf_writer *b) {
    return a->size == b->size && memcmp(a->bytes, b->bytes, a->size) == 0;
}

/* A version that is damaged is simply not equal, but one that cannot be read might be. */
static kf_status compare(const char *path, const kf_file_format *format, const kf_writer *current,
                         kf_error *error, bool *equal) {
    *equal = false;
    if (kf_os_stat(path).size != current->size)
        return KF_OK;
    kf_writer contents = {0};
    kf_status status = kf_container_read(path, format, &contents, error);
    *equal = status == KF_OK && are_equal(&contents, current);
    kf_writer_free(&contents);
    return status == KF_BAD_MODEL ? KF_OK : status;
}

bool kf_versions_exist(const char *path) {
    char real[KF_PATH_BYTES];
    char folder[KF_PATH_BYTES + sizeof SUFFIX];
    return kf_os_follow_links(path, real) &&
           snprintf(folder, sizeof folder, "%s%s", real, SUFFIX) > 0 &&
           kf_os_stat(folder).kind != KF_NO_FILE;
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
        if (!kf_os_remove(path.text) && errno != ENOENT)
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
        else if (!kf_os_remove(path.text))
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
    if (!kf_os_make_folder(versions->folder, versions->lock->path))
        return kf_fail_system(error, "create", versions->folder);
    for (size_t i = 0; i < versions->count; i++)
        kf_os_follow_access(path_of(versions, versions->number[i]).text, versions->lock->path);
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
        kf_os_remove(path_of(versions, versions->number[i]).text);
    return KF_OK;
}

kf_status kf_versions_go_back(kf_versions *versions, const kf_writer *earlier, size_t steps,
                              kf_error *error) {
    KF_TRY(write_whole(versions->lock, versions->lock->path, earlier, error));
    versions->count -= steps;
    drop_stale(versions, NULL); /* any that stay are still stale */
    return KF_OK;
}
