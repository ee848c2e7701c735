#include "memory/grouping.h"

#include <math.h>
#include <stdlib.h>

#include "base/sizes.h"

/* Neighbours are sought only within a partition of at most this many, which keeps the work close
 * to linear in the clusters. */
enum { PARTITION = 256 };

typedef struct {
    float key;
    uint32_t cluster;
} keyed;

typedef struct {
    size_t first, count;
} partition;

typedef struct {
    kf_points points;
    kf_arena arena;
    kf_random random;
    keyed *member;
    partition *partition;
    size_t partitions;
    size_t size; /* of a group */
    uint32_t *leader, *partner;
} grouping;

static int compare_keys(const void *a, const void *b) {
    const keyed *left = a;
    const keyed *right = b;
    if (left->key != right->key)
        return left->key < right->key ? -1 : 1;
    return left->cluster < right->cluster ? -1 : 1;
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
            split +=
                moved.key < pivot.key || (moved.key == pivot.key && moved.cluster < pivot.cluster);
        }
        member[high - 1] = member[split];
        member[split] = pivot;
        *(split < count ? &low : &high) = split + (split < count);
    }
}

static const kf_embedding *embedding_of(const grouping *work, keyed member) {
    return &work->points.embedding[member.cluster];
}

/* Two centres that pull the members apart, from a few steps of 2-means on a sample. */
static void find_poles(grouping *work, const keyed *member, size_t count, kf_embedding *pole) {
    enum { STEPS = 128 };
    float pulls[2] = {1, 1};
    for (size_t step = 0; step < STEPS; step++) {
        const kf_embedding *embedding =
            embedding_of(work, member[kf_random_below(&work->random, count)]);
        if (step < 2) {
            pole[step] = *embedding;
            continue;
        }
        size_t side = pulls[1] * kf_distance(&pole[1], embedding) <
                      pulls[0] * kf_distance(&pole[0], embedding);
        pulls[side]++;
        for (size_t d = 0; d < KF_DIMENSIONS; d++)
            pole[side].at[d] += (embedding->at[d] - pole[side].at[d]) / pulls[side];
    }
}

/* Halves the members until they fit a partition. Each half holds whole groups. */
static void divide(grouping *work, size_t first, size_t count) { // NOLINT(misc-no-recursion)
    if (count <= PARTITION || count < 2 * work->size) {
        work->partition[work->partitions++] = (partition){first, count};
        return;
    }
    keyed *member = work->member + first;
    kf_embedding pole[2];
    find_poles(work, member, count, pole);
    for (size_t i = 0; i < count; i++)
        member[i].key = kf_distance(&pole[0], embedding_of(work, member[i])) -
                        kf_distance(&pole[1], embedding_of(work, member[i]));
    size_t half = count / work->size / 2 * work->size;
    select_least(member, count, half);
    divide(work, first, half);
    divide(work, first + half, count - half);
}

static kf_status draw_partitions(grouping *work, kf_error *error) {
    const kf_clusters *clusters = work->points.clusters;
    work->random = (kf_random){work->points.seed};
    work->member = KF_NEW(&work->arena, keyed, clusters->count);
    work->partition = KF_NEW(&work->arena, partition, clusters->count);
    work->partner = KF_NEW(&work->arena, uint32_t, clusters->count);
    KF_TRY(kf_arena_check(&work->arena, error));
    for (uint32_t i = 0; i < clusters->count; i++) {
        work->member[i] = (keyed){(float)clusters->head[i].class, i};
        work->leader[i] = i;
    }
    qsort(work->member, clusters->count, sizeof(keyed), compare_keys);
    for (size_t first = 0, end = 0; first < clusters->count; first = end) {
        while (end < clusters->count && work->member[end].key == work->member[first].key)
            end++;
        divide(work, first, end - first);
    }
    return KF_OK;
}

/* The member farthest from the last group takes its nearest, so that none is left stranded. */
static kf_status group_partition(void *context, size_t index, size_t worker, kf_job *job) {
    (void)worker, (void)job;
    const grouping *work = context;
    keyed *member = work->member + work->partition[index].first;
    for (size_t left = work->partition[index].count; left > 0;) {
        keyed farthest = member[0];
        for (size_t i = 1; i < left; i++)
            farthest = member[i].key > farthest.key ? member[i] : farthest;
        for (size_t i = 0; i < left; i++)
            member[i].key =
                kf_distance(embedding_of(work, farthest), embedding_of(work, member[i]));
        size_t size = left / kf_most(left / work->size, 1);
        select_least(member, left, size);
        for (size_t i = 0; i < size; i++)
            work->leader[member[i].cluster] = member[0].cluster;
        member += size;
        left -= size;
    }
    return KF_OK;
}

kf_status kf_group_evenly(kf_points points, size_t size, kf_job *job, uint32_t *leader) {
    grouping work = {.points = points, .size = size};
    work.leader = leader;
    kf_status status = draw_partitions(&work, job->error);
    if (status == KF_OK)
        status = kf_parallel(job, work.partitions, group_partition, &work);
    kf_arena_free(&work.arena);
    return status;
}

/* Gives each member its cheapest partner, and that cost as its key. */
static kf_status pair_partition(void *context, size_t index, size_t worker, kf_job *job) {
    (void)worker, (void)job;
    const grouping *work = context;
    const kf_cluster *head = work->points.clusters->head;
    keyed *member = work->member + work->partition[index].first;
    size_t count = work->partition[index].count;
    float lightness[PARTITION];
    for (size_t a = 0; a < count; a++) {
        member[a].key = INFINITY;
        lightness[a] =
            (float)fmin(fmax(head[0].weight / head[member[a].cluster].weight, 1e-9), 1e9);
        for (size_t b = 0; b < a; b++) {
            float cost = kf_distance(embedding_of(work, member[a]), embedding_of(work, member[b])) /
                         (lightness[a] + lightness[b]);
            /* Among equals each takes the one before it. If all took the first, one pair would
             * form. */
            if (cost <= member[a].key) {
                member[a].key = cost;
                work->partner[member[a].cluster] = member[b].cluster;
            }
            if (cost < member[b].key) {
                member[b].key = cost;
                work->partner[member[b].cluster] = member[a].cluster;
            }
        }
    }
    return KF_OK;
}

/* The dearest third may not pair, since they may do better once the others have merged. */
static void take_cheapest(const grouping *work, size_t pairs) {
    const uint32_t taken = UINT32_MAX;
    size_t count = work->points.clusters->count;
    qsort(work->member, count, sizeof(keyed), compare_keys);
    for (size_t i = 0; i <= count * 2 / 3 && pairs > 0 && work->member[i].key < INFINITY; i++) {
        uint32_t cluster = work->member[i].cluster;
        uint32_t partner = work->partner[cluster];
        if (partner == taken || work->partner[partner] == taken)
            continue;
        work->leader[partner] = cluster;
        work->partner[cluster] = work->partner[partner] = taken;
        pairs--;
    }
}

kf_status kf_group_in_pairs(kf_points points, size_t pairs, kf_job *job, uint32_t *leader) {
    grouping work = {.points = points, .size = 1};
    work.leader = leader;
    kf_status status = draw_partitions(&work, job->error);
    if (status == KF_OK)
        status = kf_parallel(job, work.partitions, pair_partition, &work);
    if (status == KF_OK)
        take_cheapest(&work, pairs);
    kf_arena_free(&work.arena);
    return status;
}

static uint32_t nearest_leader(kf_points points, const uint32_t *leader, uint32_t cluster) {
    const kf_cluster *head = points.clusters->head;
    uint32_t nearest = cluster;
    float least = INFINITY;
    for (uint32_t i = 0; i < points.clusters->count; i++) {
        if (leader[i] == cluster || head[i].class != head[cluster].class)
            continue;
        float distance = kf_distance(&points.embedding[i], &points.embedding[cluster]);
        nearest = distance < least ? leader[i] : nearest;
        least = distance < least ? distance : least;
    }
    return nearest;
}

void kf_group_remainders(kf_points points, size_t size, uint32_t *leader) {
    size_t count = points.clusters->count;
    for (uint32_t i = 0; i < count; i++)
        leader[i] = i;
    for (uint32_t cluster = 0; cluster < count; cluster++) {
        if (points.clusters->head[cluster].rows >= size)
            continue;
        uint32_t joined = nearest_leader(points, leader, cluster);
        for (size_t i = 0; i < count; i++)
            leader[i] = leader[i] == cluster ? joined : leader[i];
    }
}

static float distance_to_nearest(kf_points points, const kf_embedding *from, uint32_t class) {
    float least = INFINITY;
    for (size_t i = 0; i < points.clusters->count; i++)
        if (points.clusters->head[i].class == class)
            least = fminf(least, kf_distance(&points.embedding[i], from));
    return least;
}

/* Half the mean squared distance between two members is their variance. */
static bool is_loose(kf_points rows, kf_points past, const uint32_t *leader, uint32_t group) {
    double members = 0;
    double between = 0;
    double to_past = 0;
    for (size_t i = 0; i < rows.clusters->count; i++) {
        if (leader[i] != group)
            continue;
        members++;
        to_past += distance_to_nearest(past, &rows.embedding[i], rows.clusters->head[i].class);
        for (size_t other = 0; other < i; other++)
            between += leader[other] == group
                           ? kf_distance(&rows.embedding[i], &rows.embedding[other])
                           : 0;
    }
    return members > 1 && to_past / members < 0.5 * between / (members * (members - 1));
}

void kf_dissolve_loose_groups(kf_points rows, kf_points past, uint32_t *leader) {
    for (uint32_t group = 0; group < rows.clusters->count; group++)
        if (is_loose(rows, past, leader, group))
            for (uint32_t i = 0; i < rows.clusters->count; i++)
                leader[i] = leader[i] == group ? i : leader[i];
}
