#include "table/copies.h"

#include <string.h>

#include "base/random.h"

enum { COUNTERS = 1 << 16 };

/* Equal rows are copies if chance would give fewer than this many like them. */
static const double RARE = 0.1;

static uint64_t bits_of(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* The target counts as a last column. */
static uint64_t cell_bits(const kf_rows *rows, size_t row, size_t column) {
    return bits_of(column < rows->features ? kf_cell(rows, row, column) : kf_target(rows, row));
}

/* A sum, so that no cell waits for the one before it. */
static uint64_t hash_features(const kf_rows *rows, size_t row) {
    uint64_t sum = 0;
    for (size_t j = 0; j < rows->features; j++)
        sum += kf_seed_for(j, cell_bits(rows, row, j));
    return sum;
}

/* Finds for each row the first with the same features. Returns whether any row has an earlier one.
 */
static bool match_features(const kf_rows *rows, kf_arena *scratch, uint32_t *first) {
    size_t buckets = 2 * rows->count + 1;
    uint64_t *hash = KF_NEW(scratch, uint64_t, rows->count);
    uint32_t *bucket = KF_NEW(scratch, uint32_t, buckets); /* a row, plus 1 */
    bool found = false;
    for (size_t i = 0; !scratch->failed && i < rows->count; i++)
        hash[i] = hash_features(rows, i);
    for (size_t i = 0; !scratch->failed && i < rows->count; i++) {
        size_t at = hash[i] % buckets;
        while (bucket[at] && hash[bucket[at] - 1] != hash[i])
            at = (at + 1) % buckets;
        found |= bucket[at] != 0;
        bucket[at] = bucket[at] ? bucket[at] : (uint32_t)i + 1;
        first[i] = bucket[at] - 1;
    }
    return found;
}

/* Multiplies each row's `chance` by the share of rows that have its value in the column. */
static void weigh_column(const kf_rows *rows, size_t column, uint32_t *counter, double *chance) {
    memset(counter, 0, COUNTERS * sizeof *counter);
    for (size_t i = 0; i < rows->count; i++)
        counter[kf_seed_for(0, cell_bits(rows, i, column)) % COUNTERS]++;
    for (size_t i = 0; i < rows->count; i++)
        chance[i] *=
            counter[kf_seed_for(0, cell_bits(rows, i, column)) % COUNTERS] / (double)rows->count;
}

/* Features that recur with another target do so by chance, however the columns hang together. */
static void release_coincidences(const kf_rows *rows, kf_arena *scratch, uint32_t *first) {
    uint32_t *counter = KF_NEW(scratch, uint32_t, COUNTERS);
    double *expected = KF_NEW(scratch, double, rows->count);
    if (scratch->failed)
        return;
    for (size_t i = 0; i < rows->count; i++)
        expected[i] = (double)rows->count;
    for (size_t j = 0; j <= rows->features; j++)
        weigh_column(rows, j, counter, expected);
    for (size_t i = 0; i < rows->count; i++)
        if (kf_target(rows, i) != kf_target(rows, first[i]))
            expected[first[i]] = RARE;
    for (uint32_t i = 0; i < rows->count; i++)
        first[i] = expected[first[i]] < RARE ? first[i] : i;
}

const uint32_t *kf_find_originals(const kf_rows *rows, kf_arena *arena) {
    kf_arena scratch = {0};
    uint32_t *original = KF_NEW(arena, uint32_t, rows->count);
    if (original && match_features(rows, &scratch, original))
        release_coincidences(rows, &scratch, original);
    arena->failed |= scratch.failed;
    kf_arena_free(&scratch);
    return arena->failed ? NULL : original;
}

const uint32_t *kf_list_originals(const kf_rows *rows, kf_arena *arena, size_t *count) {
    const uint32_t *original = kf_find_originals(rows, arena);
    uint32_t *listed = KF_NEW(arena, uint32_t, rows->count);
    *count = 0;
    if (arena->failed)
        return NULL;
    for (uint32_t i = 0; i < rows->count; i++)
        if (original[i] == i)
            listed[(*count)++] = i;
    return listed;
}

float *kf_draw_row_keys(const uint32_t *original, size_t count, uint64_t seed, kf_arena *arena) {
    uint32_t *rank = KF_NEW(arena, uint32_t, count);
    float *key = KF_NEW(arena, float, count);
    if (arena->failed)
        return NULL;
    size_t originals = 0;
    for (size_t i = 0; i < count; i++)
        originals += original[i] == i;
    kf_permutation(&(kf_random){seed}, rank, originals);
    for (size_t i = 0; i < count; i++)
        key[i] = original[i] == i ? (float)((*rank++ + 0.5) / (double)originals) : key[original[i]];
    return key;
}
