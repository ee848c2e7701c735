/* Changing a model file: an update in place, a rollback, and saving over it. */
#include "model/describe.h"
#include "model/format.h"
#include "model/update.h"
#include "store/log.h"
#include "store/versions.h"

typedef struct {
    const char *path;
    kf_job job;
    bool is_locked; /* not in a dry run */
    kf_file_lock lock;
    kf_versions versions;
    kf_writer old_bytes, earlier_bytes;
    kf_model *old, *now;
    void *new_bytes;
    char *report, *log_entry; /* the latter is NULL if the report will do */
} file_change;

static kf_status take_lock(file_change *work) {
    KF_TRY(kf_file_lock_take(work->path, &work->job, &work->lock));
    work->is_locked = true;
    return KF_OK;
}

static kf_status find_versions(file_change *work) {
    return kf_versions_find(&work->lock, &kf_model_format, &work->old_bytes, work->job.error,
                            &work->versions);
}

static kf_status finish(file_change *work, kf_status status, const char *step, const char *source,
                        char **report) {
    bool has_report = status == KF_OK || status == KF_REFUSED;
    const char *entry = work->log_entry ? work->log_entry : work->report;
    if (work->is_locked && has_report && entry)
        kf_log_step(&work->lock, step, source, entry, &work->job.run);
    if (work->is_locked)
        kf_file_lock_release(&work->lock);
    if (report)
        *report = has_report ? work->report : NULL;
    if (!report || !has_report)
        kf_free(work->report);
    kf_free(work->log_entry);
    kf_free(work->new_bytes);
    kf_model_free(work->now);
    kf_model_free(work->old);
    kf_writer_free(&work->old_bytes);
    kf_writer_free(&work->earlier_bytes);
    kf_arena_free(&work->versions.arena);
    return status;
}

static kf_status advance(file_change *work, const kf_model *model) {
    size_t size;
    KF_TRY(kf_model_to_bytes(model, &work->new_bytes, &size, work->job.error));
    KF_TRY(find_versions(work));
    return kf_versions_advance(&work->versions, &work->old_bytes,
                               &(kf_writer){work->new_bytes, size},
                               (size_t)model->settings->keep_versions, work->job.error);
}

static kf_status update(file_change *work, const kf_table *batch,
                        const kf_update_options *options) {
    kf_error *error = work->job.error;
    if (!options->dry_run)
        KF_TRY(take_lock(work));
    const char *source = work->is_locked ? work->lock.path : work->path;
    KF_TRY(kf_model_read(source, work->path, &work->old_bytes, &work->old, error));
    kf_update_result result = {.log_entry = &work->log_entry};
    KF_TRY(
        kf_model_update(work->old, batch, options, &work->job, &work->now, &work->report, &result));
    return work->now ? advance(work, work->now) : KF_OK;
}

kf_status kf_update_file(const char *path, const kf_table *batch, const kf_update_options *options,
                         const kf_run *run, char **report, kf_error *error) {
    kf_update_options known;
    kf_read_struct(&known, sizeof known, options);
    known.size = sizeof known;
    file_change work = {path, kf_job_start(run, error)};
    return finish(&work, update(&work, batch, &known), "update", known.source, report);
}

static kf_status write_rollback_report(file_change *work, size_t steps) {
    kf_json json = {0};
    kf_json_object(&json, NULL);
    kf_json_number(&json, "steps", (double)steps);
    kf_json_number(&json, "versions_left", (double)(work->versions.count - steps));
    kf_json_number(&json, "batches_seen", (double)work->now->ledger.batches_seen);
    kf_model_write_size(work->now, &json);
    kf_json_end_object(&json);
    return kf_json_finish(&json, &work->report, work->job.error);
}

/* The present file is not loaded, so one that fails its checksum can be rolled back too. */
static kf_status roll_back(file_change *work, size_t steps) {
    kf_error *error = work->job.error;
    if (steps == 0)
        return kf_fail(error, KF_BAD_ARGUMENT, "a rollback takes at least 1 step");
    KF_TRY(take_lock(work));
    KF_TRY(kf_container_read(work->lock.path, &kf_model_format, &work->old_bytes, error));
    KF_TRY(find_versions(work));
    size_t count = work->versions.count;
    if (steps > count)
        return kf_fail(error, KF_BAD_DATA,
                       "%s has %zu earlier version%s, too few to go back by %zu", work->path, count,
                       count == 1 ? "" : "s", steps);
    kf_version_path earlier = kf_version_before(&work->versions, steps);
    KF_TRY(kf_model_read(earlier.text, earlier.text, &work->earlier_bytes, &work->now, error));
    KF_TRY(write_rollback_report(work, steps));
    return kf_versions_go_back(&work->versions, &work->earlier_bytes, steps, error);
}

kf_status kf_rollback(const char *path, size_t steps, const kf_run *run, char **report,
                      kf_error *error) {
    file_change work = {path, kf_job_start(run, error)};
    return finish(&work, roll_back(&work, steps), "rollback", NULL, report);
}

static kf_status overwrite(const kf_model *model, const char *path, kf_error *error) {
    void *bytes;
    size_t size;
    KF_TRY(kf_model_to_bytes(model, &bytes, &size, error));
    kf_status status = kf_file_replace(path, bytes, size, error);
    kf_free(bytes);
    return status;
}

/* A file that is no model is nothing to roll back to. */
static kf_status supersede(file_change *work, const kf_model *model) {
    KF_TRY(take_lock(work));
    kf_status status =
        kf_container_read(work->lock.path, &kf_model_format, &work->old_bytes, work->job.error);
    if (status == KF_BAD_MODEL)
        return overwrite(model, work->path, work->job.error);
    return status == KF_OK ? advance(work, model) : status;
}

kf_status kf_model_replace(const kf_model *model, const char *path, const kf_run *run,
                           kf_error *error) {
    if (!kf_file_has_contents(path))
        return overwrite(model, path, error);
    file_change work = {path, kf_job_start(run, error)};
    return finish(&work, supersede(&work, model), NULL, NULL, NULL);
}

/* Else a rollback would pass over the model that was replaced, to one from before it. */
kf_status kf_model_save(const kf_model *model, const char *path, kf_error *error) {
    return kf_versions_exist(path) ? kf_model_replace(model, path, NULL, error)
                                   : overwrite(model, path, error);
}
