#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <locale.h>
#include <malloc.h>
#include <process.h>
#include <stdio.h>
#include <stdlib.h>
#include <wchar.h>
#include <windows.h>

#include "system/system.h"

enum { SHARED = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, MOST_AT_ONCE = 1 << 30 };

/* A file cannot be replaced while a reader or a virus scanner has it open, which is brief. */
enum { RENAME_ATTEMPTS = 200, RETRY_MILLISECONDS = 10 };

/* ---- Memory, time and numbers --------------------------------------------------------------- */

void *kf_aligned_alloc(size_t alignment, size_t size) {
    return _aligned_malloc(size, alignment);
}

void kf_aligned_free(void *memory) {
    _aligned_free(memory);
}

double kf_monotonic_seconds(void) {
    return (double)GetTickCount64() / 1000;
}

void kf_sleep(int milliseconds) {
    Sleep((DWORD)milliseconds);
}

bool kf_utc_now(struct tm *parts) {
    return gmtime_s(parts, &(time_t){time(NULL)}) == 0;
}

/* MinGW's own printf and strtod round correctly, but take no locale. So the host's decimal mark,
 * which is one byte here, is swapped with the point. */
static void swap_marks(char *text) {
    char mark = *localeconv()->decimal_point;
    for (; *text; text++)
        if (*text == mark || *text == '.')
            *text = (char)(*text == mark ? '.' : mark);
}

void kf_print_real(char *text, size_t size, int digits, double value) {
    snprintf(text, size, "%.*g", digits, value);
    swap_marks(text);
}

double kf_scan_real(const char *text, const char **end) {
    char copy[1024], *stop;
    snprintf(copy, sizeof copy, "%s", text);
    swap_marks(copy);
    double value = strtod(copy, &stop);
    *end = text + (stop - copy);
    return value;
}

/* ---- Threads -------------------------------------------------------------------------------- */

int kf_usable_processors(void) {
    DWORD_PTR allowed = 0, all;
    GetProcessAffinityMask(GetCurrentProcess(), &allowed, &all);
    return allowed ? __builtin_popcountll(allowed) : 1;
}

/* Here a thread does not inherit the precision that exp and pow work in. It must, or a result would
 * depend on which thread had the task. */
static unsigned __stdcall run_thread(void *started) {
    const kf_thread *thread = started;
    fesetenv(&thread->handle.starters);
    thread->run(thread->context);
    return 0;
}

bool kf_thread_start(kf_thread *thread) {
    fegetenv(&thread->handle.starters);
    thread->handle.thread = (HANDLE)_beginthreadex(NULL, KF_STACK_BYTES, run_thread, thread,
                                                   STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
    return thread->handle.thread != NULL;
}

void kf_thread_join(kf_thread *thread) {
    WaitForSingleObject(thread->handle.thread, INFINITE);
    CloseHandle(thread->handle.thread);
}

void kf_mutex_lock(kf_mutex *mutex) {
    AcquireSRWLockExclusive((SRWLOCK *)&mutex->lock);
}

void kf_mutex_unlock(kf_mutex *mutex) {
    ReleaseSRWLockExclusive((SRWLOCK *)&mutex->lock);
}

void kf_mutex_wait(kf_mutex *mutex, int most_milliseconds) {
    SleepConditionVariableSRW((CONDITION_VARIABLE *)&mutex->condition, (SRWLOCK *)&mutex->lock,
                              (DWORD)most_milliseconds, 0);
}

void kf_mutex_signal(kf_mutex *mutex) {
    WakeConditionVariable((CONDITION_VARIABLE *)&mutex->condition);
}

void kf_mutex_destroy(kf_mutex *mutex) {
    (void)mutex;
}

/* ---- Files ---------------------------------------------------------------------------------- */

static int errno_for(DWORD cause) {
    switch (cause) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_NAME:
        return ENOENT;
    case ERROR_FILE_EXISTS:
    case ERROR_ALREADY_EXISTS:
        return EEXIST;
    case ERROR_ACCESS_DENIED:
    case ERROR_SHARING_VIOLATION:
        return EACCES;
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL:
        return ENOSPC;
    case ERROR_LOCK_VIOLATION:
        return EAGAIN;
    case ERROR_FILENAME_EXCED_RANGE:
        return ENAMETOOLONG;
    default:
        return EIO;
    }
}

static bool checked(bool succeeded) {
    if (!succeeded)
        errno = errno_for(GetLastError());
    return succeeded;
}

/* Empty, and so the name of no file, if the path is too long or no UTF-8. */
typedef struct {
    wchar_t text[KF_PATH_BYTES];
} wide_path;

static wide_path widen(const char *path) {
    wide_path wide;
    if (!MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, wide.text, KF_PATH_BYTES))
        wide.text[0] = 0;
    return wide;
}

static bool narrow(const wchar_t *wide, char path[KF_PATH_BYTES]) {
    return checked(WideCharToMultiByte(CP_UTF8, 0, wide, -1, path, KF_PATH_BYTES, NULL, NULL));
}

/* NULL after a failure. */
static HANDLE open_handle(const char *path, DWORD access, SECURITY_ATTRIBUTES *security,
                          DWORD disposition) {
    DWORD flags = access ? FILE_ATTRIBUTE_NORMAL : FILE_FLAG_BACKUP_SEMANTICS; /* a folder too */
    HANDLE file = CreateFileW(widen(path).text, access, SHARED, security, disposition, flags, NULL);
    return checked(file != INVALID_HANDLE_VALUE) ? file : NULL;
}

static bool close_after(HANDLE file, bool succeeded) {
    CloseHandle(file);
    return succeeded;
}

static int descriptor_for(HANDLE file) {
    int descriptor = file ? _open_osfhandle((intptr_t)file, _O_BINARY) : -1;
    if (file && descriptor < 0)
        CloseHandle(file);
    return descriptor;
}

kf_file_facts kf_os_stat(const char *path) {
    HANDLE file = open_handle(path, 0, NULL, OPEN_EXISTING);
    if (!file)
        return (kf_file_facts){KF_NO_FILE};
    BY_HANDLE_FILE_INFORMATION known;
    bool is_on_disk =
        GetFileType(file) == FILE_TYPE_DISK && GetFileInformationByHandle(file, &known);
    CloseHandle(file);
    if (!is_on_disk)
        return (kf_file_facts){KF_SPECIAL_FILE};
    return (kf_file_facts){known.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY ? KF_FOLDER
                                                                             : KF_REGULAR_FILE,
                           (uint64_t)known.nFileSizeHigh << 32 | known.nFileSizeLow};
}

/* A link that leads nowhere yet is not followed. */
bool kf_os_follow_links(const char *path, char real[KF_PATH_BYTES]) {
    wide_path wide = widen(path);
    DWORD attributes = GetFileAttributesW(wide.text);
    bool is_link =
        attributes != INVALID_FILE_ATTRIBUTES && (attributes & FILE_ATTRIBUTE_REPARSE_POINT);
    HANDLE file = is_link ? open_handle(path, 0, NULL, OPEN_EXISTING) : NULL;
    DWORD length = file ? GetFinalPathNameByHandleW(file, wide.text, KF_PATH_BYTES, 0) : 0;
    if (file && !close_after(file, checked(length > 0 && length < KF_PATH_BYTES)))
        return false;
    errno = ENOENT;
    return wide.text[0] && narrow(wide.text, real);
}

bool kf_os_list(const char *folder, void (*visit)(void *context, const char *name), void *context) {
    char name[KF_PATH_BYTES + sizeof "\\*"];
    snprintf(name, sizeof name, "%s\\*", folder);
    WIN32_FIND_DATAW entry;
    HANDLE listing = FindFirstFileW(widen(name).text, &entry);
    if (!checked(listing != INVALID_HANDLE_VALUE))
        return false;
    do
        if (narrow(entry.cFileName, name))
            visit(context, name);
    while (FindNextFileW(listing, &entry));
    bool is_whole = checked(GetLastError() == ERROR_NO_MORE_FILES);
    FindClose(listing);
    return is_whole;
}

int kf_os_open_to_read(const char *path) {
    int file = descriptor_for(open_handle(path, GENERIC_READ, NULL, OPEN_EXISTING));
    if (file < 0 && errno == EACCES)
        errno = kf_os_stat(path).kind == KF_FOLDER ? EISDIR : EACCES;
    return file;
}

ptrdiff_t kf_os_read(int file, void *bytes, size_t size) {
    return _read(file, bytes, size < MOST_AT_ONCE ? (unsigned)size : MOST_AT_ONCE);
}

void kf_os_close(int file) {
    _close(file);
}

static bool write_all(HANDLE file, const char *bytes, size_t size) {
    for (DWORD count; size > 0; bytes += count, size -= count)
        if (!checked(WriteFile(file, bytes, size < MOST_AT_ONCE ? (DWORD)size : MOST_AT_ONCE,
                               &count, NULL)))
            return false;
    return true;
}

bool kf_os_write_through(const char *path, const void *bytes, size_t size) {
    HANDLE file = open_handle(path, GENERIC_WRITE, NULL, OPEN_EXISTING);
    return file && close_after(file, write_all(file, bytes, size));
}

bool kf_os_rename(const char *temporary, const char *path) {
    wide_path from = widen(temporary), to = widen(path);
    for (int attempt = 1;; attempt++) {
        if (checked(MoveFileExW(from.text, to.text,
                                MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH)))
            return true;
        if (errno != EACCES || attempt == RENAME_ATTEMPTS)
            return false;
        Sleep(RETRY_MILLISECONDS);
    }
}

bool kf_os_remove(const char *path) {
    return checked(DeleteFileW(widen(path).text));
}

uint64_t kf_os_process_id(void) {
    return GetCurrentProcessId();
}

/* ---- Permissions ---------------------------------------------------------------------------- */

typedef struct {
    SECURITY_ATTRIBUTES attributes;
    _Alignas(void *) char descriptor[1 << 16]; /* an access list is at most so long */
} model_access;

/* NULL, for what the folder hands down, if `like` is, or if its file system keeps no lists. */
static SECURITY_ATTRIBUTES *access_of(const char *like, model_access *access) {
    DWORD needed;
    access->attributes = (SECURITY_ATTRIBUTES){sizeof access->attributes, access->descriptor};
    return like && GetFileSecurityW(widen(like).text, DACL_SECURITY_INFORMATION, access->descriptor,
                                    sizeof access->descriptor, &needed)
               ? &access->attributes
               : NULL;
}

static HANDLE open_beside(const char *path, const char *like, DWORD disposition) {
    model_access access;
    return open_handle(path, GENERIC_READ | GENERIC_WRITE, access_of(like, &access), disposition);
}

bool kf_os_create(const char *path, const char *like, const void *bytes, size_t size) {
    HANDLE file = open_beside(path, like, CREATE_NEW);
    if (!file)
        return false;
    if (close_after(file, write_all(file, bytes, size) && checked(FlushFileBuffers(file))))
        return true;
    DeleteFileW(widen(path).text);
    return false;
}

void kf_os_follow_access(const char *path, const char *like) {
    model_access access;
    if (access_of(like, &access))
        SetFileSecurityW(widen(path).text, DACL_SECURITY_INFORMATION, access.descriptor);
}

/* It holds nothing but the versions, which have permissions of their own. */
bool kf_os_make_folder(const char *path, const char *like) {
    (void)like;
    return checked(CreateDirectoryW(widen(path).text, NULL)) || errno == EEXIST;
}

static bool end_last_line(HANDLE file) {
    char last = '\n';
    DWORD count;
    if (SetFilePointerEx(file, (LARGE_INTEGER){.QuadPart = -1}, NULL, FILE_END) &&
        !checked(ReadFile(file, &last, 1, &count, NULL)))
        return false;
    return write_all(file, "\n", last != '\n');
}

bool kf_os_append_line(const char *path, const char *like, const void *bytes, size_t size) {
    kf_os_follow_access(path, like);
    HANDLE file = open_beside(path, like, OPEN_ALWAYS);
    return file && close_after(file, end_last_line(file) && write_all(file, bytes, size) &&
                                         checked(FlushFileBuffers(file)));
}

int kf_os_open_lock(const char *path, const char *like) {
    model_access access;
    return descriptor_for(open_handle(path, GENERIC_READ, access_of(like, &access), OPEN_ALWAYS));
}

bool kf_os_try_lock(int file) {
    return checked(LockFileEx((HANDLE)_get_osfhandle(file),
                              LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0,
                              &(OVERLAPPED){0}));
}

void kf_os_unlock(int file) {
    UnlockFileEx((HANDLE)_get_osfhandle(file), 0, 1, 0, &(OVERLAPPED){0});
}
