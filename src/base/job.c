#include "base/job.h"

#include "system/system.h"

enum { MOST_THREADS = 256, WAIT_MILLISECONDS = 50 };
static const double SECONDS_BETWEEN_REPORTS = 0.05;

kf_job kf_job_start(const kf_run *run, kf_error *error) {
    kf_job job = {.error = error, .stage = "starting", .span = 1};
    kf_read_struct(&job.run, sizeof job.run, run);
    if (job.run.threads <= 0)
        job.run.threads = kf_usable_processors();
    if (job.run.threads > MOST_THREADS)
        job.run.threads = MOST_THREADS;
    return job;
}

kf_job kf_job_part(const kf_job *job, double from, double to) {
    kf_job part = *job;
    part.start = part.fraction = job->start + from * job->span;
    part.span = (to - from) * job->span;
    return part;
}

static bool caller_cancels(kf_job *job) {
    if (!job->run.progress)
        return false;
    double now = kf_monotonic_seconds();
    if (now - job->last_report < SECONDS_BETWEEN_REPORTS)
        return false;
    job->last_report = now;
    return job->run.progress(job->run.user, job->stage, job->fraction) != 0;
}

kf_status kf_poll(kf_job *job) {
    if (!(job->halted && atomic_load(job->halted)) && !caller_cancels(job))
        return KF_OK;
    if (job->halted)
        atomic_store(job->halted, true);
    return kf_fail(job->error, KF_CANCELLED, "cancelled");
}

kf_status kf_progress(kf_job *job, const char *stage, double fraction) {
    if (job->span > 0) {
        job->stage = stage;
        job->fraction = job->start + fraction * job->span;
    }
    return kf_poll(job);
}

typedef struct {
    kf_job *parent;
    kf_task *task;
    void *context;
    atomic_bool halted;
    atomic_int *spare;
    kf_thread *thread; /* this and `started` are the caller's alone */
    size_t started;
    kf_mutex lock;    /* guards all that follows, and is signalled when a worker leaves */
    size_t next, end; /* a failure pulls `end` down to its own index */
    size_t workers_joined, workers_left;
    kf_error failure;
} work_crew;

static kf_job job_for_worker(work_crew *crew, size_t worker, kf_error *error) {
    kf_job job = *crew->parent;
    job.error = error;
    job.spare = crew->spare;
    job.start = job.fraction;
    job.span = 0;
    if (!job.halted)
        job.halted = &crew->halted;
    if (worker > 0)
        job.run.progress = NULL;
    return job;
}

static void work(void *shared);

static bool take_spare(atomic_int *spare) {
    int count = atomic_load(spare);
    while (count > 0 && !atomic_compare_exchange_weak(spare, &count, count - 1))
        continue;
    return count > 0;
}

/* Starts up to `wanted` more workers. A thread that cannot be had leaves more to the others. */
static void recruit(work_crew *crew, size_t wanted) {
    for (; wanted > 0 && crew->started + 1 < (size_t)crew->parent->run.threads &&
           take_spare(crew->spare);
         wanted--) {
        crew->thread[crew->started] = (kf_thread){work, crew};
        if (!kf_thread_start(&crew->thread[crew->started]))
            return;
        crew->started++;
    }
}

/* Called with the lock held, and returns with it held. */
static void run_tasks(work_crew *crew, size_t worker, kf_job *job) {
    while (crew->next < crew->end) {
        size_t index = crew->next++, left = crew->end - crew->next;
        kf_mutex_unlock(&crew->lock);
        if (worker == 0)
            recruit(crew, left);
        kf_status status = kf_poll(job);
        if (status == KF_OK)
            status = crew->task(crew->context, index, worker, job);
        kf_mutex_lock(&crew->lock);
        if (status != KF_OK && index < crew->end) {
            crew->end = index;
            crew->failure = *job->error;
            crew->failure.status = status;
        }
    }
}

static void work(void *shared) {
    work_crew *crew = shared;
    kf_error error = {.size = sizeof error};
    kf_mutex_lock(&crew->lock);
    size_t worker = ++crew->workers_joined;
    kf_job job = job_for_worker(crew, worker, &error);
    run_tasks(crew, worker, &job);
    crew->workers_left++;
    atomic_fetch_add(crew->spare, 1);
    kf_mutex_signal(&crew->lock);
    kf_mutex_unlock(&crew->lock);
}

/* Only the calling thread may run the progress callback, so it keeps polling while it waits.
 * Meanwhile another thread may work in its place. */
static void await_workers(work_crew *crew, kf_job *job) {
    atomic_fetch_add(crew->spare, 1);
    while (crew->workers_left < crew->started) {
        kf_mutex_wait(&crew->lock, WAIT_MILLISECONDS);
        kf_mutex_unlock(&crew->lock);
        bool cancelled = !atomic_load(job->halted) && kf_poll(job) != KF_OK;
        kf_mutex_lock(&crew->lock);
        if (cancelled)
            crew->failure = *job->error;
    }
    atomic_fetch_sub(crew->spare, 1);
}

kf_status kf_parallel(kf_job *job, size_t count, kf_task *task, void *context) {
    kf_thread threads[MOST_THREADS];
    atomic_int spare = job->run.threads - 1;
    work_crew crew = {.parent = job,
                      .spare = job->spare ? job->spare : &spare,
                      .thread = threads,
                      .task = task,
                      .context = context,
                      .lock = KF_MUTEX_START,
                      .end = count};
    kf_error error = {.size = sizeof error};
    kf_job own = job_for_worker(&crew, 0, &error);
    kf_mutex_lock(&crew.lock);
    run_tasks(&crew, 0, &own);
    await_workers(&crew, &own);
    kf_mutex_unlock(&crew.lock);
    for (size_t i = 0; i < crew.started; i++)
        kf_thread_join(&threads[i]);
    kf_mutex_destroy(&crew.lock);

    job->last_report = own.last_report;
    if (crew.failure.status != KF_OK)
        kf_error_copy(job->error, &crew.failure);
    return crew.failure.status;
}
