/* Taking in rows, and staying within the budget. */
#include <math.h>

#include "base/sizes.h"
#include "memory/grouping.h"
#include "memory/memory.h"

/* Rows are taken in chunks of about this many cells, which bounds the scratch. */
enum { CHUNK_CELLS = 1 << 21, FEWEST_IN_A_CHUNK = 2048 };

/* How far a regression's target stretches the space, beside all the features together. */
static const double TARGET_STRETCH = 0.5;

typedef struct {
    kf_memory memory;
    kf_space space;
    size_t capacity;
    kf_random random;
    kf_job *job;
    kf_arena scratch; /* of one step */
} intake;

static void stretch_by_target(const kf_clumps *clumps, kf_place *place) {
    double count = (double)clumps->count;
    double mean = 0;
    double variance = 0;
    double scatter = 0;
    for (size_t i = 0; i < clumps->count; i++)
        mean += kf_traits_of(clumps, i)[clumps->coordinates - 1].number.mean / count;
    for (size_t i = 0; i < clumps->count; i++) {
        variance += pow(kf_traits_of(clumps, i)[clumps->coordinates - 1].number.mean - mean, 2);
        scatter += kf_distance(&place[i], &place[(i * 7919 + 1) % clumps->count]) / 2;
    }
    double stretch = variance > 0 ? TARGET_STRETCH * sqrt((scatter + 1e-9) / variance) : 0;
    for (size_t i = 0; i < clumps->count; i++)
        place[i].at[KF_DIMENSIONS - 1] =
            (float)(stretch *
                    (kf_traits_of(clumps, i)[clumps->coordinates - 1].number.mean - mean));
}

static kf_status survey(intake *work, const kf_clumps *clumps, kf_crowd *crowd, uint32_t **leader) {
    kf_place *place = KF_NEW(&work->scratch, kf_place, clumps->count);
    *leader = KF_NEW(&work->scratch, uint32_t, clumps->count);
    KF_TRY(kf_arena_check(&work->scratch, work->job->error));
    KF_TRY(kf_place_clumps(work->space, clumps, work->memory.coordinate, work->job->error, place));
    if (clumps->coordinates > work->memory.features)
        stretch_by_target(clumps, place);
    *crowd = (kf_crowd){clumps, place, kf_random_bits(&work->random)};
    return kf_poll(work->job);
}

/* Appends a clump for each group of `from` to `to`. */
static kf_status combine_groups(intake *work, const kf_clumps *from, const uint32_t *leader,
                                kf_clumps *to) {
    uint32_t *end = KF_NEW(&work->scratch, uint32_t, from->count + 1);
    uint32_t *member = KF_NEW(&work->scratch, uint32_t, from->count);
    KF_TRY(kf_arena_check(&work->scratch, work->job->error));
    size_t largest = 0;
    for (size_t i = 0; i < from->count; i++)
        largest = kf_most(largest, ++end[leader[i] + 1]);
    for (size_t i = 0; i < from->count; i++)
        end[i + 1] += end[i];
    for (uint32_t i = 0; i < from->count; i++)
        member[end[leader[i]]++] = i;
    float *floats = KF_NEW(&work->scratch, float, kf_combine_floats(largest, from->coordinates));
    KF_TRY(kf_arena_check(&work->scratch, work->job->error));
    for (size_t i = 0, first = 0; i < from->count; first = end[i++]) {
        kf_group group = {from, member + first, end[i] - first};
        if (group.count == 1)
            kf_clumps_set(to, to->count++, from, member[first]);
        else if (group.count > 1)
            kf_combine(group, work->memory.coordinate, &work->random, floats, to);
    }
    return KF_OK;
}

/* Merges the memory's cheapest pairs, or with none to make, its remainders. */
static kf_status merge_clumps(intake *work, size_t pairs) {
    kf_clumps *clumps = &work->memory.clumps;
    kf_crowd crowd;
    uint32_t *leader;
    kf_clumps merged = kf_clumps_new(clumps->count, clumps->coordinates, &work->scratch);
    KF_TRY(survey(work, clumps, &crowd, &leader));
    if (pairs)
        KF_TRY(kf_group_in_pairs(crowd, pairs, work->job, leader));
    else
        kf_group_remainders(crowd, KF_FEWEST_IN_A_CLUMP, leader);
    KF_TRY(combine_groups(work, clumps, leader, &merged));
    for (clumps->count = 0; clumps->count < merged.count; clumps->count++)
        kf_clumps_set(clumps, clumps->count, &merged, clumps->count);
    kf_arena_free(&work->scratch);
    return KF_OK;
}

static void drop_lightest(kf_clumps *clumps) {
    size_t lightest = 0;
    for (size_t i = 1; i < clumps->count; i++)
        lightest = clumps->head[i].weight < clumps->head[lightest].weight ? i : lightest;
    kf_clumps_set(clumps, lightest, clumps, --clumps->count);
}

/* Nothing is left to merge only when there are more classes than clumps fit. */
static kf_status fit_budget(intake *work) {
    kf_clumps *clumps = &work->memory.clumps;
    for (size_t before = SIZE_MAX; clumps->count > work->capacity && clumps->count < before;) {
        before = clumps->count;
        KF_TRY(merge_clumps(work, clumps->count - work->capacity));
    }
    while (clumps->count > work->capacity)
        drop_lightest(clumps);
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
                      kf_clumps *singles) {
    bool has_classes = singles->coordinates == memory->features;
    for (size_t i = first; i < first + count; i++, singles->count++) {
        /* Within bounds that no sum of weights can leave. */
        singles->head[singles->count] = (kf_head){fmin(fmax(kf_weight(rows, i), 1e-280), 1e280), 1,
                                                  has_classes ? (uint32_t)kf_target(rows, i) : 0};
        for (size_t j = 0; j < singles->coordinates; j++)
            kf_traits_of(singles, singles->count)[j] =
                kf_trait_of(&memory->coordinate[j], coordinate_value(rows, i, j));
    }
}

/* Vitter's reservoir: every row seen is equally likely to be among those kept. */
static void offer_rows(intake *work, const kf_clumps *singles, size_t room) {
    kf_clumps *kept = &work->memory.kept;
    for (size_t i = 0; i < singles->count; i++) {
        size_t lot = kf_random_below(&work->random, ++work->memory.rows_seen);
        if (kept->count < room)
            kf_clumps_set(kept, kept->count++, singles, i);
        else if (lot < room)
            kf_clumps_set(kept, lot, singles, i);
    }
}

static kf_status take_chunk(intake *work, const kf_rows *rows, size_t first, size_t count,
                            size_t kept_rows) {
    kf_clumps singles = kf_clumps_new(count, work->memory.clumps.coordinates, &work->scratch);
    KF_TRY(kf_arena_check(&work->scratch, work->job->error));
    read_rows(&work->memory, rows, first, count, &singles);
    offer_rows(work, &singles, kept_rows);
    kf_crowd crowd;
    uint32_t *leader;
    KF_TRY(survey(work, &singles, &crowd, &leader));
    /* Merging pairs follows the data better than even groups do, so some of it is left to them. */
    size_t size = kf_most(KF_FEWEST_IN_A_CLUMP, count / (2 * work->capacity + 1));
    KF_TRY(kf_group_evenly(crowd, size, work->job, leader));
    KF_TRY(combine_groups(work, &singles, leader, &work->memory.clumps));
    kf_arena_free(&work->scratch);
    return fit_budget(work);
}

static bool has_remainder(const kf_clumps *clumps) {
    for (size_t i = 0; i < clumps->count; i++)
        if (clumps->head[i].rows < KF_FEWEST_IN_A_CLUMP)
            return true;
    return false;
}

static kf_status take_rows(intake *work, const kf_rows *rows, size_t chunks, size_t kept_rows) {
    for (size_t j = 0; chunks && j < work->memory.clumps.coordinates; j++)
        if (!work->memory.coordinate[j].categorical && work->memory.coordinate[j].unit == 0)
            cover_values(rows, j, &work->memory.coordinate[j]);
    for (size_t chunk = 0; chunk < chunks; chunk++) {
        size_t first = rows->count * chunk / chunks;
        KF_TRY(kf_progress(work->job, "remembering", (double)chunk / (double)chunks));
        KF_TRY(
            take_chunk(work, rows, first, rows->count * (chunk + 1) / chunks - first, kept_rows));
    }
    if (has_remainder(&work->memory.clumps))
        KF_TRY(merge_clumps(work, 0));
    return fit_budget(work);
}

/* A copy with room for `more`, thinned by lot to at most `most`. */
static kf_clumps copy_clumps(const kf_clumps *from, size_t more, size_t most, kf_random *random,
                             kf_arena *arena) {
    kf_clumps copy = kf_clumps_new(kf_least(from->count + more, most), from->coordinates, arena);
    for (size_t i = 0; !arena->failed && i < from->count; i++)
        if (kf_random_below(random, from->count - i) < most - copy.count)
            kf_clumps_set(&copy, copy.count++, from, i);
    return copy;
}

kf_status kf_memory_add(const kf_memory *old, const kf_rows *rows, kf_budget budget, kf_space space,
                        uint64_t seed, kf_arena *arena, kf_job *job, kf_memory *memory) {
    size_t coordinates = old->clumps.coordinates;
    intake work = {*old, space, kf_memory_capacity(budget.bytes, coordinates), {seed}, job};
    size_t count = rows && (work.capacity || budget.kept_rows) ? rows->count : 0;
    size_t chunk = kf_most(CHUNK_CELLS / (coordinates + KF_DIMENSIONS), FEWEST_IN_A_CHUNK);
    size_t room = kf_least(count, work.capacity + chunk);
    kf_arena roomy = {0};
    work.memory.coordinate = kf_copy(arena, old->coordinate, coordinates, sizeof *old->coordinate);
    work.memory.kept = copy_clumps(&old->kept, count, budget.kept_rows, &work.random, arena);
    work.memory.clumps = copy_clumps(&old->clumps, room, SIZE_MAX, &work.random, &roomy);
    kf_status status = kf_arena_check(roomy.failed ? &roomy : arena, job->error);
    if (status == KF_OK)
        status = take_rows(&work, rows, kf_blocks(count, chunk), budget.kept_rows);
    *memory = work.memory;
    memory->clumps = copy_clumps(&work.memory.clumps, 0, SIZE_MAX, &work.random, arena);
    kf_arena_free(&work.scratch);
    kf_arena_free(&roomy);
    return status == KF_OK ? kf_arena_check(arena, job->error) : status;
}
