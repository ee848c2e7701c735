#include "head/head.h"

#include <string.h>

#include "head/curves.h"
#include "head/shifts.h"
#include "net/monotone.h"
#include "settings/constants.h"

/* Of one column. Only a table with many classes and very many categories meets it. */
enum { MOST_LEVELS = 1 << 24 };

static const float LEAST_SLOPE = -0.95F;

/* Of levels that start after the first fit, and may explain all that was noise. */
static const float LATE_VARIANCE = 1;

static size_t slots_for(const kf_head *head, const kf_shape *shape, size_t index) {
    if (index < KF_FIRST_FEATURE_GROUP)
        return index == KF_SLOPES ? shape->features : 1;
    const kf_feature *feature = &shape->feature[index - KF_FIRST_FEATURE_GROUP];
    return feature->categorical
               ? 1 + kf_least(feature->categories, MOST_LEVELS / head->basis.loss.outputs)
               : KF_CURVE_SLOTS;
}

static const kf_axis *axis_of(const kf_head *head, size_t index) {
    size_t feature = index - KF_FIRST_FEATURE_GROUP;
    bool has_one = index >= KF_FIRST_FEATURE_GROUP && feature < head->basis.grid.features;
    return has_one ? &head->basis.grid.axis[feature] : NULL;
}

static kf_head_group blank_group(const kf_head *head, const kf_shape *shape, size_t index) {
    kf_head_group group = {
        (kf_group_kind)index, .slots = {kf_weights_at(KF_PARTS, head->basis.loss.outputs)},
        .variance = {kf_constants.lasting_variance, kf_constants.fading_variance},
        .unswept_fade = 1};
    if (index >= KF_FIRST_FEATURE_GROUP) {
        const kf_feature *feature = &shape->feature[index - KF_FIRST_FEATURE_GROUP];
        group.kind = feature->categorical ? KF_LEVELS : KF_CURVE;
        group.is_month = feature->is_month;
    }
    bool is_value_score = index == KF_SCORE && !kf_classifies(&head->basis.loss);
    for (size_t part = 0; is_value_score && part < KF_PARTS; part++)
        group.variance[part] *= kf_constants.score_variance_ratio;
    return group;
}

void kf_head_scale_fading_variance(kf_head *head, kf_head_group *group, float factor) {
    group->variance[KF_FADING] *= factor;
    float *all = kf_records_edit(&group->slots, head->arena);
    for (size_t slot = 0; all && slot < group->slots.count; slot++)
        all[slot * group->slots.width + KF_FADING_VARIANCE] *= factor;
}

/* The paper's recipe reads a category's index as a number, and has no levels. A monotone curve has
 * no fading part, since a weighted sum of two could not be held monotone. */
static void suit_axis(kf_head *head, size_t index) {
    kf_head_group *group = &head->group[index];
    const kf_axis *axis = axis_of(head, index);
    group->is_wide =
        group->kind == KF_LEVELS && group->slots.count > KF_WIDE && !(axis && axis->knot);
    group->is_idle = group->is_month && axis && !kf_spans_a_year(axis - 1);
    if (axis && axis->direction && group->variance[KF_FADING] > 0)
        kf_head_scale_fading_variance(head, group, 0);
}

void kf_head_bind(kf_head *head, kf_basis basis) {
    head->basis = basis;
    for (size_t g = 0; g < head->groups; g++)
        suit_axis(head, g);
}

kf_head *kf_head_copy(const kf_head *old, const kf_shape *shape, kf_arena *arena) {
    size_t outputs = old->basis.loss.outputs, sums = kf_shift_sums(outputs);
    size_t groups = KF_FIRST_FEATURE_GROUP + shape->features;
    kf_head *head = kf_copy(arena, old, 1, sizeof *old);
    kf_head_group *group = KF_NEW(arena, kf_head_group, groups);
    float *suspicion = kf_alloc(arena, groups, sums * sizeof *suspicion);
    float *lateness = KF_NEW(arena, float, shape->features);
    float *record = KF_NEW(arena, float, kf_weights_at(KF_PARTS, outputs));
    if (arena->failed)
        return NULL;
    head->arena = arena;
    head->groups = groups;
    head->group = group;
    head->units = kf_units_copy(&old->units, outputs, arena);
    head->present.lateness = lateness;
    for (size_t j = 0; j < shape->features; j++)
        lateness[j] = KF_FIRST_FEATURE_GROUP + j < old->groups ? old->present.lateness[j] : 1;
    for (size_t g = 0; g < groups; g++, suspicion += sums) {
        group[g] = g < old->groups ? old->group[g] : blank_group(head, shape, g);
        if (g >= old->groups && old->groups > 0 && group[g].kind == KF_LEVELS)
            group[g].variance[KF_LASTING] = LATE_VARIANCE;
        if (g < old->groups)
            memcpy(suspicion, old->group[g].suspicion, sums * sizeof *suspicion);
        group[g].suspicion = suspicion;
        group[g].slots = kf_records_copy(&group[g].slots, arena);
        memcpy(record, group[g].variance, sizeof group[g].variance);
        kf_records_grow(&group[g].slots, slots_for(head, shape, g), record, arena);
    }
    kf_head_bind(head, old->basis);
    return arena->failed ? NULL : head;
}

kf_head *kf_head_new(const kf_shape *shape, kf_basis basis, kf_arena *arena) {
    kf_head blank = {basis,
                     .levels_only = true,
                     .units = {.variance = kf_constants.unit_variance},
                     .present = {{KF_NO_DATE}, KF_NO_DATE},
                     .noise = 1,
                     .dispersion = 1};
    return kf_head_copy(&blank, shape, arena);
}

bool kf_head_has_levels(const kf_head *head) {
    bool found = false;
    for (size_t g = 0; g < head->groups; g++)
        found |= head->group[g].is_wide;
    return found;
}

void kf_head_reset_group(kf_head *head, kf_head_group *group, float lasting_variance) {
    float *record = kf_records_edit(&group->slots, head->arena);
    group->variance[KF_LASTING] = lasting_variance;
    for (size_t slot = 0; record && slot < group->slots.count; slot++) {
        memset(record, 0, group->slots.width * sizeof *record);
        memcpy(record, group->variance, sizeof group->variance);
        record += group->slots.width;
    }
}

void kf_head_scale(kf_head *head, kf_head_group *group, size_t part, float factor) {
    size_t outputs = head->basis.loss.outputs;
    float *all = factor != 1 ? kf_records_edit(&group->slots, head->arena) : NULL;
    for (size_t slot = 0; all && slot < group->slots.count; slot++)
        kf_scale_weights(all + slot * group->slots.width + kf_weights_at(part, outputs), outputs,
                         factor);
}

static void unlearn(kf_head *head, kf_head_group *group) {
    kf_head_scale(head, group, KF_LASTING, 0);
    float *record = kf_records_edit(&group->slots, head->arena);
    for (size_t slot = 0; record && slot < group->slots.count; slot++) {
        record[KF_LASTING_VARIANCE] =
            fmaxf(record[KF_LASTING_VARIANCE], fminf(group->variance[KF_LASTING], LATE_VARIANCE));
        record[KF_COVARIANCE] = 0;
        record += group->slots.width;
    }
}

void kf_head_keep_levels(kf_head *head) {
    for (kf_head_group *group = head->group; group < head->group + head->groups; group++) {
        kf_head_scale(head, group, KF_FADING, 0);
        if (!group->is_wide)
            unlearn(head, group);
    }
    head->units = (kf_units){.variance = head->units.variance};
    head->levels_only = true;
}

static void constrain_curve(kf_head *head, const kf_axis *axis, kf_records *slots) {
    size_t outputs = head->basis.loss.outputs;
    float *all = kf_records_edit(slots, head->arena);
    for (size_t k = 0; all && k < outputs; k++)
        kf_make_monotone(all + KF_FIRST_KNOT_SLOT * slots->width + KF_FIRST_WEIGHT + k,
                         kf_curve_bends(axis), slots->width,
                         axis->direction * kf_output_direction(outputs, k));
}

void kf_head_constrain(kf_head *head) {
    const kf_grid *grid = &head->basis.grid;
    for (size_t j = 0; j < grid->features; j++)
        if (grid->axis[j].direction && kf_group_of(head, j)->kind == KF_CURVE)
            constrain_curve(head, &grid->axis[j], &kf_group_of(head, j)->slots);
    float *record = kf_records_edit(&head->group[KF_SCORE].slots, head->arena);
    if (!record)
        return;
    float *lasting = record + KF_FIRST_WEIGHT, *fading = lasting + head->basis.loss.outputs;
    *lasting = fmaxf(*lasting, LEAST_SLOPE);
    *fading = fmaxf(*fading, LEAST_SLOPE - *lasting);
}
