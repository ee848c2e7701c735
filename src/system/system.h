/* All that the library asks of the operating system. windows.c has it for Windows. posix.c has it
 * for the others, but for the few calls in linux.c and macos.c.
 *
 * Paths are UTF-8. A call that gives false, or -1, has set errno. */
#ifndef KF_SYSTEM_SYSTEM_H
#define KF_SYSTEM_SYSTEM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <time.h>

#ifdef _WIN32
#include <fenv.h>
typedef struct {
    void *thread;
    fenv_t starters;
} kf_thread_handle;
typedef struct {
    void *lock, *condition;
} kf_mutex;
#define KF_MUTEX_START \
    { 0 }
#define KF_SEPARATORS "/\\:"
#define KF_PRINTF_STYLE gnu_printf
#else
#include <pthread.h>
typedef pthread_t kf_thread_handle;
typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t condition;
} kf_mutex;
#define KF_MUTEX_START \
    { PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER }
#define KF_SEPARATORS "/"
#define KF_PRINTF_STYLE printf
#endif

/* ---- Memory, time and numbers --------------------------------------------------------------- */

/* NULL if there is none. */
void *kf_aligned_alloc(size_t alignment, size_t size);
void kf_aligned_free(void *memory);

/* Seconds on a clock that never goes back. */
double kf_monotonic_seconds(void);
void kf_sleep(int milliseconds);
bool kf_utc_now(struct tm *parts);

/* As %.*g and strtod, but with a decimal point whatever locale the host program has set. */
void kf_print_real(char *text, size_t size, int digits, double value);
double kf_scan_real(const char *text, const char **end);

/* ---- Threads -------------------------------------------------------------------------------- */

/* Those that the process may run on, or fewer if its container is given less time than they have.
 */
int kf_usable_processors(void);

typedef struct {
    void (*run)(void *context);
    void *context;
    kf_thread_handle handle;
} kf_thread;

/* As on Linux, where the library is tested most. macOS would give a thread a sixteenth of it. */
enum { KF_STACK_BYTES = 8 << 20 };

/* `thread` must stay where it is until it is joined. */
bool kf_thread_start(kf_thread *thread);
void kf_thread_join(kf_thread *thread);

/* A mutex has a condition to wait for, and starts as KF_MUTEX_START. A wait may also end early. */
void kf_mutex_lock(kf_mutex *mutex);
void kf_mutex_unlock(kf_mutex *mutex);
void kf_mutex_wait(kf_mutex *mutex, int most_milliseconds);
void kf_mutex_signal(kf_mutex *mutex);
void kf_mutex_destroy(kf_mutex *mutex);

/* ---- Files ---------------------------------------------------------------------------------- */

enum { KF_PATH_BYTES = 4096 };

/* Up to and with the last separator. */
static inline size_t kf_folder_length(const char *path) {
    size_t length = strlen(path);
    while (length > 0 && !strchr(KF_SEPARATORS, path[length - 1]))
        length--;
    return length;
}

typedef enum { KF_NO_FILE, KF_REGULAR_FILE, KF_FOLDER, KF_SPECIAL_FILE } kf_file_kind;

typedef struct {
    kf_file_kind kind; /* with KF_NO_FILE, errno says why */
    uint64_t size;
} kf_file_facts;

kf_file_facts kf_os_stat(const char *path);

/* Writes to `real` where the links at `path` lead, even if no file is there yet. */
bool kf_os_follow_links(const char *path, char real[KF_PATH_BYTES]);

/* Calls `visit` with the name of each entry. */
bool kf_os_list(const char *folder, void (*visit)(void *context, const char *name), void *context);

int kf_os_open_to_read(const char *path);

/* The count of bytes, which is 0 only at the end. */
ptrdiff_t kf_os_read(int file, void *bytes, size_t size);
void kf_os_close(int file);

/* For a device or a pipe. */
bool kf_os_write_through(const char *path, const void *bytes, size_t size);

/* Replaces `path` in one step, which then lasts through a loss of power. */
bool kf_os_rename(const char *temporary, const char *path);
bool kf_os_remove(const char *path);
uint64_t kf_os_process_id(void);

/* What lies beside a model is as open as the model, and no more. So what the next five create or
 * open gets the permissions of the file `like`, as far as the caller may give them. */

/* Creates and syncs a file that must not exist yet, or leaves none. `like` may be NULL. */
bool kf_os_create(const char *path, const char *like, const void *bytes, size_t size);
void kf_os_follow_access(const char *path, const char *like);

/* The folder may exist already. */
bool kf_os_make_folder(const char *path, const char *like);

/* A writer that was killed may have left half a line, so this one starts on a line of its own. */
bool kf_os_append_line(const char *path, const char *like, const void *bytes, size_t size);
int kf_os_open_lock(const char *path, const char *like);

/* The lock belongs to the open file and not to the process, so it keeps threads apart too. If
 * another holds it, errno is EAGAIN. */
bool kf_os_try_lock(int file);
void kf_os_unlock(int file);

#endif
