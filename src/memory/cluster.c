#include "memory/cluster.h"

#include <float.h>
#include <math.h>

kf_clusters kf_clusters_new(size_t capacity, size_t coordinates, kf_arena *arena) {
    return (kf_clusters){0, coordinates, KF_NEW(arena, kf_cluster, capacity),
                         kf_alloc(arena, capacity, coordinates * sizeof(kf_stats))};
}

void kf_clusters_set(kf_clusters *to, size_t at, const kf_clusters *from, size_t index) {
    to->head[at] = from->head[index];
    memmove(kf_stats_at(to, at), kf_stats_at(from, index), to->coordinates * sizeof(kf_stats));
}

static double within(double value, double limit) {
    return value > limit ? limit : value < -limit ? -limit : value;
}

void kf_set_deviation(kf_number_stats *stats, double deviation) {
    float rounded = (float)fmin(deviation, 1e30);
    uint32_t bits;
    memcpy(&bits, &rounded, sizeof bits);
    stats->deviation = (uint16_t)((bits + 0x8000) >> 16);
}

kf_stats kf_stats_of(const kf_coordinate *coordinate, double value) {
    kf_stats stats = {0};
    if (coordinate->categorical) {
        stats.category.entry[0] = (value >= 0 ? (uint32_t)value + 1 : 0) << 8 | KF_FULL_SHARE;
    } else if (!isnan(value)) {
        double half = value / 2 - coordinate->origin / 2;
        stats.number.mean =
            coordinate->unit > 0 ? (float)within(half / coordinate->unit * 2, 1e30) : 0;
        stats.number.present = KF_FULL_SHARE;
    }
    return stats;
}

double kf_number_value(const kf_coordinate *coordinate, double stored) {
    return within(coordinate->origin + stored * coordinate->unit, DBL_MAX);
}

double kf_share_category(uint32_t entry) {
    return entry >> 8 ? (double)((entry >> 8) - 1) : NAN;
}

double kf_stats_value(const kf_coordinate *coordinate, const kf_stats *stats) {
    if (coordinate->categorical)
        return kf_share_category(stats->category.entry[0]);
    return stats->number.present > KF_FULL_SHARE / 2
               ? kf_number_value(coordinate, stats->number.mean)
               : NAN;
}
