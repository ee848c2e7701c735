#include "head/handover.h"

#include <string.h>

#include "base/random.h"
#include "head/curves.h"
#include "head/filter.h"
#include "settings/constants.h"

/* In variances. A weight whose square is larger has been through a shift. */
static const float USUAL_SQUARE = 30;

static bool same_knots(const kf_axis *a, const kf_axis *b) {
    return a->slots == b->slots &&
           memcmp(a->knot, b->knot, (a->slots - KF_FIRST_KNOT_SLOT) * sizeof *a->knot) == 0;
}

/* A value's rank changes with the knots, so the curve also makes up for what its slope gave. */
static void move_curve(kf_head *head, size_t feature, const kf_axis *from, const kf_axis *to) {
    kf_records *slots = &kf_group_of(head, feature)->slots;
    const float *slope = kf_record(&head->group[KF_SLOPES].slots, feature);
    kf_records old = *slots;
    *slots = kf_records_copy(&old, head->arena);
    float *all = kf_records_edit(slots, head->arena);
    for (size_t bend = 0; all && bend < kf_curve_bends(to); bend++) {
        size_t knot = kf_least(bend * kf_curve_stride(to), to->slots - KF_FIRST_KNOT_SLOT - 1);
        float source = kf_axis_position(from, to->knot[knot]);
        float position = kf_curve_position(from, source), far = position - floorf(position);
        float moved =
            kf_centred_rank(from, source) - kf_centred_rank(to, (float)(KF_FIRST_KNOT_SLOT + knot));
        const float *near = kf_record(&old, (size_t)position);
        const float *next = kf_record(&old, (size_t)position + 1);
        float *record = all + (KF_FIRST_KNOT_SLOT + bend) * old.width;
        for (size_t at = 0; at < old.width; at++)
            record[at] = near[at] + far * (next[at] - near[at]) +
                         (at >= KF_FIRST_WEIGHT ? moved * slope[at] : 0);
    }
}

void kf_head_rebase(kf_head *head, kf_basis basis) {
    const kf_grid *from = &head->basis.grid;
    for (size_t j = 0; j < kf_least(from->features, basis.grid.features); j++) {
        const kf_axis *old = &from->axis[j], *now = &basis.grid.axis[j];
        if (kf_group_of(head, j)->kind == KF_CURVE && old->knot && now->knot &&
            !same_knots(old, now))
            move_curve(head, j, old, now);
    }
    double ratio = kf_score_ratio(&head->basis.loss, &basis.loss);
    for (kf_head_group *group = head->group; group < head->group + head->groups; group++) {
        for (size_t part = 0; group->kind != KF_SCORE && part < KF_PARTS; part++)
            kf_head_scale(head, group, part, (float)ratio);
        group->has_strayed = false;
    }
    head->noise = kf_bounded_noise(head->noise * ratio * ratio);
    head->units = (kf_units){.variance = head->units.variance};
    kf_head_bind(head, basis);
}

/* A weight gives way as far as rows have determined it, or as far as a shift has moved it. The
 * networks have learned on top of the levels of wide columns, so those stay. */
static void loosen(kf_head *head, kf_head_group *group) {
    const kf_loss *loss = &head->basis.loss;
    float *record = kf_records_edit(&group->slots, head->arena);
    float unit = kf_variance_unit(loss, head->noise);
    for (size_t slot = 0; record && slot < group->slots.count; slot++) {
        for (size_t part = 0; part < KF_PARTS; part++) {
            const float *weights = record + kf_weights_at(part, loss->outputs);
            float usual = part == KF_LASTING && group->kind == KF_LEVELS
                              ? kf_constants.lasting_variance
                              : group->variance[part];
            float determined = fminf(fmaxf(group->variance[part] - record[part], 0), usual);
            float least_shift = USUAL_SQUARE * fmaxf(usual, kf_constants.lasting_variance);
            for (size_t k = 0; group->variance[part] > 0 && k < loss->outputs; k++)
                determined += fmaxf(weights[k] * weights[k] / unit - least_shift, 0);
            record[part] = part == KF_LASTING && group->is_wide ? 0 : fminf(determined, 1e6F);
        }
        record[KF_COVARIANCE] = 0;
        record += group->slots.width;
    }
}

static void take_weights(kf_head *head, const kf_head *from) {
    size_t outputs = head->basis.loss.outputs;
    for (size_t g = 0; g < head->groups; g++) {
        kf_records *slots = &head->group[g].slots;
        float *all = kf_records_edit(slots, head->arena);
        for (size_t slot = 0; all && slot < slots->count; slot++)
            memcpy(all + slot * slots->width + KF_FIRST_WEIGHT,
                   kf_record(&from->group[g].slots, slot) + KF_FIRST_WEIGHT,
                   KF_PARTS * outputs * sizeof *all);
    }
    if (head->units.weights)
        memcpy(head->units.weights, from->units.weights, outputs * KF_HEAD_UNITS * sizeof(float));
}

void kf_head_read_probe(const kf_head *head, const kf_scored_rows *probes, size_t index,
                        size_t past, kf_head_row *row) {
    const kf_fade *fade = &head->present.fade;
    kf_network_row source = kf_gather_row(head, probes, index, row);
    bool is_past = head->present.date == KF_NO_DATE && index < past;
    kf_head_read(head, source, is_past ? 0 : kf_fade_at(fade, source.cells), row);
}

/* The part of a gap that all classes share, which changes no probability. */
static float common_gap(const kf_loss *loss, const float *log_probability, const float *scores) {
    float mean = 0;
    for (size_t k = 0; kf_classifies(loss) && k < loss->outputs; k++)
        mean += expf(log_probability[k]) * (log_probability[k] - scores[k]);
    return mean;
}

/* Adds to the new networks' `scores` what is left of the head's correction. It shrinks as far as
 * they have moved its way, until it is 0. Any other move is something that they have learned and
 * the head never knew, so it stands. Where neighbouring rows err alike, only a share of it does:
 * the networks then fit the last rows far better than they will the next. */
static void add_remainder(const kf_head *head, const float *with_head, const float *without,
                          float *scores) {
    const kf_loss *loss = &head->basis.loss;
    float old_common = common_gap(loss, with_head, without);
    float new_common = common_gap(loss, with_head, scores);
    for (size_t k = 0; k < loss->outputs; k++) {
        float correction = with_head[k] - without[k] - old_common;
        float gap = with_head[k] - scores[k] - new_common;
        float left = fmaxf(fminf(correction, 0), fminf(gap, fmaxf(correction, 0)));
        scores[k] += gap + (left - gap) / (float)head->dispersion;
    }
}

/* Outside the region that the head has learned from, the networks know best. */
static void read_wanted(const kf_head *head, const kf_scored_rows *probes, size_t index,
                        kf_old_scores old, kf_head_row *wanted) {
    size_t first = index * head->basis.loss.outputs;
    kf_head levels = kf_head_levels(head);
    kf_head_read_scored(&levels, probes, index, wanted);
    if (!kf_is_confined(&head->present) || kf_fade_at(&head->present.fade, wanted->cells) >= 1)
        add_remainder(head, old.with_head + first, old.without + first, wanted->scores);
}

/* The probes are no new evidence, so a copy learns them, and only its weights are kept. */
static kf_status regress(kf_head *head, const kf_shape *shape, const kf_scored_rows *probes,
                         size_t past, kf_old_scores old, kf_arena *scratch, kf_job *job) {
    const kf_loss *loss = &head->basis.loss;
    kf_head *copy = kf_head_copy(head, shape, scratch);
    kf_head_pass pass = kf_head_pass_new(head, scratch);
    kf_head_row wanted = kf_head_row_new(kf_head_features(head), loss->outputs, scratch);
    uint32_t *order = KF_NEW(scratch, uint32_t, probes->rows.count);
    KF_TRY(kf_arena_check(scratch, job->error));
    for (size_t g = 0; g < copy->groups; g++)
        loosen(copy, &copy->group[g]);
    kf_permutation(&(kf_random){past}, order, probes->rows.count);
    for (const uint32_t *i = order; i < order + probes->rows.count; i++) {
        read_wanted(head, probes, *i, old, &wanted);
        kf_head_read_probe(copy, probes, *i, past, &pass.row);
        if (!kf_scores_are_sound(wanted.scores, loss->outputs) ||
            !kf_scores_are_sound(pass.row.scores, loss->outputs))
            continue;
        kf_parabola_towards(loss, pass.row.scores, wanted.scores, &pass.parabola);
        kf_head_step(copy, &pass, 1);
    }
    KF_TRY(kf_arena_check(scratch, job->error));
    take_weights(head, copy);
    kf_head_constrain(head);
    return kf_poll(job);
}

kf_status kf_head_hand_over(kf_head *head, const kf_shape *shape, const kf_scored_rows *probes,
                            size_t past, kf_old_scores old, kf_job *job) {
    kf_arena scratch = {0};
    head->units = kf_units_new(head->units.variance, probes->hidden, probes->rows.count,
                               head->basis.loss.outputs, head->arena);
    kf_status status = regress(head, shape, probes, past, old, &scratch, job);
    kf_arena_free(&scratch);
    return status;
}

/* Precisions add up, less the prior that both hold, and so do weights times their precisions. */
static void absorb_slot(const kf_head *head, const kf_head *source, const kf_shape_map *map,
                        const kf_head_group *group, const float *from, float *to) {
    size_t outputs = head->basis.loss.outputs;
    float own = fmaxf(from[KF_LASTING_VARIANCE], 1e-12F), before = to[KF_LASTING_VARIANCE];
    float after = 1 / (1 / before + fmaxf(1 / own - 1 / group->variance[KF_LASTING], 0));
    float share = after / own * (float)kf_score_ratio(&source->basis.loss, &head->basis.loss);
    to[KF_LASTING_VARIANCE] = after;
    kf_scale_weights(to + KF_FIRST_WEIGHT, outputs, after / before);
    for (size_t k = 0; group->is_wide && k < source->basis.loss.outputs; k++)
        to[KF_FIRST_WEIGHT + (map && outputs > 1 ? map->class[k] : k)] +=
            fminf(share, 1e3F) * from[KF_FIRST_WEIGHT + k];
}

/* The first source gives a group its prior. Of a curve, only the slot for a blank counts. */
void kf_head_absorb(kf_head *head, const kf_head *source, const kf_shape_map *map) {
    for (size_t j = 0; j < kf_head_features(source); j++) {
        const kf_head_group *from = kf_group_of(source, j);
        kf_head_group *to = kf_group_of(head, map ? map->feature[j] : j);
        if (from->kind != to->kind)
            continue;
        if (to->kind == KF_LEVELS && head->rows_weighed == 0)
            kf_head_reset_group(head, to, from->variance[KF_LASTING]);
        float *all = kf_records_edit(&to->slots, head->arena);
        if (all && to->kind == KF_CURVE)
            all[KF_LASTING_VARIANCE] =
                kf_record(&from->slots, KF_MISSING_SLOT)[KF_LASTING_VARIANCE];
        for (size_t slot = 0; all && to->kind == KF_LEVELS && slot < from->slots.count; slot++) {
            size_t index = map && slot ? 1 + (size_t)map->category[j][slot - 1] : slot;
            if (index < to->slots.count)
                absorb_slot(head, source, map, from, kf_record(&from->slots, slot),
                            all + index * to->slots.width);
        }
    }
    double rows = head->rows_weighed + source->rows_weighed;
    if (rows > 0)
        head->mean_weight +=
            (source->mean_weight - head->mean_weight) * source->rows_weighed / rows;
    head->rows_weighed = rows;
}

void kf_head_forget(kf_head *head, double kept) {
    for (kf_head_group *group = head->group; kept < 1 && group < head->group + head->groups;
         group++) {
        float *record = kf_records_edit(&group->slots, head->arena);
        double prior = 1 / group->variance[KF_LASTING];
        for (size_t slot = 0; record && slot < group->slots.count; slot++) {
            double precision = 1 / record[KF_LASTING_VARIANCE];
            if (precision > prior)
                record[KF_LASTING_VARIANCE] = (float)(1 / (prior + kept * (precision - prior)));
            record += group->slots.width;
        }
    }
}
