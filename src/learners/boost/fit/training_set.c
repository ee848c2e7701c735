#include "learners/boost/fit/training_set.h"

#include <math.h>
#include <string.h>

#include "base/random.h"
#include "learners/boost/fit/hyperparameters.h"
#include "learners/boost/fit/scaling.h"
#include "settings/constants.h"
#include "table/copies.h"

static kf_status join_rows(const kf_rehearsal *past, const kf_rows *real, const kf_shape *shape,
                           kf_arena *arena, kf_error *error, kf_rows *joined) {
    size_t real_count = real ? real->count : 0;
    size_t count = past->count + real_count;
    double *cells = kf_alloc(arena, count, shape->features * sizeof *cells);
    double *target = KF_NEW(arena, double, count);
    double *weight = KF_NEW(arena, double, count);
    *joined = kf_rows_of_matrix(cells, count, shape->features, arena);
    KF_TRY(kf_arena_check(arena, error));
    memcpy(cells, past->cells, past->count * shape->features * sizeof *cells);
    memcpy(weight, past->weight, past->count * sizeof *weight);
    if (!shape->classes)
        memcpy(target, past->value, past->count * sizeof *target);
    if (real)
        kf_rows_gather(real, 0, real_count, cells + past->count * shape->features);
    for (size_t i = 0; i < real_count; i++) {
        target[past->count + i] = kf_target(real, i);
        weight[past->count + i] = kf_weight(real, i);
    }
    joined->target = target;
    joined->weight = weight;
    return KF_OK;
}

static double mean_weight(const kf_rows *rows) {
    double mean = 0;
    for (size_t i = 0; i < rows->count; i++)
        mean += (kf_weight(rows, i) - mean) / (double)(i + 1);
    return mean;
}

/* Weights get a mean of 1. A class that the model lacks can only be among the validation rows,
 * and counts for nothing there. */
static void label_rows(const kf_rows *rows, const kf_loss *loss, float *target, float *weight) {
    double unit = mean_weight(rows);
    for (size_t i = 0; i < rows->count; i++) {
        bool unknown = kf_classifies(loss) && kf_target(rows, i) == KF_UNSEEN;
        target[i] = unknown ? 0 : kf_scaled_target(loss, kf_target(rows, i));
        weight[i] = unknown ? 0 : (float)(kf_weight(rows, i) / unit);
    }
}

/* A value's best constant is its centre, which is a score of 0. */
static void find_class_base(const kf_training_set *set, double *tally, float *base) {
    const kf_labels *labels = &set->labels;
    size_t classes = set->shape->classes;
    for (size_t i = 0; i < labels->soft_label_count; i++)
        for (size_t k = 0; k < classes; k++)
            tally[k] += labels->weight[i] * labels->soft_labels[i * classes + k];
    for (size_t i = labels->soft_label_count; i < set->rows.count; i++)
        tally[(size_t)labels->target[i]] += labels->weight[i];
    for (size_t k = 0; k < classes; k++)
        base[k] = (float)log((tally[k] + 0.1) / (double)set->rows.count);
}

/* Rehearsed rows of one origin share a fold key, as do the copies of a real row. Apart, one would
 * give the other away. */
static void draw_fold_keys(const kf_training_set *set, const kf_rehearsal *past, kf_arena *arena,
                           float *fold_key) {
    for (size_t i = 0; i < past->count; i++)
        fold_key[i] = (float)(kf_seed_for(set->seed, past->group[i]) >> 40) * 0x1p-24F;
    size_t real = set->rows.count - set->rehearsed;
    const float *key = kf_draw_row_keys(set->held_with, real, set->seed, arena);
    if (key)
        memcpy(fold_key + set->rehearsed, key, real * sizeof *key);
}

/* Drawn rows of different classes overlap more than the real ones did, so their own labels would
 * make the networks timid. The teacher has been calibrated on real rows. */
static kf_labels labels_to_calibrate(const kf_training_set *set, const kf_rehearsal *past,
                                     kf_arena *arena) {
    kf_labels labels = set->labels;
    size_t count = past->probabilities ? past->count * set->shape->classes : 0;
    float *taught = KF_NEW(arena, float, count);
    for (size_t i = 0; taught && i < count; i++)
        taught[i] = (float)past->probabilities[i];
    labels.soft_labels = count ? taught : labels.soft_labels;
    return labels;
}

static kf_status label_set(kf_training_set *set, const kf_rehearsal *past, kf_inheritance inherited,
                           kf_arena *arena, kf_error *error) {
    size_t count = set->rows.count;
    size_t all = count + (set->valid ? set->valid->count : 0);
    size_t classes = set->shape->classes;
    float *target = KF_NEW(arena, float, all);
    float *weight = KF_NEW(arena, float, all);
    float *soft_labels = KF_NEW(arena, float, set->rehearsed *classes);
    float *base = KF_NEW(arena, float, set->loss.outputs);
    float *fold_key = KF_NEW(arena, float, count);
    double *tally = KF_NEW(arena, double, classes);
    KF_TRY(kf_arena_check(arena, error));
    label_rows(&set->rows, &set->loss, target, weight);
    if (set->valid)
        label_rows(set->valid, &set->loss, target + count, weight + count);
    for (size_t i = 0; i < past->count * classes; i++)
        soft_labels[i] = (float)past->value[i];
    set->labels = (kf_labels){target, weight, soft_labels, classes ? set->rehearsed : 0};
    if (classes)
        find_class_base(set, tally, base);
    if (inherited.loss)
        memcpy(base, inherited.base, inherited.loss->outputs * sizeof *base);
    draw_fold_keys(set, past, arena, fold_key);
    set->base = base;
    set->fold_key = fold_key;
    set->calibration_labels = labels_to_calibrate(set, past, arena);
    return kf_arena_check(arena, error);
}

/* Within a year the month says nothing that the date does not. Networks that read both play one
 * off against the other, and jump when January comes. So the months are shuffled until they recur.
 */
static void shuffle_new_months(kf_training_set *set) {
    kf_random random = {~set->seed};
    size_t features = set->grid.features;
    for (size_t j = 1; j < features; j++) {
        if (!set->shape->feature[j].is_month || kf_spans_a_year(&set->grid.axis[j - 1]))
            continue;
        float *month = set->examples.positions + j;
        for (size_t i = 1; i < set->rows.count; i++) {
            size_t other = kf_random_below(&random, i + 1);
            float own = month[i * features];
            month[i * features] = month[other * features];
            month[other * features] = own;
        }
    }
}

/* One wrong date far ahead would leave all later rows between the same two knots. So with rehearsed
 * rows to stand for the past, a date's knots are always placed anew. */
static const kf_grid *without_dates(const kf_grid *old, const kf_shape *shape, kf_arena *arena) {
    kf_axis *axes = kf_copy(arena, old->axis, old->features, sizeof *axes);
    for (size_t j = 1; axes && j < old->features; j++)
        if (shape->feature[j].is_month)
            axes[j - 1] = (kf_axis){0};
    return kf_copy(arena, &(kf_grid){axes ? old->features : 0, axes}, 1, sizeof *old);
}

static bool is_of_class(const kf_training_set *set, size_t row, size_t class) {
    const kf_labels *labels = &set->labels;
    return row < labels->soft_label_count
               ? labels->soft_labels[row * set->shape->classes + class] > 0.5F
               : labels->target[row] == (float)class;
}

/* Check the arena afterwards. */
static kf_rows rare_rows(const kf_training_set *set, kf_arena *arena) {
    size_t common = 0, count = 0;
    for (size_t k = 1; k < set->shape->classes; k++)
        common = set->base[k] > set->base[common] ? k : common;
    bool has_rare = set->shape->classes > 1 && expf(set->base[common]) > kf_constants.common_share;
    uint32_t *rare = has_rare ? KF_NEW(arena, uint32_t, set->rows.count) : NULL;
    for (uint32_t i = 0; rare && i < set->rows.count; i++)
        if (!is_of_class(set, i, common))
            rare[count++] = i;
    kf_rows rows = count ? kf_rows_pick(&set->rows, rare, count, arena) : (kf_rows){0};
    return arena->failed ? (kf_rows){0} : rows;
}

kf_status kf_training_set_of(const kf_fit_input *input, const kf_rehearsal *past,
                             kf_inheritance inherited, kf_arena *arena, kf_job *job,
                             kf_training_set *set) {
    static const kf_rehearsal NONE = {0};
    const kf_boost_settings *settings = &input->settings->boost;
    past = past ? past : &NONE;
    *set = (kf_training_set){.shape = input->shape,
                             .rehearsed = past->count,
                             .rows_seen = past->rows_seen,
                             .valid = input->valid && input->valid->count ? input->valid : NULL,
                             .seed = input->seed};
    if (past->count)
        KF_TRY(join_rows(past, input->rows, input->shape, arena, job->error, &set->rows));
    else
        set->rows = *input->rows;
    set->original = input->rows ? kf_find_originals(input->rows, arena) : NULL;
    set->held_with = input->held_with ? input->held_with : set->original;
    set->rows_seen += set->rows.count - past->count;
    set->loss = inherited.loss
                    ? *inherited.loss
                    : kf_loss_for(settings, inherited.log_link, input->shape, &set->rows);
    set->loss.outputs = kf_shape_outputs(input->shape);
    KF_TRY(label_set(set, past, inherited, arena, job->error));
    kf_grid_plan plan = kf_grid_plan_for(settings, input->shape);
    plan.direction = input->direction;
    plan.rare = rare_rows(set, arena);
    plan.keep_old = past->count == 0;
    if (inherited.grid && past->count)
        inherited.grid = without_dates(inherited.grid, input->shape, arena);
    KF_TRY(kf_grid_fit(&set->rows, input->shape, plan, inherited.grid, arena, job, &set->grid));
    KF_TRY(kf_examples_encode(&set->grid, plan.knots == 0, &set->rows, set->valid, arena, job,
                              &set->examples));
    shuffle_new_months(set);
    return KF_OK;
}

kf_status kf_offset_by_levels(kf_training_set *set, const kf_head *head, const float *left_out,
                              kf_arena *arena, kf_error *error) {
    if (!kf_head_has_levels(head))
        return KF_OK;
    size_t outputs = set->loss.outputs, count = set->rows.count;
    kf_head levels = kf_head_levels(head);
    kf_head_row row = kf_head_row_new(set->shape->features, outputs, arena);
    const float *zeros = KF_NEW(arena, float, outputs);
    set->offsets = kf_alloc(arena, set->examples.count, outputs * sizeof(float));
    KF_TRY(kf_arena_check(arena, error));
    float ratio = (float)kf_score_ratio(&head->basis.loss, &set->loss);
    for (size_t i = 0; i < set->examples.count; i++) {
        const float *own = row.scores;
        if (left_out && i >= set->rehearsed && i < count) {
            own = left_out + (i - set->rehearsed) * outputs;
        } else {
            kf_rows_gather(i < count ? &set->rows : set->valid, i < count ? i : i - count, 1,
                           row.cells);
            kf_head_read(&levels, (kf_network_row){row.cells, NULL, zeros}, 0, &row);
        }
        for (size_t k = 0; k < outputs; k++)
            set->offsets[i * outputs + k] = set->base[k] + ratio * own[k];
    }
    return KF_OK;
}
