#include "base/random.h"

#include <math.h>

/* Box and Muller's transform. */
double kf_random_normal(kf_random *random) {
    double radius = sqrt(-2 * log(1 - kf_random_uniform(random)));
    return radius * cos(2 * M_PI * kf_random_uniform(random));
}

void kf_shuffle(kf_random *random, uint32_t *items, size_t count) {
    for (size_t left = count; left > 1; left--) {
        size_t chosen = kf_random_below(random, left);
        uint32_t item = items[chosen];
        items[chosen] = items[left - 1];
        items[left - 1] = item;
    }
}

void kf_permutation(kf_random *random, uint32_t *items, size_t count) {
    for (size_t i = 0; i < count; i++)
        items[i] = (uint32_t)i;
    kf_shuffle(random, items, count);
}

/* FNV-1a, with a last mix so that the low bits serve a hash table. */
uint64_t kf_hash(const void *bytes, size_t size, uint64_t seed) {
    uint64_t hash = 0xCBF29CE484222325U ^ seed;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * 0x100000001B3U;
    return kf_seed_for(hash, size);
}
