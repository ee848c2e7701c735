/* A table of float records that its copies share until they write to it.
 *
 * An update makes a new model, and one row changes only a few records. So a copy of a long table
 * keeps its changes in a short list, and takes the whole table only when that list is full. */
#ifndef KF_HEAD_RECORDS_H
#define KF_HEAD_RECORDS_H

#include <stdint.h>

#include "base/arena.h"

/* Starts as {.width}. Check the arena after any call that takes one. */
typedef struct {
    size_t width, count;
    size_t stored;         /* in `all`; any later ones are among the changes */
    kf_shared_arena *home; /* of `all` */
    float *all;
    bool is_shared;
    size_t changes;
    uint32_t *changed; /* [changes]: the index of each record in `change` */
    float *change;
} kf_records;

kf_records kf_records_copy(const kf_records *from, kf_arena *arena);

/* Appends copies of `record`, up to `count` in all. */
void kf_records_grow(kf_records *records, size_t count, const float *record, kf_arena *arena);

static inline const float *kf_record(const kf_records *records, size_t index) {
    for (size_t i = 0; i < records->changes; i++)
        if (records->changed[i] == index)
            return records->change + i * records->width;
    return records->all + index * records->width;
}

/* One record, or all of them, to be changed. NULL if the arena fails. */
float *kf_record_edit(kf_records *records, size_t index, kf_arena *arena);
float *kf_records_edit(kf_records *records, kf_arena *arena);

#endif
