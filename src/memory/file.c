/* A memory's part of the file, and so its size. An empty one takes a single byte. */
#include <math.h>

#include "memory/memory.h"
#include "memory/packing.h"

/* The file has room for a domain of the target too, which is not used. */
static size_t header_bytes(size_t coordinates) {
    return 1 + sizeof(uint64_t) + 2 * sizeof(uint32_t) + coordinates * (2 + 2 * sizeof(double));
}

static size_t cluster_bytes(size_t coordinates) {
    return sizeof(kf_cluster) + coordinates * sizeof(kf_stats);
}

size_t kf_memory_capacity(size_t bytes, size_t coordinates) {
    size_t header = header_bytes(coordinates);
    return bytes > header ? (bytes - header) / cluster_bytes(coordinates) : 0;
}

size_t kf_memory_bytes(const kf_memory *memory) {
    if (memory->clusters.count + memory->kept.count == 0)
        return 0;
    size_t coordinates = memory->clusters.coordinates;
    bool weighted = false;
    for (size_t i = 0; i < memory->kept.count; i++)
        weighted |= memory->kept.head[i].weight != 1;
    size_t row_bytes = (memory->features + 1) * sizeof(float) + (weighted ? sizeof(double) : 0);
    return header_bytes(coordinates) + memory->clusters.count * cluster_bytes(coordinates) +
           (memory->kept.count ? 1 + memory->kept.count * row_bytes : 0);
}

static void save_clusters(const kf_clusters *clusters, kf_writer *out) {
    kf_write_u32(out, (uint32_t)clusters->count);
    kf_write(out, clusters->head, clusters->count * sizeof(kf_cluster));
    kf_write(out, clusters->stats, clusters->count * clusters->coordinates * sizeof(kf_stats));
}

static float kept_cell(const kf_memory *memory, size_t row, size_t j) {
    if (j == memory->kept.coordinates)
        return (float)memory->kept.head[row].class;
    const kf_stats *stats = kf_stats_at(&memory->kept, row) + j;
    if (memory->coordinate[j].categorical)
        return (float)kf_share_category(stats->category.entry[0]);
    /* A kept row always has its target. */
    return stats->number.present || j == memory->features ? stats->number.mean : NAN;
}

static void save_kept(const kf_memory *memory, kf_writer *out) {
    const kf_clusters *kept = &memory->kept;
    kf_write_u32(out, (uint32_t)kept->count);
    for (size_t i = 0; i < kept->count; i++)
        for (size_t j = 0; j <= memory->features; j++)
            kf_write(out, &(float){kept_cell(memory, i, j)}, sizeof(float));
    if (kept->count)
        kf_weights_save(&kept->head->weight, sizeof(kf_cluster), kept->count, out);
}

void kf_memory_save(const kf_memory *memory, kf_writer *out) {
    kf_write_u8(out, kf_memory_bytes(memory) > 0);
    if (kf_memory_bytes(memory) == 0)
        return;
    kf_write_u64(out, memory->rows_seen);
    kf_coordinates_save(memory->coordinate, memory->clusters.coordinates, out);
    for (size_t j = 0; j < memory->clusters.coordinates; j++)
        kf_write_u8(out, j < memory->features ? memory->domain[j] : 0);
    save_clusters(&memory->clusters, out);
    save_kept(memory, out);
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

/* In format 1 a head ends before the residuals. */
static size_t head_bytes(const kf_reader *in) {
    return in->version == 1 ? offsetof(kf_cluster, residual) : sizeof(kf_cluster);
}

static kf_cluster load_head(kf_reader *in, const kf_shape *shape) {
    kf_cluster head = {.residual_deviation = KF_NO_RESIDUALS};
    const void *bytes = kf_read(in, head_bytes(in));
    if (bytes)
        memcpy(&head, bytes, head_bytes(in));
    kf_expect(in, head.weight > 0 && head.weight < 1e299 && head.rows > 0 &&
                      head.class < kf_shape_outputs(shape) && head.faded <= KF_MOST_FADED);
    kf_expect(in, shape->classes ? head.residual >= 0 && head.residual <= 1
                                 : head.residual == kf_bounded_residual(head.residual));
    kf_expect(in, head.residual_deviation == KF_NO_RESIDUALS ||
                      (head.residual_deviation >= 0 &&
                       head.residual_deviation == kf_bounded_residual(head.residual_deviation)));
    return head;
}

static void load_clusters(kf_reader *in, const kf_shape *shape, kf_arena *arena,
                          kf_clusters *clusters) {
    clusters->count = kf_read_count(in, head_bytes(in) + clusters->coordinates * sizeof(kf_stats));
    clusters->head = KF_NEW(arena, kf_cluster, clusters->count);
    for (size_t i = 0; clusters->head && i < clusters->count; i++)
        clusters->head[i] = load_head(in, shape);
    clusters->stats =
        kf_read_array(in, arena, clusters->count * clusters->coordinates, sizeof(kf_stats));
    for (size_t i = 0; clusters->stats && i < clusters->count * clusters->coordinates; i++)
        kf_expect(in, stats_is_sound(clusters->stats + i, shape, i % clusters->coordinates));
}

static void add_kept_row(kf_memory *memory, const float *cells) {
    kf_clusters *kept = &memory->kept;
    bool has_classes = kept->coordinates == memory->features;
    kept->head[kept->count] =
        (kf_cluster){1, 1, has_classes ? (uint16_t)cells[memory->features] : 0};
    kf_stats *stats = kf_stats_at(kept, kept->count++);
    for (size_t j = 0; j < kept->coordinates; j++)
        if (memory->coordinate[j].categorical)
            stats[j] = kf_stats_of(&memory->coordinate[j], cells[j]);
        else if (!isnan(cells[j]))
            stats[j].number = (kf_number_stats){cells[j], .present = KF_FULL_SHARE};
}

static void load_kept(kf_reader *in, const kf_shape *shape, kf_arena *arena, kf_memory *memory) {
    size_t width = shape->features + 1;
    size_t count = kf_read_count(in, width * sizeof(float));
    kf_arena scratch = {0};
    const float *cells = kf_packed_rows_load(in, shape, count, &scratch);
    kf_clusters *kept = &memory->kept;
    *kept = kf_clusters_new(count, kept->coordinates, arena);
    arena->failed |= scratch.failed;
    for (size_t i = 0; cells && !arena->failed && i < count; i++)
        add_kept_row(memory, cells + i * width);
    if (kept->count)
        kf_weights_load(in, &kept->head->weight, sizeof(kf_cluster), count);
    for (size_t i = 0; i < kept->count; i++)
        kf_expect(in, kept->head[i].weight < 1e299);
    kf_arena_free(&scratch);
}

/* Of the rows of an earlier format, nothing is known. */
static void load_domains(kf_reader *in, kf_memory *memory) {
    for (size_t j = 0; j < memory->clusters.coordinates; j++) {
        kf_domain seen = in->version < 3 ? KF_SEEN_ANYTHING : kf_read_u8(in);
        if (kf_expect(in, seen <= KF_SEEN_ANYTHING) && j < memory->features)
            memory->domain[j] |= seen;
    }
}

kf_status kf_memory_load(kf_reader *in, const kf_shape *shape, kf_arena *arena, kf_error *error,
                         kf_memory *memory) {
    *memory = kf_memory_empty(shape, arena);
    if (kf_read_u8(in) && !arena->failed) {
        memory->rows_seen = kf_read_u64(in);
        kf_coordinates_load(in, memory->coordinate, memory->clusters.coordinates);
        load_domains(in, memory);
        load_clusters(in, shape, arena, &memory->clusters);
        if (in->version == 1)
            load_clusters(in, shape, arena, &memory->kept);
        else
            load_kept(in, shape, arena, memory);
        kf_expect(in, memory->rows_seen > 0 && memory->rows_seen < UINT64_MAX / 1024);
    }
    return kf_reader_check(in, arena, "memory", error);
}
