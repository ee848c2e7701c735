/* What a long call carries along: its threads, its progress and the caller's error.
 *
 * Threads live for one kf_parallel and no longer, since a pool would hang in a forked child. */
#ifndef KF_BASE_JOB_H
#define KF_BASE_JOB_H

#include <stdatomic.h>

#include "base/error.h"

typedef struct {
    kf_run run; /* `threads` is resolved: at least 1 */
    kf_error *error;
    const char *stage;
    double fraction;     /* of the whole call */
    double start, span;  /* the part of the whole call that kf_progress now speaks of */
    double last_report;  /* seconds on the monotonic clock */
    atomic_bool *halted; /* shared by the tasks of one kf_parallel */
    atomic_int *spare;   /* how many more threads those may start */
} kf_job;

/* `run` and `error` may be NULL. */
kf_job kf_job_start(const kf_run *run, kf_error *error);

/* A job for the steps that make up fractions `from` to `to` of `job`. */
kf_job kf_job_part(const kf_job *job, double from, double to);

/* Says how far the job has come. KF_CANCELLED means stop. `stage` must outlive the call. */
kf_status kf_progress(kf_job *job, const char *stage, double fraction);

/* Lets the caller cancel. It costs a clock reading; call it at least every 50 ms. */
kf_status kf_poll(kf_job *job);

/* One of many independent pieces of work. Its `job` reports no progress of its own. It may run
 * tasks in turn, which get whatever threads are idle. `worker` is below the parent's thread count,
 * and no two running tasks share one. */
typedef kf_status kf_task(void *context, size_t index, size_t worker, kf_job *job);

/* Runs tasks 0 .. count - 1 and returns the failure with the lowest index. A failure lets running
 * tasks finish, so that which one is reported does not depend on timing. */
kf_status kf_parallel(kf_job *job, size_t count, kf_task *task, void *context);

#endif
