#include "base/map.h"

#include <math.h>
#include <string.h>

#include "base/random.h"
#include "base/sizes.h"
#include "base/sort.h"

/* A float holds the place of an item exactly. */
enum { FEWEST_ITEMS = 16, MOST_ITEMS = 1 << 24 };

/* An even width keeps the items aligned. */
kf_map kf_map_new(size_t values, size_t most) {
    size_t width = sizeof(kf_item) / sizeof(float) + values + values % 2;
    return (kf_map){0, kf_least(most, MOST_ITEMS), values, {width}, {1}};
}

kf_map kf_map_copy(const kf_map *from, kf_arena *arena) {
    kf_map copy = {from->count, from->most, from->values, kf_records_copy(&from->items, arena),
                   kf_records_copy(&from->index, arena)};
    return arena->failed ? kf_map_new(from->values, from->most) : copy;
}

static size_t place_at(const kf_map *map, size_t slot) {
    return (size_t)*kf_record(&map->index, slot);
}

/* The slot that a key has, or would have. */
static size_t slot_of(const kf_map *map, uint64_t key) {
    size_t mask = map->index.count - 1, slot = kf_random_bits(&(kf_random){key}) & mask;
    while (place_at(map, slot) && kf_map_item(map, place_at(map, slot) - 1)->key != key)
        slot = (slot + 1) & mask;
    return slot;
}

const kf_item *kf_map_find(const kf_map *map, uint64_t key) {
    size_t place = map->count ? place_at(map, slot_of(map, key)) : 0;
    return place ? kf_map_item(map, place - 1) : NULL;
}

static kf_item *append(kf_map *map, uint64_t key, kf_arena *arena) {
    float *slot = kf_record_edit(&map->index, slot_of(map, key), arena);
    kf_item *item = (void *)kf_record_edit(&map->items, map->count, arena);
    if (!slot || !item)
        return NULL;
    *slot = (float)++map->count;
    item->key = key;
    return item;
}

static kf_map with_room(const kf_map *like, size_t items, kf_arena *arena) {
    kf_map map = kf_map_new(like->values, like->most);
    size_t slots = FEWEST_ITEMS;
    while (slots < 2 * items)
        slots *= 2;
    kf_records_grow(&map.items, items, NULL, arena);
    kf_records_grow(&map.index, slots, NULL, arena);
    return map;
}

static size_t item_bytes(const kf_map *map) {
    return sizeof(kf_item) + map->values * sizeof(float);
}

static size_t room_for(const kf_map *map, size_t count) {
    return kf_least(kf_most(count + count / 2, FEWEST_ITEMS), map->most);
}

/* Of those that tie with the least rank, the first `ties_dropped` go too. */
static void rebuild(kf_map *map, double least, size_t ties_dropped, kf_arena *arena) {
    size_t kept = 0;
    for (size_t place = 0; place < map->count; place++)
        kept += kf_map_item(map, place)->rank >= least;
    kf_map made = with_room(map, room_for(map, kept), arena);
    for (size_t place = 0; !arena->failed && place < map->count; place++) {
        const kf_item *item = kf_map_item(map, place);
        if (item->rank == least && ties_dropped > 0)
            ties_dropped--;
        else if (item->rank >= least)
            memcpy(append(&made, item->key, arena), item, item_bytes(map));
    }
    if (!arena->failed)
        *map = made;
}

void kf_map_prune(kf_map *map, double least, kf_arena *arena) {
    rebuild(map, least, 0, arena);
}

static void evict(kf_map *map, kf_arena *arena) {
    kf_arena scratch = {0};
    double *ranks = KF_NEW(&scratch, double, map->count);
    for (size_t place = 0; ranks && place < map->count; place++)
        ranks[place] = kf_map_item(map, place)->rank;
    if (ranks) {
        kf_sort(ranks, map->count);
        size_t quarter = map->count / 4, ties = 0;
        while (ties < quarter && ranks[quarter - 1 - ties] == ranks[quarter])
            ties++;
        rebuild(map, ranks[quarter], ties, arena);
    }
    arena->failed |= scratch.failed;
    kf_arena_free(&scratch);
}

kf_item *kf_map_edit(kf_map *map, uint64_t key, kf_arena *arena) {
    size_t place = map->count ? place_at(map, slot_of(map, key)) : 0;
    if (place)
        return (void *)kf_record_edit(&map->items, place - 1, arena);
    if (map->count == map->most)
        evict(map, arena);
    else if (map->count == map->items.count)
        rebuild(map, -INFINITY, 0, arena);
    return arena->failed ? NULL : append(map, key, arena);
}

void kf_map_save(const kf_map *map, double least, kf_writer *out) {
    uint32_t kept = 0;
    for (size_t place = 0; place < map->count; place++)
        kept += kf_map_item(map, place)->rank >= least;
    kf_write_u32(out, kept);
    for (size_t place = 0; place < map->count; place++)
        if (kf_map_item(map, place)->rank >= least)
            kf_write(out, kf_map_item(map, place), item_bytes(map));
}

void kf_map_load(kf_reader *in, kf_map *map, kf_arena *arena) {
    size_t count = kf_read_count(in, item_bytes(map));
    if (count == 0 || !kf_expect(in, count <= map->most))
        return;
    *map = with_room(map, kf_least(count + count / 8 + 1, map->most), arena);
    for (size_t i = 0; i < count && !arena->failed && !in->damaged; i++) {
        kf_item *item = kf_map_edit(map, kf_read_u64(in), arena);
        double rank = kf_read_f64(in);
        const void *values = kf_read(in, map->values * sizeof(float));
        if (!item || !values || !kf_expect(in, map->count == i + 1))
            return;
        item->rank = rank;
        memcpy(item->value, values, map->values * sizeof(float));
    }
}
