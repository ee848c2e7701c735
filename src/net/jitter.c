#include "net/jitter.h"

enum { RUNS = 4096 };

kf_jitter kf_jitter_new(const kf_grid *grid, double share, const bool *jagged, kf_random *random,
                        kf_arena *arena) {
    kf_jitter jitter = {grid->features, KF_NEW(arena, float, grid->features),
                        KF_NEW(arena, float, grid->features),
                        KF_NEW(arena, float, RUNS + grid->features)};
    if (arena->failed)
        return jitter;
    for (size_t j = 0; j < grid->features; j++) {
        const kf_axis *axis = &grid->axis[j];
        jitter.reach[j] = axis->knot && !(jagged && jagged[j]) ? (float)(share * axis->slots) : 0;
        jitter.last[j] = (float)(axis->slots - 1);
    }
    for (size_t i = 0; i < RUNS + grid->features; i++)
        jitter.noise[i] = (float)(2 * kf_random_uniform(random) - 1);
    return jitter;
}

/* Without branches, so that it compiles to vectors. A missing value is at 0, and stays there. */
void kf_jitter_row(const kf_jitter *jitter, kf_random *random, float *restrict positions) {
    const float *noise = jitter->noise + kf_random_below(random, RUNS);
    for (size_t j = 0; j < jitter->features; j++) {
        float is_present = (float)((int32_t)positions[j] != KF_MISSING_SLOT);
        float moved = positions[j] + is_present * jitter->reach[j] * noise[j];
        moved = moved > is_present ? moved : is_present;
        positions[j] = moved < jitter->last[j] ? moved : jitter->last[j];
    }
}
