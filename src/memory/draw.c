/* Drawing rows from clusters. */
#include <math.h>

#include "base/sizes.h"
#include "memory/values.h"

typedef struct {
    const kf_memory *memory;
    const kf_grid *grid;
    kf_random random;
    kf_drawn *drawn;
} drawing;

/* A few rows span few of a wide table's directions, and the networks would be free to drift in all
 * the others. New rows also lie farther from the mean of a few than those do themselves. A class
 * holds that far out, but a value's line through the cluster does not. */
static kf_placement place_in(const kf_memory *memory, const kf_cluster *head, kf_random *random) {
    size_t features = memory->features;
    double rows = fmax(head->rows, KF_FEWEST_IN_A_CLUSTER);
    double wideness = fmax(0, 1 - 4 * (double)head->rows / (double)features);
    if (memory->clusters.coordinates > features)
        return kf_draw_placement(1, wideness, random);
    return kf_draw_placement(sqrt((rows + 1) / (rows - 1)) * (1 + 0.3 * wideness), wideness / 2,
                             random);
}

static void draw_rows(drawing *work, const kf_clusters *clusters, size_t index, size_t copies,
                      double weight, uint32_t origin) {
    kf_drawn *drawn = work->drawn;
    size_t features = work->memory->features;
    const kf_stats *stats = kf_stats_at(clusters, index);
    kf_placement placement = place_in(work->memory, &clusters->head[index], &work->random);
    kf_draw_cells(work->memory, work->grid, stats, &placement, copies, &work->random,
                  drawn->cells + drawn->count * features);
    const kf_number_stats *value =
        clusters->coordinates > features ? &stats[features].number : NULL;
    placement.blur = 0;
    double offset =
        value ? kf_draw_offset(value, &placement, &work->random) * kf_deviation(value) : 0;
    for (size_t copy = 0; copy < copies; copy++, drawn->count++) {
        drawn->target[drawn->count] = value
                                          ? kf_number_value(&work->memory->coordinate[features],
                                                            value->mean + (copy ? -offset : offset))
                                          : clusters->head[index].class;
        drawn->weight[drawn->count] = weight;
        drawn->origin[drawn->count] = origin;
    }
}

static size_t pairs_for(const kf_clusters *clusters, size_t index, size_t count, double total) {
    return kf_most(1, (size_t)(clusters->head[index].weight / total * (double)count / 2 + 0.5));
}

/* The kept rows stand for themselves, and the clusters for the rest. Without clusters, the kept
 * rows stand for all. */
static void draw_all(drawing *work, size_t count, double total) {
    const kf_memory *memory = work->memory;
    const kf_clusters *clusters = &memory->clusters;
    double kept_share = fmin((double)memory->kept.count / (double)memory->rows_seen, 1);
    for (uint32_t i = 0; i < clusters->count && kept_share < 1; i++) {
        size_t pairs = pairs_for(clusters, i, count, total);
        size_t origin = i + (memory->distrusts_model ? clusters->count + memory->kept.count : 0);
        for (size_t pair = 0; pair < pairs; pair++)
            draw_rows(work, clusters, i, 2,
                      (1 - kept_share) * clusters->head[i].weight / (double)(2 * pairs),
                      (uint32_t)origin);
    }
    for (size_t i = 0; i < memory->kept.count; i++)
        draw_rows(work, &memory->kept, i, 1,
                  memory->kept.head[i].weight / (clusters->count ? 1 : kept_share),
                  (uint32_t)(clusters->count + i));
}

kf_status kf_memory_draw(const kf_memory *memory, const kf_grid *grid, size_t count, uint64_t seed,
                         kf_arena *arena, kf_error *error, kf_drawn *drawn) {
    double total = kf_clusters_weight(&memory->clusters);
    size_t room = memory->kept.count;
    for (size_t i = 0; i < memory->clusters.count; i++)
        room += 2 * pairs_for(&memory->clusters, i, count, total);
    *drawn = (kf_drawn){0, kf_alloc(arena, room, memory->features * sizeof(double)),
                        KF_NEW(arena, double, room), KF_NEW(arena, double, room),
                        KF_NEW(arena, uint32_t, room)};
    KF_TRY(kf_arena_check(arena, error));
    drawing work = {memory, grid, {seed}, drawn};
    if (room)
        draw_all(&work, count, total);
    return KF_OK;
}

static const size_t ANY_CLASS = SIZE_MAX;

static double weight_in(const kf_cluster *head, size_t class) {
    return class == ANY_CLASS || head->class == class ? head->weight : 0;
}

/* The rows lie at even steps through the clusters' weight. */
size_t kf_memory_sample_class(const kf_memory *memory, const kf_grid *grid, size_t class,
                              size_t count, uint64_t seed, double *cells) {
    const kf_clusters *clusters = memory->clusters.count ? &memory->clusters : &memory->kept;
    kf_random random = {seed};
    double step = 0;
    for (size_t i = 0; i < clusters->count; i++)
        step += weight_in(&clusters->head[i], class) / (double)count;
    double ahead = step * kf_random_uniform(&random);
    size_t made = 0;
    for (size_t i = 0; i < clusters->count; i++) {
        ahead -= weight_in(&clusters->head[i], class);
        while (ahead < 0 && made < count) {
            ahead += step;
            kf_placement placement = kf_draw_placement(1, 0, &random);
            kf_draw_cells(memory, grid, kf_stats_at(clusters, i), &placement, 1, &random,
                          cells + made++ * memory->features);
        }
    }
    return made;
}

size_t kf_memory_sample(const kf_memory *memory, const kf_grid *grid, size_t count, uint64_t seed,
                        double *cells) {
    return kf_memory_sample_class(memory, grid, ANY_CLASS, count, seed, cells);
}
