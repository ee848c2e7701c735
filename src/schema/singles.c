#include "schema/singles.h"

#include <stdlib.h>

#include "base/random.h"
#include "base/sizes.h"
#include "table/bounds.h"

enum { SAVED_BYTES = sizeof(uint64_t) + sizeof(uint32_t) };

/* Short codes and fractions may be alike and yet apart, as a and A, or 3.1 and 3.10. */
uint64_t kf_hash_label(kf_span label) {
    bool is_exact = label.length <= 2 || kf_is_fraction(label);
    return is_exact ? kf_hash(label.start, label.length, 0) : kf_hash_alike(label);
}

static int by_label(const void *a, const void *b) {
    uint64_t left = ((const kf_single *)a)->label, right = ((const kf_single *)b)->label;
    return (left > right) - (left < right);
}

const kf_single *kf_singles_find(kf_singles singles, uint64_t label) {
    if (singles.count == 0)
        return NULL;
    return bsearch(&(kf_single){label}, singles.single, singles.count, sizeof(kf_single), by_label);
}

/* Past the limit some are dropped, and need two more rows. */
kf_singles kf_singles_change(kf_singles old, const bool *gone, kf_single *more, size_t count,
                             kf_arena *arena) {
    size_t room = kf_least(old.count + count, KF_MOST_CATEGORIES), used = 0;
    kf_single *all = KF_NEW(arena, kf_single, room);
    if (count > 0)
        qsort(more, count, sizeof *more, by_label);
    for (size_t i = 0, j = 0; all && used < room && i + j < old.count + count;) {
        bool is_old = j == count || (i < old.count && old.single[i].label <= more[j].label);
        kf_single next = is_old ? old.single[i++] : more[j++];
        if (!(is_old && gone && gone[i - 1]) && (used == 0 || all[used - 1].label != next.label))
            all[used++] = next;
    }
    return (kf_singles){used, all};
}

void kf_singles_save(kf_singles singles, kf_writer *out) {
    kf_write_u32(out, (uint32_t)singles.count);
    for (size_t i = 0; i < singles.count; i++) {
        kf_write_u64(out, singles.single[i].label);
        kf_write_u32(out, singles.single[i].key);
    }
}

kf_singles kf_singles_load(kf_reader *in, kf_arena *arena) {
    size_t count = kf_read_count(in, SAVED_BYTES);
    kf_single *single = KF_NEW(arena, kf_single, count);
    for (size_t i = 0; single && i < count; i++) {
        single[i].label = kf_read_u64(in);
        single[i].key = kf_read_u32(in);
        kf_expect(in, i == 0 || single[i - 1].label < single[i].label);
    }
    return (kf_singles){single ? count : 0, single};
}
