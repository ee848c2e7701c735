#include "memory/embedding.h"

#include <math.h>

#include "base/sizes.h"

enum { BLOCK = 64, CLUSTERS_PER_TASK = 8 * BLOCK };

/* A wider layer is folded onto the dimensions that there are. */
static kf_embedding fold(const float *hidden, size_t units) {
    kf_embedding embedding = {{0}};
    for (size_t first = 0; first < units; first += KF_DIMENSIONS)
        for (size_t d = 0; d < kf_least(KF_DIMENSIONS, units - first); d++)
            embedding.at[d] += fabsf(hidden[first + d]) < 1e9F ? hidden[first + d] : 0;
    return embedding;
}

kf_status kf_embed_rows(kf_embedder embedder, const double *cells, size_t count, size_t stride,
                        kf_error *error, kf_embedding *embeddings) {
    const kf_layout *layout = embedder.layout;
    kf_arena scratch = {0};
    float *positions = KF_NEW(&scratch, float, BLOCK * layout->grid.features);
    float *memory = KF_NEW(&scratch, float, kf_pass_floats(layout, BLOCK, false));
    kf_status status = kf_arena_check(&scratch, error);
    for (size_t first = 0; status == KF_OK && first < count; first += BLOCK) {
        kf_pass pass = kf_pass_in(memory, layout, BLOCK, false);
        size_t rows = kf_least(BLOCK, count - first);
        kf_grid_encode(&layout->grid, cells + first * stride, rows, stride, positions);
        kf_pass_load(&pass, layout, positions, NULL, rows);
        kf_net_sum_inputs(layout, embedder.weights, &pass, 0);
        for (size_t i = 0; i < rows; i++)
            embeddings[first + i] = fold(pass.hidden[0] + i * layout->width, layout->units);
    }
    kf_arena_free(&scratch);
    return status;
}

typedef struct {
    kf_embedder embedder;
    const kf_clusters *clusters;
    const kf_coordinate *coordinate;
    kf_embedding *embeddings;
} cluster_embedding;

static kf_status embed_some(void *context, size_t index, size_t worker, kf_job *job) {
    (void)worker;
    const cluster_embedding *work = context;
    size_t features = work->embedder.layout->grid.features, first = index * CLUSTERS_PER_TASK;
    size_t count = kf_least(CLUSTERS_PER_TASK, work->clusters->count - first);
    kf_arena scratch = {0};
    double *cells = kf_alloc(&scratch, count, features * sizeof *cells);
    KF_TRY(kf_arena_check(&scratch, job->error));
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < features; j++)
            cells[i * features + j] =
                kf_stats_value(&work->coordinate[j], kf_stats_at(work->clusters, first + i) + j);
    kf_status status =
        kf_embed_rows(work->embedder, cells, count, features, job->error, work->embeddings + first);
    kf_arena_free(&scratch);
    return status;
}

kf_status kf_embed_clusters(kf_embedder embedder, const kf_clusters *clusters,
                            const kf_coordinate *coordinate, kf_job *job,
                            kf_embedding *embeddings) {
    return kf_parallel(job, kf_blocks(clusters->count, CLUSTERS_PER_TASK), embed_some,
                       &(cluster_embedding){embedder, clusters, coordinate, embeddings});
}
