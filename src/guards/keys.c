#include "guards/keys.h"

#include <float.h>
#include <string.h>

#include "base/sizes.h"

typedef struct {
    uint64_t hash;
    bool is_known;
    float label;
    uint32_t row; /* 1 + the one that counts, or 0 */
} key_state;

/* Open addressing, over the batch's keys: they are usually far fewer than the known ones. */
typedef struct {
    size_t mask;
    key_state *slot;
} key_set;

static key_state *state_of(const key_set *set, uint64_t hash) {
    size_t at = hash & set->mask;
    while (set->slot[at].hash != 0 && set->slot[at].hash != hash)
        at = (at + 1) & set->mask;
    return &set->slot[at];
}

static float label_of(const kf_rows *rows, size_t row) {
    return (float)fmax(-FLT_MAX, fmin(kf_target(rows, row), FLT_MAX));
}

static void fill(key_set *set, kf_keys known, const kf_rows *rows, const kf_key *keys) {
    for (uint32_t i = 0; i < rows->count; i++) {
        kf_key key = keys[kf_row_entry(rows, i)];
        state_of(set, key.in_format_2)->hash = key.in_format_2;
        key_state *own = state_of(set, key.exact);
        own->hash = key.exact;
        if (key.exact && (!own->row || label_of(rows, own->row - 1) != label_of(rows, i)))
            own->row = i + 1;
    }
    for (size_t i = 0; i < known.count; i++) {
        key_state *own = state_of(set, known.hash[i]);
        own->is_known = own->hash != 0;
        own->label = known.label[i];
    }
}

kf_sifted kf_sift_keys(kf_keys known, const kf_rows *rows, const kf_key *keys, size_t entries,
                       kf_arena *arena) {
    size_t slots = 1024, count = 0, all_count = 0;
    while (slots < 3 * rows->count)
        slots *= 2;
    key_set set = {slots - 1, KF_NEW(arena, key_state, slots)};
    uint32_t *kept = KF_NEW(arena, uint32_t, rows->count),
             *all = KF_NEW(arena, uint32_t, rows->count);
    kf_sifted sifted = {*rows, *rows, KF_NEW(arena, bool, entries), KF_NEW(arena, double, entries)};
    if (arena->failed)
        return sifted;
    fill(&set, known, rows, keys);
    for (size_t entry = 0; entry < entries; entry++)
        sifted.former[entry] = NAN;
    for (uint32_t i = 0; i < rows->count; i++) {
        size_t entry = kf_row_entry(rows, i);
        const key_state *own = state_of(&set, keys[entry].exact);
        bool counts = !keys[entry].exact || own->row == i + 1;
        sifted.is_known[entry] = own->is_known || state_of(&set, keys[entry].in_format_2)->is_known;
        if (own->is_known)
            sifted.former[entry] =
                own->label == label_of(rows, i) ? kf_target(rows, i) : own->label;
        if (!counts || (sifted.is_known[entry] && isnan(sifted.former[entry])))
            continue;
        all[all_count++] = i;
        if (sifted.former[entry] != kf_target(rows, i))
            kept[count++] = i;
    }
    sifted.rows = kf_rows_pick(rows, kept, count, arena);
    sifted.all = kf_rows_pick(rows, all, all_count, arena);
    return sifted;
}

kf_keys kf_keys_of(const kf_rows *rows, const kf_key *keys, kf_arena *arena) {
    uint64_t *hash = keys ? KF_NEW(arena, uint64_t, rows->count) : NULL;
    float *label = hash ? KF_NEW(arena, float, rows->count) : NULL;
    size_t count = 0;
    for (size_t i = 0; label && i < rows->count; i++)
        if (keys[kf_row_entry(rows, i)].exact) {
            hash[count] = keys[kf_row_entry(rows, i)].exact;
            label[count++] = label_of(rows, i);
        }
    return (kf_keys){count, hash, label};
}

static void copy_last(kf_keys from, size_t count, uint64_t *hash, float *label) {
    if (count == 0)
        return;
    memcpy(hash, from.hash + from.count - count, count * sizeof *hash);
    memcpy(label, from.label + from.count - count, count * sizeof *label);
}

kf_keys kf_keys_join(kf_keys older, kf_keys newer, const uint32_t *class, kf_arena *arena) {
    size_t new_count = kf_least(newer.count, KF_MOST_KEYS);
    size_t old_count = kf_least(older.count, KF_MOST_KEYS - new_count);
    size_t count = old_count + new_count;
    uint64_t *hash = count ? KF_NEW(arena, uint64_t, count) : NULL;
    float *label = hash ? KF_NEW(arena, float, count) : NULL;
    if (!label)
        return (kf_keys){0};
    copy_last(older, old_count, hash, label);
    copy_last(newer, new_count, hash + old_count, label + old_count);
    for (size_t i = old_count; class && i < count; i++)
        label[i] = isnan(label[i]) ? NAN : (float)class[(size_t)label[i]];
    return (kf_keys){count, hash, label};
}

void kf_keys_save(kf_keys keys, kf_writer *out) {
    kf_write_u32(out, (uint32_t)keys.count);
    kf_write(out, keys.hash, keys.count * sizeof *keys.hash);
    kf_write(out, keys.label, keys.count * sizeof *keys.label);
}

kf_keys kf_keys_load(kf_reader *in, size_t classes, kf_arena *arena) {
    size_t count = kf_read_count(in, sizeof(uint64_t));
    const uint64_t *hash = kf_read_array(in, arena, count, sizeof(uint64_t));
    float *label = in->version == 2 ? KF_NEW(arena, float, count)
                                    : kf_read_array(in, arena, count, sizeof(float));
    for (size_t i = 0; label && i < count; i++) {
        label[i] = in->version == 2 ? NAN : label[i];
        kf_expect(in, isnan(label[i]) || (classes ? label[i] >= 0 && label[i] < (float)classes
                                                  : isfinite(label[i])));
    }
    return hash && label ? (kf_keys){count, hash, label} : (kf_keys){0};
}
