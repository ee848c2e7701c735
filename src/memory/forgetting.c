#include "memory/forgetting.h"

#include <math.h>

#include "base/sizes.h"
#include "settings/constants.h"

enum { NEIGHBOURS = 16, CLUSTERS_PER_TASK = 128 };

typedef struct {
    double least, most;
} range;

typedef struct {
    const kf_memory *memory;
    const kf_evidence *evidence;
    kf_embedding *row_embedding;
    range *range;    /* of each feature over the batch */
    bool *class_met; /* in the batch */
    kf_clusters *clusters;
    kf_embedding *cluster_embedding;
    double residual_variance;
} weighing;

typedef struct {
    float distance[NEIGHBOURS];
    size_t row[NEIGHBOURS];
} neighbours;

/* The batch's rows nearest to an embedding, nearest first. */
static neighbours find_neighbours(const weighing *work, const kf_embedding *embedding) {
    neighbours near = {{0}, {0}};
    for (size_t w = 0; w < NEIGHBOURS; w++)
        near.distance[w] = INFINITY;
    for (size_t row = 0; row < work->evidence->count; row++) {
        float distance = kf_distance(embedding, &work->row_embedding[row]);
        size_t w = NEIGHBOURS - 1;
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
static bool is_within_batch(const weighing *work, size_t index) {
    if (work->evidence->classes && !work->class_met[work->clusters->head[index].class])
        return false;
    for (size_t j = 0; j < work->memory->features; j++) {
        const kf_coordinate *coordinate = &work->memory->coordinate[j];
        double value = kf_stats_value(coordinate, kf_stats_at(work->clusters, index) + j);
        double margin =
            0.02 * (work->range[j].most - work->range[j].least) + 1e-6 * coordinate->unit;
        if (value < work->range[j].least - margin || value > work->range[j].most + margin)
            return false;
    }
    return true;
}

/* 1 where the batch lies as thickly around the cluster as around its own rows. */
static double cover(const weighing *work, const neighbours *near) {
    neighbours around = find_neighbours(work, &work->row_embedding[near->row[NEIGHBOURS / 2]]);
    double reach = around.distance[NEIGHBOURS - 1] + 1e-12;
    return 1 - ramp(near->distance[NEIGHBOURS / 4] / reach, 1, 2.5);
}

/* Student's t of the neighbours' mean residual. Under a heavy tail most residuals are small and of
 * one sign, so the neighbours count as varying no less than the whole batch does. */
static double value_surprise(const weighing *work, const neighbours *near) {
    const kf_evidence *evidence = work->evidence;
    double mean = 0;
    double square = 0;
    for (size_t w = 0; w < NEIGHBOURS; w++)
        mean += evidence->predicted[near->row[w]] / NEIGHBOURS;
    for (size_t w = 0; w < NEIGHBOURS; w++)
        square += pow(evidence->predicted[near->row[w]] - mean, 2);
    return fabs(mean) /
           sqrt(fmax(square / (NEIGHBOURS - 1), work->residual_variance) / NEIGHBOURS + 1e-12);
}

/* By how many deviations the cluster's class is rarer among the neighbours than was predicted. Rows
 * of a class that the model never knew could not have been predicted, and do not count. */
static double class_surprise(const kf_evidence *evidence, const neighbours *near, size_t class) {
    double shortfall = 0;
    double variance = 1;
    for (size_t w = 0; w < NEIGHBOURS; w++) {
        if (evidence->target[near->row[w]] >= (double)evidence->classes)
            continue;
        double p = evidence->predicted[near->row[w] * evidence->classes + class];
        shortfall += p - (evidence->target[near->row[w]] == (double)class);
        variance += p * (1 - p);
    }
    return shortfall / sqrt(variance);
}

/* Chance alone surprises here and there, so a batch that is otherwise as usual must show more. */
static double share_forgotten(const weighing *work, size_t index) {
    const kf_evidence *evidence = work->evidence;
    neighbours near = find_neighbours(work, &work->cluster_embedding[index]);
    double surprise = evidence->classes
                          ? class_surprise(evidence, &near, work->clusters->head[index].class)
                          : value_surprise(work, &near);
    double contradiction = evidence->surprising ? ramp(surprise, 1.5, 3.5) : ramp(surprise, 5, 8);
    return contradiction > 0 ? contradiction * cover(work, &near) : 0;
}

static kf_status weigh_some(void *context, size_t index, size_t worker, kf_job *job) {
    (void)worker, (void)job;
    const weighing *work = context;
    size_t first = index * CLUSTERS_PER_TASK;
    for (size_t i = first; i < kf_least(first + CLUSTERS_PER_TASK, work->clusters->count); i++) {
        double *weight = &work->clusters->head[i].weight;
        if (is_within_batch(work, i))
            *weight = fmax(*weight * (1 - (1 - kf_constants.least_kept) * share_forgotten(work, i)),
                           1e-280);
    }
    return KF_OK;
}

static void survey_batch(const weighing *work) {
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

static double variance_of(const double *values, size_t count) {
    double mean = 0;
    double variance = 0;
    for (size_t i = 0; i < count; i++)
        mean += values[i] / (double)count;
    for (size_t i = 0; i < count; i++)
        variance += pow(values[i] - mean, 2) / (double)count;
    return variance;
}

static kf_status weigh_list(weighing *work, kf_clusters *clusters, kf_embedder embedder,
                            kf_job *job) {
    work->clusters = clusters;
    KF_TRY(kf_embed_clusters(embedder, clusters, work->memory->coordinate, job->error,
                             work->cluster_embedding));
    return kf_parallel(job, kf_blocks(clusters->count, CLUSTERS_PER_TASK), weigh_some, work);
}

static kf_status weigh_in(kf_memory *memory, const kf_evidence *evidence, kf_embedder embedder,
                          kf_arena *scratch, kf_job *job) {
    weighing work = {memory, evidence, KF_NEW(scratch, kf_embedding, evidence->count),
                     KF_NEW(scratch, range, memory->features),
                     KF_NEW(scratch, bool, evidence->classes + 1)};
    work.cluster_embedding =
        KF_NEW(scratch, kf_embedding, kf_most(memory->clusters.count, memory->kept.count));
    KF_TRY(kf_arena_check(scratch, job->error));
    KF_TRY(kf_embed_rows(embedder, evidence->cells, evidence->count, memory->features, job->error,
                         work.row_embedding));
    survey_batch(&work);
    if (!evidence->classes)
        work.residual_variance = variance_of(evidence->predicted, evidence->count);
    KF_TRY(weigh_list(&work, &memory->clusters, embedder, job));
    return weigh_list(&work, &memory->kept, embedder, job);
}

kf_status kf_memory_weigh(kf_memory *memory, const kf_evidence *evidence, kf_embedder embedder,
                          kf_job *job) {
    if (evidence->count < (size_t)2 * NEIGHBOURS)
        return KF_OK;
    kf_arena scratch = {0};
    kf_status status = weigh_in(memory, evidence, embedder, &scratch, job);
    kf_arena_free(&scratch);
    return status;
}
