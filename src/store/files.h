/* Replacing a file so that, whatever happens, it holds the old bytes or the new ones, whole.
 *
 * The new bytes go to a temporary file in the same folder, which is synced and renamed. A symbolic
 * link is followed and stays a link. The file keeps its permissions and access list, and its owner
 * if allowed. */
#ifndef KF_STORE_FILES_H
#define KF_STORE_FILES_H

#include "base/bytes.h"
#include "base/job.h"
#include "system/system.h"

/* Starts a KF_IO_ERROR from errno: "cannot <verb> <path>: <reason>". */
void kf_error_from_errno(kf_error *error, const char *verb, const char *path);

static inline kf_status kf_fail_system(kf_error *error, const char *verb, const char *path) {
    kf_error_from_errno(error, verb, path);
    return KF_IO_ERROR;
}

/* A device or a pipe cannot be replaced, so it is simply written to. */
kf_status kf_file_replace(const char *path, const void *bytes, size_t size, kf_error *error);

/* Whether it is a regular file that is not empty. */
bool kf_file_has_contents(const char *path);

typedef struct {
    int descriptor;
    char path[KF_PATH_BYTES]; /* of the locked file, with links followed */
} kf_file_lock;

/* Waits until no other process or thread holds PATH.lock. The file itself must exist. */
kf_status kf_file_lock_take(const char *path, kf_job *job, kf_file_lock *lock);
void kf_file_lock_release(const kf_file_lock *lock);

/* The rest are for the holder of a lock. A file that they make has the locked file's permissions.
 */

/* The locked file's path with a suffix. `path` has room for KF_PATH_BYTES bytes. */
kf_status kf_file_beside(const kf_file_lock *lock, const char *suffix, kf_error *error, char *path);

/* New contents that are on the disk, but not yet in their place. */
typedef struct {
    char path[KF_PATH_BYTES], temporary[KF_PATH_BYTES];
} kf_staged_file;

kf_status kf_file_stage(const kf_file_lock *lock, const char *path, const void *bytes, size_t size,
                        kf_error *error, kf_staged_file *staged);

/* Puts it in its place if `so_far` is KF_OK. Else it discards it, and returns `so_far`. */
kf_status kf_file_commit(const kf_staged_file *staged, kf_status so_far, kf_error *error);

#endif
