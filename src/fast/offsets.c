#include "fast/offsets.h"

#include <string.h>

#include "base/sizes.h"

kf_offset_index kf_offset_index_of(const kf_shape *shape, kf_arena *arena) {
    uint32_t *first_slot = KF_NEW(arena, uint32_t, shape->features + 1);
    for (size_t j = 0; first_slot && j < shape->features; j++) {
        const kf_feature *feature = &shape->feature[j];
        size_t slots =
            feature->categorical ? 1 + kf_least(feature->categories, KF_MOST_OFFSETS) : 0;
        first_slot[j + 1] = first_slot[j] + (uint32_t)slots;
    }
    return (kf_offset_index){shape->features, first_slot};
}

void kf_offsets_move(const kf_offset_index *from_index, const float *from,
                     const kf_offset_index *to_index, float *to, size_t width) {
    const uint32_t *source = from_index->first_slot;
    const uint32_t *target = to_index->first_slot;
    for (size_t j = 0; j < from_index->features; j++) {
        size_t slots = kf_least(source[j + 1] - source[j], target[j + 1] - target[j]);
        memcpy(to + target[j] * width, from + source[j] * width, slots * width * sizeof *to);
    }
}
