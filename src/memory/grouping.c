#include "memory/grouping.h"

#include <math.h>
#include <stdlib.h>

#include "base/sizes.h"

/* Neighbours are sought only within a district of at most this many, which keeps the work close
 * to linear in the clumps. */
enum { DISTRICT = 256 };

typedef struct {
    float key;
    uint32_t clump;
} keyed;

typedef struct {
    size_t first, count;
} district;

typedef struct {
    kf_crowd crowd;
    kf_arena arena;
    kf_random random;
    keyed *member;
    district *district;
    size_t districts;
    size_t size; /* of a group */
    uint32_t *leader, *partner;
} survey;

static int compare_keys(const void *a, const void *b) {
    const keyed *left = a;
    const keyed *right = b;
    if (left->key != right->key)
        return left->key < right->key ? -1 : 1;
    return left->clump < right->clump ? -1 : 1;
}

/* Moves the `count` least keys to the front, in no order (Hoare's selection). */
static void select_least(keyed *member, size_t total, size_t count) {
    for (size_t low = 0, high = total; count > low && count < high;) {
        keyed pivot = member[low + (high - low) / 2];
        member[low + (high - low) / 2] = member[high - 1];
        size_t split = low;
        for (size_t i = low; i + 1 < high; i++) {
            keyed moved = member[i];
            member[i] = member[split];
            member[split] = moved;
            split += moved.key < pivot.key || (moved.key == pivot.key && moved.clump < pivot.clump);
        }
        member[high - 1] = member[split];
        member[split] = pivot;
        *(split < count ? &low : &high) = split + (split < count);
    }
}

static const kf_place *place_of(const survey *work, keyed member) {
    return &work->crowd.place[member.clump];
}

/* Two centres that pull the members apart, from a few steps of 2-means on a sample. */
static void find_poles(survey *work, const keyed *member, size_t count, kf_place *pole) {
    enum { STEPS = 128 };
    float pulls[2] = {1, 1};
    for (size_t step = 0; step < STEPS; step++) {
        const kf_place *place = place_of(work, member[kf_random_below(&work->random, count)]);
        if (step < 2) {
            pole[step] = *place;
            continue;
        }
        size_t side =
            pulls[1] * kf_distance(&pole[1], place) < pulls[0] * kf_distance(&pole[0], place);
        pulls[side]++;
        for (size_t d = 0; d < KF_DIMENSIONS; d++)
            pole[side].at[d] += (place->at[d] - pole[side].at[d]) / pulls[side];
    }
}

/* Halves the members until they fit a district. Each half holds whole groups. */
static void divide(survey *work, size_t first, size_t count) { // NOLINT(misc-no-recursion)
    if (count <= DISTRICT || count < 2 * work->size) {
        work->district[work->districts++] = (district){first, count};
        return;
    }
    keyed *member = work->member + first;
    kf_place pole[2];
    find_poles(work, member, count, pole);
    for (size_t i = 0; i < count; i++)
        member[i].key = kf_distance(&pole[0], place_of(work, member[i])) -
                        kf_distance(&pole[1], place_of(work, member[i]));
    size_t half = count / work->size / 2 * work->size;
    select_least(member, count, half);
    divide(work, first, half);
    divide(work, first + half, count - half);
}

static kf_status draw_districts(survey *work, kf_error *error) {
    const kf_clumps *clumps = work->crowd.clumps;
    work->random = (kf_random){work->crowd.seed};
    work->member = KF_NEW(&work->arena, keyed, clumps->count);
    work->district = KF_NEW(&work->arena, district, clumps->count);
    work->partner = KF_NEW(&work->arena, uint32_t, clumps->count);
    KF_TRY(kf_arena_check(&work->arena, error));
    for (uint32_t i = 0; i < clumps->count; i++) {
        work->member[i] = (keyed){(float)clumps->head[i].class, i};
        work->leader[i] = i;
    }
    qsort(work->member, clumps->count, sizeof(keyed), compare_keys);
    for (size_t first = 0, end = 0; first < clumps->count; first = end) {
        while (end < clumps->count && work->member[end].key == work->member[first].key)
            end++;
        divide(work, first, end - first);
    }
    return KF_OK;
}

/* The member farthest from the last group takes its nearest, so that none is left stranded. */
static kf_status group_district(void *context, size_t index, size_t worker, kf_job *job) {
    (void)worker, (void)job;
    const survey *work = context;
    keyed *member = work->member + work->district[index].first;
    for (size_t left = work->district[index].count; left > 0;) {
        keyed farthest = member[0];
        for (size_t i = 1; i < left; i++)
            farthest = member[i].key > farthest.key ? member[i] : farthest;
        for (size_t i = 0; i < left; i++)
            member[i].key = kf_distance(place_of(work, farthest), place_of(work, member[i]));
        size_t size = left / kf_most(left / work->size, 1);
        select_least(member, left, size);
        for (size_t i = 0; i < size; i++)
            work->leader[member[i].clump] = member[0].clump;
        member += size;
        left -= size;
    }
    return KF_OK;
}

kf_status kf_group_evenly(kf_crowd crowd, size_t size, kf_job *job, uint32_t *leader) {
    survey work = {.crowd = crowd, .size = size};
    work.leader = leader;
    kf_status status = draw_districts(&work, job->error);
    if (status == KF_OK)
        status = kf_parallel(job, work.districts, group_district, &work);
    kf_arena_free(&work.arena);
    return status;
}

/* Gives each member its cheapest partner, and that cost as its key. */
static kf_status pair_district(void *context, size_t index, size_t worker, kf_job *job) {
    (void)worker, (void)job;
    const survey *work = context;
    const kf_head *head = work->crowd.clumps->head;
    keyed *member = work->member + work->district[index].first;
    size_t count = work->district[index].count;
    float lightness[DISTRICT];
    for (size_t a = 0; a < count; a++) {
        member[a].key = INFINITY;
        lightness[a] = (float)fmin(fmax(head[0].weight / head[member[a].clump].weight, 1e-9), 1e9);
        for (size_t b = 0; b < a; b++) {
            float cost = kf_distance(place_of(work, member[a]), place_of(work, member[b])) /
                         (lightness[a] + lightness[b]);
            /* Among equals each takes the one before it. If all took the first, one pair would
             * form. */
            if (cost <= member[a].key) {
                member[a].key = cost;
                work->partner[member[a].clump] = member[b].clump;
            }
            if (cost < member[b].key) {
                member[b].key = cost;
                work->partner[member[b].clump] = member[a].clump;
            }
        }
    }
    return KF_OK;
}

/* The dearest third may not pair, since they may do better once the others have merged. */
static void take_cheapest(const survey *work, size_t pairs) {
    const uint32_t taken = UINT32_MAX;
    size_t count = work->crowd.clumps->count;
    qsort(work->member, count, sizeof(keyed), compare_keys);
    for (size_t i = 0; i <= count * 2 / 3 && pairs > 0 && work->member[i].key < INFINITY; i++) {
        uint32_t clump = work->member[i].clump;
        uint32_t partner = work->partner[clump];
        if (partner == taken || work->partner[partner] == taken)
            continue;
        work->leader[partner] = clump;
        work->partner[clump] = work->partner[partner] = taken;
        pairs--;
    }
}

kf_status kf_group_in_pairs(kf_crowd crowd, size_t pairs, kf_job *job, uint32_t *leader) {
    survey work = {.crowd = crowd, .size = 1};
    work.leader = leader;
    kf_status status = draw_districts(&work, job->error);
    if (status == KF_OK)
        status = kf_parallel(job, work.districts, pair_district, &work);
    if (status == KF_OK)
        take_cheapest(&work, pairs);
    kf_arena_free(&work.arena);
    return status;
}

static uint32_t nearest_leader(kf_crowd crowd, const uint32_t *leader, uint32_t clump) {
    const kf_head *head = crowd.clumps->head;
    uint32_t nearest = clump;
    float least = INFINITY;
    for (uint32_t i = 0; i < crowd.clumps->count; i++) {
        if (leader[i] == clump || head[i].class != head[clump].class)
            continue;
        float distance = kf_distance(&crowd.place[i], &crowd.place[clump]);
        nearest = distance < least ? leader[i] : nearest;
        least = distance < least ? distance : least;
    }
    return nearest;
}

void kf_group_remainders(kf_crowd crowd, size_t size, uint32_t *leader) {
    size_t count = crowd.clumps->count;
    for (uint32_t i = 0; i < count; i++)
        leader[i] = i;
    for (uint32_t clump = 0; clump < count; clump++) {
        if (crowd.clumps->head[clump].rows >= size)
            continue;
        uint32_t joined = nearest_leader(crowd, leader, clump);
        for (size_t i = 0; i < count; i++)
            leader[i] = leader[i] == clump ? joined : leader[i];
    }
}
