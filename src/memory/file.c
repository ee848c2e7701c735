/* A memory's part of the file, and so its size. An empty one takes a single byte. */
#include <math.h>

#include "memory/memory.h"

static size_t header_bytes(size_t coordinates) {
    return 1 + sizeof(uint64_t) + 2 * sizeof(uint32_t) + coordinates * (1 + 2 * sizeof(double));
}

static size_t cluster_bytes(size_t coordinates) {
    return sizeof(kf_head) + coordinates * sizeof(kf_stats);
}

size_t kf_memory_capacity(size_t bytes, size_t coordinates) {
    size_t header = header_bytes(coordinates);
    return bytes > header ? (bytes - header) / cluster_bytes(coordinates) : 0;
}

size_t kf_memory_bytes(const kf_memory *memory) {
    size_t count = memory->clusters.count + memory->kept.count;
    size_t coordinates = memory->clusters.coordinates;
    return count ? header_bytes(coordinates) + count * cluster_bytes(coordinates) : 0;
}

static void save_clusters(const kf_clusters *clusters, kf_writer *out) {
    kf_write_u32(out, (uint32_t)clusters->count);
    kf_write(out, clusters->head, clusters->count * sizeof(kf_head));
    kf_write(out, clusters->stats, clusters->count * clusters->coordinates * sizeof(kf_stats));
}

void kf_memory_save(const kf_memory *memory, kf_writer *out) {
    kf_write_u8(out, kf_memory_bytes(memory) > 0);
    if (kf_memory_bytes(memory) == 0)
        return;
    kf_write_u64(out, memory->rows_seen);
    for (size_t j = 0; j < memory->clusters.coordinates; j++) {
        kf_write_u8(out, memory->coordinate[j].anchored);
        kf_write_f64(out, memory->coordinate[j].origin);
        kf_write_f64(out, memory->coordinate[j].unit);
    }
    save_clusters(&memory->clusters, out);
    save_clusters(&memory->kept, out);
}

static bool stats_is_sound(const kf_stats *stats, const kf_shape *shape, size_t j) {
    if (j == shape->features || !shape->feature[j].categorical)
        return fabsf(stats->number.mean) < 1e31F && kf_deviation(&stats->number) >= 0 &&
               kf_deviation(&stats->number) < 1e31F;
    bool sound = true;
    for (size_t e = 0; e < KF_SHARES; e++)
        sound = sound && stats->category.entry[e] >> 8 <= shape->feature[j].categories;
    return sound;
}

static void load_clusters(kf_reader *in, const kf_shape *shape, kf_arena *arena,
                          kf_clusters *clusters) {
    clusters->count = kf_read_count(in, cluster_bytes(clusters->coordinates));
    clusters->head = kf_read_array(in, arena, clusters->count, sizeof(kf_head));
    clusters->stats =
        kf_read_array(in, arena, clusters->count * clusters->coordinates, sizeof(kf_stats));
    for (size_t i = 0; clusters->head && clusters->stats && i < clusters->count; i++) {
        const kf_head *head = &clusters->head[i];
        kf_expect(in, head->weight > 0 && head->weight < 1e299 && head->rows > 0 &&
                          head->class < kf_shape_outputs(shape));
        for (size_t j = 0; j < clusters->coordinates; j++)
            kf_expect(in, stats_is_sound(kf_stats_at(clusters, i) + j, shape, j));
    }
}

kf_status kf_memory_load(kf_reader *in, const kf_shape *shape, kf_arena *arena, kf_error *error,
                         kf_memory *memory) {
    *memory = kf_memory_empty(shape, arena);
    if (kf_read_u8(in) && !arena->failed) {
        memory->rows_seen = kf_read_u64(in);
        for (size_t j = 0; j < memory->clusters.coordinates; j++) {
            memory->coordinate[j].anchored = kf_read_u8(in);
            memory->coordinate[j].origin = kf_read_f64(in);
            memory->coordinate[j].unit = kf_read_f64(in);
            kf_expect(in, memory->coordinate[j].unit >= 0);
        }
        load_clusters(in, shape, arena, &memory->clusters);
        load_clusters(in, shape, arena, &memory->kept);
        kf_expect(in, memory->rows_seen > 0 && memory->rows_seen < UINT64_MAX / 1024);
    }
    return kf_reader_check(in, arena, "memory", error);
}
