#include "fast/additive.h"

#include <string.h>

#include "fast/newton.h"
#include "settings/constants.h"

enum { CONSTANT_SLOT, FIRST_SLOPE_SLOT };
static const float NOISE_ROWS = 300, LEAST_VARIANCE = 1e-12F, MOST_VARIANCE = 1e6F;

static size_t curve_slot(const kf_additive *model, size_t feature) {
    return FIRST_SLOPE_SLOT + model->index.features + feature * KF_CURVE_SLOTS;
}

static size_t first_offset_slot(const kf_additive *model) {
    return curve_slot(model, model->index.features);
}

static size_t slot_count(const kf_additive *model) {
    return first_offset_slot(model) + kf_offset_count(&model->index);
}

static float *effect_at(const kf_additive *model, size_t slot) {
    return model->effect + slot * model->outputs;
}

static bool has_curve(const kf_additive *model, const kf_grid *grid, size_t feature) {
    return feature < grid->features && grid->axis[feature].knot &&
           !kf_has_offsets(&model->index, feature);
}

/* The slots that share a prior. */
typedef struct {
    size_t first, end;
} group;

static group group_of(const kf_additive *model, size_t prior) {
    if (prior == model->index.features)
        return (group){FIRST_SLOPE_SLOT, curve_slot(model, 0)};
    if (!kf_has_offsets(&model->index, prior))
        return (group){curve_slot(model, prior), curve_slot(model, prior + 1)};
    const uint32_t *own = model->index.first_slot + prior;
    return (group){first_offset_slot(model) + own[0], first_offset_slot(model) + own[1]};
}

static void start_from_priors(kf_additive *model) {
    for (size_t prior = 0; prior <= model->index.features; prior++) {
        group slots = group_of(model, prior);
        for (size_t slot = slots.first; slot < slots.end; slot++)
            model->variance[slot] = model->prior[prior];
    }
}

kf_additive kf_additive_new(kf_offset_index index, size_t outputs, const float *base,
                            kf_arena *arena) {
    kf_additive model = {index, outputs, .noise = 1};
    model.effect = kf_alloc(arena, slot_count(&model), outputs * sizeof(float));
    model.variance = KF_NEW(arena, float, slot_count(&model));
    model.prior = KF_NEW(arena, float, index.features + 1);
    if (arena->failed)
        return model;
    memcpy(model.effect, base, outputs * sizeof *base);
    for (size_t prior = 0; prior <= index.features; prior++)
        model.prior[prior] = kf_constants.effect_variance;
    model.variance[CONSTANT_SLOT] = kf_constants.effect_variance;
    start_from_priors(&model);
    return model;
}

static void copy_slots(const kf_additive *from, const float *source, const kf_additive *to,
                       float *target, size_t width) {
    size_t features = from->index.features;
    memcpy(target, source, curve_slot(from, 0) * width * sizeof *source);
    memcpy(target + curve_slot(to, 0) * width, source + curve_slot(from, 0) * width,
           features * KF_CURVE_SLOTS * width * sizeof *source);
    kf_offsets_move(&from->index, source + first_offset_slot(from) * width, &to->index,
                    target + first_offset_slot(to) * width, width);
}

kf_additive kf_additive_copy(const kf_additive *old, kf_offset_index index, kf_arena *arena) {
    kf_additive model = kf_additive_new(index, old->outputs, old->effect, arena);
    if (arena->failed)
        return model;
    memcpy(model.prior, old->prior, old->index.features * sizeof *model.prior);
    model.prior[index.features] = old->prior[old->index.features];
    start_from_priors(&model);
    copy_slots(old, old->effect, &model, model.effect, model.outputs);
    copy_slots(old, old->variance, &model, model.variance, 1);
    model.noise = old->noise;
    model.recent_rows = old->recent_rows;
    return model;
}

/* ---- Predicting ----------------------------------------------------------------------------- */

kf_additive_row kf_additive_row_new(size_t features, kf_arena *arena) {
    return (kf_additive_row){0, KF_NEW(arena, uint32_t, 1 + 3 * features),
                             KF_NEW(arena, float, 1 + 3 * features)};
}

static void add_input(kf_additive_row *row, size_t slot, float input) {
    row->slot[row->count] = (uint32_t)slot;
    row->input[row->count++] = input;
}

/* What a slope multiplies. The knots are at quantiles, so its variance is near 1. */
static float centred_rank(const kf_axis *axis, float position) {
    if (position < KF_FIRST_KNOT_SLOT)
        return 0;
    return sqrtf(12) * ((position - KF_FIRST_KNOT_SLOT) / (float)kf_axis_gaps(axis) - 0.5F);
}

void kf_additive_read(const kf_additive *model, const kf_grid *grid, const double *cells,
                      const float *positions, kf_additive_row *row) {
    row->count = 0;
    add_input(row, CONSTANT_SLOT, 1);
    for (size_t j = 0; j < model->index.features; j++) {
        uint32_t offset = kf_offset_slot(&model->index, j, cells[j]);
        if (offset != KF_NO_OFFSET)
            add_input(row, first_offset_slot(model) + offset, 1);
        if (!has_curve(model, grid, j))
            continue;
        float position = kf_curve_position(&grid->axis[j], positions[j]);
        size_t slot = (size_t)position;
        add_input(row, FIRST_SLOPE_SLOT + j, centred_rank(&grid->axis[j], positions[j]));
        add_input(row, curve_slot(model, j) + slot, (float)slot + 1 - position);
        add_input(row, curve_slot(model, j) + slot + 1, position - (float)slot);
    }
}

void kf_additive_predict(const kf_additive *model, const kf_additive_row *row, float *scores) {
    for (size_t k = 0; k < model->outputs; k++) {
        float sum = 0;
        for (size_t s = 0; s < row->count; s++)
            sum += row->input[s] * effect_at(model, row->slot[s])[k];
        scores[k] = sum;
    }
}

/* Adds a column's mean effect to `level`, and the variance of that mean to `variance`. A slot
 * counts by its precision, which grows with its rows. */
static void add_mean_effect(const kf_additive *model, size_t feature, float *level,
                            float *variance) {
    group slots = group_of(model, feature);
    float sum = 0, total = 0;
    for (size_t slot = slots.first; slot < slots.end; slot++) {
        float precision =
            fmaxf(1 / fmaxf(model->variance[slot], LEAST_VARIANCE) - 1 / model->prior[feature], 0);
        sum += precision * *effect_at(model, slot);
        total += precision;
    }
    if (total < 1)
        return;
    *level += sum / total;
    *variance += 1 / total;
}

float kf_additive_level_noise(const kf_additive *model, const kf_loss *loss, const float *base) {
    if (kf_has_log_link(loss))
        return 0;
    float gap = *effect_at(model, CONSTANT_SLOT) - *base;
    float variance = 0;
    for (size_t j = 0; j < model->index.features; j++)
        add_mean_effect(model, j, &gap, &variance);
    float chance = kf_constants.level_deviations * sqrtf(model->noise * variance);
    return fabsf(gap) > chance ? chance * chance / gap : gap;
}

/* ---- Learning ------------------------------------------------------------------------------- */

/* The scores of the classes sum to a constant, so one of them is not free. */
static float free_outputs(const kf_additive *model) {
    return (float)kf_most(model->outputs - 1, 1);
}

static float estimate_prior(const kf_additive *model, group slots, float prior, float noise) {
    float squares = 0;
    float determined = kf_constants.effect_prior_count;
    for (size_t slot = slots.first; slot < slots.end; slot++) {
        determined += 1 - model->variance[slot] / prior;
        for (size_t k = 0; k < model->outputs; k++)
            squares += effect_at(model, slot)[k] * effect_at(model, slot)[k];
    }
    squares = squares / (noise * free_outputs(model)) +
              kf_constants.effect_prior_count * kf_constants.effect_variance;
    return fmaxf(squares / determined, LEAST_VARIANCE);
}

/* What the rows said of each slot stays, but for the share that has faded. */
static void replace_prior(kf_additive *model, group slots, float old, float prior, float kept) {
    for (size_t slot = slots.first; slot < slots.end; slot++) {
        float aged = old + kept * kept * (fminf(model->variance[slot], old) - old);
        aged = fmaxf(aged, LEAST_VARIANCE);
        float variance = 1 / (fmaxf(1 / aged - 1 / old, 0) + 1 / prior);
        for (float *effect = effect_at(model, slot); effect < effect_at(model, slot + 1); effect++)
            *effect = fabsf(*effect) > 1e-15F ? *effect * kept * variance / aged : 0;
        model->variance[slot] = variance;
    }
}

/* Where classes can be told apart for certain, the estimates would grow without end. */
static float widest_prior(const kf_additive *model, const kf_loss *loss) {
    return kf_has_log_link(loss)
               ? kf_constants.most_log_variance / (float)kf_most(model->index.features, 1)
               : MOST_VARIANCE;
}

static void renew_priors(kf_additive *model, const kf_loss *loss) {
    float noise = kf_variance_unit(loss, model->noise);
    float kept = expf(-(float)model->recent_rows / kf_constants.effect_rows);
    for (size_t index = 0; index <= model->index.features; index++) {
        group slots = group_of(model, index);
        float prior = fminf(estimate_prior(model, slots, model->prior[index], noise),
                            widest_prior(model, loss));
        replace_prior(model, slots, model->prior[index], prior, kept);
        model->prior[index] = prior;
    }
    float *constant = &model->variance[CONSTANT_SLOT];
    *constant += (1 - kept * kept) * (kf_constants.effect_variance - *constant);
    model->recent_rows = 0;
}

static void take_step(kf_additive *model, const kf_additive_row *row, const float *descent,
                      float curvature, float longest_step) {
    float variance = 0;
    for (size_t s = 0; s < row->count; s++)
        variance += row->input[s] * row->input[s] * model->variance[row->slot[s]];
    float damping = 1 / (1 + curvature * variance);
    float longest = longest_step / variance;
    for (size_t k = 0; k < model->outputs; k++) {
        float step = fmaxf(-longest, fminf(descent[k] * damping, longest));
        for (size_t s = 0; s < row->count; s++)
            effect_at(model, row->slot[s])[k] +=
                step * row->input[s] * model->variance[row->slot[s]];
    }
    float precision = curvature * damping / free_outputs(model);
    for (size_t s = 0; s < row->count; s++) {
        float *own = &model->variance[row->slot[s]];
        *own *= fmaxf(1 - precision * row->input[s] * row->input[s] * *own, 0);
    }
}

/* A quantile's gradient does not tell the size of the residual. */
static void follow_noise(kf_additive *model, const kf_loss *loss, double target, float score,
                         float descent, float curvature) {
    float residual = loss->kind == KF_PINBALL ? kf_scaled_target(loss, target) - score : descent;
    float widest = (float)pow(kf_constants.widest_residual, 2) * model->noise;
    model->noise += (fminf(residual * residual / curvature, widest) - model->noise) / NOISE_ROWS;
    model->noise = fmaxf(model->noise, LEAST_VARIANCE);
}

/* A row of a rare class has a steep gradient and next to no curvature, so it would move the effects
 * far and leave them as uncertain as they were. The squared gradient has the same mean. */
static float cautious_curvature(float curvature, const float *descent, size_t classes) {
    for (size_t k = 0; k < classes; k++)
        curvature += descent[k] * descent[k];
    return curvature / 2;
}

void kf_additive_learn(kf_additive *model, const kf_loss *loss, const kf_additive_row *row,
                       double target, float weight, float *scratch) {
    float *scores = scratch;
    float *descent = scratch + model->outputs;
    kf_additive_predict(model, row, scores);
    if (!kf_scores_are_sound(scores, model->outputs))
        return;
    float curvature = kf_newton_terms(loss, model->noise, scores, target, descent);
    if (loss->kind != KF_SOFTMAX)
        follow_noise(model, loss, target, *scores, *descent, curvature);
    else
        curvature = cautious_curvature(curvature, descent, model->outputs);
    weight *= kf_variance_unit(loss, model->noise) / model->noise;
    for (size_t k = 0; k < model->outputs; k++)
        descent[k] *= weight;
    take_step(model, row, descent, weight * curvature, kf_longest_step(loss));
    /* So seldom that it costs a row no more than a few slots. */
    if (++model->recent_rows >= 32 + slot_count(model) / 16)
        renew_priors(model, loss);
}

/* ---- Across a full update ------------------------------------------------------------------- */

/* The position on the axis at which a slot of its curve lies. */
static float position_of_slot(const kf_axis *axis, size_t slot) {
    return slot ? (float)(KF_FIRST_KNOT_SLOT + (slot - 1) * kf_curve_stride(axis)) : 0;
}

static void regrid_curve(kf_additive *model, size_t feature, const kf_axis *from, const kf_axis *to,
                         float *old_curve) {
    size_t outputs = model->outputs;
    float *curve = effect_at(model, curve_slot(model, feature));
    float *variance = model->variance + curve_slot(model, feature);
    const float *slope = effect_at(model, FIRST_SLOPE_SLOT + feature);
    float old_variance[KF_CURVE_SLOTS];
    memcpy(old_variance, variance, sizeof old_variance);
    memcpy(old_curve, curve, KF_CURVE_SLOTS * outputs * sizeof *curve);
    for (size_t slot = KF_FIRST_KNOT_SLOT; slot < KF_CURVE_SLOTS; slot++) {
        bool is_used = position_of_slot(to, slot - 1) < (float)(to->slots - 1);
        float position = fminf(position_of_slot(to, slot), (float)(to->slots - 1));
        float source = kf_axis_position(from, to->knot[(size_t)position - KF_FIRST_KNOT_SLOT]);
        float moved = centred_rank(from, source) - centred_rank(to, position);
        for (size_t k = 0; k < outputs; k++)
            curve[slot * outputs + k] = is_used ? moved * slope[k] : 0;
        variance[slot] = is_used ? 0 : model->prior[feature];
        if (!is_used)
            continue;
        kf_curve_add(old_curve, kf_curve_position(from, source), outputs, curve + slot * outputs);
        kf_curve_add(old_variance, kf_curve_position(from, source), 1, variance + slot);
    }
}

static bool same_knots(const kf_axis *a, const kf_axis *b) {
    return a->slots == b->slots &&
           memcmp(a->knot, b->knot, (a->slots - KF_FIRST_KNOT_SLOT) * sizeof *a->knot) == 0;
}

void kf_additive_regrid(kf_additive *model, const kf_grid *from, const kf_grid *to,
                        kf_arena *scratch) {
    float *old_curve = kf_alloc(scratch, KF_CURVE_SLOTS, model->outputs * sizeof(float));
    for (size_t j = 0; old_curve && j < from->features; j++)
        if (has_curve(model, from, j) && has_curve(model, to, j) &&
            !same_knots(&from->axis[j], &to->axis[j]))
            regrid_curve(model, j, &from->axis[j], &to->axis[j], old_curve);
}

void kf_additive_rescale(kf_additive *model, float factor, float shift) {
    for (size_t i = 0; i < slot_count(model) * model->outputs; i++)
        model->effect[i] = model->effect[i] * factor + (i < model->outputs ? shift : 0);
    model->noise = fmaxf(LEAST_VARIANCE, fminf(model->noise * factor * factor, MOST_VARIANCE));
}

void kf_additive_add_to(const kf_additive *model, const kf_grid *grid, float share, float *curves,
                        float *offsets) {
    size_t outputs = model->outputs;
    for (size_t j = 0; j < model->index.features; j++)
        for (size_t slot = 0; has_curve(model, grid, j) && slot < KF_CURVE_SLOTS; slot++) {
            float rank = centred_rank(&grid->axis[j], position_of_slot(&grid->axis[j], slot));
            for (size_t k = 0; k < outputs; k++)
                curves[(j * KF_CURVE_SLOTS + slot) * outputs + k] +=
                    share * (effect_at(model, curve_slot(model, j) + slot)[k] +
                             rank * effect_at(model, FIRST_SLOPE_SLOT + j)[k]);
        }
    for (size_t i = 0; i < kf_offset_count(&model->index) * outputs; i++)
        offsets[i] += share * effect_at(model, first_offset_slot(model))[i];
}

/* ---- In a file ------------------------------------------------------------------------------ */

void kf_additive_save(const kf_additive *model, kf_writer *out) {
    kf_write_f64(out, model->noise);
    kf_write_u32(out, model->recent_rows);
    kf_write(out, model->prior, (model->index.features + 1) * sizeof(float));
    kf_write(out, model->variance, slot_count(model) * sizeof(float));
    kf_write(out, model->effect, slot_count(model) * model->outputs * sizeof(float));
}

kf_additive kf_additive_load(kf_reader *in, kf_offset_index index, size_t outputs,
                             kf_arena *arena) {
    kf_additive model = {index, outputs};
    double noise = kf_read_f64(in);
    model.noise = kf_expect(in, noise >= LEAST_VARIANCE && noise < 1e30) ? (float)noise : 1;
    model.recent_rows = kf_read_u32(in);
    model.prior = kf_read_floats(in, arena, index.features + 1);
    for (size_t prior = 0; model.prior && prior <= index.features; prior++)
        kf_expect(in, model.prior[prior] >= LEAST_VARIANCE && model.prior[prior] <= MOST_VARIANCE);
    model.variance = kf_read_floats(in, arena, slot_count(&model));
    model.effect = kf_read_floats(in, arena, slot_count(&model) * outputs);
    return model;
}
