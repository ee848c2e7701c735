/* A table of float records that its copies share until they write to it.
 *
 * An update makes a new model, and one row changes only a few records. So a copy of a long table
 * keeps its changes in a short list, and takes the whole table only when that list is full. */
#ifndef KF_BASE_RECORDS_H
#define KF_BASE_RECORDS_H

#include <stdint.h>

#include "base/arena.h"

/* Starts as {.width}. Check the arena after any call that takes one. */
typedef struct {
    size_t width, count;
    size_t stored;         /* in `all`; any later ones are among the changes */
    kf_shared_arena *home; /* of `all` */
    float *all;
    bool is_shared;
    size_t changes, room; /* the room is 0 or a power of two */
    uint32_t *changed;    /* [changes]: the index of each record in `change` */
    float *change;
    uint32_t *place; /* [2 * room]: a hash table of 1 + a place in `changed`, or 0 */
} kf_records;

kf_records kf_records_copy(const kf_records *from, kf_arena *arena);

/* Appends copies of `record`, or zeros if that is NULL, up to `count` in all. */
void kf_records_grow(kf_records *records, size_t count, const float *record, kf_arena *arena);

/* The entry of `place` that an index has, or would have. */
static inline uint32_t *kf_place_of_change(const kf_records *records, size_t index) {
    size_t mask = 2 * records->room - 1, at = (index * 0x9E3779B1U >> 8) & mask;
    while (records->place[at] && records->changed[records->place[at] - 1] != index)
        at = (at + 1) & mask;
    return &records->place[at];
}

static inline const float *kf_record(const kf_records *records, size_t index) {
    uint32_t place = records->changes ? *kf_place_of_change(records, index) : 0;
    return place ? records->change + (place - 1) * records->width
                 : records->all + index * records->width;
}

/* One record, or all of them, to be changed. NULL if the arena fails. A record may move at the next
 * edit of another, unless room was reserved for that one. */
float *kf_record_edit(kf_records *records, size_t index, kf_arena *arena);
float *kf_records_edit(kf_records *records, kf_arena *arena);
void kf_records_reserve(kf_records *records, size_t edits, kf_arena *arena);

#endif
