/* Arithmetic on counts. */
#ifndef KF_BASE_SIZES_H
#define KF_BASE_SIZES_H

#include <stddef.h>

static inline size_t kf_least(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t kf_most(size_t a, size_t b) {
    return a > b ? a : b;
}

/* How many blocks of `size` hold `count` items. */
static inline size_t kf_blocks(size_t count, size_t size) {
    return (count + size - 1) / size;
}

#endif
