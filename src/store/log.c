#include "store/log.h"

#include <time.h>

#include "base/notices.h"

static kf_status append(const kf_file_lock *lock, const char *step, const char *source,
                        const char *report, kf_json *line, kf_error *error) {
    char path[KF_PATH_BYTES];
    KF_TRY(kf_file_beside(lock, ".log.jsonl", error, path));
    char stamp[32];
    struct tm parts;
    bool has_time =
        kf_utc_now(&parts) && strftime(stamp, sizeof stamp, "%Y-%m-%dT%H:%M:%SZ", &parts);
    kf_json_object(line, NULL);
    kf_json_text(line, "time", has_time ? stamp : NULL);
    kf_json_text(line, "step", step);
    kf_json_text(line, "source", source);
    kf_json_raw(line, "report", report);
    kf_json_end_object(line);
    kf_print(&line->out, "\n");
    if (line->out.failed)
        return kf_fail_no_memory(error);
    return kf_os_append_line(path, lock->path, line->out.bytes, line->out.size)
               ? KF_OK
               : kf_fail_system(error, "write", path);
}

void kf_log_step(const kf_file_lock *lock, const char *step, const char *source, const char *report,
                 const kf_run *run) {
    kf_json line = {0};
    kf_error error = {.size = sizeof error};
    if (append(lock, step, source, report, &line, &error) != KF_OK && run->notice) {
        kf_notices notices = {0};
        kf_notice(&notices, "This step is not in the log: %s.", error.message);
        kf_notices_deliver(&notices, run);
        kf_notices_free(&notices);
    }
    kf_writer_free(&line.out);
}
