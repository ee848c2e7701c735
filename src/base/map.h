/* A hash table of records within a bound, which its copies share until they write to it. */
#ifndef KF_BASE_MAP_H
#define KF_BASE_MAP_H

#include "base/bytes.h"
#include "base/records.h"

typedef struct {
    uint64_t key;
    double rank; /* when the map is full, the quarter with the lowest ranks leaves */
    float value[];
} kf_item;

/* Check the arena after any call that takes one. */
typedef struct {
    size_t count, most, values;
    kf_records items; /* in the order in which they came */
    kf_records index; /* open addressing: 1 + the place of an item, or 0 */
} kf_map;

kf_map kf_map_new(size_t values, size_t most);
kf_map kf_map_copy(const kf_map *from, kf_arena *arena);

static inline const kf_item *kf_map_item(const kf_map *map, size_t place) {
    return (const void *)kf_record(&map->items, place);
}

/* NULL if it lacks the key. */
const kf_item *kf_map_find(const kf_map *map, uint64_t key);

/* The item of a key, which starts as zeros if it is new. It may move at the next change. NULL if
 * the arena fails. */
kf_item *kf_map_edit(kf_map *map, uint64_t key, kf_arena *arena);

/* Drops the items whose rank is below `least`. */
void kf_map_prune(kf_map *map, double least, kf_arena *arena);

/* It leaves out the items whose rank is below `least`. */
void kf_map_save(const kf_map *map, double least, kf_writer *out);

/* Into a new map. Values may be any floats. Check the reader too. */
void kf_map_load(kf_reader *in, kf_map *map, kf_arena *arena);

#endif
