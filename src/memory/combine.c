/* Making one cluster of several. A row is a cluster of one, so this also makes clusters of rows. */
#include <math.h>

#include "memory/cluster.h"

/* A matrix V whose product with its own transpose is the group's correlation matrix, but for the
 * diagonal. It has a row for each coordinate, and a column for each member's mean and factors. */
typedef struct {
    float *values;
    size_t coordinates, length;
    float *direction; /* [length] */
    float *loading;   /* [coordinates] */
} deviations;

size_t kf_combine_floats(size_t members, size_t coordinates) {
    return (members * (1 + KF_FACTORS) + 1) * (coordinates + 1) + members;
}

static const kf_stats *member_stats(kf_group group, size_t member, size_t coordinate) {
    return kf_stats_at(group.clusters, group.member[member]) + coordinate;
}

static size_t factors_of(kf_group group, size_t member) {
    return group.clusters->head[group.member[member]].rows > 1 ? KF_FACTORS : 0;
}

/* Rounds up or down by chance, so that many small changes add up as they should. */
static uint32_t round_share(double share, kf_random *random) {
    return (uint32_t)(fmin(share, 1) * KF_FULL_SHARE + 0.999 * kf_random_uniform(random) + 0.0005);
}

/* Fills in all but the loadings, and this coordinate's row of V. */
static kf_number_stats combine_number(kf_group group, const float *share, size_t j,
                                      kf_random *random, float *row) {
    double present = 0;
    double mean = 0;
    for (size_t m = 0; m < group.count; m++) {
        const kf_number_stats *part = &member_stats(group, m, j)->number;
        double weight = (double)share[m] * part->present;
        present += weight;
        mean += weight * part->mean;
    }
    if (present == 0)
        return (kf_number_stats){0};
    mean = (float)(mean / present);
    double variance = 0;
    for (size_t m = 0; m < group.count; m++) {
        const kf_number_stats *part = &member_stats(group, m, j)->number;
        double offset = part->mean - mean;
        double deviation = kf_deviation(part);
        variance += (double)share[m] * part->present * (offset * offset + deviation * deviation);
    }
    for (size_t m = 0; m < group.count && variance > 0; m++) {
        const kf_number_stats *part = &member_stats(group, m, j)->number;
        double scale = sqrt((double)share[m] * part->present / variance);
        *row++ = (float)(scale * (part->mean - mean));
        for (size_t f = 0; f < factors_of(group, m); f++)
            *row++ = (float)(scale * kf_deviation(part) * part->loading[f] / KF_FULL_LOADING);
    }
    kf_number_stats stats = {(float)mean,
                             .present = (uint8_t)round_share(present / KF_FULL_SHARE, random)};
    kf_set_deviation(&stats, sqrt(variance / present));
    return stats;
}

typedef struct {
    uint32_t code;
    double share;
} category_share;

/* Keeps the list in falling order. When it overflows, one of the two least categories takes both
 * shares, at random: a rare category thus keeps its share on average, where cutting would lose it.
 */
static void add_category(category_share *list, category_share added, kf_random *random) {
    size_t at = 0;
    while (at < KF_SHARES && list[at].code != added.code && list[at].share > 0)
        at++;
    if (at == KF_SHARES) {
        at--;
        if (kf_random_uniform(random) * (added.share + list[at].share) >= added.share)
            added.code = list[at].code;
    }
    added.share += list[at].share;
    for (; at > 0 && list[at - 1].share < added.share; at--)
        list[at] = list[at - 1];
    list[at] = added;
}

static kf_category_stats combine_category(kf_group group, const float *share, size_t j,
                                          kf_random *random) {
    category_share list[KF_SHARES] = {{0}};
    for (size_t m = 0; m < group.count; m++) {
        const uint32_t *entry = member_stats(group, m, j)->category.entry;
        if (entry[0] == 0)
            add_category(list, (category_share){0, share[m]}, random);
        for (size_t e = 0; e < KF_SHARES && (entry[e] & 0xFF); e++)
            add_category(list,
                         (category_share){entry[e] >> 8,
                                          (double)share[m] * (entry[e] & 0xFF) / KF_FULL_SHARE},
                         random);
    }
    kf_category_stats stats;
    for (size_t e = 0; e < KF_SHARES; e++)
        stats.entry[e] = list[e].code << 8 | round_share(list[e].share, random);
    return stats;
}

static float dot(const float *a, const float *b, size_t length) {
    float sum = 0;
    for (size_t i = 0; i < length; i++)
        sum += a[i] * b[i];
    return sum;
}

/* Brings the direction to unit length, and finds each coordinate's loading along it. */
static void project(const deviations *v) {
    float square = dot(v->direction, v->direction, v->length);
    float scale = square > 1e-8F ? 1 / sqrtf(square) : 0;
    for (size_t i = 0; i < v->length; i++)
        v->direction[i] *= scale;
    for (size_t j = 0; j < v->coordinates; j++)
        v->loading[j] = dot(v->values + j * v->length, v->direction, v->length);
}

/* One step of the power method. */
static void turn_to_strongest(const deviations *v) {
    memset(v->direction, 0, v->length * sizeof(float));
    for (size_t j = 0; j < v->coordinates; j++)
        for (size_t i = 0; i < v->length; i++)
            v->direction[i] += v->loading[j] * v->values[j * v->length + i];
    project(v);
}

static size_t least_explained(const deviations *v) {
    size_t best = 0;
    float best_square = 0;
    for (size_t j = 0; j < v->coordinates; j++) {
        float square = dot(v->values + j * v->length, v->values + j * v->length, v->length);
        best = square > best_square ? j : best;
        best_square = square > best_square ? square : best_square;
    }
    return best;
}

/* Taking any unit direction out of V splits the correlations exactly into that factor and the
 * rest. So the search for strong directions can be brief, and none is needed for a few rows. */
static void find_factors(const deviations *v, const kf_coordinate *coordinate, kf_stats *stats) {
    for (size_t f = 0; f < KF_FACTORS && f + 1 < v->length; f++) {
        size_t pivot = f == 0 ? v->coordinates - 1 : least_explained(v);
        memcpy(v->direction, v->values + pivot * v->length, v->length * sizeof(float));
        project(v);
        for (int turn = 0; turn < 2 && f > 0 && v->length > KF_FACTORS + 1; turn++)
            turn_to_strongest(v);
        for (size_t j = 0; j < v->coordinates; j++) {
            for (size_t i = 0; i < v->length; i++)
                v->values[j * v->length + i] -= v->loading[j] * v->direction[i];
            if (!coordinate[j].categorical)
                stats[j].number.loading[f] =
                    (int8_t)lrintf(fmaxf(fminf(v->loading[j], 1), -1) * KF_FULL_LOADING);
        }
    }
}

static void combine_residuals(kf_group group, const float *share, kf_cluster *head) {
    const kf_cluster *heads = group.clusters->head;
    for (size_t m = 0; m < group.count; m++)
        head->residual += share[m] * heads[group.member[m]].residual;
    double variance = 0;
    bool known = true;
    for (size_t m = 0; m < group.count; m++) {
        const kf_cluster *part = &heads[group.member[m]];
        variance +=
            share[m] * (pow(part->residual - head->residual, 2) + pow(part->residual_deviation, 2));
        known = known && part->residual_deviation != KF_NO_RESIDUALS;
    }
    head->residual = kf_bounded_residual(head->residual);
    head->residual_deviation = known ? kf_bounded_residual(sqrt(variance)) : KF_NO_RESIDUALS;
}

static kf_cluster combine_heads(kf_group group, float *share) {
    kf_cluster head = {.class = group.clusters->head[group.member[0]].class};
    for (size_t m = 0; m < group.count; m++) {
        const kf_cluster *part = &group.clusters->head[group.member[m]];
        head.weight += part->weight;
        head.rows += part->rows < UINT32_MAX - head.rows ? part->rows : UINT32_MAX - head.rows;
    }
    for (size_t m = 0; m < group.count; m++)
        share[m] = (float)(group.clusters->head[group.member[m]].weight / head.weight);
    double faded = 0;
    for (size_t m = 0; m < group.count; m++)
        faded += (double)share[m] * group.clusters->head[group.member[m]].faded;
    head.faded = (uint16_t)fmin(round(faded), KF_MOST_FADED);
    combine_residuals(group, share, &head);
    return head;
}

void kf_combine(kf_group group, const kf_coordinate *coordinate, kf_random *random, float *scratch,
                kf_clusters *to) {
    float *share = scratch;
    deviations v = {.coordinates = to->coordinates, .loading = share + group.count};
    for (size_t m = 0; m < group.count; m++)
        v.length += 1 + factors_of(group, m);
    v.direction = v.loading + v.coordinates;
    v.values = memset(v.direction + v.length, 0, v.coordinates * v.length * sizeof(float));

    kf_stats *stats = kf_stats_at(to, to->count);
    to->head[to->count++] = combine_heads(group, share);
    for (size_t j = 0; j < v.coordinates; j++)
        if (coordinate[j].categorical)
            stats[j].category = combine_category(group, share, j, random);
        else
            stats[j].number = combine_number(group, share, j, random, v.values + j * v.length);
    find_factors(&v, coordinate, stats);
}
