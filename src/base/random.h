/* Seeded random numbers (SplitMix64) and hashing. */
#ifndef KF_BASE_RANDOM_H
#define KF_BASE_RANDOM_H

#include <stddef.h>
#include <stdint.h>

/* Any state is a good seed: `kf_random random = {seed};`. */
typedef struct {
    uint64_t state;
} kf_random;

static inline uint64_t kf_random_bits(kf_random *random) {
    uint64_t bits = random->state += 0x9E3779B97F4A7C15U;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBU;
    return bits ^ (bits >> 31);
}

/* The seed of an independent stream. A task that draws from the stream of its index gives the same
 * result on any thread. It also serves to fold a value into a hash. */
static inline uint64_t kf_seed_for(uint64_t seed, uint64_t stream) {
    kf_random mixed = {seed};
    mixed.state = kf_random_bits(&mixed) ^ stream;
    return kf_random_bits(&mixed);
}

/* In [0, 1). */
static inline double kf_random_uniform(kf_random *random) {
    return (double)(kf_random_bits(random) >> 11) * 0x1p-53;
}

/* In [0, limit). */
static inline size_t kf_random_below(kf_random *random, size_t limit) {
    return (size_t)(kf_random_uniform(random) * (double)limit);
}

double kf_random_normal(kf_random *random);
void kf_shuffle(kf_random *random, uint32_t *items, size_t count);

/* Fills `items` with 0 .. count - 1 in random order. */
void kf_permutation(kf_random *random, uint32_t *items, size_t count);

/* The same on every platform. Not cryptographic. */
uint64_t kf_hash(const void *bytes, size_t size, uint64_t seed);

#endif
