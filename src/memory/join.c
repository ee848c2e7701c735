/* Laying memories out for a wider shape, side by side. */
#include <float.h>
#include <math.h>

#include "memory/memory.h"

kf_memory kf_memory_empty(const kf_shape *shape, kf_arena *arena) {
    size_t coordinates = shape->features + (shape->classes ? 0 : 1);
    kf_memory memory = {shape->features,
                        KF_NEW(arena, kf_coordinate, coordinates),
                        KF_NEW(arena, kf_domain, shape->features),
                        {.coordinates = coordinates},
                        {.coordinates = coordinates}};
    for (size_t j = 0; !arena->failed && j < shape->features; j++) {
        memory.coordinate[j].categorical = shape->feature[j].categorical;
        memory.domain[j] = shape->feature[j].categorical ? KF_SEEN_ANYTHING : 0;
    }
    return memory;
}

void kf_coordinate_cover(kf_coordinate *coordinate, double least, double most) {
    if (!coordinate->anchored) {
        coordinate->anchored = true;
        coordinate->origin = fmax(least, fmin(most, 0));
    }
    if (coordinate->unit == 0)
        coordinate->unit =
            fmin(fmax(most - coordinate->origin, coordinate->origin - least), DBL_MAX);
}

double kf_clusters_weight(const kf_clusters *clusters) {
    double weight = 0;
    for (size_t i = 0; i < clusters->count; i++)
        weight += clusters->head[i].weight;
    return weight;
}

typedef struct {
    const kf_memory *part;
    const kf_shape_map *map;
    kf_memory *joined;
} move;

static size_t coordinate_in_join(move work, size_t j) {
    if (j == work.part->features)
        return work.joined->features;
    return work.map ? work.map->feature[j] : j;
}

static void share_coordinates(move work) {
    for (size_t j = 0; j < work.part->clusters.coordinates; j++) {
        const kf_coordinate *from = &work.part->coordinate[j];
        kf_coordinate *to = &work.joined->coordinate[coordinate_in_join(work, j)];
        if (!from->anchored || to->categorical)
            continue;
        if (!to->anchored)
            *to = *from;
        kf_coordinate_cover(to, from->origin, kf_number_value(from, 1));
    }
}

/* A one-hot group ends where its features no longer follow each other. */
static void share_domains(move work) {
    for (size_t j = 0; j < work.part->features; j++) {
        size_t at = coordinate_in_join(work, j);
        bool follows = j > 0 && coordinate_in_join(work, j - 1) + 1 == at;
        work.joined->domain[at] |= work.part->domain[j] | (follows ? 0 : KF_SEEN_OVERLAP);
    }
}

/* A feature of another kind now was wholly missing before, and stays so. */
static kf_stats move_stats(move work, size_t j, kf_stats stats) {
    const kf_coordinate *from = &work.part->coordinate[j];
    const kf_coordinate *to = &work.joined->coordinate[coordinate_in_join(work, j)];
    if (from->categorical != to->categorical)
        return (kf_stats){0};
    uint32_t *entry = stats.category.entry;
    for (size_t e = 0; from->categorical && work.map && e < KF_SHARES; e++)
        if (entry[e] >> 8)
            entry[e] = (work.map->category[j][(entry[e] >> 8) - 1] + 1) << 8 | (entry[e] & 0xFF);
    if (!from->categorical && (from->origin != to->origin || from->unit != to->unit)) {
        stats.number.mean = kf_stats_of(to, kf_number_value(from, stats.number.mean)).number.mean;
        kf_set_deviation(&stats.number,
                         to->unit > 0 ? kf_deviation(&stats.number) * (from->unit / to->unit) : 0);
    }
    return stats;
}

static void move_clusters(move work, const kf_clusters *from, kf_clusters *to) {
    bool has_classes = from->coordinates == work.part->features;
    for (size_t i = 0; i < from->count; i++, to->count++) {
        to->head[to->count] = from->head[i];
        if (work.map && has_classes)
            to->head[to->count].class = (uint16_t)work.map->class[from->head[i].class];
        for (size_t j = 0; j < from->coordinates; j++)
            kf_stats_at(to, to->count)[coordinate_in_join(work, j)] =
                move_stats(work, j, kf_stats_at(from, i)[j]);
    }
}

static void start_at_zero(kf_memory *memory, size_t j, kf_clusters *clusters) {
    for (size_t i = 0; i < clusters->count; i++) {
        kf_stats *stats = &kf_stats_at(clusters, i)[j];
        if (stats->number.present)
            continue;
        kf_coordinate_cover(&memory->coordinate[j], 0, 0);
        *stats = kf_stats_of(&memory->coordinate[j], 0);
    }
}

kf_status kf_memory_join(const kf_memory *const *parts, const kf_shape_map *maps, size_t count,
                         const kf_shape *shape, kf_arena *arena, kf_error *error,
                         kf_memory *joined) {
    size_t clusters = 0;
    size_t kept = 0;
    for (size_t p = 0; p < count; p++) {
        clusters += parts[p]->clusters.count;
        kept += parts[p]->kept.count;
    }
    *joined = kf_memory_empty(shape, arena);
    joined->clusters = kf_clusters_new(clusters, joined->clusters.coordinates, arena);
    joined->kept = kf_clusters_new(kept, joined->clusters.coordinates, arena);
    KF_TRY(kf_arena_check(arena, error));
    for (size_t p = 0; p < count; p++)
        share_coordinates((move){parts[p], maps ? &maps[p] : NULL, joined});
    for (size_t p = 0; p < count; p++) {
        move work = {parts[p], maps ? &maps[p] : NULL, joined};
        share_domains(work);
        move_clusters(work, &parts[p]->clusters, &joined->clusters);
        move_clusters(work, &parts[p]->kept, &joined->kept);
        joined->rows_seen += parts[p]->rows_seen;
    }
    for (size_t j = 0; j < shape->features; j++)
        if (shape->feature[j].scorer) {
            start_at_zero(joined, j, &joined->clusters);
            start_at_zero(joined, j, &joined->kept);
        }
    return KF_OK;
}
