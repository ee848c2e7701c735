/* Tasks that run tasks share one budget of threads. */
#include <pthread.h>

#include "base/job.h"
#include "support/support.h"

enum { THREADS = 3, OUTER = 2, INNER = 40 };

typedef struct {
    atomic_int done[INNER];
    atomic_bool is_busy[THREADS], shared_a_worker;
} inner_call;

static kf_status inner_task(void *context, size_t index, size_t worker, kf_job *job) {
    inner_call *call = context;
    if (worker >= THREADS || atomic_exchange(&call->is_busy[worker], true)) {
        call->shared_a_worker = true;
        return KF_OK;
    }
    call->done[index]++;
    call->is_busy[worker] = false;
    return kf_poll(job);
}

static kf_status outer_task(void *context, size_t index, size_t worker, kf_job *job) {
    (void)worker;
    return kf_parallel(job, INNER, inner_task, (inner_call *)context + index);
}

static void every_inner_task_runs_once_with_a_worker_of_its_own(void **state) {
    (void)state;
    for (int round = 0; round < 200; round++) {
        inner_call calls[OUTER] = {0};
        kf_job job = kf_job_start(&(kf_run){sizeof(kf_run), THREADS}, &last_error);
        assert_ok(kf_parallel(&job, OUTER, outer_task, calls));
        for (const inner_call *call = calls; call < calls + OUTER; call++) {
            assert_false(call->shared_a_worker);
            for (size_t index = 0; index < INNER; index++)
                assert_int_equal(call->done[index], 1);
        }
    }
}

/* It returns only once as many tasks as there are threads have come. */
static kf_status meet_the_others(void *context, size_t index, size_t worker, kf_job *job) {
    (void)index, (void)worker, (void)job;
    pthread_barrier_wait(context);
    return KF_OK;
}

static kf_status hold_a_meeting(void *context, size_t index, size_t worker, kf_job *job) {
    (void)index, (void)worker;
    return kf_parallel(job, THREADS, meet_the_others, context);
}

static void a_lone_task_gets_the_idle_threads(void **state) {
    (void)state;
    pthread_barrier_t meeting;
    assert_int_equal(pthread_barrier_init(&meeting, NULL, THREADS), 0);
    kf_job job = kf_job_start(&(kf_run){sizeof(kf_run), THREADS}, &last_error);
    assert_ok(kf_parallel(&job, 1, hold_a_meeting, &meeting));
    pthread_barrier_destroy(&meeting);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_inner_task_runs_once_with_a_worker_of_its_own),
        cmocka_unit_test(a_lone_task_gets_the_idle_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
