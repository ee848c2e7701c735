#include "head/records.h"

#include <string.h>

/* A table of no more records is as quick to copy as its list of changes. */
enum { MOST_CHANGES = 64, SHORT = 4 * MOST_CHANGES };

static size_t record_bytes(const kf_records *records) {
    return records->width * sizeof(float);
}

kf_records kf_records_copy(const kf_records *from, kf_arena *arena) {
    kf_records copy = *from;
    copy.is_shared = true;
    if (from->home)
        kf_arena_hold(arena, from->home);
    if (from->count <= SHORT)
        return copy;
    copy.changed = KF_NEW(arena, uint32_t, MOST_CHANGES);
    copy.change = kf_alloc(arena, MOST_CHANGES, record_bytes(from));
    if (arena->failed)
        return (kf_records){from->width};
    if (from->changes) {
        memcpy(copy.changed, from->changed, from->changes * sizeof *copy.changed);
        memcpy(copy.change, from->change, from->changes * record_bytes(from));
    }
    return copy;
}

static bool can_list(const kf_records *records, size_t more) {
    return records->is_shared && records->changed && records->changes + more <= MOST_CHANGES;
}

static float *list(kf_records *records, size_t index, const float *record) {
    records->changed[records->changes] = (uint32_t)index;
    return memcpy(records->change + records->changes++ * records->width, record,
                  record_bytes(records));
}

/* Moves the records into a table of their own, with room for so many. */
static float *take_all(kf_records *records, size_t room, kf_arena *arena) {
    kf_shared_arena *home = kf_shared_arena_new(arena);
    float *all = home ? kf_alloc(kf_shared_arena_get(home), room, record_bytes(records)) : NULL;
    if (!all) {
        arena->failed = true;
        return NULL;
    }
    if (records->stored)
        memcpy(all, records->all, records->stored * record_bytes(records));
    for (size_t i = 0; i < records->changes; i++)
        memcpy(all + records->changed[i] * records->width, records->change + i * records->width,
               record_bytes(records));
    *records = (kf_records){records->width, records->count, room, home, all};
    return all;
}

void kf_records_grow(kf_records *records, size_t count, const float *record, kf_arena *arena) {
    if (count <= records->count)
        return;
    if (can_list(records, count - records->count)) {
        for (; records->count < count; records->count++)
            list(records, records->count, record);
        return;
    }
    for (float *all = take_all(records, count, arena); all && records->count < count;)
        memcpy(all + records->count++ * records->width, record, record_bytes(records));
}

float *kf_records_edit(kf_records *records, kf_arena *arena) {
    return records->is_shared ? take_all(records, records->count, arena) : records->all;
}

float *kf_record_edit(kf_records *records, size_t index, kf_arena *arena) {
    for (size_t i = 0; i < records->changes; i++)
        if (records->changed[i] == index)
            return records->change + i * records->width;
    if (can_list(records, 1))
        return list(records, index, kf_record(records, index));
    float *all = kf_records_edit(records, arena);
    return all ? all + index * records->width : NULL;
}
