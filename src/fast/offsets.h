/* Where each category's offset lies in the fast layer's tables. */
#ifndef KF_FAST_OFFSETS_H
#define KF_FAST_OFFSETS_H

#include <math.h>

#include "table/rows.h"

/* Of each column. It bounds what a small update copies, and the size of an export. */
enum { KF_MOST_OFFSETS = 8192 };

#define KF_NO_OFFSET UINT32_MAX

/* A categorical feature has a slot for a missing value, and then one for each category. */
typedef struct {
    size_t features;
    const uint32_t *first_slot; /* of each feature, and then the total */
} kf_offset_index;

/* Check the arena afterwards. */
kf_offset_index kf_offset_index_of(const kf_shape *shape, kf_arena *arena);

static inline size_t kf_offset_count(const kf_offset_index *index) {
    return index->first_slot[index->features];
}

static inline bool kf_has_offsets(const kf_offset_index *index, size_t feature) {
    return index->first_slot[feature + 1] > index->first_slot[feature];
}

/* KF_NO_OFFSET for a number, and for a category that the index lacks. */
static inline uint32_t kf_offset_slot(const kf_offset_index *index, size_t feature, double cell) {
    uint32_t first = index->first_slot[feature];
    uint32_t slots = index->first_slot[feature + 1] - first;
    if (slots == 0 || cell < 0 || cell + 1 >= slots)
        return KF_NO_OFFSET;
    return isnan(cell) ? first : first + 1 + (uint32_t)cell;
}

/* Copies a table of `width` floats a slot into the layout of a shape that has grown. */
void kf_offsets_move(const kf_offset_index *from_index, const float *from,
                     const kf_offset_index *to_index, float *to, size_t width);

#endif
