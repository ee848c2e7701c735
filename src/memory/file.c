/* A memory's part of the file, and so its size. An empty one takes a single byte. */
#include <math.h>

#include "memory/memory.h"

static size_t header_bytes(size_t coordinates) {
    return 1 + sizeof(uint64_t) + 2 * sizeof(uint32_t) + coordinates * (1 + 2 * sizeof(double));
}

static size_t clump_bytes(size_t coordinates) {
    return sizeof(kf_head) + coordinates * sizeof(kf_trait);
}

size_t kf_memory_capacity(size_t bytes, size_t coordinates) {
    size_t header = header_bytes(coordinates);
    return bytes > header ? (bytes - header) / clump_bytes(coordinates) : 0;
}

size_t kf_memory_bytes(const kf_memory *memory) {
    size_t count = memory->clumps.count + memory->kept.count;
    size_t coordinates = memory->clumps.coordinates;
    return count ? header_bytes(coordinates) + count * clump_bytes(coordinates) : 0;
}

static void save_clumps(const kf_clumps *clumps, kf_writer *out) {
    kf_write_u32(out, (uint32_t)clumps->count);
    kf_write(out, clumps->head, clumps->count * sizeof(kf_head));
    kf_write(out, clumps->trait, clumps->count * clumps->coordinates * sizeof(kf_trait));
}

void kf_memory_save(const kf_memory *memory, kf_writer *out) {
    kf_write_u8(out, kf_memory_bytes(memory) > 0);
    if (kf_memory_bytes(memory) == 0)
        return;
    kf_write_u64(out, memory->rows_seen);
    for (size_t j = 0; j < memory->clumps.coordinates; j++) {
        kf_write_u8(out, memory->coordinate[j].anchored);
        kf_write_f64(out, memory->coordinate[j].origin);
        kf_write_f64(out, memory->coordinate[j].unit);
    }
    save_clumps(&memory->clumps, out);
    save_clumps(&memory->kept, out);
}

static bool trait_is_sound(const kf_trait *trait, const kf_shape *shape, size_t j) {
    if (j == shape->features || !shape->feature[j].categorical)
        return fabsf(trait->number.mean) < 1e31F && kf_deviation(&trait->number) >= 0 &&
               kf_deviation(&trait->number) < 1e31F;
    bool sound = true;
    for (size_t e = 0; e < KF_SHARES; e++)
        sound = sound && trait->category.entry[e] >> 8 <= shape->feature[j].categories;
    return sound;
}

static void load_clumps(kf_reader *in, const kf_shape *shape, kf_arena *arena, kf_clumps *clumps) {
    clumps->count = kf_read_count(in, clump_bytes(clumps->coordinates));
    clumps->head = kf_read_array(in, arena, clumps->count, sizeof(kf_head));
    clumps->trait = kf_read_array(in, arena, clumps->count * clumps->coordinates, sizeof(kf_trait));
    for (size_t i = 0; clumps->head && clumps->trait && i < clumps->count; i++) {
        const kf_head *head = &clumps->head[i];
        kf_expect(in, head->weight > 0 && head->weight < 1e299 && head->rows > 0 &&
                          head->class < kf_shape_outputs(shape));
        for (size_t j = 0; j < clumps->coordinates; j++)
            kf_expect(in, trait_is_sound(kf_traits_of(clumps, i) + j, shape, j));
    }
}

kf_status kf_memory_load(kf_reader *in, const kf_shape *shape, kf_arena *arena, kf_error *error,
                         kf_memory *memory) {
    *memory = kf_memory_empty(shape, arena);
    if (kf_read_u8(in) && !arena->failed) {
        memory->rows_seen = kf_read_u64(in);
        for (size_t j = 0; j < memory->clumps.coordinates; j++) {
            memory->coordinate[j].anchored = kf_read_u8(in);
            memory->coordinate[j].origin = kf_read_f64(in);
            memory->coordinate[j].unit = kf_read_f64(in);
            kf_expect(in, memory->coordinate[j].unit >= 0);
        }
        load_clumps(in, shape, arena, &memory->clumps);
        load_clumps(in, shape, arena, &memory->kept);
        kf_expect(in, memory->rows_seen > 0 && memory->rows_seen < UINT64_MAX / 1024);
    }
    return kf_reader_check(in, arena, "memory", error);
}
