#include "system/posix.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#ifdef __APPLE__
#include <xlocale.h>
#endif

enum { MOST_LINKS = 40, MILLISECOND = 1000 * 1000, SECOND = 1000 * MILLISECOND };

/* ---- Memory, time and numbers --------------------------------------------------------------- */

void *kf_aligned_alloc(size_t alignment, size_t size) {
    void *memory;
    return posix_memalign(&memory, alignment, size) == 0 ? memory : NULL;
}

void kf_aligned_free(void *memory) {
    free(memory);
}

double kf_monotonic_seconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / SECOND;
}

static struct timespec later_than(struct timespec time, int milliseconds) {
    long long nanoseconds = time.tv_nsec + (long long)milliseconds * MILLISECOND;
    return (struct timespec){time.tv_sec + nanoseconds / SECOND, nanoseconds % SECOND};
}

void kf_sleep(int milliseconds) {
    struct timespec span = later_than((struct timespec){0}, milliseconds);
    nanosleep(&span, NULL);
}

bool kf_utc_now(struct tm *parts) {
    return gmtime_r(&(time_t){time(NULL)}, parts) != NULL;
}

/* The C locale is built in, so asking for it allocates nothing and cannot fail. */
static locale_t enter_c_locale(void) {
    return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

static void leave_c_locale(locale_t hosts) {
    freelocale(uselocale(hosts));
}

void kf_print_real(char *text, size_t size, int digits, double value) {
    locale_t hosts = enter_c_locale();
    snprintf(text, size, "%.*g", digits, value);
    leave_c_locale(hosts);
}

double kf_scan_real(const char *text, const char **end) {
    char *stop;
    locale_t hosts = enter_c_locale();
    double value = strtod(text, &stop);
    leave_c_locale(hosts);
    *end = stop;
    return value;
}

/* ---- Threads -------------------------------------------------------------------------------- */

static void *run_thread(void *started) {
    const kf_thread *thread = started;
    thread->run(thread->context);
    return NULL;
}

bool kf_thread_start(kf_thread *thread) {
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0)
        return false;
    pthread_attr_setstacksize(&attributes, KF_STACK_BYTES);
    bool started = pthread_create(&thread->handle, &attributes, run_thread, thread) == 0;
    pthread_attr_destroy(&attributes);
    return started;
}

void kf_thread_join(kf_thread *thread) {
    pthread_join(thread->handle, NULL);
}

void kf_mutex_lock(kf_mutex *mutex) {
    pthread_mutex_lock(&mutex->lock);
}

void kf_mutex_unlock(kf_mutex *mutex) {
    pthread_mutex_unlock(&mutex->lock);
}

void kf_mutex_wait(kf_mutex *mutex, int most_milliseconds) {
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until = later_than(until, most_milliseconds);
    pthread_cond_timedwait(&mutex->condition, &mutex->lock, &until);
}

void kf_mutex_signal(kf_mutex *mutex) {
    pthread_cond_signal(&mutex->condition);
}

void kf_mutex_destroy(kf_mutex *mutex) {
    pthread_cond_destroy(&mutex->condition);
    pthread_mutex_destroy(&mutex->lock);
}

/* ---- Files ---------------------------------------------------------------------------------- */

kf_file_facts kf_os_stat(const char *path) {
    struct stat file;
    if (stat(path, &file) != 0)
        return (kf_file_facts){KF_NO_FILE};
    kf_file_kind other = S_ISDIR(file.st_mode) ? KF_FOLDER : KF_SPECIAL_FILE;
    return (kf_file_facts){S_ISREG(file.st_mode) ? KF_REGULAR_FILE : other, (uint64_t)file.st_size};
}

static bool put_at(char *path, size_t at, const char *tail) {
    errno = ENAMETOOLONG;
    return at + strlen(tail) < KF_PATH_BYTES && memcpy(path + at, tail, strlen(tail) + 1);
}

static bool folder_of(const char *path, char *folder) {
    return put_at(folder, 0, path) && put_at(folder, kf_folder_length(path), ".");
}

bool kf_os_follow_links(const char *path, char real[KF_PATH_BYTES]) {
    if (!put_at(real, 0, path))
        return false;
    for (int links = 0; links < MOST_LINKS; links++) {
        char link[KF_PATH_BYTES];
        ssize_t length = readlink(real, link, sizeof link - 1);
        if (length < 0)
            return true;
        link[length] = '\0';
        if (!put_at(real, link[0] == '/' ? 0 : kf_folder_length(real), link))
            return false;
    }
    errno = ELOOP;
    return false;
}

bool kf_os_list(const char *folder, void (*visit)(void *context, const char *name), void *context) {
    DIR *listing = opendir(folder);
    if (!listing)
        return false;
    // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread has this listing.
    for (const struct dirent *entry; errno = 0, (entry = readdir(listing)) != NULL;)
        visit(context, entry->d_name);
    int cause = errno;
    closedir(listing);
    errno = cause;
    return cause == 0;
}

int kf_os_open_to_read(const char *path) {
    return open(path, O_RDONLY | O_CLOEXEC);
}

ptrdiff_t kf_os_read(int file, void *bytes, size_t size) {
    ssize_t count;
    do
        count = read(file, bytes, size);
    while (count < 0 && errno == EINTR);
    return count;
}

void kf_os_close(int file) {
    close(file);
}

/* macOS refuses a write of 2 GB. */
static bool write_all(int file, const char *bytes, size_t size) {
    const size_t most = 1 << 30;
    while (size > 0) {
        ssize_t count = write(file, bytes, size < most ? size : most);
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

bool kf_os_write_through(const char *path, const void *bytes, size_t size) {
    int file = open(path, O_WRONLY | O_CLOEXEC);
    return file >= 0 && close_after(file, write_all(file, bytes, size));
}

/* By the time that the folder is synced the file has been replaced, so a folder that cannot be is
 * no reason to say that it was not. */
bool kf_os_rename(const char *temporary, const char *path) {
    if (rename(temporary, path) != 0)
        return false;
    char name[KF_PATH_BYTES];
    int folder = folder_of(path, name) ? kf_os_open_to_read(name) : -1;
    if (folder >= 0) {
        kf_os_sync(folder);
        close(folder);
    }
    return true;
}

bool kf_os_remove(const char *path) {
    return unlink(path) == 0;
}

uint64_t kf_os_process_id(void) {
    return (uint64_t)getpid();
}

/* ---- Permissions ---------------------------------------------------------------------------- */

typedef struct {
    const char *path;
    struct stat file; /* its mode is the one to grant */
} model_access;

static bool access_of(const char *path, mode_t more, model_access *access) {
    access->path = path;
    if (stat(path, &access->file) != 0)
        return false;
    access->file.st_mode = (mode_t)((access->file.st_mode & 07777) | more);
    return true;
}

/* Only root may give a file away, and some file systems have no permissions, so this does what it
 * can. The file should have been created for its owner alone. */
static void grant(const model_access *like, int file, bool is_folder) {
    mode_t mode = like->file.st_mode;
    bool has_group = fchown(file, like->file.st_uid, like->file.st_gid) == 0 ||
                     fchown(file, (uid_t)-1, like->file.st_gid) == 0;
    kf_mask mask = kf_os_copy_access_list(like->path, file, is_folder);
    /* The group's bits are meant for that group, or as the mask of that list. */
    bool suit = mask == KF_NO_MASK ? has_group : mask == KF_MASK_COPIED;
    fchmod(file, suit ? mode : (mode_t)((mode & ~(mode_t)S_IRWXG) | (mode & mode << 3 & S_IRWXG)));
}

/* A file with a second name may be any other, which someone has linked here. */
static void follow_access(const model_access *like, int file) {
    struct stat own;
    if (fstat(file, &own) == 0 && (S_ISDIR(own.st_mode) || own.st_nlink == 1))
        grant(like, file, S_ISDIR(own.st_mode));
}

static void follow_access_at(const model_access *like, const char *path) {
    int file = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return;
    follow_access(like, file);
    close(file);
}

bool kf_os_create(const char *path, const char *like, const void *bytes, size_t size) {
    model_access access;
    if (like && !access_of(like, 0, &access))
        return false;
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                    like ? access.file.st_mode & 0700 : 0666);
    if (file < 0)
        return false;
    if (like)
        grant(&access, file, false);
    if (close_after(file, write_all(file, bytes, size) && kf_os_sync(file)))
        return true;
    int cause = errno;
    unlink(path);
    errno = cause;
    return false;
}

void kf_os_follow_access(const char *path, const char *like) {
    model_access access;
    if (access_of(like, 0, &access))
        follow_access_at(&access, path);
}

static mode_t mode_for_folder(mode_t model, mode_t parent) {
    bool group_replaces = !(parent & S_ISVTX) && (parent & S_IWGRP);
    bool others_replace = !(parent & S_ISVTX) && (parent & S_IWOTH);
    return (mode_t)((parent & S_ISGID) | S_IRWXU |
                    kf_permissions_in_folder(model >> 3, group_replaces) << 3 |
                    kf_permissions_in_folder(model, others_replace));
}

bool kf_os_make_folder(const char *path, const char *like) {
    char name[KF_PATH_BYTES];
    struct stat parent;
    model_access access;
    if (!folder_of(like, name) || stat(name, &parent) != 0 || !access_of(like, 0, &access) ||
        (mkdir(path, 0700) != 0 && errno != EEXIST))
        return false;
    access.file.st_mode = mode_for_folder(access.file.st_mode, parent.st_mode);
    follow_access_at(&access, path);
    return true;
}

/* Its owner may write it, even if the model is read-only. */
static int open_beside(const char *path, const char *like, int flags) {
    model_access access;
    if (!access_of(like, S_IWUSR, &access))
        return -1;
    int file = open(path, flags | O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (file >= 0)
        follow_access(&access, file);
    return file;
}

static bool end_last_line(int file) {
    off_t size = lseek(file, 0, SEEK_END);
    char last = '\n';
    return (size <= 0 || pread(file, &last, 1, size - 1) == 1) &&
           write_all(file, "\n", last != '\n');
}

bool kf_os_append_line(const char *path, const char *like, const void *bytes, size_t size) {
    int file = open_beside(path, like, O_APPEND);
    return file >= 0 && close_after(file, end_last_line(file) && write_all(file, bytes, size) &&
                                              kf_os_sync(file));
}

/* A lock file that another user made can still be locked through a read-only descriptor. */
int kf_os_open_lock(const char *path, const char *like) {
    int file = open_beside(path, like, 0);
    if (file >= 0 || errno != EACCES)
        return file;
    file = kf_os_open_to_read(path);
    errno = EACCES;
    return file;
}

bool kf_os_try_lock(int file) {
    if (flock(file, LOCK_EX | LOCK_NB) == 0)
        return true;
    errno = errno == EWOULDBLOCK || errno == EINTR ? EAGAIN : errno;
    return false;
}

/* Closing alone would leave the lock with a child that was forked in the meantime. */
void kf_os_unlock(int file) {
    flock(file, LOCK_UN);
}
