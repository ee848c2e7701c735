/* The head: one Bayesian linear model on top of the networks, which learns every row at once.
 *
 *     score = the networks' score + the sum over a row's terms of input * (lasting + fade * fading)
 *
 * These are the dual weights of Bullinaria 2009, in closed form. A term is an input and the slot of
 * a group that it multiplies. A slot holds both parts of its weight and their covariance; different
 * slots are taken to be independent (assumed-density filtering), so a row costs the same however
 * many there are. Variances are in units of the noise. docs/head.md has the whole method. */
#ifndef KF_HEAD_HEAD_H
#define KF_HEAD_HEAD_H

#include "base/records.h"
#include "head/present.h"
#include "head/units.h"
#include "metrics/loss.h"

enum { KF_LASTING, KF_FADING, KF_PARTS };

/* A slot's record: these, then a lasting weight for each output, and then a fading one for each. */
enum { KF_LASTING_VARIANCE, KF_FADING_VARIANCE, KF_COVARIANCE, KF_FIRST_WEIGHT };

static inline size_t kf_weights_at(size_t part, size_t outputs) {
    return KF_FIRST_WEIGHT + part * outputs;
}

/* The first three are also the indices of their groups. One for each feature follows. */
typedef enum {
    KF_CONSTANT,
    KF_SCORE,  /* the networks' scores less their base. All outputs share the first weight. */
    KF_SLOPES, /* a slot for each feature, whose input is a number's centred rank */
    KF_CURVE,  /* see head/curves.h */
    KF_LEVELS  /* a slot for a missing value, and then one for each category */
} kf_group_kind;

enum { KF_FIRST_FEATURE_GROUP = KF_CURVE };

/* From so many categories on, a column is wide. Networks would lose its rarer ones in rehearsal, so
 * the head keeps its levels, and they learn on top of those. */
enum { KF_WIDE = 500 };

typedef struct {
    kf_group_kind kind;
    bool is_wide, is_month;
    bool is_idle; /* it learns nothing: a month that has yet to recur */
    kf_records slots;
    float variance[KF_PARTS]; /* of a weight that no row has taught */
    kf_agreement agreement;

    /* A long group is swept only once enough rows have come to pay for it. */
    uint32_t unswept_rows;
    float unswept_fade;

    /* See head/shifts.h. */
    uint32_t suspect;
    float *suspicion;
    bool has_strayed;
} kf_head_group;

/* What the head needs to know of the networks under it. It borrows from them. */
typedef struct {
    kf_loss loss;
    kf_grid grid;
    const float *base;
} kf_basis;

/* See head/review.h. */
enum { KF_GAINS = KF_PARTS + 1 };
typedef struct {
    double rows, moment[KF_GAINS], gram[KF_GAINS][KF_GAINS];
} kf_gains;

typedef struct {
    kf_basis basis;
    kf_arena *arena;  /* that it grows in, while it is being made */
    bool levels_only; /* only the lasting levels of wide columns count, and learn */
    size_t groups;
    kf_head_group *group;
    kf_units units;
    kf_present present;
    kf_gains gains;
    double judged_rows; /* since the variances were last adapted */
    double noise;       /* the variance of a residual */
    double dispersion;  /* how many times more than by chance the rows of a batch err together */
    double mean_weight, rows_weighed;
    uint32_t passed_over; /* the last so many rows, which were picked by their class */
} kf_head;

static inline size_t kf_head_features(const kf_head *head) {
    return head->groups - KF_FIRST_FEATURE_GROUP;
}

static inline kf_head_group *kf_group_of(const kf_head *head, size_t feature) {
    return &head->group[KF_FIRST_FEATURE_GROUP + feature];
}

/* A new number has none until the networks have placed its knots. */
static inline bool kf_head_has_curve(const kf_head *head, size_t feature) {
    const kf_grid *grid = &head->basis.grid;
    return kf_group_of(head, feature)->kind == KF_CURVE && feature < grid->features &&
           grid->axis[feature].knot;
}

/* A month's slope would jump in January, and that of a monotone curve could turn it round. */
static inline bool kf_head_has_slope(const kf_head *head, size_t feature) {
    return kf_head_has_curve(head, feature) && !kf_group_of(head, feature)->is_month &&
           !head->basis.grid.axis[feature].direction;
}

/* A view for predicting, in which only the levels of wide columns count. */
static inline kf_head kf_head_levels(const kf_head *head) {
    kf_head view = *head;
    view.levels_only = true;
    return view;
}

bool kf_head_has_levels(const kf_head *head);

/* A head that has learned nothing, and a copy for a shape that may have grown, but not in classes.
 * Both are NULL if the arena fails. Check it also after any other call that changes a head. */
kf_head *kf_head_new(const kf_shape *shape, kf_basis basis, kf_arena *arena);
kf_head *kf_head_copy(const kf_head *old, const kf_shape *shape, kf_arena *arena);

/* Puts the head on networks whose knots and scale its weights suit already. */
void kf_head_bind(kf_head *head, kf_basis basis);

/* Gives a group this variance for its lasting weights, and forgets all that its slots had learned.
 */
void kf_head_reset_group(kf_head *head, kf_head_group *group, float lasting_variance);

/* Multiplies one part of a group's weights. */
void kf_head_scale(kf_head *head, kf_head_group *group, size_t part, float factor);

/* For a group whose fading weights have learned nothing. */
void kf_head_scale_fading_variance(kf_head *head, kf_head_group *group, float factor);

/* Drops every weight but the lasting levels of wide columns. */
void kf_head_keep_levels(kf_head *head);

/* Keeps curves within their monotone constraints, and some of the networks' scores standing. */
void kf_head_constrain(kf_head *head);

#endif
