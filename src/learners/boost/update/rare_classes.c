#include "learners/boost/update/rare_classes.h"

#include <math.h>

/* Of all rows, for one class and for all rare ones together. */
static const double LEAST_SHARE = 0.02, MOST_ADDED_SHARE = 0.2;

static const double LEAST_PROBABILITY = 0.01;

kf_rare_rows kf_plan_rare_rows(const kf_drawn *drawn, size_t classes, kf_arena *arena) {
    kf_rare_rows plan = {classes, 0, KF_NEW(arena, size_t, classes)};
    double *weight = KF_NEW(arena, double, classes), total = 0;
    if (arena->failed || classes == 0)
        return plan;
    for (size_t i = 0; i < drawn->count; i++) {
        total += drawn->weight[i];
        if (drawn->target[i] < (double)classes)
            weight[(size_t)drawn->target[i]] += drawn->weight[i];
    }
    double least = fmin(LEAST_SHARE, MOST_ADDED_SHARE / (double)classes);
    for (size_t k = 0; k < classes; k++) {
        if (weight[k] > 0)
            plan.rows_of[k] = (size_t)(fmax(least - weight[k] / total, 0) * (double)drawn->count);
        plan.count += plan.rows_of[k];
    }
    return plan;
}

void kf_draw_rare_rows(const kf_rare_rows *plan, const kf_memory *memory, const kf_grid *grid,
                       kf_random *random, double *cells) {
    for (size_t k = 0; k < plan->classes; k++) {
        if (plan->rows_of[k])
            kf_memory_sample_class(memory, grid, k, plan->rows_of[k], kf_random_bits(random),
                                   cells);
        cells += plan->rows_of[k] * memory->features;
    }
}

void kf_weigh_rare_rows(const kf_rare_rows *plan, const double *predicted, double *weight) {
    for (size_t k = 0; k < plan->classes; k++)
        for (size_t i = 0; i < plan->rows_of[k]; i++, predicted += plan->classes)
            *weight++ *= fmax(predicted[k], LEAST_PROBABILITY);
}
