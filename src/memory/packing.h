/* Real rows as one float for each cell, which is how the file holds kept and pending ones.
 *
 * A row is its features and then its target. A category or a class is its index, a number is in
 * the units of its coordinate, and a missing value is NaN. */
#ifndef KF_MEMORY_PACKING_H
#define KF_MEMORY_PACKING_H

#include "base/bytes.h"
#include "memory/cluster.h"

/* One for each cell of a row, with no origin yet. Check the arena afterwards. */
kf_coordinate *kf_packing_coordinates(const kf_shape *shape, kf_arena *arena);

/* Gives the coordinate an origin and a unit, if it lacks them. */
float kf_pack(kf_coordinate *coordinate, double value);
double kf_unpack(const kf_coordinate *coordinate, float packed);

/* NULL after damage or a failed allocation. */
float *kf_packed_rows_load(kf_reader *in, const kf_shape *shape, size_t count, kf_arena *arena);

void kf_coordinates_save(const kf_coordinate *coordinate, size_t count, kf_writer *out);
void kf_coordinates_load(kf_reader *in, kf_coordinate *coordinate, size_t count);

/* The weights lie `stride` bytes apart. If all are 1, they take a single byte. */
void kf_weights_save(const double *first, size_t stride, size_t count, kf_writer *out);
void kf_weights_load(kf_reader *in, double *first, size_t stride, size_t count);

#endif
