/* Replacing a file so that, whatever happens, it holds the old bytes or the new ones, whole.
 *
 * The new bytes go to a temporary file in the same folder, which is synced and renamed. A symbolic
 * link is followed and stays a link. The file keeps its permissions, and its owner if allowed. */
#ifndef KF_STORE_FILES_H
#define KF_STORE_FILES_H

#include <limits.h>

#include "base/bytes.h"
#include "base/job.h"

/* Starts a KF_IO_ERROR from errno: "cannot <verb> <path>: <reason>". */
void kf_error_from_errno(kf_error *error, const char *verb, const char *path);

static inline kf_status kf_fail_system(kf_error *error, const char *verb, const char *path) {
    kf_error_from_errno(error, verb, path);
    return KF_IO_ERROR;
}

/* A device or a pipe cannot be replaced, so it is simply written to. */
kf_status kf_file_replace(const char *path, const void *bytes, size_t size, kf_error *error);

typedef struct {
    int descriptor;
    char path[PATH_MAX]; /* of the locked file, with links followed */
} kf_file_lock;

/* Waits until no other process or thread holds PATH.lock. The file itself must exist. */
kf_status kf_file_lock_take(const char *path, kf_job *job, kf_file_lock *lock);
void kf_file_lock_release(const kf_file_lock *lock);

/* Replaces the locked file, and leaves its `previous` contents in PATH.prev. */
kf_status kf_file_replace_locked(const kf_file_lock *lock, const void *bytes, size_t size,
                                 const kf_writer *previous, kf_error *error);

#endif
