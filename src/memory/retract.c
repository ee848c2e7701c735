#include "memory/retract.h"

#include "base/sizes.h"

/* More rows are represented by so many. */
enum { MOST_ROWS = 20000 };

/* A cluster keeps this share of its weight. */
static const double LEAST_LEFT = 1e-3;

typedef struct {
    const kf_memory *memory;
    kf_clusters *clusters;
    kf_embedding *embedding; /* of each cluster */
    double *spare;           /* the weight that each can still give */
    double target_scale;     /* by which a squared gap in a value counts as a distance */
} retracting;

static double value_of(const retracting *work, size_t index) {
    size_t last = work->memory->features;
    return kf_stats_value(&work->memory->coordinate[last],
                          kf_stats_at(work->clusters, index) + last);
}

static bool has_values(const retracting *work) {
    return work->clusters->coordinates > work->memory->features;
}

/* The target then varies as much as all the dimensions together. */
static void find_target_scale(retracting *work) {
    double spread = 0, variance = 0;
    for (size_t i = 1; has_values(work) && i < work->clusters->count; i++) {
        size_t other = i * 7919 % work->clusters->count;
        spread += kf_distance(&work->embedding[i], &work->embedding[other]);
        variance += pow(kf_bounded_residual(value_of(work, i) - value_of(work, other)), 2);
    }
    work->target_scale = variance > 0 ? spread / variance : 0;
}

static size_t find_nearest(const retracting *work, const kf_embedding *row, double target) {
    size_t nearest = SIZE_MAX;
    double least = INFINITY;
    for (size_t i = 0; i < work->clusters->count; i++) {
        if (work->spare[i] <= 0 || (!has_values(work) && work->clusters->head[i].class != target))
            continue;
        double distance = kf_distance(row, &work->embedding[i]);
        if (has_values(work))
            distance +=
                work->target_scale * pow(kf_bounded_residual(value_of(work, i) - target), 2);
        if (distance < least) {
            least = distance;
            nearest = i;
        }
    }
    return nearest;
}

static void retract_row(retracting *work, const kf_embedding *row, double target, double weight) {
    for (size_t i; weight > 0 && (i = find_nearest(work, row, target)) != SIZE_MAX;) {
        double taken = fmin(weight, work->spare[i]);
        work->spare[i] -= taken;
        work->clusters->head[i].weight -= taken;
        weight -= taken;
    }
}

static kf_status retract(retracting *work, const kf_rows *rows, kf_embedder embedder,
                         kf_arena *scratch, kf_job *job) {
    size_t count = kf_least(rows->count, MOST_ROWS);
    work->embedding = KF_NEW(scratch, kf_embedding, work->clusters->count);
    work->spare = KF_NEW(scratch, double, work->clusters->count);
    double *cells = kf_alloc(scratch, count, rows->features * sizeof *cells);
    kf_embedding *embedded = KF_NEW(scratch, kf_embedding, count);
    KF_TRY(kf_arena_check(scratch, job->error));
    for (size_t i = 0; i < work->clusters->count; i++)
        work->spare[i] = (1 - LEAST_LEFT) * work->clusters->head[i].weight;
    for (size_t i = 0; i < count; i++)
        kf_rows_gather(rows, i * rows->count / count, 1, cells + i * rows->features);
    KF_TRY(kf_embed_rows(embedder, cells, count, rows->features, job->error, embedded));
    KF_TRY(kf_embed_clusters(embedder, work->clusters, work->memory->coordinate, job,
                             work->embedding));
    find_target_scale(work);
    for (size_t i = 0; i < count; i++) {
        size_t row = i * rows->count / count;
        retract_row(work, &embedded[i], kf_target(rows, row),
                    kf_weight(rows, row) * (double)rows->count / (double)count);
        KF_TRY(kf_poll(job));
    }
    return KF_OK;
}

kf_status kf_memory_retract(kf_memory *memory, const kf_rows *rows, kf_embedder embedder,
                            kf_job *job) {
    kf_arena scratch = {0};
    kf_status status =
        retract(&(retracting){memory, &memory->clusters}, rows, embedder, &scratch, job);
    kf_arena_free(&scratch);
    return status;
}

/* Pending rows are kept as floats, and derived features may have changed since. */
static bool are_one_row(const kf_rows *rows, size_t row, const kf_rows *wrong, size_t other) {
    size_t differing = 0, most = wrong->features / 4;
    for (size_t j = 0; j <= wrong->features && differing <= most; j++) {
        double a = j ? kf_cell(rows, row, j - 1) : kf_target(rows, row);
        double b = j ? kf_cell(wrong, other, j - 1) : kf_target(wrong, other);
        bool is_equal = isnan(a) ? isnan(b) : fabs(a - b) <= 1e-5 * (1 + fabs(a));
        differing += is_equal ? 0 : j ? 1 : most + 1;
    }
    return differing <= most;
}

size_t kf_cancel_rows(kf_rows *rows, size_t searched, kf_rows *wrong, kf_arena *arena) {
    uint32_t *kept = KF_NEW(arena, uint32_t, rows->count),
             *left = KF_NEW(arena, uint32_t, wrong->count);
    bool *is_cancelled = KF_NEW(arena, bool, wrong->count);
    size_t count = 0, others = 0;
    for (uint32_t row = 0; !arena->failed && row < rows->count; row++) {
        size_t other = row < searched ? 0 : wrong->count;
        while (other < wrong->count &&
               (is_cancelled[other] || !are_one_row(rows, row, wrong, other)))
            other++;
        if (other < wrong->count)
            is_cancelled[other] = true;
        else
            kept[count++] = row;
    }
    for (uint32_t other = 0; !arena->failed && other < wrong->count; other++)
        if (!is_cancelled[other])
            left[others++] = other;
    size_t cancelled = rows->count - count;
    *rows = kf_rows_pick(rows, kept, count, arena);
    *wrong = kf_rows_pick(wrong, left, others, arena);
    return cancelled;
}
