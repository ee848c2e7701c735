/* How features become the input units of a kf_mlp.
 *
 * A number has one unit, and a second for "missing" once it has been missing. A category has one
 * unit for each value, and lights none when it is missing or unseen. */
#ifndef KF_NET_MLP_INPUTS_H
#define KF_NET_MLP_INPUTS_H

#include "base/bytes.h"
#include "kernels/online.h"
#include "table/rows.h"

/* A value enters as (value - center) / spread, or as 0 while the spread is 0. */
typedef struct {
    bool centered; /* a value has been seen */
    double center, spread;
} kf_scaling;

typedef struct {
    bool categorical;
    uint32_t first, units;
    kf_scaling scaling;
} kf_mlp_feature;

typedef struct {
    size_t features, units;
    float limit; /* scaled numbers are clipped to plus or minus this */
    kf_mlp_feature *feature;
} kf_mlp_inputs;

/* Rows, ready to learn. */
typedef struct {
    size_t count;
    const size_t *start; /* row i has signals start[i] up to start[i + 1] */
    const kf_signal *signals;
    const float *target; /* the class's index, or the scaled value */
} kf_mlp_rows;

/* Settles what `scaling` leaves open, from the values of `rows`. What is settled stays, since
 * weights have come to depend on it. */
void kf_scaling_settle(kf_scaling *scaling, const kf_rows *rows, const kf_values *values);
void kf_scaling_save(const kf_scaling *scaling, kf_writer *out);
kf_scaling kf_scaling_load(kf_reader *in);

/* The inputs that serve both `rows` and what `old`, which may be NULL, has served. */
kf_status kf_mlp_inputs_grow(const kf_mlp_inputs *old, const kf_shape *shape, const kf_rows *rows,
                             bool raw, kf_arena *arena, kf_error *error, kf_mlp_inputs *inputs);

/* Writes at most one signal for each feature, and gives their number. */
size_t kf_mlp_signals(const kf_mlp_inputs *inputs, const double *cells, kf_signal *signals);

/* `target` is NULL for classes. */
kf_status kf_mlp_rows_make(const kf_mlp_inputs *inputs, const kf_scaling *target,
                           const kf_rows *rows, kf_arena *arena, kf_error *error,
                           kf_mlp_rows *examples);

void kf_mlp_inputs_save(const kf_mlp_inputs *inputs, kf_writer *out);

/* They may be those of an earlier, narrower `shape`. Check the reader and the arena afterwards. */
kf_mlp_inputs kf_mlp_inputs_load(kf_reader *in, const kf_shape *shape, kf_arena *arena);

#endif
