#include "table/rows.h"

#include <math.h>
#include <stdlib.h>

#include "base/random.h"
#include "base/sizes.h"
#include "table/copies.h"

size_t kf_rows_entries(const kf_rows *rows) {
    size_t entries = 0;
    for (size_t i = 0; i < rows->count; i++)
        entries = kf_most(entries, kf_row_entry(rows, i) + 1);
    return entries;
}

kf_rows kf_rows_pick(const kf_rows *rows, const uint32_t *chosen, size_t count, kf_arena *arena) {
    uint32_t *picked = KF_NEW(arena, uint32_t, count);
    for (size_t i = 0; picked && i < count; i++)
        picked[i] = (uint32_t)kf_row_entry(rows, chosen[i]);
    kf_rows view = *rows;
    view.count = count;
    view.picked = picked;
    return view;
}

kf_rows kf_rows_of_matrix(const double *cells, size_t count, size_t features, kf_arena *arena) {
    kf_values *feature = KF_NEW(arena, kf_values, features);
    for (size_t j = 0; feature && cells && j < features; j++)
        feature[j] = (kf_values){.first = (const char *)(cells + j),
                                 .stride = (ptrdiff_t)(features * sizeof *cells)};
    return (kf_rows){.count = count, .features = features, .feature = feature};
}

void kf_rows_gather(const kf_rows *rows, size_t first, size_t count, double *cells) {
    for (size_t j = 0; j < rows->features; j++)
        for (size_t i = 0; i < count; i++)
            cells[i * rows->features + j] = kf_cell(rows, first + i, j);
}

kf_split kf_split_rows(const kf_rows *rows, size_t most, double held_share, uint64_t seed,
                       kf_arena *arena) {
    const float *key = kf_draw_row_keys(kf_find_originals(rows, arena), rows->count, seed, arena);
    uint32_t *learned = KF_NEW(arena, uint32_t, rows->count);
    uint32_t *held = KF_NEW(arena, uint32_t, rows->count);
    if (arena->failed)
        return (kf_split){0};
    double drawn_share = (double)kf_least(rows->count, most) / (double)rows->count;
    size_t learned_count = 0, held_count = 0;
    for (uint32_t i = 0; i < rows->count; i++)
        if (key[i] < held_share * drawn_share)
            held[held_count++] = i;
        else if (key[i] <= drawn_share)
            learned[learned_count++] = i;
    return (kf_split){kf_rows_pick(rows, learned, learned_count, arena),
                      kf_rows_pick(rows, held, held_count, arena)};
}

typedef struct {
    double key;
    uint32_t row;
} keyed;

static int by_key(const void *a, const void *b) {
    const keyed *left = a, *right = b;
    if (left->key != right->key)
        return left->key < right->key ? -1 : 1;
    return (left->row > right->row) - (left->row < right->row);
}

const uint32_t *kf_rising_order(const double *key, size_t count, kf_arena *arena) {
    keyed *pairs = KF_NEW(arena, keyed, count);
    uint32_t *order = KF_NEW(arena, uint32_t, count);
    if (arena->failed)
        return NULL;
    for (uint32_t i = 0; i < count; i++)
        pairs[i] = (keyed){key[i], i};
    qsort(pairs, count, sizeof *pairs, by_key);
    for (size_t i = 0; i < count; i++)
        order[i] = pairs[i].row;
    return order;
}

kf_rows kf_thin_rows(const kf_rows *rows, size_t classes, size_t most, uint64_t seed,
                     kf_arena *arena) {
    if (rows->count <= most)
        return *rows;
    size_t groups = classes ? classes : 1, count = 0;
    double *total = KF_NEW(arena, double, groups), room = (double)most / (double)groups;
    double *weight = KF_NEW(arena, double, kf_rows_entries(rows));
    uint32_t *chosen = KF_NEW(arena, uint32_t, rows->count);
    if (arena->failed)
        return *rows;
    for (size_t i = 0; i < rows->count; i++)
        total[classes ? (size_t)kf_target(rows, i) : 0] += kf_weight(rows, i);
    kf_random random = {seed};
    for (uint32_t i = 0; i < rows->count; i++) {
        double even = total[classes ? (size_t)kf_target(rows, i) : 0] / room;
        weight[kf_row_entry(rows, i)] = fmax(kf_weight(rows, i), even);
        if (kf_random_uniform(&random) * even < kf_weight(rows, i))
            chosen[count++] = i;
    }
    kf_rows thinned = kf_rows_pick(rows, chosen, count, arena);
    thinned.weight = weight;
    return thinned;
}
