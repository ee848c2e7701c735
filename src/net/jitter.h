/* Noise on the numbers of a training row, which spreads it over the space around it. */
#ifndef KF_NET_JITTER_H
#define KF_NET_JITTER_H

#include "base/random.h"
#include "net/knots.h"

typedef struct {
    size_t features;
    float *reach, *last; /* of each feature, in slots */
    float *noise;        /* drawn once; each row reads a run of it */
} kf_jitter;

/* A number moves by up to `share` of its knots, unless it is `jagged`, which may be NULL. Check the
 * arena afterwards. */
kf_jitter kf_jitter_new(const kf_grid *grid, double share, const bool *jagged, kf_random *random,
                        kf_arena *arena);

/* Moves the positions of one row. */
void kf_jitter_row(const kf_jitter *jitter, kf_random *random, float *positions);

#endif
