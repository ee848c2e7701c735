#include "guards/overlap.h"

#include <string.h>

#include "base/sizes.h"

enum { MOST_REPEATS = 2 };

static uint32_t shortened(uint64_t hash) {
    return (uint32_t)(hash >> 32);
}

/* Of the first hash that is no smaller. It counts from the end, since most are larger than all. */
static size_t place_of(const kf_sketch *sketch, uint32_t hash) {
    size_t place = sketch->count;
    while (place > 0 && sketch->hash[place - 1] >= hash)
        place--;
    return place;
}

static bool holds(const kf_sketch *sketch, size_t place, uint32_t hash) {
    return place < sketch->count && sketch->hash[place] == hash;
}

static size_t count_matches(const kf_sketch *sketch, const uint64_t *hashes, size_t rows) {
    size_t count = 0;
    for (size_t i = 0; i < rows; i++)
        count += holds(sketch, place_of(sketch, shortened(hashes[i])), shortened(hashes[i]));
    return count;
}

kf_sketch kf_sketch_of(const uint64_t *hashes, size_t rows) {
    kf_sketch sketch = {0};
    for (size_t i = 0; hashes && i < rows; i++) {
        uint32_t hash = shortened(hashes[i]);
        size_t place = place_of(&sketch, hash);
        if (place == KF_SKETCH_SIZE || holds(&sketch, place, hash))
            continue;
        sketch.count = kf_least(sketch.count + 1, KF_SKETCH_SIZE);
        memmove(sketch.hash + place + 1, sketch.hash + place,
                (sketch.count - place - 1) * sizeof hash);
        sketch.hash[place] = hash;
    }
    bool repeats = hashes && count_matches(&sketch, hashes, rows) > sketch.count + MOST_REPEATS;
    return repeats ? (kf_sketch){0} : sketch;
}

double kf_share_repeated(const kf_sketch *sketch, const uint64_t *hashes, size_t rows) {
    if (!hashes || sketch->count == 0)
        return 0;
    return (double)kf_least(count_matches(sketch, hashes, rows), sketch->count) /
           (double)sketch->count;
}

void kf_sketch_save(const kf_sketch *sketch, kf_writer *out) {
    kf_write_u32(out, (uint32_t)sketch->count);
    kf_write(out, sketch->hash, sketch->count * sizeof *sketch->hash);
}

kf_sketch kf_sketch_load(kf_reader *in) {
    kf_sketch sketch = {0};
    size_t count = kf_read_u32(in);
    while (kf_expect(in, count <= KF_SKETCH_SIZE) && sketch.count < count)
        sketch.hash[sketch.count++] = kf_read_u32(in);
    return sketch;
}
