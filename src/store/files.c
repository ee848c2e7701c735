#include "store/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "store/access.h"

enum { MOST_LINKS = 40, MOST_ATTEMPTS = 1000, RETRY_NANOSECONDS = 10 * 1000 * 1000 };

void kf_error_from_errno(kf_error *error, const char *verb, const char *path) {
    int cause = errno;
    // NOLINTNEXTLINE(concurrency-mt-unsafe): the text of a known errno is constant.
    kf_error_start(error, KF_IO_ERROR, "cannot %s %s: %s", verb, path, strerror(cause));
    if (error)
        error->system_error = cause;
}

/* These small steps return false with errno set. */

static bool join(char *out, const char *head, size_t head_length, const char *tail) {
    if (head_length + strlen(tail) >= PATH_MAX) {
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

static size_t folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash + 1 - path) : 0;
}

/* Unlike realpath, this also follows a link to a file that does not exist yet. */
static bool follow_links(const char *path, char *real) {
    if (!with_suffix(real, path, ""))
        return false;
    for (int links = 0; links < MOST_LINKS; links++) {
        char link[PATH_MAX];
        ssize_t length = readlink(real, link, sizeof link - 1);
        if (length < 0)
            return true;
        link[length] = '\0';
        if (!join(real, real, link[0] == '/' ? 0 : folder_length(real), link))
            return false;
    }
    errno = ELOOP;
    return false;
}

static bool write_all(int file, const unsigned char *bytes, size_t size) {
    while (size > 0) {
        ssize_t count = write(file, bytes, size);
        if (count < 0 && errno != EINTR)
            return false;
        if (count > 0) {
            bytes += count;
            size -= (size_t)count;
        }
    }
    return true;
}

static bool close_after(int file, bool succeeded) {
    int cause = errno;
    bool closed = close(file) == 0;
    if (!succeeded)
        errno = cause;
    return succeeded && closed;
}

static bool discard(const char *temporary) {
    int cause = errno;
    unlink(temporary);
    errno = cause;
    return false;
}

/* A file with a second name may be any other, which someone has linked here. */
static void follow_access(const kf_access *like, int file) {
    struct stat own;
    if (fstat(file, &own) == 0 && (S_ISDIR(own.st_mode) || own.st_nlink == 1))
        kf_access_grant(like, file);
}

/* Creates and syncs a file that must not exist yet, with the permissions of `like` if given. */
static bool write_new(const char *path, const kf_access *like, const void *bytes, size_t size) {
    mode_t mode = like ? like->mode & 0700 : 0666;
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (file < 0)
        return false;
    if (like)
        kf_access_grant(like, file);
    return close_after(file, write_all(file, bytes, size) && fsync(file) == 0) || discard(path);
}

/* Syncing the folder makes the rename last through a loss of power. By then the file has been
 * replaced, so a folder that cannot be synced is no reason to say that it was not. */
static bool commit(const char *temporary, const char *path) {
    if (rename(temporary, path) != 0)
        return discard(temporary);
    char name[PATH_MAX];
    int folder = join(name, path, folder_length(path), ".") ? open(name, O_RDONLY | O_CLOEXEC) : -1;
    if (folder >= 0) {
        fsync(folder);
        close(folder);
    }
    return true;
}

static bool replace(const char *path, const kf_access *like, const void *bytes, size_t size) {
    char real[PATH_MAX];
    if (!follow_links(path, real))
        return false;
    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        char name[64];
        char temporary[PATH_MAX];
        snprintf(name, sizeof name, ".keepfit-%ld-%d.tmp", (long)getpid(), attempt);
        if (join(temporary, real, folder_length(real), name) &&
            write_new(temporary, like, bytes, size))
            return commit(temporary, real);
        if (errno != EEXIST)
            break;
    }
    return false;
}

static bool write_through(const char *path, const void *bytes, size_t size) {
    int file = open(path, O_WRONLY | O_CLOEXEC);
    return file >= 0 && close_after(file, write_all(file, bytes, size));
}

kf_status kf_file_replace(const char *path, const void *bytes, size_t size, kf_error *error) {
    struct stat old;
    kf_access access;
    bool written = stat(path, &old) == 0 && !S_ISREG(old.st_mode)
                       ? write_through(path, bytes, size)
                       : replace(path, kf_access_of(path, &access) ? &access : NULL, bytes, size);
    return written ? KF_OK : kf_fail_system(error, "write", path);
}

bool kf_file_has_contents(const char *path) {
    struct stat file;
    return stat(path, &file) == 0 && S_ISREG(file.st_mode) && file.st_size > 0;
}

/* Under the lock a temporary file needs no name of its own, so those of killed updates do not pile
 * up. */
static bool stage(char *temporary, const char *path, const kf_access *like, const void *bytes,
                  size_t size) {
    if (!with_suffix(temporary, path, ".keepfit-tmp"))
        return false;
    unlink(temporary);
    return write_new(temporary, like, bytes, size);
}

kf_status kf_file_stage(const kf_file_lock *lock, const char *path, const void *bytes, size_t size,
                        kf_error *error, kf_staged_file *staged) {
    kf_access like;
    bool written = kf_access_of(lock->path, &like) && with_suffix(staged->path, path, "") &&
                   stage(staged->temporary, path, &like, bytes, size);
    return written ? KF_OK : kf_fail_system(error, "write", path);
}

kf_status kf_file_commit(const kf_staged_file *staged, kf_status so_far, kf_error *error) {
    if (so_far != KF_OK) {
        discard(staged->temporary);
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

static void follow_access_at(const kf_access *like, const char *path) {
    int file = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return;
    follow_access(like, file);
    close(file);
}

void kf_file_follow_access(const kf_file_lock *lock, const char *path) {
    kf_access like;
    if (kf_access_of(lock->path, &like))
        follow_access_at(&like, path);
}

kf_status kf_folder_make(const kf_file_lock *lock, const char *path, kf_error *error) {
    char name[PATH_MAX];
    struct stat parent;
    kf_access like;
    if (!join(name, lock->path, folder_length(lock->path), ".") || stat(name, &parent) != 0 ||
        !kf_access_of(lock->path, &like) || (mkdir(path, 0700) != 0 && errno != EEXIST))
        return kf_fail_system(error, "create", path);
    kf_access_for_folder(&like, parent.st_mode);
    follow_access_at(&like, path);
    return KF_OK;
}

/* A writer that was killed may have left half a line, which must not spoil this one. */
static bool append_line(int file, const kf_access *like, const kf_writer *line) {
    off_t size = lseek(file, 0, SEEK_END);
    unsigned char last = '\n';
    follow_access(like, file);
    if (size > 0 && pread(file, &last, 1, size - 1) != 1)
        return false;
    return write_all(file, (const unsigned char *)"\n", last != '\n') &&
           write_all(file, line->bytes, line->size) && fsync(file) == 0;
}

kf_status kf_file_append(const kf_file_lock *lock, const char *path, const kf_writer *line,
                         kf_error *error) {
    kf_access like;
    if (!kf_access_of(lock->path, &like))
        return kf_fail_system(error, "write", path);
    kf_access_for_writing(&like);
    int file = open(path, O_RDWR | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    bool written = file >= 0 && close_after(file, append_line(file, &like, line));
    return written ? KF_OK : kf_fail_system(error, "write", path);
}

/* A lock file that another user made can still be locked through a read-only descriptor. */
static int open_lock(const char *path, const kf_access *like) {
    int file = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (file >= 0)
        follow_access(like, file);
    if (file >= 0 || errno != EACCES)
        return file;
    file = open(path, O_RDONLY | O_CLOEXEC);
    errno = EACCES;
    return file;
}

/* flock belongs to the open file and not to the process, so it keeps threads apart too. It is tried
 * again and again, and never waited for, so that the caller can cancel. */
static kf_status await_lock(int file, const char *path, kf_job *job) {
    while (flock(file, LOCK_EX | LOCK_NB) != 0) {
        if (errno != EWOULDBLOCK && errno != EINTR)
            return kf_fail_system(job->error, "lock", path);
        KF_TRY(kf_progress(job, "waiting for another update", 0));
        nanosleep(&(struct timespec){.tv_nsec = RETRY_NANOSECONDS}, NULL);
    }
    return KF_OK;
}

kf_status kf_file_lock_take(const char *path, kf_job *job, kf_file_lock *lock) {
    struct stat file;
    char name[PATH_MAX];
    kf_access like;
    if (stat(path, &file) != 0 || !kf_access_of(path, &like) || !follow_links(path, lock->path) ||
        !with_suffix(name, lock->path, ".lock"))
        return kf_fail_system(job->error, "open", path);
    if (!S_ISREG(file.st_mode)) {
        errno = S_ISDIR(file.st_mode) ? EISDIR : EINVAL;
        return kf_fail_system(job->error, "replace", path);
    }
    kf_access_for_writing(&like);
    lock->descriptor = open_lock(name, &like);
    if (lock->descriptor < 0)
        return kf_fail_system(job->error, "create", name);
    kf_status status = await_lock(lock->descriptor, name, job);
    if (status != KF_OK)
        close(lock->descriptor);
    return status;
}

/* Closing alone would leave the lock with a child that was forked in the meantime. The lock file
 * stays, since removing it would let two callers lock two different files. */
void kf_file_lock_release(const kf_file_lock *lock) {
    flock(lock->descriptor, LOCK_UN);
    close(lock->descriptor);
}
