#include "model/format.h"
#include "model/model.h"
#include "store/files.h"

typedef struct {
    const char *path;
    const kf_file_lock *lock; /* NULL in a dry run */
    kf_writer old_bytes;
    kf_model *old, *updated;
    void *new_bytes;
} file_update;

static kf_status load_update_save(file_update *work, const kf_table *batch,
                                  const kf_update_options *options, kf_job *job, char **report) {
    const char *source = work->lock ? work->lock->path : work->path;
    KF_TRY(kf_model_read(source, work->path, &work->old_bytes, &work->old, job->error));
    KF_TRY(kf_model_update(work->old, batch, options, job, &work->updated, report, NULL));
    if (!work->updated)
        return KF_OK;
    size_t size;
    KF_TRY(kf_model_to_bytes(work->updated, &work->new_bytes, &size, job->error));
    return kf_file_replace_locked(work->lock, work->new_bytes, size, &work->old_bytes, job->error);
}

kf_status kf_update_file(const char *path, const kf_table *batch, const kf_update_options *options,
                         const kf_run *run, char **report, kf_error *error) {
    if (report)
        *report = NULL;
    kf_update_options known;
    kf_read_struct(&known, sizeof known, options);
    kf_job job = kf_job_start(run, error);
    kf_file_lock lock;
    file_update work = {path, known.dry_run ? NULL : &lock};
    if (work.lock)
        KF_TRY(kf_file_lock_take(path, &job, &lock));
    kf_status status = load_update_save(&work, batch, options, &job, report);
    if (work.lock)
        kf_file_lock_release(&lock);
    if (report && status != KF_OK && status != KF_REFUSED) {
        kf_free(*report);
        *report = NULL;
    }
    kf_free(work.new_bytes);
    kf_model_free(work.updated);
    kf_model_free(work.old);
    kf_writer_free(&work.old_bytes);
    return status;
}
