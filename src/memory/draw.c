/* Drawing rows from clusters. */
#include <math.h>

#include "base/sizes.h"
#include "memory/memory.h"

typedef struct {
    const kf_memory *memory;
    const kf_grid *grid;
    kf_random random;
    kf_drawn *drawn;
} drawing;

/* With variance 1, and no tails: a cluster's rows lie close to it. */
static double scatter(kf_random *random) {
    return (2 * kf_random_uniform(random) - 1) * sqrt(3);
}

static double draw_category(const kf_category_stats *stats, kf_random *random) {
    size_t total = 0;
    for (size_t e = 0; e < KF_SHARES; e++)
        total += stats->entry[e] & 0xFF;
    size_t draw = kf_random_below(random, total);
    size_t e = 0;
    for (; e + 1 < KF_SHARES && draw >= (stats->entry[e] & 0xFF); e++)
        draw -= stats->entry[e] & 0xFF;
    return kf_share_category(stats->entry[e]);
}

/* How far from its mean a number lies, given the factors. `blur` adds so many deviations of noise.
 */
static double draw_offset(const kf_number_stats *stats, const double *factor, double blur,
                          kf_random *random) {
    double offset = 0;
    double unexplained = 1 + blur * blur;
    for (size_t f = 0; f < KF_FACTORS; f++) {
        double loading = stats->loading[f] * (1.0 / KF_FULL_LOADING);
        offset += loading * factor[f];
        unexplained -= loading * loading;
    }
    offset += unexplained > 0.02 ? sqrt(unexplained) * scatter(random) : 0; /* not for rounding */
    return offset * kf_deviation(stats);
}

static double draw_value(drawing *work, const kf_stats *stats, size_t j, double offset) {
    const kf_coordinate *coordinate = &work->memory->coordinate[j];
    if (coordinate->categorical)
        return draw_category(&stats->category, &work->random);
    if (kf_random_below(&work->random, KF_FULL_SHARE) >= stats->number.present)
        return NAN;
    double value = kf_number_value(coordinate, stats->number.mean + offset);
    return j < work->grid->features ? kf_axis_settle(&work->grid->axis[j], value) : value;
}

static void draw_factors(kf_random *random, double *factor) {
    for (size_t f = 0; f < KF_FACTORS; f++)
        factor[f] = scatter(random);
}

/* The features of one row, or of a mirrored pair, whose mean is the cluster's. */
static void draw_cells(drawing *work, const kf_stats *stats, const double *factor, double blur,
                       size_t copies, double *cells) {
    size_t features = work->memory->features;
    for (size_t j = 0; j < features; j++) {
        double offset = work->memory->coordinate[j].categorical
                            ? 0
                            : draw_offset(&stats[j].number, factor, blur, &work->random);
        for (size_t copy = 0; copy < copies; copy++)
            cells[copy * features + j] = draw_value(work, &stats[j], j, copy ? -offset : offset);
    }
}

/* A few rows span few of a wide table's directions. Rows drawn only along those would leave the
 * networks free to drift in all the others. */
static double blur_for(const kf_cluster *head, size_t features) {
    return fmax(0, 1 - 4 * (double)head->rows / (double)features);
}

static void draw_rows(drawing *work, const kf_clusters *clusters, size_t index, size_t copies,
                      double weight, uint32_t origin) {
    kf_drawn *drawn = work->drawn;
    size_t features = work->memory->features;
    const kf_stats *stats = kf_stats_at(clusters, index);
    double factor[KF_FACTORS];
    draw_factors(&work->random, factor);
    draw_cells(work, stats, factor, blur_for(&clusters->head[index], features), copies,
               drawn->cells + drawn->count * features);
    bool has_value = clusters->coordinates > features;
    double offset = has_value ? draw_offset(&stats[features].number, factor, 0, &work->random) : 0;
    for (size_t copy = 0; copy < copies; copy++, drawn->count++) {
        drawn->target[drawn->count] =
            has_value ? kf_number_value(&work->memory->coordinate[features],
                                        stats[features].number.mean + (copy ? -offset : offset))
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

/* The rows lie at even steps through the clusters' weight. */
size_t kf_memory_sample(const kf_memory *memory, const kf_grid *grid, size_t count, uint64_t seed,
                        double *cells) {
    const kf_clusters *clusters = memory->clusters.count ? &memory->clusters : &memory->kept;
    drawing work = {memory, grid, {seed}};
    double step = kf_clusters_weight(clusters) / (double)count;
    double ahead = step * kf_random_uniform(&work.random);
    size_t made = 0;
    for (size_t i = 0; i < clusters->count; i++) {
        ahead -= clusters->head[i].weight;
        while (ahead < 0 && made < count) {
            ahead += step;
            double factor[KF_FACTORS];
            draw_factors(&work.random, factor);
            draw_cells(&work, kf_stats_at(clusters, i), factor, 0, 1,
                       cells + made++ * memory->features);
        }
    }
    return made;
}
