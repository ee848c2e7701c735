#include "store/files.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

enum { MOST_ATTEMPTS = 1000, RETRY_MILLISECONDS = 10 };

void kf_error_from_errno(kf_error *error, const char *verb, const char *path) {
    int cause = errno;
    // NOLINTNEXTLINE(concurrency-mt-unsafe): the text of a known errno is constant.
    kf_error_start(error, KF_IO_ERROR, "cannot %s %s: %s", verb, path, strerror(cause));
    if (error)
        error->system_error = cause;
}

/* These small steps return false with errno set. */

static bool join(char *out, const char *head, size_t head_length, const char *tail) {
    if (head_length + strlen(tail) >= KF_PATH_BYTES) {
        errno = ENAMETOOLONG;
        return false;
    }
    memmove(out, head, head_length);
    memcpy(out + head_length, tail, strlen(tail) + 1);
    return true;
}

static bool with_suffix(char *out, const char *path, const char *suffix) {
    return join(out, path, strlen(path), suffix);
}

static bool commit(const char *temporary, const char *path) {
    if (kf_os_rename(temporary, path))
        return true;
    int cause = errno;
    kf_os_remove(temporary);
    errno = cause;
    return false;
}

static bool replace(const char *path, const char *like, const void *bytes, size_t size) {
    char real[KF_PATH_BYTES];
    if (!kf_os_follow_links(path, real))
        return false;
    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        char name[64];
        char temporary[KF_PATH_BYTES];
        snprintf(name, sizeof name, ".keepfit-%" PRIu64 "-%d.tmp", kf_os_process_id(), attempt);
        if (join(temporary, real, kf_folder_length(real), name) &&
            kf_os_create(temporary, like, bytes, size))
            return commit(temporary, real);
        if (errno != EEXIST)
            break;
    }
    return false;
}

kf_status kf_file_replace(const char *path, const void *bytes, size_t size, kf_error *error) {
    kf_file_kind old = kf_os_stat(path).kind;
    bool written = old > KF_REGULAR_FILE
                       ? kf_os_write_through(path, bytes, size)
                       : replace(path, old == KF_NO_FILE ? NULL : path, bytes, size);
    return written ? KF_OK : kf_fail_system(error, "write", path);
}

bool kf_file_has_contents(const char *path) {
    kf_file_facts file = kf_os_stat(path);
    return file.kind == KF_REGULAR_FILE && file.size > 0;
}

/* Under the lock a temporary file needs no name of its own, so those of killed updates do not pile
 * up. */
kf_status kf_file_stage(const kf_file_lock *lock, const char *path, const void *bytes, size_t size,
                        kf_error *error, kf_staged_file *staged) {
    if (!with_suffix(staged->path, path, "") ||
        !with_suffix(staged->temporary, path, ".keepfit-tmp"))
        return kf_fail_system(error, "write", path);
    kf_os_remove(staged->temporary);
    return kf_os_create(staged->temporary, lock->path, bytes, size)
               ? KF_OK
               : kf_fail_system(error, "write", path);
}

kf_status kf_file_commit(const kf_staged_file *staged, kf_status so_far, kf_error *error) {
    if (so_far != KF_OK) {
        kf_os_remove(staged->temporary);
        return so_far;
    }
    return commit(staged->temporary, staged->path) ? KF_OK
                                                   : kf_fail_system(error, "write", staged->path);
}

kf_status kf_file_beside(const kf_file_lock *lock, const char *suffix, kf_error *error,
                         char *path) {
    return with_suffix(path, lock->path, suffix)
               ? KF_OK
               : kf_fail_system(error, "write beside", lock->path);
}

/* The lock is tried again and again, and never waited for, so that the caller can cancel. */
static kf_status await_lock(int file, const char *path, kf_job *job) {
    while (!kf_os_try_lock(file)) {
        if (errno != EAGAIN)
            return kf_fail_system(job->error, "lock", path);
        KF_TRY(kf_progress(job, "waiting for another update", 0));
        kf_sleep(RETRY_MILLISECONDS);
    }
    return KF_OK;
}

kf_status kf_file_lock_take(const char *path, kf_job *job, kf_file_lock *lock) {
    char name[KF_PATH_BYTES];
    kf_file_kind kind = kf_os_stat(path).kind;
    if (kind == KF_NO_FILE || !kf_os_follow_links(path, lock->path) ||
        !with_suffix(name, lock->path, ".lock"))
        return kf_fail_system(job->error, "open", path);
    if (kind != KF_REGULAR_FILE) {
        errno = kind == KF_FOLDER ? EISDIR : EINVAL;
        return kf_fail_system(job->error, "replace", path);
    }
    lock->descriptor = kf_os_open_lock(name, lock->path);
    if (lock->descriptor < 0)
        return kf_fail_system(job->error, "create", name);
    kf_status status = await_lock(lock->descriptor, name, job);
    if (status != KF_OK)
        kf_os_close(lock->descriptor);
    return status;
}

/* The lock file stays, since removing it would let two callers lock two different files. */
void kf_file_lock_release(const kf_file_lock *lock) {
    kf_os_unlock(lock->descriptor);
    kf_os_close(lock->descriptor);
}
