/* A summary of past rows within a budget of bytes, and rows drawn from it to rehearse the past
 * (pseudo-rehearsal; Frean and Robins 1999). */
#ifndef KF_MEMORY_MEMORY_H
#define KF_MEMORY_MEMORY_H

#include "base/bytes.h"
#include "base/job.h"
#include "memory/domain.h"
#include "memory/embedding.h"

enum { KF_FEWEST_IN_A_CLUSTER = 5 };

typedef struct {
    size_t features;
    kf_coordinate *coordinate; /* the features, and then a regression's target */
    kf_domain *domain;         /* of each feature */
    kf_clusters clusters;
    kf_clusters kept; /* real rows, each of them also part of a cluster */
    uint64_t rows_seen;
    /* Until rows are added: the model has been misled, so drawn rows keep their own targets. */
    bool distrusts_model;
} kf_memory;

typedef struct {
    size_t bytes, kept_rows;
} kf_budget;

/* The union of `count` memories, laid out for `shape`. With NULL for `maps`, their features,
 * categories and classes keep their numbers. With no parts it is empty. */
kf_status kf_memory_join(const kf_memory *const *parts, const kf_shape_map *maps, size_t count,
                         const kf_shape *shape, kf_arena *arena, kf_error *error,
                         kf_memory *joined);

/* Makes a memory of `old` and `rows`, which may be NULL, within the budget. `residuals` has one for
 * each row. */
kf_status kf_memory_add(const kf_memory *old, const kf_rows *rows, const double *residuals,
                        kf_budget budget, kf_embedder embedder, uint64_t seed, kf_arena *arena,
                        kf_job *job, kf_memory *memory);

/* Rows drawn from a memory. Those of one cluster follow each other. */
typedef struct {
    size_t count;
    double *cells;    /* [count][features] */
    double *target;   /* the value or the class */
    double *weight;   /* together, that of the past */
    uint32_t *origin; /* the cluster, or a later number for rows that keep their own targets */
} kf_drawn;

/* Draws about `count` rows, and at least two of each cluster. Numbers stay within their
 * domains and the knots of `grid`, and on those where it knows all their values. */
kf_status kf_memory_draw(const kf_memory *memory, const kf_grid *grid, size_t count, uint64_t seed,
                         kf_arena *arena, kf_error *error, kf_drawn *drawn);

/* Draws `count` equally likely rows into `cells`, or none from an empty memory. Returns how many.
 */
size_t kf_memory_sample(const kf_memory *memory, const kf_grid *grid, size_t count, uint64_t seed,
                        double *cells);

/* The same, from the clusters of one class. */
size_t kf_memory_sample_class(const kf_memory *memory, const kf_grid *grid, size_t class,
                              size_t count, uint64_t seed, double *cells);

double kf_clusters_weight(const kf_clusters *clusters);

/* How many clusters of so many coordinates a budget holds, and the bytes that a memory is saved in.
 */
size_t kf_memory_capacity(size_t bytes, size_t coordinates);
size_t kf_memory_bytes(const kf_memory *memory);

void kf_memory_save(const kf_memory *memory, kf_writer *out);
kf_status kf_memory_load(kf_reader *in, const kf_shape *shape, kf_arena *arena, kf_error *error,
                         kf_memory *memory);

/* An empty memory with coordinates for `shape`. Check the arena afterwards. */
kf_memory kf_memory_empty(const kf_shape *shape, kf_arena *arena);

/* Gives a coordinate the origin and unit that it still lacks, from values in this range. */
void kf_coordinate_cover(kf_coordinate *coordinate, double least, double most);

#endif
