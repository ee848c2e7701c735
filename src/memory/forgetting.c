#include "memory/forgetting.h"

#include <math.h>

#include "base/sizes.h"
#include "settings/constants.h"

enum { NEIGHBOURS = 16, CLUSTERS_PER_TASK = 128 };

/* A model was misled if so much of the weight, of the past that counts now, had been set aside. */
static const double MISLED_SHARE = 0.25;

/* What the batch says of a cluster. */
typedef struct {
    double against; /* from 0 to 1 */
    bool is_for;
} verdict;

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
    verdict *verdict; /* on each of those */
    double residual_variance;
    bool is_strict; /* the model is known to be wrong, so less evidence counts against a cluster */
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

static bool is_of_class_met(const weighing *work, size_t index) {
    return !work->evidence->classes || work->class_met[work->clusters->head[index].class];
}

/* A batch says nothing of a class that it lacks, nor of values beyond its own: an error next door
 * is a failure to extrapolate, not a change. */
static bool is_within_batch(const weighing *work, size_t index) {
    if (!is_of_class_met(work, index))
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
    double variance =
        fmax(square / (NEIGHBOURS - 1), work->is_strict ? 0 : work->residual_variance);
    return fabs(mean) / sqrt(variance / NEIGHBOURS + 1e-12);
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

static double target_of(const kf_memory *memory, const kf_clusters *clusters, size_t index) {
    size_t last = memory->features;
    return kf_stats_value(&memory->coordinate[last], kf_stats_at(clusters, index) + last);
}

/* Whether the neighbours are much nearer to the cluster's own targets than to the model. */
static bool agrees_with_cluster(const weighing *work, size_t index, const neighbours *near) {
    double mean = 0;
    for (size_t w = 0; w < NEIGHBOURS; w++)
        mean += work->evidence->target[near->row[w]] / NEIGHBOURS;
    double gap = mean - target_of(work->memory, work->clusters, index);
    return 2 * fabs(gap) < fabs(gap + work->clusters->head[index].residual);
}

/* Chance alone surprises here and there, so a batch that is otherwise as usual must show more. */
static verdict judge(const weighing *work, size_t index) {
    const kf_evidence *evidence = work->evidence;
    const kf_cluster *head = &work->clusters->head[index];
    neighbours near = find_neighbours(work, &work->cluster_embedding[index]);
    double surprise = evidence->classes ? class_surprise(evidence, &near, head->class)
                                        : value_surprise(work, &near);
    double strength =
        evidence->surprising ? ramp(fabs(surprise), 1.5, 3.5) : ramp(fabs(surprise), 5, 8);
    if (strength == 0)
        return (verdict){0};
    strength *= cover(work, &near);
    bool agrees =
        evidence->classes ? surprise < 0 : head->faded && agrees_with_cluster(work, index, &near);
    return agrees ? (verdict){.is_for = strength > 0.5} : (verdict){strength};
}

static kf_status judge_some(void *context, size_t index, size_t worker, kf_job *job) {
    (void)worker, (void)job;
    const weighing *work = context;
    size_t first = index * CLUSTERS_PER_TASK;
    for (size_t i = first; i < kf_least(first + CLUSTERS_PER_TASK, work->clusters->count); i++)
        if (work->is_strict ? is_of_class_met(work, i) : is_within_batch(work, i))
            work->verdict[i] = judge(work, i);
    return KF_OK;
}

static double full_weight(const kf_cluster *head) {
    return head->weight * exp2((double)head->faded / KF_FADE_STEPS);
}

static void fade_to(kf_cluster *head, double faded) {
    uint16_t steps = (uint16_t)fmin(round(faded), KF_MOST_FADED);
    head->weight = fmax(head->weight * exp2((double)(head->faded - steps) / KF_FADE_STEPS), 1e-280);
    head->faded = steps;
}

static void follow_verdicts(kf_clusters *clusters, const verdict *verdicts) {
    for (size_t i = 0; i < clusters->count; i++) {
        kf_cluster *head = &clusters->head[i];
        double kept = 1 - (1 - kf_constants.least_kept) * verdicts[i].against;
        fade_to(head, verdicts[i].is_for ? 0 : head->faded - KF_FADE_STEPS * log2(kept));
    }
}

static bool was_misled(const kf_clusters *clusters, const verdict *verdicts) {
    double regained = 0;
    double all = 0;
    for (size_t i = 0; i < clusters->count; i++) {
        const kf_cluster *head = &clusters->head[i];
        regained += verdicts[i].is_for ? full_weight(head) - head->weight : 0;
        all += verdicts[i].is_for ? full_weight(head) : head->weight * (1 - verdicts[i].against);
    }
    return regained > MISLED_SHARE * all;
}

/* What misled the model must not linger, since a little weight on a wild target pulls hard. Other
 * units show in the targets themselves, even at dates that the batch does not reach. */
static void fall_back(const weighing *work, kf_clusters *clusters, const verdict *verdicts) {
    const double *former = work->evidence->former_range;
    for (size_t i = 0; i < clusters->count; i++) {
        kf_cluster *head = &clusters->head[i];
        double target = former ? target_of(work->memory, clusters, i) : 0;
        bool is_wrong =
            former ? target < former[0] || target > former[1] : verdicts[i].against > MISLED_SHARE;
        if (!is_wrong)
            fade_to(head, 0);
        else if (former || head->faded < KF_FADE_STEPS)
            fade_to(head, KF_MOST_FADED);
        head->residual = 0; /* the networks are about to learn its own targets */
    }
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

static kf_status judge_list(weighing *work, kf_clusters *clusters, kf_embedder embedder,
                            kf_job *job, verdict *verdicts) {
    work->clusters = clusters;
    work->verdict = verdicts;
    KF_TRY(kf_embed_clusters(embedder, clusters, work->memory->coordinate, job,
                             work->cluster_embedding));
    return kf_parallel(job, kf_blocks(clusters->count, CLUSTERS_PER_TASK), judge_some, work);
}

static kf_status weigh_in(kf_memory *memory, const kf_evidence *evidence, kf_embedder embedder,
                          kf_arena *scratch, kf_job *job) {
    weighing work = {memory, evidence, KF_NEW(scratch, kf_embedding, evidence->count),
                     KF_NEW(scratch, range, memory->features),
                     KF_NEW(scratch, bool, evidence->classes + 1)};
    work.cluster_embedding =
        KF_NEW(scratch, kf_embedding, kf_most(memory->clusters.count, memory->kept.count));
    verdict *on_clusters = KF_NEW(scratch, verdict, memory->clusters.count);
    verdict *on_kept = KF_NEW(scratch, verdict, memory->kept.count);
    KF_TRY(kf_arena_check(scratch, job->error));
    KF_TRY(kf_embed_rows(embedder, evidence->cells, evidence->count, memory->features, job->error,
                         work.row_embedding));
    survey_batch(&work);
    if (!evidence->classes)
        work.residual_variance = variance_of(evidence->predicted, evidence->count);
    KF_TRY(judge_list(&work, &memory->clusters, embedder, job, on_clusters));
    KF_TRY(judge_list(&work, &memory->kept, embedder, job, on_kept));
    memory->distrusts_model = evidence->former_range || was_misled(&memory->clusters, on_clusters);
    if (memory->distrusts_model) {
        work.is_strict = true;
        KF_TRY(judge_list(&work, &memory->clusters, embedder, job, on_clusters));
        fall_back(&work, &memory->clusters, on_clusters);
        KF_TRY(judge_list(&work, &memory->kept, embedder, job, on_kept));
        fall_back(&work, &memory->kept, on_kept);
    } else {
        follow_verdicts(&memory->clusters, on_clusters);
        follow_verdicts(&memory->kept, on_kept);
    }
    return KF_OK;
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
