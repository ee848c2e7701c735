/* Where rows lie, for telling which are alike.
 *
 * A row's embedding is what a first layer makes of it: a network's, or one that is built as a
 * metric. That puts numbers of any scale, categories and missing values on one footing, stretches
 * what the model has found to matter, and costs the same for any number of columns. */
#ifndef KF_MEMORY_EMBEDDING_H
#define KF_MEMORY_EMBEDDING_H

#include "memory/cluster.h"
#include "net/net.h"

enum { KF_DIMENSIONS = 32 };

typedef struct {
    float at[KF_DIMENSIONS];
} kf_embedding;

typedef struct {
    const kf_layout *layout;
    const float *weights;
} kf_embedder;

/* The embeddings of `count` rows, each `stride` cells from the last. */
kf_status kf_embed_rows(kf_embedder embedder, const double *cells, size_t count, size_t stride,
                        kf_error *error, kf_embedding *embeddings);

/* The embeddings of the clusters' most typical rows. */
kf_status kf_embed_clusters(kf_embedder embedder, const kf_clusters *clusters,
                            const kf_coordinate *coordinate, kf_job *job, kf_embedding *embeddings);

/* The squared distance, summed in lanes so that it compiles to vectors. */
static inline float kf_distance(const kf_embedding *a, const kf_embedding *b) {
    typedef float lanes __attribute__((vector_size(16), aligned(4), may_alias));
    lanes sum[2] = {{0}};
    for (size_t v = 0; v < KF_DIMENSIONS / 4; v++) {
        lanes gap = ((const lanes *)a->at)[v] - ((const lanes *)b->at)[v];
        sum[v % 2] += gap * gap;
    }
    sum[0] += sum[1];
    return (sum[0][0] + sum[0][2]) + (sum[0][1] + sum[0][3]);
}

#endif
