#include "history/walk.h"

#include "cells/words.h"
#include "history/tally.h"
#include "table/table.h"

static uint64_t name_of(const kf_entry *cell, const kf_spelling *spelling) {
    kf_label_room room;
    kf_span label = kf_entry_label(cell, spelling, &room);
    return label.length ? kf_hash_name(label.start, label.start + label.length) : 0;
}

static kf_status read_names(const kf_schema *schema, const kf_table *table, kf_job *job,
                            kf_walk *walk) {
    const kf_events *events = walk->events;
    for (size_t e = 0; e < events->columns; e++) {
        const kf_column *column = kf_schema_locate(
            schema, table, kf_schema_column_name(schema, events->column[e].column));
        for (size_t row = 0; column && row < walk->all.count; row++) {
            KF_TRY(kf_poll_at_row(job, row));
            kf_entry cell = kf_entry_at(column, row, kf_schema_spelling(schema));
            walk->name[row * events->columns + e] = name_of(&cell, kf_schema_spelling(schema));
        }
        walk->past_of_late[e] = kf_map_new(events->column[e].past.values, KF_MOST_ENTITIES);
    }
    return KF_OK;
}

kf_status kf_walk_start(kf_events *events, kf_arena *arena, const kf_schema *schema,
                        const kf_table *table, const kf_rows *rows, kf_arena *scratch, kf_job *job,
                        kf_walk *walk) {
    size_t count = kf_table_rows(table);
    *walk = (kf_walk){events,
                      arena,
                      {count, rows->features, rows->feature, rows->target},
                      scratch,
                      .name = kf_alloc(scratch, count, events->columns * sizeof(uint64_t)),
                      .inputs = kf_alloc(scratch, count, kf_event_inputs(events) * sizeof(float))};
    double *times = KF_NEW(scratch, double, count);
    KF_TRY(kf_arena_check(scratch, job->error));
    for (size_t row = 0; row < count; row++)
        times[row] = fmin(kf_event_time(walk, row), INFINITY);
    walk->order = kf_rising_order(times, count, scratch);
    KF_TRY(kf_arena_check(scratch, job->error));
    return read_names(schema, table, job, walk);
}

static double days_after(const kf_events *events, const kf_item *item, double time) {
    return (time - item->rank) / events->unit;
}

/* NULL if the entity has no past, or if the row does not come after that. */
static const kf_item *past_before(const kf_events *events, const kf_item *item, double time) {
    return item && kf_follows(item->value, days_after(events, item, time)) ? item : NULL;
}

static void find_inputs(const kf_events *events, const kf_item *item, double time,
                        const double *numbers, float *inputs) {
    kf_entity_inputs(&events->plan, item ? item->value : NULL,
                     item ? days_after(events, item, time) : 0, numbers, inputs);
}

static void add_row(const kf_events *events, kf_map *past, uint64_t name, double time,
                    const float *tally, kf_arena *arena) {
    kf_item *item = kf_map_edit(past, name, arena);
    if (!item)
        return;
    if (item->value[KF_ROWS_AT + KF_SPANS - 1] == 0)
        item->rank = time;
    kf_tally_add(&events->plan, item->value, tally, days_after(events, item, time));
    item->rank = fmax(item->rank, time);
}

void kf_walk_row(kf_walk *walk, size_t row, bool counts) {
    kf_events *events = walk->events;
    double time = kf_event_time(walk, row), numbers[KF_MOST_USUAL];
    for (int n = 0; n < events->plan.numbers; n++)
        numbers[n] = kf_cell(&walk->all, row, events->number[n]);
    float tally[KF_MOST_ENTITY_FLOATS], *inputs = kf_event_inputs_at(walk, row);
    kf_tally_of_row(&events->plan, numbers, tally);
    bool has_late = false;
    for (size_t e = 0; e < events->columns; e++, inputs += kf_entity_input_count(&events->plan)) {
        uint64_t name = isnan(time) ? 0 : walk->name[row * events->columns + e];
        const kf_item *item = name ? kf_map_find(&events->column[e].past, name) : NULL;
        bool is_late = item && !past_before(events, item, time);
        find_inputs(events, is_late ? kf_map_find(&walk->past_of_late[e], name) : item, time,
                    numbers, inputs);
        if (is_late)
            add_row(events, &walk->past_of_late[e], name, time, tally, walk->scratch);
        if (name && counts)
            add_row(events, &events->column[e].past, name, time, tally, walk->arena);
        has_late |= is_late;
    }
    walk->late += has_late;
}

static double rate_of(const kf_events *events, double label, int k, bool classifies) {
    if (isnan(label))
        return 0;
    return classifies ? label == k + 1 : fmax(-1e30, fmin(label - events->centre, 1e30));
}

void kf_walk_label(kf_walk *walk, size_t row, double label, double former, bool classifies) {
    kf_events *events = walk->events;
    kf_entity_plan *plan = &events->plan;
    if (events->labels == 0 && !classifies)
        events->centre = label;
    double count = isnan(former) ? 1 : 0, sums[KF_MOST_RATES], time = kf_event_time(walk, row);
    events->labels = fmax(events->labels + count, 1);
    for (int k = 0; k < plan->rates; k++) {
        sums[k] = rate_of(events, label, k, classifies) - rate_of(events, former, k, classifies);
        plan->prior[k] += (sums[k] - count * plan->prior[k]) / events->labels;
    }
    for (size_t e = 0; e < events->columns && !isnan(time); e++) {
        uint64_t name = walk->name[row * events->columns + e];
        kf_map *past = &events->column[e].past;
        kf_item *item = kf_map_find(past, name) ? kf_map_edit(past, name, walk->arena) : NULL;
        if (!item || time > item->rank) /* it has left, or the row did not count */
            continue;
        float tally[KF_MOST_ENTITY_FLOATS];
        kf_tally_of_label(plan, count, sums, days_after(events, item, time + events->delay), tally);
        kf_tally_add(plan, item->value, tally, 0);
    }
}

void kf_walk_finish(const kf_walk *walk, kf_rows *rows) {
    const kf_events *events = walk->events;
    kf_values *feature = kf_copy(walk->scratch, rows->feature, rows->features, sizeof *feature);
    size_t each = (size_t)kf_entity_input_count(&events->plan), all = kf_event_inputs(events);
    for (size_t i = 0; feature && i < all; i++)
        feature[events->column[i / each].first_feature + i % each] =
            (kf_values){(const char *)(walk->inputs + i), (ptrdiff_t)(all * sizeof(float)), true};
    rows->feature = feature ? feature : rows->feature;
}

static kf_status read_rows(const kf_events *events, const kf_schema *schema, const kf_table *table,
                           kf_arena *moved, kf_arena *arena, kf_job *job, kf_walk *walk,
                           kf_rows *rows) {
    kf_events own = *events;
    bool moves_on = kf_table_rows(table) > 1;
    for (size_t e = 0; moves_on && e < own.columns; e++)
        own.column[e].past = kf_map_copy(&events->column[e].past, moved);
    KF_TRY(kf_walk_start(&own, moved, schema, table, rows, arena, job, walk));
    for (size_t i = 0; i < walk->all.count; i++) {
        KF_TRY(kf_poll_at_row(job, i));
        kf_walk_row(walk, walk->order[i], moves_on);
    }
    kf_walk_finish(walk, rows);
    KF_TRY(kf_arena_check(moved, job->error));
    return kf_arena_check(arena, job->error);
}

kf_status kf_events_read(const kf_events *events, const kf_schema *schema, const kf_table *table,
                         kf_arena *arena, kf_notices *notices, kf_job *job, kf_rows *rows) {
    if (events->columns == 0)
        return KF_OK;
    kf_arena moved = {0};
    kf_walk walk = {0};
    kf_status status = read_rows(events, schema, table, &moved, arena, job, &walk, rows);
    kf_arena_free(&moved);
    if (walk.late > 0)
        kf_notice(notices,
                  "Rows from before the latest that the model has seen of their entity: %zu. That "
                  "past is hidden from them.",
                  walk.late);
    return status;
}

void kf_events_read_row(const kf_events *events, const kf_schema *schema, const double *numbers,
                        const char *const *texts, size_t cells, double *features) {
    const kf_spelling *spelling = kf_schema_spelling(schema);
    double time = features[events->time], usual[KF_MOST_USUAL];
    for (int n = 0; n < events->plan.numbers; n++)
        usual[n] = features[events->number[n]];
    for (const kf_entity_column *own = events->column; own < events->column + events->columns;
         own++) {
        kf_entry cell =
            kf_entry_in_row(numbers, texts, cells, own->column, KF_COLUMN_ENTITY, spelling);
        const kf_item *item = kf_map_find(&own->past, name_of(&cell, spelling));
        float inputs[KF_MOST_ENTITY_FLOATS];
        find_inputs(events, past_before(events, item, time), time, usual, inputs);
        for (int i = 0; i < kf_entity_input_count(&events->plan); i++)
            features[own->first_feature + (size_t)i] = inputs[i];
    }
}
