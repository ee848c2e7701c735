/* Real rows that wait until there are enough to retrain on. A cell takes four bytes. */
#ifndef KF_MEMORY_PENDING_H
#define KF_MEMORY_PENDING_H

#include "base/bytes.h"
#include "memory/cluster.h"
#include "net/knots.h"

/* Starts as {0}. */
typedef struct {
    size_t count, features;
    kf_coordinate *coordinate; /* the features, and then the target or the class */
    float *cells;              /* [count][features + 1] */
    double *weight;
} kf_pending;

/* The rows of `old`, and then `rows`, which have the same features. Check the arena afterwards. */
kf_pending kf_pending_add(const kf_pending *old, const kf_rows *rows, const kf_shape *shape,
                          kf_arena *arena);

/* The pending rows and then `batch`, which may have more features. A number that rounding has moved
 * off a knot of `grid` returns to it. Check the arena afterwards. */
kf_rows kf_pending_rows(const kf_pending *pending, const kf_rows *batch, const kf_shape *shape,
                        const kf_grid *grid, kf_arena *arena);

void kf_pending_save(const kf_pending *pending, kf_writer *out);

/* Check the reader and the arena afterwards. */
kf_pending kf_pending_load(kf_reader *in, const kf_shape *shape, kf_arena *arena);

#endif
