/* Rows encoded once, for any number of networks to learn from. */
#ifndef KF_NET_EXAMPLES_H
#define KF_NET_EXAMPLES_H

#include "base/job.h"
#include "metrics/loss.h"
#include "net/knots.h"

typedef struct {
    size_t count;
    float *positions; /* [count][features] */

    /* For each slot of the grid: the share of rows in it, and for a knot what kf_curve asks. */
    const float *share, *basis, *above, *gain, *own;
} kf_examples;

/* Encodes `rows` and then `more`, which may be NULL. Only `rows` count towards the shares.
 * `straight` says that the grid was planned with lines for curves. */
kf_status kf_examples_encode(const kf_grid *grid, bool straight, const kf_rows *rows,
                             const kf_rows *more, kf_arena *arena, kf_job *job,
                             kf_examples *examples);

#endif
