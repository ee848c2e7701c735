#include "memory/packing.h"

#include <math.h>

#include "memory/memory.h"

kf_coordinate *kf_packing_coordinates(const kf_shape *shape, kf_arena *arena) {
    kf_coordinate *coordinate = KF_NEW(arena, kf_coordinate, shape->features + 1);
    for (size_t j = 0; coordinate && j <= shape->features; j++)
        coordinate[j].categorical =
            j < shape->features ? shape->feature[j].categorical : shape->classes > 0;
    return coordinate;
}

/* The unit is a power of two, so that whole numbers stay exact. Small numbers count from 0, so that
 * one wild first value costs the others no digits. */
float kf_pack(kf_coordinate *coordinate, double value) {
    if (coordinate->categorical || isnan(value))
        return value >= 0 ? (float)value : NAN;
    if (!coordinate->anchored)
        *coordinate = (kf_coordinate){
            .anchored = true, .origin = fabs(value) < 0x1p24 || fabs(value) > 0x1p53 ? 0 : value};
    if (coordinate->unit == 0 && value != coordinate->origin)
        coordinate->unit = ldexp(1, ilogb(value - coordinate->origin));
    return kf_stats_of(coordinate, value).number.mean;
}

double kf_unpack(const kf_coordinate *coordinate, float packed) {
    return coordinate->categorical || isnan(packed) ? packed : kf_number_value(coordinate, packed);
}

static bool is_sound(float cell, const kf_shape *shape, size_t j) {
    bool is_target = j == shape->features;
    if (isnan(cell))
        return !is_target;
    if (is_target ? shape->classes == 0 : !shape->feature[j].categorical)
        return fabsf(cell) < 1e31F;
    size_t count = is_target ? shape->classes : shape->feature[j].categories;
    return cell >= 0 && cell < (double)count && cell == floorf(cell);
}

float *kf_packed_rows_load(kf_reader *in, const kf_shape *shape, size_t count, kf_arena *arena) {
    size_t width = shape->features + 1;
    float *cells = kf_read_array(in, arena, count * width, sizeof *cells);
    for (size_t i = 0; cells && i < count * width; i++)
        kf_expect(in, is_sound(cells[i], shape, i % width));
    return in->damaged ? NULL : cells;
}

void kf_coordinates_save(const kf_coordinate *coordinate, size_t count, kf_writer *out) {
    for (size_t j = 0; j < count; j++) {
        kf_write_u8(out, coordinate[j].anchored);
        kf_write_f64(out, coordinate[j].origin);
        kf_write_f64(out, coordinate[j].unit);
    }
}

void kf_coordinates_load(kf_reader *in, kf_coordinate *coordinate, size_t count) {
    for (size_t j = 0; j < count; j++) {
        coordinate[j].anchored = kf_read_u8(in);
        coordinate[j].origin = kf_read_f64(in);
        coordinate[j].unit = kf_read_f64(in);
        kf_expect(in, coordinate[j].unit >= 0);
    }
}

void kf_weights_save(const double *first, size_t stride, size_t count, kf_writer *out) {
    size_t step = stride / sizeof *first;
    bool weighted = false;
    for (size_t i = 0; i < count; i++)
        weighted |= first[i * step] != 1;
    kf_write_u8(out, weighted);
    for (size_t i = 0; weighted && i < count; i++)
        kf_write_f64(out, first[i * step]);
}

void kf_weights_load(kf_reader *in, double *first, size_t stride, size_t count) {
    size_t step = stride / sizeof *first;
    bool weighted = kf_read_u8(in);
    for (size_t i = 0; i < count; i++) {
        first[i * step] = weighted ? kf_read_f64(in) : 1;
        kf_expect(in, first[i * step] > 0);
    }
}
