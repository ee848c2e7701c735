/* A model as plain arithmetic: the one form from which every export is written.
 *
 * Each feature selects a blend of two neighbouring rows of a network's table. Their sum and a bias
 * go through the activation, and then through the dense layers, with the activation between them.
 *
 *     lead = factor * the sum over the networks
 *     scores = base + lead + the head's lasting part + fade * its fading part
 *
 * The link turns the scores into predictions. docs/exporting.md spells it out. */
#ifndef KF_LEARNERS_GRAPH_H
#define KF_LEARNERS_GRAPH_H

#include "head/head.h"
#include "metrics/threshold.h"
#include "schema/schema.h"

/* The second is for derived features. Only the history model of series has the last two kinds. */
typedef enum { KF_FROM_SCHEMA, KF_FROM_MODEL, KF_FROM_HISTORY, KF_FROM_NOWHERE } kf_graph_source;

/* Positions count from the feature's first slot, which is for a missing value. */
typedef struct {
    size_t first_slot;
    size_t knots;
    const double *knot;    /* NULL for a category */
    const float *position; /* of each category */
    float unseen_position;
    /* The head has so many rows of levels for it: for a missing value, then by category. */
    size_t first_level, levels;
    kf_graph_source source;
    size_t index; /* among the schema's features, or the inputs that history gives */
} kf_graph_feature;

typedef struct {
    size_t inputs, outputs;
    float *weights; /* [inputs][outputs] */
    float *bias;
} kf_graph_layer;

/* A part of the head adds slope * lead + its constant + a row of levels for each category + its
 * rows of the curves. The fading part also adds factor * the sum over the head's networks. */
typedef struct {
    double slope;
    const float *constant;
    const float *levels; /* [levels][outputs]; row 0 is zeros, for categories that have none */
    const float *curves; /* a table like those of the networks, as wide as the outputs */
} kf_graph_part;

/* Starts as {0}, which adds nothing. */
typedef struct {
    size_t parts; /* 1 without a fading one */
    kf_graph_part part[KF_PARTS];
    size_t levels;
    size_t networks; /* the last so many of the graph */
    kf_fade fade;
} kf_graph_head;

/* Starts as {0}, which bounds nothing. */
typedef struct {
    bool hold;
    double least, most;
} kf_bounds;

typedef enum { KF_SILU, KF_SIGMOID, KF_SMELU } kf_activation;
typedef enum { KF_LINK_LINEAR, KF_LINK_EXP, KF_LINK_SOFTMAX, KF_LINK_SIGMOIDS } kf_link;

typedef struct {
    const kf_schema *schema;
    const kf_shape *shape;
    const kf_graph_feature *feature;
    bool float_positions; /* a position is rounded to a float before it is used */
    size_t networks, layers;
    kf_graph_layer *layer; /* [networks][layers]; the first is a table, with a row a slot */
    float *step;           /* if not NULL, each table holds 16-bit multiples of its step */
    kf_activation activation;
    const float *base;
    double factor;
    kf_link link;
    double centre, scale; /* of a regression's prediction */
    kf_bounds bounds;     /* of that prediction */
    kf_graph_head head;
    kf_decision decision;
} kf_graph;

/* A layer of zeros, which can be filled even if its allocation has failed. */
kf_graph_layer kf_graph_layer_new(size_t inputs, size_t outputs, kf_arena *arena);
void kf_graph_layer_fill(const kf_graph_layer *layer, const float *weights, size_t input_stride,
                         size_t output_stride, const float *bias);

#endif
