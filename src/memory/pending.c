#include "memory/pending.h"

#include <math.h>

#include "memory/packing.h"

kf_pending kf_pending_add(const kf_pending *old, const kf_rows *rows, const kf_shape *shape,
                          kf_arena *arena) {
    size_t width = shape->features + 1;
    size_t count = old->count + rows->count;
    kf_pending pending = {count, shape->features, kf_packing_coordinates(shape, arena),
                          kf_alloc(arena, count, width * sizeof(float)),
                          KF_NEW(arena, double, count)};
    if (arena->failed)
        return pending;
    if (old->count) {
        memcpy(pending.coordinate, old->coordinate, width * sizeof *old->coordinate);
        memcpy(pending.cells, old->cells, old->count * width * sizeof *old->cells);
        memcpy(pending.weight, old->weight, old->count * sizeof *old->weight);
    }
    for (size_t i = 0; i < rows->count; i++) {
        pending.weight[old->count + i] = kf_weight(rows, i);
        for (size_t j = 0; j < width; j++)
            pending.cells[(old->count + i) * width + j] =
                kf_pack(&pending.coordinate[j],
                        j < shape->features ? kf_cell(rows, i, j) : kf_target(rows, i));
    }
    return pending;
}

static double unpack_feature(const kf_pending *pending, size_t row, size_t j, const kf_grid *grid) {
    const kf_coordinate *coordinate = &pending->coordinate[j];
    float packed = pending->cells[row * (pending->features + 1) + j];
    double value = kf_unpack(coordinate, packed);
    if (coordinate->categorical || isnan(value) || j >= grid->features || !grid->axis[j].knot)
        return value;
    const kf_axis *axis = &grid->axis[j];
    double knot = axis->knot[(size_t)(kf_axis_position(axis, value) + 0.5F) - KF_FIRST_KNOT_SLOT];
    return kf_stats_of(coordinate, knot).number.mean == packed ? knot : value;
}

kf_rows kf_pending_rows(const kf_pending *pending, const kf_rows *batch, const kf_shape *shape,
                        const kf_grid *grid, kf_arena *arena) {
    if (pending->count == 0)
        return *batch;
    size_t count = pending->count + batch->count;
    size_t features = batch->features;
    double *cells = kf_alloc(arena, count, features * sizeof *cells);
    double *target = KF_NEW(arena, double, count);
    double *weight = KF_NEW(arena, double, count);
    kf_rows rows = kf_rows_of_matrix(cells, count, features, arena);
    if (arena->failed)
        return rows;
    size_t last = pending->features;
    for (size_t i = 0; i < pending->count; i++) {
        for (size_t j = 0; j < features; j++)
            cells[i * features + j] = j < last ? unpack_feature(pending, i, j, grid)
                                               : kf_value_before(&shape->feature[j]);
        target[i] = kf_unpack(&pending->coordinate[last], pending->cells[i * (last + 1) + last]);
        weight[i] = pending->weight[i];
    }
    if (batch->count)
        kf_rows_gather(batch, 0, batch->count, cells + pending->count * features);
    for (size_t i = 0; i < batch->count; i++) {
        target[pending->count + i] = kf_target(batch, i);
        weight[pending->count + i] = kf_weight(batch, i);
    }
    rows.target = target;
    rows.weight = weight;
    return rows;
}

void kf_pending_save(const kf_pending *pending, kf_writer *out) {
    kf_write_u32(out, (uint32_t)pending->count);
    if (pending->count == 0)
        return;
    kf_coordinates_save(pending->coordinate, pending->features + 1, out);
    kf_write(out, pending->cells, pending->count * (pending->features + 1) * sizeof(float));
    kf_weights_save(pending->weight, sizeof(double), pending->count, out);
}

kf_pending kf_pending_load(kf_reader *in, const kf_shape *shape, kf_arena *arena) {
    size_t width = shape->features + 1;
    kf_pending pending = {kf_read_count(in, width * sizeof(float)), shape->features};
    if (pending.count == 0)
        return pending;
    pending.coordinate = kf_packing_coordinates(shape, arena);
    pending.weight = KF_NEW(arena, double, pending.count);
    if (arena->failed)
        return pending;
    kf_coordinates_load(in, pending.coordinate, width);
    pending.cells = kf_packed_rows_load(in, shape, pending.count, arena);
    kf_weights_load(in, pending.weight, sizeof(double), pending.count);
    return pending;
}
