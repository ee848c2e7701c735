/* Taking in rows, and staying within the budget. */
#include <math.h>

#include "base/sizes.h"
#include "memory/grouping.h"
#include "memory/memory.h"

/* Rows are taken in chunks of about this many cells, which bounds the scratch. */
enum { CHUNK_CELLS = 1 << 21, FEWEST_IN_A_CHUNK = 2048 };

/* More rows than this lie close enough to each other. */
enum { MOST_LOOSE_ROWS = 128 };

enum { GROUPS_PER_TASK = 128 };

typedef struct {
    kf_memory memory;
    kf_embedder embedder;
    size_t capacity;
    kf_random random;
    kf_job *job;
    const double *residuals;
    kf_arena scratch; /* of one step */
} intake;

static kf_status embed(intake *work, const kf_clusters *clusters, kf_points *points,
                       uint32_t **leader) {
    kf_embedding *embedding = KF_NEW(&work->scratch, kf_embedding, clusters->count);
    *leader = KF_NEW(&work->scratch, uint32_t, clusters->count);
    KF_TRY(kf_arena_check(&work->scratch, work->job->error));
    KF_TRY(
        kf_embed_clusters(work->embedder, clusters, work->memory.coordinate, work->job, embedding));
    *points = (kf_points){clusters, embedding, kf_random_bits(&work->random)};
    return KF_OK;
}

typedef struct {
    const kf_coordinate *coordinate;
    const kf_group *group;
    size_t groups;
    uint64_t seed;
    kf_clusters to;
} combining;

static kf_status combine_some(void *context, size_t index, size_t worker, kf_job *job) {
    (void)worker;
    const combining *work = context;
    const kf_group *first = work->group + index * GROUPS_PER_TASK;
    const kf_group *end = work->group + kf_least((index + 1) * GROUPS_PER_TASK, work->groups);
    size_t largest = 0;
    for (const kf_group *group = first; group < end; group++)
        largest = kf_most(largest, group->count);
    kf_arena scratch = {0};
    float *floats = KF_NEW(&scratch, float, kf_combine_floats(largest, work->to.coordinates));
    KF_TRY(kf_arena_check(&scratch, job->error));
    kf_random random = {kf_seed_for(work->seed, index)};
    kf_clusters to = work->to;
    to.count += index * GROUPS_PER_TASK;
    for (const kf_group *group = first; group < end; group++)
        if (group->count == 1)
            kf_clusters_set(&to, to.count++, group->clusters, group->member[0]);
        else
            kf_combine(*group, work->coordinate, &random, floats, &to);
    kf_arena_free(&scratch);
    return KF_OK;
}

/* Appends a cluster for each group of `from` to `to`. */
static kf_status combine_groups(intake *work, const kf_clusters *from, const uint32_t *leader,
                                kf_clusters *to) {
    uint32_t *end = KF_NEW(&work->scratch, uint32_t, from->count + 1);
    uint32_t *member = KF_NEW(&work->scratch, uint32_t, from->count);
    kf_group *group = KF_NEW(&work->scratch, kf_group, from->count);
    KF_TRY(kf_arena_check(&work->scratch, work->job->error));
    for (size_t i = 0; i < from->count; i++)
        end[leader[i] + 1]++;
    for (size_t i = 0; i < from->count; i++)
        end[i + 1] += end[i];
    for (uint32_t i = 0; i < from->count; i++)
        member[end[leader[i]]++] = i;
    size_t groups = 0;
    for (size_t i = 0, first = 0; i < from->count; first = end[i++])
        if (end[i] > first)
            group[groups++] = (kf_group){from, member + first, end[i] - first};
    combining all = {work->memory.coordinate, group, groups, kf_random_bits(&work->random), *to};
    to->count += groups;
    return kf_parallel(work->job, kf_blocks(groups, GROUPS_PER_TASK), combine_some, &all);
}

/* Merges the memory's cheapest pairs, or with none to make, its remainders. */
static kf_status merge_clusters(intake *work, size_t pairs) {
    kf_clusters *clusters = &work->memory.clusters;
    kf_points points;
    uint32_t *leader;
    kf_clusters merged = kf_clusters_new(clusters->count, clusters->coordinates, &work->scratch);
    KF_TRY(embed(work, clusters, &points, &leader));
    if (pairs)
        KF_TRY(kf_group_in_pairs(points, pairs, work->job, leader));
    else
        kf_group_remainders(points, KF_FEWEST_IN_A_CLUSTER, leader);
    KF_TRY(combine_groups(work, clusters, leader, &merged));
    for (clusters->count = 0; clusters->count < merged.count; clusters->count++)
        kf_clusters_set(clusters, clusters->count, &merged, clusters->count);
    kf_arena_free(&work->scratch);
    return KF_OK;
}

static void drop_lightest(kf_clusters *clusters) {
    size_t lightest = 0;
    for (size_t i = 1; i < clusters->count; i++)
        lightest = clusters->head[i].weight < clusters->head[lightest].weight ? i : lightest;
    kf_clusters_set(clusters, lightest, clusters, --clusters->count);
}

/* Nothing is left to merge only when there are more classes than clusters fit. */
static kf_status fit_budget(intake *work) {
    kf_clusters *clusters = &work->memory.clusters;
    for (size_t before = SIZE_MAX; clusters->count > work->capacity && clusters->count < before;) {
        before = clusters->count;
        KF_TRY(merge_clusters(work, clusters->count - work->capacity));
    }
    while (clusters->count > work->capacity)
        drop_lightest(clusters);
    return KF_OK;
}

static double coordinate_value(const kf_rows *rows, size_t row, size_t j) {
    return j < rows->features ? kf_cell(rows, row, j) : kf_target(rows, row);
}

static void cover_values(const kf_rows *rows, size_t j, kf_coordinate *coordinate) {
    double least = INFINITY;
    double most = -INFINITY;
    for (size_t i = 0; i < rows->count; i++) {
        double value = coordinate_value(rows, i, j);
        least = value < least ? value : least;
        most = value > most ? value : most;
    }
    if (least <= most)
        kf_coordinate_cover(coordinate, least, most);
}

static void read_rows(const kf_memory *memory, const kf_rows *rows, size_t first, size_t count,
                      kf_clusters *singles) {
    bool has_classes = singles->coordinates == memory->features;
    for (size_t i = first; i < first + count; i++, singles->count++) {
        /* Within bounds that no sum of weights can leave. */
        singles->head[singles->count] =
            (kf_cluster){fmin(fmax(kf_weight(rows, i), 1e-280), 1e280), 1,
                         has_classes ? (uint16_t)kf_target(rows, i) : 0};
        for (size_t j = 0; j < singles->coordinates; j++)
            kf_stats_at(singles, singles->count)[j] =
                kf_stats_of(&memory->coordinate[j], coordinate_value(rows, i, j));
    }
}

/* Vitter's reservoir: every row seen is equally likely to be among those kept. */
static void offer_rows(intake *work, const kf_clusters *singles, size_t room) {
    kf_clusters *kept = &work->memory.kept;
    for (size_t i = 0; i < singles->count; i++) {
        size_t draw = kf_random_below(&work->random, ++work->memory.rows_seen);
        if (kept->count < room)
            kf_clusters_set(kept, kept->count++, singles, i);
        else if (draw < room)
            kf_clusters_set(kept, draw, singles, i);
    }
}

/* A few rows from all over the table make poor clusters. Left single, they join the nearest. */
static kf_status dissolve_loose_groups(intake *work, kf_points rows, uint32_t *leader) {
    kf_points past;
    uint32_t *unused;
    KF_TRY(embed(work, &work->memory.clusters, &past, &unused));
    kf_dissolve_loose_groups(rows, past, leader);
    return KF_OK;
}

static kf_status take_chunk(intake *work, const kf_rows *rows, size_t first, size_t count,
                            size_t kept_rows) {
    kf_clusters singles = kf_clusters_new(count, work->memory.clusters.coordinates, &work->scratch);
    KF_TRY(kf_arena_check(&work->scratch, work->job->error));
    read_rows(&work->memory, rows, first, count, &singles);
    for (size_t i = 0; i < count; i++)
        singles.head[i].residual = work->residuals[first + i];
    offer_rows(work, &singles, kept_rows);
    kf_points points;
    uint32_t *leader;
    KF_TRY(embed(work, &singles, &points, &leader));
    /* Merging pairs follows the data better than even groups do, so some of it is left to them. */
    size_t size = kf_most(KF_FEWEST_IN_A_CLUSTER, count / (2 * work->capacity + 1));
    KF_TRY(kf_group_evenly(points, size, work->job, leader));
    if (count <= MOST_LOOSE_ROWS)
        KF_TRY(dissolve_loose_groups(work, points, leader));
    KF_TRY(combine_groups(work, &singles, leader, &work->memory.clusters));
    kf_arena_free(&work->scratch);
    return fit_budget(work);
}

static bool has_remainder(const kf_clusters *clusters) {
    for (size_t i = 0; i < clusters->count; i++)
        if (clusters->head[i].rows < KF_FEWEST_IN_A_CLUSTER)
            return true;
    return false;
}

static kf_status take_rows(intake *work, const kf_rows *rows, size_t chunks, size_t kept_rows) {
    if (chunks)
        kf_domains_widen(work->memory.domain, rows);
    for (size_t j = 0; chunks && j < work->memory.clusters.coordinates; j++)
        if (!work->memory.coordinate[j].categorical && work->memory.coordinate[j].unit == 0)
            cover_values(rows, j, &work->memory.coordinate[j]);
    for (size_t chunk = 0; chunk < chunks; chunk++) {
        size_t first = rows->count * chunk / chunks;
        KF_TRY(kf_progress(work->job, "remembering", (double)chunk / (double)chunks));
        KF_TRY(
            take_chunk(work, rows, first, rows->count * (chunk + 1) / chunks - first, kept_rows));
    }
    if (has_remainder(&work->memory.clusters))
        KF_TRY(merge_clusters(work, 0));
    return fit_budget(work);
}

/* A copy with room for `more`, thinned at random to at most `most`. */
static kf_clusters copy_clusters(const kf_clusters *from, size_t more, size_t most,
                                 kf_random *random, kf_arena *arena) {
    kf_clusters copy =
        kf_clusters_new(kf_least(from->count + more, most), from->coordinates, arena);
    for (size_t i = 0; !arena->failed && i < from->count; i++)
        if (kf_random_below(random, from->count - i) < most - copy.count)
            kf_clusters_set(&copy, copy.count++, from, i);
    return copy;
}

kf_status kf_memory_add(const kf_memory *old, const kf_rows *rows, const double *residuals,
                        kf_budget budget, kf_embedder embedder, uint64_t seed, kf_arena *arena,
                        kf_job *job, kf_memory *memory) {
    size_t coordinates = old->clusters.coordinates;
    intake work = {*old,   embedder, kf_memory_capacity(budget.bytes, coordinates),
                   {seed}, job,      residuals};
    size_t count = rows && (work.capacity || budget.kept_rows) ? rows->count : 0;
    size_t chunk = kf_most(CHUNK_CELLS / (coordinates + KF_DIMENSIONS), FEWEST_IN_A_CHUNK);
    size_t room = kf_least(count, work.capacity + chunk);
    kf_arena roomy = {0};
    work.memory.distrusts_model = false;
    work.memory.coordinate = kf_copy(arena, old->coordinate, coordinates, sizeof *old->coordinate);
    work.memory.domain = kf_copy(arena, old->domain, old->features, sizeof *old->domain);
    work.memory.kept = copy_clusters(&old->kept, count, budget.kept_rows, &work.random, arena);
    work.memory.clusters = copy_clusters(&old->clusters, room, SIZE_MAX, &work.random, &roomy);
    kf_status status = kf_arena_check(roomy.failed ? &roomy : arena, job->error);
    if (status == KF_OK)
        status = take_rows(&work, rows, kf_blocks(count, chunk), budget.kept_rows);
    *memory = work.memory;
    memory->clusters = copy_clusters(&work.memory.clusters, 0, SIZE_MAX, &work.random, arena);
    kf_arena_free(&work.scratch);
    kf_arena_free(&roomy);
    return status == KF_OK ? kf_arena_check(arena, job->error) : status;
}
