#include "memory/evidence.h"

#include <math.h>

#include "base/sizes.h"

enum { WITNESSES = 16, CLUMPS_PER_TASK = 128 };

/* What stays of a clump that is flatly contradicted. */
static const double LEAST_KEPT = 0.02;

typedef struct {
    double least, most;
} range;

typedef struct {
    const kf_memory *memory;
    const kf_evidence *evidence;
    kf_place *row_place;
    range *range;    /* of each feature over the batch */
    bool *class_met; /* in the batch */
    kf_clumps *clumps;
    kf_place *clump_place;
} hearing;

typedef struct {
    float distance[WITNESSES];
    size_t row[WITNESSES];
} witnesses;

/* The batch's rows nearest to a place, nearest first. */
static witnesses call_witnesses(const hearing *work, const kf_place *place) {
    witnesses near = {{0}, {0}};
    for (size_t w = 0; w < WITNESSES; w++)
        near.distance[w] = INFINITY;
    for (size_t row = 0; row < work->evidence->count; row++) {
        float distance = kf_distance(place, &work->row_place[row]);
        size_t w = WITNESSES - 1;
        if (distance >= near.distance[w])
            continue;
        for (; w > 0 && near.distance[w - 1] > distance; w--) {
            near.distance[w] = near.distance[w - 1];
            near.row[w] = near.row[w - 1];
        }
        near.distance[w] = distance;
        near.row[w] = row;
    }
    return near;
}

/* 0 up to `from`, and 1 from `to` on. */
static double ramp(double value, double from, double to) {
    return value > from ? fmin((value - from) / (to - from), 1) : 0;
}

/* A batch says nothing of a class that it lacks, nor of values beyond its own: an error next door
 * is a failure to extrapolate, not a change. */
static bool is_within_batch(const hearing *work, size_t index) {
    if (work->evidence->classes && !work->class_met[work->clumps->head[index].class])
        return false;
    for (size_t j = 0; j < work->memory->features; j++) {
        const kf_coordinate *coordinate = &work->memory->coordinate[j];
        double value = kf_trait_value(coordinate, kf_traits_of(work->clumps, index) + j);
        double margin =
            0.02 * (work->range[j].most - work->range[j].least) + 1e-6 * coordinate->unit;
        if (value < work->range[j].least - margin || value > work->range[j].most + margin)
            return false;
    }
    return true;
}

/* 1 where the batch lies as thickly around the clump as around its own rows. */
static double cover(const hearing *work, const witnesses *near) {
    witnesses around = call_witnesses(work, &work->row_place[near->row[WITNESSES / 2]]);
    double reach = around.distance[WITNESSES - 1] + 1e-12;
    return 1 - ramp(near->distance[WITNESSES / 4] / reach, 1, 2.5);
}

/* Student's t of the witnesses' mean residual. */
static double value_surprise(const kf_evidence *evidence, const witnesses *near) {
    double mean = 0;
    double square = 0;
    for (size_t w = 0; w < WITNESSES; w++)
        mean += evidence->predicted[near->row[w]] / WITNESSES;
    for (size_t w = 0; w < WITNESSES; w++)
        square += pow(evidence->predicted[near->row[w]] - mean, 2);
    return fabs(mean) / sqrt(square / (WITNESSES - 1) / WITNESSES + 1e-12);
}

/* By how many deviations the clump's class is rarer among the witnesses than was predicted. Rows
 * of a class that the model never knew could not have been predicted, and do not count. */
static double class_surprise(const kf_evidence *evidence, const witnesses *near, size_t class) {
    double shortfall = 0;
    double variance = 1;
    for (size_t w = 0; w < WITNESSES; w++) {
        if (evidence->target[near->row[w]] >= (double)evidence->classes)
            continue;
        double p = evidence->predicted[near->row[w] * evidence->classes + class];
        shortfall += p - (evidence->target[near->row[w]] == (double)class);
        variance += p * (1 - p);
    }
    return shortfall / sqrt(variance);
}

/* Chance alone surprises here and there, so a batch that is otherwise as usual must show more. */
static double share_forgotten(const hearing *work, size_t index) {
    const kf_evidence *evidence = work->evidence;
    witnesses near = call_witnesses(work, &work->clump_place[index]);
    double surprise = evidence->classes
                          ? class_surprise(evidence, &near, work->clumps->head[index].class)
                          : value_surprise(evidence, &near);
    double doubt = evidence->surprising ? ramp(surprise, 1.5, 3.5) : ramp(surprise, 5, 8);
    return doubt > 0 ? doubt * cover(work, &near) : 0;
}

static kf_status weigh_some(void *context, size_t index, size_t worker, kf_job *job) {
    (void)worker, (void)job;
    const hearing *work = context;
    size_t first = index * CLUMPS_PER_TASK;
    for (size_t i = first; i < kf_least(first + CLUMPS_PER_TASK, work->clumps->count); i++) {
        double *weight = &work->clumps->head[i].weight;
        if (is_within_batch(work, i))
            *weight = fmax(*weight * (1 - (1 - LEAST_KEPT) * share_forgotten(work, i)), 1e-280);
    }
    return KF_OK;
}

static void survey_batch(const hearing *work) {
    const kf_evidence *evidence = work->evidence;
    size_t features = work->memory->features;
    for (size_t j = 0; j < features; j++)
        work->range[j] = (range){NAN, NAN};
    for (size_t row = 0; row < evidence->count; row++) {
        for (size_t j = 0; j < features; j++)
            work->range[j] =
                (range){fmin(work->range[j].least, evidence->cells[row * features + j]),
                        fmax(work->range[j].most, evidence->cells[row * features + j])};
        if (evidence->target[row] < (double)evidence->classes && evidence->classes)
            work->class_met[(size_t)evidence->target[row]] = true;
    }
}

static kf_status weigh_list(hearing *work, kf_clumps *clumps, kf_space space, kf_job *job) {
    work->clumps = clumps;
    KF_TRY(kf_place_clumps(space, clumps, work->memory->coordinate, job->error, work->clump_place));
    return kf_parallel(job, kf_blocks(clumps->count, CLUMPS_PER_TASK), weigh_some, work);
}

static kf_status weigh_in(kf_memory *memory, const kf_evidence *evidence, kf_space space,
                          kf_arena *scratch, kf_job *job) {
    hearing work = {memory, evidence, KF_NEW(scratch, kf_place, evidence->count),
                    KF_NEW(scratch, range, memory->features),
                    KF_NEW(scratch, bool, evidence->classes + 1)};
    work.clump_place = KF_NEW(scratch, kf_place, kf_most(memory->clumps.count, memory->kept.count));
    KF_TRY(kf_arena_check(scratch, job->error));
    KF_TRY(kf_place_rows(space, evidence->cells, evidence->count, memory->features, job->error,
                         work.row_place));
    survey_batch(&work);
    KF_TRY(weigh_list(&work, &memory->clumps, space, job));
    return weigh_list(&work, &memory->kept, space, job);
}

kf_status kf_memory_weigh(kf_memory *memory, const kf_evidence *evidence, kf_space space,
                          kf_job *job) {
    if (evidence->count < (size_t)2 * WITNESSES)
        return KF_OK;
    kf_arena scratch = {0};
    kf_status status = weigh_in(memory, evidence, space, &scratch, job);
    kf_arena_free(&scratch);
    return status;
}
