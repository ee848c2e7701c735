#include "backtest/replay.h"

#include <stdio.h>
#include <string.h>

#include "schema/schema.h"

enum { NUMBER_BYTES = 24 };

/* Batch k of `count` is rows k * rows / count up to (k + 1) * rows / count. */
static kf_status split_evenly(size_t rows, size_t count, kf_arena *arena, kf_error *error,
                              kf_groups *groups) {
    if (count > rows)
        return kf_fail(error, KF_BAD_DATA, "%zu rows are too few for %zu batches", rows, count);
    const char **labels = KF_NEW(arena, const char *, count);
    char *numbers = kf_alloc(arena, count, NUMBER_BYTES);
    size_t *starts = KF_NEW(arena, size_t, count + 1);
    uint32_t *order = KF_NEW(arena, uint32_t, rows);
    if (!labels || !numbers || !starts || !order)
        return kf_fail_no_memory(error);
    for (size_t k = 0; k < count; k++) {
        snprintf(numbers + k * NUMBER_BYTES, NUMBER_BYTES, "%zu", k + 1);
        labels[k] = numbers + k * NUMBER_BYTES;
        starts[k + 1] = (size_t)((uint64_t)(k + 1) * rows / count);
    }
    for (size_t i = 0; i < rows; i++)
        order[i] = (uint32_t)i;
    *groups = (kf_groups){count, labels, starts, order};
    return KF_OK;
}

static kf_status find_period(const kf_replay *plan, kf_error *error, kf_period *period) {
    static const char *const NAMES[] = {[KF_DAY] = "day", [KF_WEEK] = "week", [KF_MONTH] = "month"};
    *period = KF_NO_PERIOD;
    if (!plan->period)
        return KF_OK;
    if (!plan->batch_by)
        return kf_fail(error, KF_BAD_ARGUMENT, "a period needs a column of dates to batch by");
    for (*period = KF_DAY; *period <= KF_MONTH; ++*period)
        if (strcmp(plan->period, NAMES[*period]) == 0)
            return KF_OK;
    return kf_fail(error, KF_BAD_ARGUMENT, "\"%s\" is not a period: choose day, week or month",
                   plan->period);
}

static kf_status split(const kf_table *table, const kf_replay *plan, const kf_settings *settings,
                       kf_arena *arena, kf_error *error, kf_batches *batches) {
    kf_period period;
    KF_TRY(find_period(plan, error, &period));
    if (!plan->batch_by)
        return split_evenly(kf_table_rows(table), plan->batches, arena, error, &batches->groups);
    const kf_column *column;
    KF_TRY(kf_table_require(table, plan->batch_by, "the batches", error, &column));
    if (settings->target && kf_table_find(table, settings->target) == column)
        return kf_fail(error, KF_BAD_ARGUMENT,
                       "\"%s\" cannot be both the target and the column to batch by; "
                       "batch by a copy of it",
                       plan->batch_by);
    batches->marker = period == KF_NO_PERIOD ? column : NULL;
    return kf_table_group(table, column, period, settings, arena, error, &batches->groups);
}

/* The batch that they make has the label of the last. */
static kf_status join_first(size_t count, kf_arena *arena, kf_error *error, kf_groups *groups) {
    if (count >= groups->count)
        return kf_fail(error, KF_BAD_DATA, "a warm-up of %zu batches leaves none of the %zu", count,
                       groups->count);
    groups->count -= count - 1;
    groups->label += count - 1;
    size_t *start = kf_copy(arena, groups->start + count - 1, groups->count + 1, sizeof *start);
    KF_TRY(kf_arena_check(arena, error));
    start[0] = 0;
    groups->start = start;
    return KF_OK;
}

kf_status kf_replay_split(const kf_table *table, const kf_replay *replay,
                          const kf_settings *settings, kf_arena *arena, kf_error *error,
                          kf_batches *batches) {
    kf_replay plan;
    kf_read_struct(&plan, sizeof plan, replay);
    *batches = (kf_batches){table};
    if ((plan.batch_by != NULL) == (plan.batches > 0))
        return kf_fail(error, KF_BAD_ARGUMENT,
                       "give either a column to batch by or a number of batches");
    KF_TRY(split(table, &plan, settings, arena, error, batches));
    if (plan.warm_up <= 1 || batches->groups.count == 0)
        return KF_OK;
    return join_first(plan.warm_up, arena, error, &batches->groups);
}

kf_status kf_batches_view(const kf_batches *batches, size_t first, size_t end, kf_arena *arena,
                          kf_error *error, const kf_table **view) {
    const kf_groups *groups = &batches->groups;
    return kf_table_view(batches->table, groups->rows + groups->start[first],
                         groups->start[end] - groups->start[first], batches->marker, arena, error,
                         view);
}

kf_status kf_replay_settle_task(const kf_batches *batches, kf_settings *settings, kf_job *job) {
    if (settings->task != KF_TASK_AUTO)
        return KF_OK;
    kf_arena scratch = {0};
    const kf_table *whole;
    const kf_schema *schema;
    kf_status status = kf_table_view(batches->table, NULL, kf_table_rows(batches->table),
                                     batches->marker, &scratch, job->error, &whole);
    if (status == KF_OK)
        status = kf_schema_infer(whole, settings, &scratch, NULL, job, &schema);
    if (status == KF_OK)
        settings->task =
            kf_schema_shape(schema)->classes ? KF_TASK_CLASSIFICATION : KF_TASK_REGRESSION;
    kf_arena_free(&scratch);
    return status;
}
