/* The earlier versions of a locked file, in PATH.versions/N.kf.
 *
 * Renaming the new contents to PATH is the one step that makes an update or a rollback count. One
 * that is killed before or after it leaves a version that equals PATH. That version and all later
 * ones are stale, so nothing else needs recording. */
#ifndef KF_STORE_VERSIONS_H
#define KF_STORE_VERSIONS_H

#include "store/container.h"
#include "store/files.h"

/* Starts as {0}. The caller frees `arena`. */
typedef struct {
    kf_arena arena;
    const kf_file_lock *lock;
    const kf_file_format *format;
    char folder[KF_PATH_BYTES];
    size_t count;     /* of those that are not stale */
    size_t files;     /* in all */
    uint64_t *number; /* of each, rising */
} kf_versions;

bool kf_versions_exist(const char *path);

/* `current` is what the locked file holds. */
kf_status kf_versions_find(const kf_file_lock *lock, const kf_file_format *format,
                           const kf_writer *current, kf_error *error, kf_versions *versions);

/* The file of the version so many steps back, from 1 to `count`. */
typedef struct {
    char text[KF_PATH_BYTES + 32];
} kf_version_path;
kf_version_path kf_version_before(const kf_versions *versions, size_t steps);

/* Replaces the locked file, and keeps `current` as the latest of up to `most` versions. */
kf_status kf_versions_advance(kf_versions *versions, const kf_writer *current,
                              const kf_writer *next, size_t most, kf_error *error);

/* Replaces the locked file by `earlier`, which is the version so many steps back, and drops that
 * and the later ones. */
kf_status kf_versions_go_back(kf_versions *versions, const kf_writer *earlier, size_t steps,
                              kf_error *error);

#endif
