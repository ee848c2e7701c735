/* A cluster summarises a few similar rows: how many, their class, and statistics for each
 * coordinate. The coordinates are the features and, last, a regression's target. */
#ifndef KF_MEMORY_CLUSTER_H
#define KF_MEMORY_CLUSTER_H

#include <string.h>

#include "base/random.h"
#include "table/rows.h"

enum { KF_FACTORS = 5, KF_SHARES = 3, KF_FULL_SHARE = 255, KF_FULL_LOADING = 127 };
enum { KF_FADE_STEPS = 256, KF_MOST_FADED = 24 * KF_FADE_STEPS };

/* The correlation of two numbers is the dot product of their loadings. */
typedef struct {
    float mean;
    uint16_t deviation; /* the upper half of a float */
    uint8_t present;    /* the share of rows that have a value, of KF_FULL_SHARE */
    int8_t loading[KF_FACTORS];
} kf_number_stats;

/* Each entry is (category + 1) << 8 | share, with 0 in place of a missing category. The largest
 * share comes first. */
typedef struct {
    uint32_t entry[KF_SHARES];
} kf_category_stats;

/* All zeros means always missing, for either kind. */
typedef union {
    kf_number_stats number;
    kf_category_stats category;
} kf_stats;

typedef struct {
    double weight;
    uint32_t rows;
    uint16_t class;
    uint16_t faded; /* how often forgetting has halved the weight, times KF_FADE_STEPS */

    /* The mean and the deviation of what the model leaves unexplained in the rows: the target less
     * the prediction, or 1 less the probability of their class. */
    double residual, residual_deviation;
} kf_cluster;

/* The deviation in a cluster from format 1, which has no residuals. */
#define KF_NO_RESIDUALS (-1.0)

/* Keeps a residual's square finite. */
static inline double kf_bounded_residual(double residual) {
    return residual > 1e150 ? 1e150 : residual > -1e150 ? residual : -1e150;
}

_Static_assert(sizeof(kf_stats) == 12 && sizeof(kf_cluster) == 32,
               "the file holds these as they are");

/* A number is stored as (value - origin) / unit, which a float can hold whatever the value. */
typedef struct {
    bool categorical;
    bool anchored; /* a value has been seen, and is the origin */
    double origin;
    double unit; /* 0 while every value has been the origin */
} kf_coordinate;

typedef struct {
    size_t count, coordinates;
    kf_cluster *head;
    kf_stats *stats; /* [count][coordinates] */
} kf_clusters;

static inline kf_stats *kf_stats_at(const kf_clusters *clusters, size_t index) {
    return clusters->stats + index * clusters->coordinates;
}

static inline float kf_deviation(const kf_number_stats *stats) {
    uint32_t bits = (uint32_t)stats->deviation << 16;
    float deviation;
    memcpy(&deviation, &bits, sizeof deviation);
    return deviation;
}

void kf_set_deviation(kf_number_stats *stats, double deviation);

/* An empty list with room for `capacity`. Check the arena afterwards. */
kf_clusters kf_clusters_new(size_t capacity, size_t coordinates, kf_arena *arena);

void kf_clusters_set(kf_clusters *to, size_t at, const kf_clusters *from, size_t index);

/* The statistics of a single value, and the value that a stored number or an entry stands for. */
kf_stats kf_stats_of(const kf_coordinate *coordinate, double value);
double kf_number_value(const kf_coordinate *coordinate, double stored);
double kf_share_category(uint32_t entry);

/* The most typical value. */
double kf_stats_value(const kf_coordinate *coordinate, const kf_stats *stats);

/* Some clusters of one list, and of one class. */
typedef struct {
    const kf_clusters *clusters;
    const uint32_t *member;
    size_t count;
} kf_group;

size_t kf_combine_floats(size_t members, size_t coordinates);

/* Appends the cluster of all the group's rows to `to`. Means and variances are exact, and so are
 * the correlations with the last coordinate; the others keep their strongest directions. */
void kf_combine(kf_group group, const kf_coordinate *coordinate, kf_random *random, float *scratch,
                kf_clusters *to);

#endif
