/* Format 2 corrected the networks' scores in two steps. It added the effects, and then, for rows at
 * one end of a "clock" or for all rows,
 *
 *     slope * (score - base) + weights . (1, hidden units) + offsets of categories + curves
 *
 * The effects become lasting levels. The rest lasts too, unless there is a clock: then it is the
 * fading part, with a fade that is a step. What the fast layer had for learning is passed over. */
#include <float.h>
#include <string.h>

#include "head/curves.h"
#include "head/file.h"

enum { MOST_OFFSETS = 8192, INPUTS = 1 + KF_HEAD_UNITS, BLEND_DOUBLES = 48 };

/* Far above any sound weight, yet the sums of such weights are still ones that format 3 accepts. */
static const float LARGEST_WEIGHT = 1e25F;

static const float *read_weights(kf_reader *in, kf_arena *scratch, size_t count) {
    const float *weights = kf_read_floats(in, scratch, count);
    for (size_t i = 0; weights && i < count; i++)
        kf_expect(in, fabsf(weights[i]) <= LARGEST_WEIGHT);
    return weights;
}

static void add_weights(kf_head *head, kf_head_group *group, size_t slot, size_t part,
                        const float *weights, float factor) {
    size_t outputs = head->basis.loss.outputs;
    float *record = kf_record_edit(&group->slots, slot, head->arena);
    for (size_t k = 0; record && k < outputs; k++)
        record[kf_weights_at(part, outputs) + k] += factor * weights[k];
}

/* The ridge and the evidence are in the units of the rows' weights, which were mostly 1. */
static void load_effects(kf_reader *in, kf_head *head, kf_head_group *group, kf_arena *scratch) {
    size_t outputs = head->basis.loss.outputs, count = kf_read_u32(in);
    if (count == 0 || !kf_expect(in, group->kind == KF_LEVELS && count < group->slots.count))
        return;
    double ridge = fmax(1e-6, fmin(kf_read_f64(in), 1e6));
    const float *effect = read_weights(in, scratch, count * outputs);
    const float *evidence = kf_read_floats(in, scratch, count);
    group->variance[KF_LASTING] = (float)fmin(1 / ridge, 1);
    float *all = kf_records_edit(&group->slots, head->arena);
    for (size_t c = 0; all && effect && evidence && c < count; c++) {
        add_weights(head, group, 1 + c, KF_LASTING, effect + c * outputs, 1);
        all[(1 + c) * group->slots.width + KF_LASTING_VARIANCE] =
            1 / (fmaxf(evidence[c], 0) + 1 / group->variance[KF_LASTING]);
    }
    head->levels_only &= group->is_wide;
}

void kf_head_load_effects(kf_reader *in, kf_head *head) {
    kf_arena scratch = {0};
    size_t features = kf_read_u32(in);
    kf_expect(in, features <= head->basis.grid.features);
    for (size_t j = 0; j < features && !in->damaged; j++)
        load_effects(in, head, kf_group_of(head, j), &scratch);
    head->arena->failed |= scratch.failed;
    kf_arena_free(&scratch);
}

static size_t offsets_of(const kf_feature *feature) {
    return feature->categorical ? 1 + kf_least(feature->categories, MOST_OFFSETS) : 0;
}

static void load_clock(kf_reader *in, kf_head *head) {
    const kf_grid *grid = &head->basis.grid;
    uint32_t feature = kf_read_u32(in);
    int32_t direction = (int32_t)kf_read_u32(in);
    if (direction == 0 || !kf_expect(in, feature < grid->features && grid->axis[feature].knot))
        return;
    const kf_axis *axis = &grid->axis[feature];
    size_t last = axis->slots - KF_FIRST_KNOT_SLOT - 1;
    if (last > 0) /* with one knot, every row lies on it */
        head->present.fade = direction > 0 ? (kf_fade){feature, axis->knot[last], DBL_MAX, DBL_MAX}
                                           : (kf_fade){feature, -DBL_MAX, axis->knot[0], DBL_MAX};
}

/* The slope also multiplied the effects. */
static void load_slope(kf_reader *in, kf_head *head, size_t part) {
    double slope = kf_read_f64(in);
    float *record = kf_record_edit(&head->group[KF_SCORE].slots, 0, head->arena);
    if (!kf_expect(in, slope > -0.99 && slope < 100) || !record)
        return;
    record[kf_weights_at(part, head->basis.loss.outputs)] = (float)slope;
    for (size_t j = 0; j < kf_head_features(head); j++) {
        kf_head_group *group = kf_group_of(head, j);
        for (size_t slot = 0; slot < group->slots.count; slot++)
            add_weights(head, group, slot, part, kf_record(&group->slots, slot) + KF_FIRST_WEIGHT,
                        (float)slope);
    }
}

/* The units were read as they are, which makes them several times too large for the usual prior. */
static void load_dense(kf_reader *in, kf_head *head, size_t part, kf_arena *scratch) {
    size_t outputs = head->basis.loss.outputs;
    const float *weights = read_weights(in, scratch, outputs * INPUTS);
    float *constant = kf_record_edit(&head->group[KF_CONSTANT].slots, 0, head->arena);
    head->units = kf_units_new(head->units.variance / 25, NULL, 0, outputs, head->arena);
    for (size_t k = 0; weights && !head->arena->failed && k < outputs; k++) {
        constant[kf_weights_at(part, outputs) + k] = weights[k * INPUTS];
        memcpy(head->units.weights + k * KF_HEAD_UNITS, weights + k * INPUTS + 1,
               KF_HEAD_UNITS * sizeof *weights);
    }
}

static void load_table(kf_reader *in, kf_head *head, size_t feature, size_t slots, size_t part,
                       bool is_used, kf_arena *scratch) {
    size_t outputs = head->basis.loss.outputs;
    kf_head_group *group = kf_group_of(head, feature);
    const float *weights = read_weights(in, scratch, slots * outputs);
    for (size_t slot = 0; weights && is_used && slot < kf_least(slots, group->slots.count); slot++)
        add_weights(head, group, slot, part, weights + slot * outputs, 1);
}

static void load_correction(kf_reader *in, const kf_shape *shape, kf_head *head,
                            kf_arena *scratch) {
    load_clock(in, head);
    size_t part = head->present.fade.feature == KF_NO_DATE ? KF_LASTING : KF_FADING;
    load_slope(in, head, part);
    load_dense(in, head, part, scratch);
    for (size_t j = 0; j < shape->features; j++)
        load_table(in, head, j, offsets_of(&shape->feature[j]), part, true, scratch);
    for (size_t j = 0; j < shape->features; j++)
        load_table(in, head, j, KF_CURVE_SLOTS, part, !shape->feature[j].categorical, scratch);
    head->levels_only = false;
}

/* Only the mean weight of a row is of use. The rest is the centre and scale of the units, the
 * trends, the blend, the additive model, and four filters of which the last two read the units. */
static void load_learning(kf_reader *in, const kf_shape *shape, kf_head *head) {
    size_t outputs = head->basis.loss.outputs, offsets = 0;
    for (size_t j = 0; j < shape->features; j++)
        offsets += offsets_of(&shape->feature[j]);
    kf_read(in, KF_HEAD_UNITS * sizeof(float) + sizeof(double));
    head->mean_weight = kf_read_f64(in);
    head->rows_weighed = kf_read_f64(in);
    kf_expect(in, head->mean_weight >= 0 && head->rows_weighed >= 0 && head->rows_weighed < 1e15);
    size_t additive_slots = 1 + shape->features * (1 + KF_CURVE_SLOTS) + offsets;
    kf_read(in, (BLEND_DOUBLES + 1) * sizeof(double) + sizeof(uint32_t));
    kf_read(in, (2 * shape->features + 1 + additive_slots * (1 + outputs)) * sizeof(float));
    for (size_t filters = kf_read_u8(in) ? 4 : 0; filters > 0; filters--) {
        size_t inputs = filters > 2 ? 1 : INPUTS;
        kf_read(in, (inputs * (outputs + inputs) + offsets * (outputs + 1)) * sizeof(float));
    }
}

void kf_head_load_fast_layer(kf_reader *in, const kf_shape *shape, kf_head *head) {
    kf_arena scratch = {0};
    if (kf_read_u8(in))
        load_correction(in, shape, head, &scratch);
    if (kf_read_u8(in))
        load_learning(in, shape, head);
    head->arena->failed |= scratch.failed;
    kf_arena_free(&scratch);
}
