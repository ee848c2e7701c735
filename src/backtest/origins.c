#include "backtest/origins.h"

#include "base/sizes.h"

enum { USUAL_ORIGINS = 10, FEWEST_FIRST_STEPS = 4 };

kf_status kf_date_table(const kf_batches *batches, kf_settings *settings, kf_arena *arena,
                        kf_job *job, kf_dated_table *dated) {
    size_t count = kf_table_rows(batches->table);
    const kf_table *whole;
    kf_panel panel;
    bool found;
    KF_TRY(kf_table_view(batches->table, NULL, count, batches->marker, arena, job->error, &whole));
    KF_TRY(kf_schema_infer(whole, settings, arena, NULL, job, &dated->schema));
    KF_TRY(kf_schema_read(dated->schema, whole, KF_READ_LABELLED, arena, NULL, job, &dated->rows));
    KF_TRY(kf_find_panel(dated->schema, &dated->rows, settings, job, &panel, &found));
    if (!found)
        return kf_fail(job->error, KF_BAD_ARGUMENT, "a horizon needs series, but series is none");
    dated->places = KF_NEW(arena, kf_place, dated->rows.count);
    dated->step = KF_NEW(arena, int32_t, count);
    KF_TRY(kf_arena_check(arena, job->error));
    KF_TRY(kf_history_add(&(kf_history){panel}, &dated->rows, arena, job, &dated->history,
                          dated->places));
    for (size_t row = 0; row < count; row++)
        dated->step[row] = INT32_MIN;
    for (size_t row = 0; row < dated->rows.count; row++)
        if (dated->places[row].series != KF_NO_SERIES)
            dated->step[kf_row_entry(&dated->rows, row)] = dated->places[row].step;
    return KF_OK;
}

typedef struct {
    size_t count, stride;
    int32_t first;
} origins;

/* They lie a horizon apart if that leaves half of a series of the usual length for the first
 * batch, and else closer together. */
static kf_status plan_origins(const kf_history *history, const kf_replay *replay, kf_error *error,
                              origins *plan) {
    size_t length = history->start[history->series] / history->series;
    size_t room = length / 2 - kf_least(length / 2, replay->horizon);
    plan->count = replay->batches ? replay->batches : kf_least(USUAL_ORIGINS, room + 1);
    plan->stride = kf_most(kf_least(room / kf_most(plan->count - 1, 1), replay->horizon), 1);
    size_t back = replay->horizon + kf_least(plan->count - 1, length) * plan->stride;
    if (back + FEWEST_FIRST_STEPS > length)
        return kf_fail(error, KF_BAD_DATA,
                       "series of %zu values are too short for %zu origin%s and a horizon of %zu",
                       length, plan->count, plan->count == 1 ? "" : "s", replay->horizon);
    plan->first = history->present - (int32_t)back;
    return KF_OK;
}

/* A row without a date is learned with the first batch. */
static size_t batch_of(origins plan, kf_place place) {
    if (place.series == KF_NO_SERIES || place.step <= plan.first)
        return 0;
    return kf_least(kf_blocks((size_t)((int64_t)place.step - plan.first), plan.stride), plan.count);
}

kf_status kf_cut_at_origins(const kf_dated_table *dated, const kf_replay *replay, kf_arena *arena,
                            kf_error *error, kf_groups *groups) {
    const kf_history *history = &dated->history;
    origins plan;
    KF_TRY(plan_origins(history, replay, error, &plan));
    const char **label = KF_NEW(arena, const char *, plan.count + 1);
    size_t *start = KF_NEW(arena, size_t, plan.count + 2);
    uint32_t *rows = KF_NEW(arena, uint32_t, dated->rows.count);
    KF_TRY(kf_arena_check(arena, error));
    *groups = (kf_groups){0, label, start, rows};
    for (size_t batch = 0, end = 0; batch <= plan.count; batch++) {
        for (size_t row = 0; row < dated->rows.count; row++)
            if (batch_of(plan, dated->places[row]) == batch)
                rows[end++] = (uint32_t)kf_row_entry(&dated->rows, row);
        if (end == start[groups->count])
            continue;
        int32_t last =
            batch < plan.count ? plan.first + (int32_t)(batch * plan.stride) : history->present;
        label[groups->count++] =
            kf_copy_text(arena, kf_spell_step(&history->panel.calendar, last).text);
        start[groups->count] = end;
    }
    return kf_arena_check(arena, error);
}
