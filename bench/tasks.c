/* How far training could be sped up by threads, from the time of each task on one thread.
 *
 * The span is the longest chain of work that must be done in order: all that lies outside
 * kf_parallel, and the longest task of each call. No number of threads can beat work / span.
 *
 * usage: bench_tasks [ROWS] */
#include "base/job.h"
#include "support.h"

kf_status __real_kf_parallel(kf_job *job, size_t count, kf_task *task, void *context);
kf_status __wrap_kf_parallel(kf_job *job, size_t count, kf_task *task, void *context);

enum { COLUMNS = 51 };

/* The seconds so far that enough threads would have saved. */
static double saved;

typedef struct {
    kf_task *task;
    void *context;
    double sum, longest; /* of the tasks' own spans */
} timed_call;

static kf_status timed_task(void *context, size_t index, size_t worker, kf_job *job) {
    timed_call *call = context;
    double start = seconds() - saved;
    kf_status status = call->task(call->context, index, worker, job);
    double span = seconds() - saved - start;
    call->sum += span;
    call->longest = fmax(call->longest, span);
    return status;
}

kf_status __wrap_kf_parallel(kf_job *job, size_t count, kf_task *task, void *context) {
    timed_call call = {task, context};
    kf_status status = __real_kf_parallel(job, count, timed_task, &call);
    saved += call.sum - call.longest;
    return status;
}

int main(int count, char **arguments) {
    size_t rows = count > 1 ? strtoul(arguments[1], NULL, 10) : 1000000;
    float *cells = calloc(rows, COLUMNS * sizeof *cells);
    if (!cells)
        return 1;
    kf_table *table = generated(cells, rows, COLUMNS);
    double start = seconds();
    kf_model_free(trained(table, "target=x0"));
    double work = seconds() - start, span = work - saved;
    printf("%zu rows: %.2f s of work, a span of %.2f s, at most %.1f times as fast\n", rows, work,
           span, work / span);
    kf_table_free(table);
    free(cells);
    return 0;
}
