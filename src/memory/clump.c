#include "memory/clump.h"

#include <float.h>
#include <math.h>

kf_clumps kf_clumps_new(size_t capacity, size_t coordinates, kf_arena *arena) {
    return (kf_clumps){0, coordinates, KF_NEW(arena, kf_head, capacity),
                       kf_alloc(arena, capacity, coordinates * sizeof(kf_trait))};
}

void kf_clumps_set(kf_clumps *to, size_t place, const kf_clumps *from, size_t index) {
    to->head[place] = from->head[index];
    memmove(kf_traits_of(to, place), kf_traits_of(from, index), to->coordinates * sizeof(kf_trait));
}

static double within(double value, double limit) {
    return value > limit ? limit : value < -limit ? -limit : value;
}

void kf_set_deviation(kf_number_trait *trait, double deviation) {
    float rounded = (float)fmin(deviation, 1e30);
    uint32_t bits;
    memcpy(&bits, &rounded, sizeof bits);
    trait->deviation = (uint16_t)((bits + 0x8000) >> 16);
}

kf_trait kf_trait_of(const kf_coordinate *coordinate, double value) {
    kf_trait trait = {0};
    if (coordinate->categorical) {
        trait.category.entry[0] = (value >= 0 ? (uint32_t)value + 1 : 0) << 8 | KF_FULL_SHARE;
    } else if (!isnan(value)) {
        double half = value / 2 - coordinate->origin / 2;
        trait.number.mean =
            coordinate->unit > 0 ? (float)within(half / coordinate->unit * 2, 1e30) : 0;
        trait.number.present = KF_FULL_SHARE;
    }
    return trait;
}

double kf_number_value(const kf_coordinate *coordinate, double stored) {
    return within(coordinate->origin + stored * coordinate->unit, DBL_MAX);
}

double kf_share_category(uint32_t entry) {
    return entry >> 8 ? (double)((entry >> 8) - 1) : NAN;
}

double kf_trait_value(const kf_coordinate *coordinate, const kf_trait *trait) {
    if (coordinate->categorical)
        return kf_share_category(trait->category.entry[0]);
    return trait->number.present > KF_FULL_SHARE / 2
               ? kf_number_value(coordinate, trait->number.mean)
               : NAN;
}
