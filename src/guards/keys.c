#include "guards/keys.h"

#include <string.h>

#include "base/sizes.h"

/* Open addressing, over the batch's keys: they are usually far fewer than the known ones. */
typedef struct {
    size_t mask;
    uint64_t *hash;
    bool *is_known;
} key_set;

static size_t slot_of(const key_set *set, uint64_t hash) {
    size_t slot = hash & set->mask;
    while (set->hash[slot] != 0 && set->hash[slot] != hash)
        slot = (slot + 1) & set->mask;
    return slot;
}

static void insert(key_set *set, uint64_t hash) {
    set->hash[slot_of(set, hash)] = hash;
}

static void mark_known(key_set *set, uint64_t hash) {
    size_t slot = slot_of(set, hash);
    set->is_known[slot] = set->hash[slot] != 0;
}

kf_rows kf_rows_with_new_keys(kf_keys known, const kf_rows *rows, const kf_key *keys,
                              kf_arena *arena) {
    size_t slots = 1024;
    while (slots < 3 * rows->count)
        slots *= 2;
    key_set set = {slots - 1, KF_NEW(arena, uint64_t, slots), KF_NEW(arena, bool, slots)};
    uint32_t *kept = KF_NEW(arena, uint32_t, rows->count);
    if (arena->failed)
        return *rows;
    for (size_t i = 0; i < rows->count; i++) {
        insert(&set, keys[kf_row_entry(rows, i)].exact);
        insert(&set, keys[kf_row_entry(rows, i)].in_format_2);
    }
    for (size_t i = 0; i < known.count; i++)
        mark_known(&set, known.hash[i]);
    size_t count = 0;
    for (size_t i = 0; i < rows->count; i++) {
        kf_key key = keys[kf_row_entry(rows, i)];
        if (!set.is_known[slot_of(&set, key.exact)] &&
            !set.is_known[slot_of(&set, key.in_format_2)])
            kept[count++] = (uint32_t)i;
        mark_known(&set, key.exact);
    }
    return kf_rows_pick(rows, kept, count, arena);
}

kf_keys kf_keys_of(const kf_rows *rows, const kf_key *keys, kf_arena *arena) {
    uint64_t *hash = keys ? KF_NEW(arena, uint64_t, rows->count) : NULL;
    size_t count = 0;
    for (size_t i = 0; hash && i < rows->count; i++)
        if (keys[kf_row_entry(rows, i)].exact)
            hash[count++] = keys[kf_row_entry(rows, i)].exact;
    return (kf_keys){count, hash};
}

static void copy_last(kf_keys from, size_t count, uint64_t *to) {
    if (count)
        memcpy(to, from.hash + from.count - count, count * sizeof *to);
}

kf_keys kf_keys_join(kf_keys older, kf_keys newer, kf_arena *arena) {
    size_t new_count = kf_least(newer.count, KF_MOST_KEYS);
    size_t old_count = kf_least(older.count, KF_MOST_KEYS - new_count);
    uint64_t *hash = KF_NEW(arena, uint64_t, old_count + new_count);
    if (!hash)
        return (kf_keys){0};
    copy_last(older, old_count, hash);
    copy_last(newer, new_count, hash + old_count);
    return (kf_keys){old_count + new_count, hash};
}

void kf_keys_save(kf_keys keys, kf_writer *out) {
    kf_write_u32(out, (uint32_t)keys.count);
    kf_write(out, keys.hash, keys.count * sizeof *keys.hash);
}

kf_keys kf_keys_load(kf_reader *in, kf_arena *arena) {
    size_t count = kf_read_count(in, sizeof(uint64_t));
    return (kf_keys){count, kf_read_array(in, arena, count, sizeof(uint64_t))};
}
