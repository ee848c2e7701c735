/* A small model of how far off a prediction is likely to be:
 *
 *     size = unit * exp(an effect of the prediction + an effect of each feature)
 *
 * An effect is a line through a few knots, or a value for each category. Each is kept with the
 * number of errors behind it, so that it goes on learning without them. */
#ifndef KF_INTERVALS_ERROR_SIZE_H
#define KF_INTERVALS_ERROR_SIZE_H

#include "base/bytes.h"
#include "table/rows.h"

/* A prediction that has been compared with its target. */
typedef struct {
    double error;         /* the target less the prediction */
    const double *inputs; /* the prediction, then the features */
} kf_residual;

typedef struct {
    const kf_residual *residual;
    size_t count;
} kf_residuals;

enum { KF_SIZE_KNOTS = 8 };

/* The effect of one input. Its slots are those of net/knots.h: missing, and then either the
 * knots, or the rare categories and each of the others. */
typedef struct {
    bool categorical;
    size_t slots;
    double *effect, *evidence;
    double knot[KF_SIZE_KNOTS]; /* evenly spaced quantiles, which may coincide */
    double values;              /* the weight behind those */
} kf_size_term;

typedef struct {
    double unit;      /* 0 while there has been no error other than 0 */
    double residuals; /* the weight of all that it has learned */
    size_t terms;
    kf_size_term *term;
} kf_error_size;

/* An earlier model to start from. */
typedef struct {
    const kf_error_size *size;
    const kf_shape_map *map; /* NULL: its features and categories keep their indices */
    double share;            /* of its evidence that still counts */
} kf_size_source;

/* Learns from any number of sources and of residuals. Check both arenas afterwards. */
kf_error_size kf_error_size_learn(const kf_shape *shape, const kf_size_source *sources,
                                  size_t source_count, kf_residuals residuals, kf_arena *arena,
                                  kf_arena *scratch);

/* Adaptive conformal inference for each category, such as one series of many: its size grows by the
 * `excess` misses of its residuals, and shrinks where those are negative. */
void kf_error_size_correct(kf_error_size *size, kf_residuals residuals, const double *excess);

/* `inputs` may come from a shape that has grown since. */
double kf_error_size_at(const kf_error_size *size, const double *inputs);

/* The mean of `ratios` and of `prior` ones. A wild ratio counts only as a large one. */
double kf_typical_ratio(const double *ratios, size_t count, double prior);

void kf_error_size_save(const kf_error_size *size, kf_writer *out);

/* Check the reader and the arena afterwards. */
kf_error_size kf_error_size_load(kf_reader *in, const kf_shape *shape, kf_arena *arena);

#endif
