#include "base/records.h"

#include <string.h>

/* A table of no more records is as quick to copy as its list of changes. */
enum { SHORT = 256, LEAST_ROOM = 16 };

static size_t record_bytes(const kf_records *records) {
    return records->width * sizeof(float);
}

/* Each copy pays for the list, and each full list for the table. The two costs meet where the list
 * is a few times the square root of the table. */
static bool can_list(const kf_records *records, size_t more) {
    size_t changes = records->changes + more;
    return records->is_shared && records->count > SHORT && changes / 32 * changes <= records->count;
}

/* Moves the list of changes into `arena`, with room for so many. */
static bool move_list(kf_records *records, size_t wanted, kf_arena *arena) {
    size_t room = LEAST_ROOM;
    while (room < wanted)
        room *= 2;
    float *change = kf_alloc(arena, room, record_bytes(records));
    uint32_t *changed = KF_NEW(arena, uint32_t, 3 * room);
    if (!change || !changed)
        return false;
    kf_records old = *records;
    records->room = room;
    records->change = change;
    records->changed = changed;
    records->place = changed + room;
    if (old.changes == 0)
        return true;
    memcpy(change, old.change, old.changes * record_bytes(records));
    memcpy(changed, old.changed, (room == old.room ? 3 * room : old.changes) * sizeof *changed);
    for (uint32_t i = 0; room != old.room && i < old.changes; i++)
        *kf_place_of_change(records, changed[i]) = i + 1;
    return true;
}

kf_records kf_records_copy(const kf_records *from, kf_arena *arena) {
    kf_records copy = *from;
    copy.is_shared = true;
    if (from->home)
        kf_arena_hold(arena, from->home);
    if (from->changes == 0)
        copy.room = 0;
    else if (!move_list(&copy, from->changes + 1, arena))
        return (kf_records){from->width};
    return copy;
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

float *kf_records_edit(kf_records *records, kf_arena *arena) {
    return records->is_shared ? take_all(records, records->count, arena) : records->all;
}

static bool make_room(kf_records *records, size_t more, kf_arena *arena) {
    return can_list(records, more) && (records->changes + more <= records->room ||
                                       move_list(records, records->changes + more, arena));
}

void kf_records_reserve(kf_records *records, size_t edits, kf_arena *arena) {
    if (!make_room(records, edits, arena))
        kf_records_edit(records, arena);
}

static float *list(kf_records *records, size_t index) {
    *kf_place_of_change(records, index) = (uint32_t)records->changes + 1;
    records->changed[records->changes] = (uint32_t)index;
    return records->change + records->changes++ * records->width;
}

void kf_records_grow(kf_records *records, size_t count, const float *record, kf_arena *arena) {
    if (count <= records->count)
        return;
    bool lists = make_room(records, count - records->count, arena);
    if (!lists && !take_all(records, count, arena))
        return;
    for (size_t index = records->count; index < count; index++) {
        float *own = lists ? list(records, index) : records->all + index * records->width;
        if (record)
            memcpy(own, record, record_bytes(records));
    }
    records->count = count;
}

float *kf_record_edit(kf_records *records, size_t index, kf_arena *arena) {
    uint32_t place = records->changes ? *kf_place_of_change(records, index) : 0;
    if (place)
        return records->change + (place - 1) * records->width;
    if (make_room(records, 1, arena))
        return memcpy(list(records, index), records->all + index * records->width,
                      record_bytes(records));
    float *all = kf_records_edit(records, arena);
    return all ? all + index * records->width : NULL;
}
