#include "head/filter.h"

#include "base/sizes.h"
#include "settings/constants.h"

/* A row counts as no more than so many ordinary ones, among about so many recent rows. */
static const double MOST_WEIGHT = 20, ROWS_WEIGHED = 10000;

/* So many slots take about as long to sweep as a row takes to learn. */
enum { SLOTS_FOR_A_ROW = 64 };

static const float LEAST_VARIANCE = 1e-12F, MOST_VARIANCE = 1e6F;

kf_head_pass kf_head_pass_new(const kf_head *head, kf_arena *scratch) {
    const kf_loss *loss = &head->basis.loss;
    return (kf_head_pass){kf_head_row_new(kf_head_features(head), loss->outputs, scratch),
                          kf_parabola_new(loss, scratch), KF_NEW(scratch, float, loss->outputs)};
}

bool kf_head_compare(const kf_head *head, double target, kf_head_pass *pass) {
    if (!kf_scores_are_sound(pass->row.scores, head->basis.loss.outputs))
        return false;
    kf_loss_parabola(&head->basis.loss, head->noise, pass->row.scores, target, &pass->parabola);
    return true;
}

float kf_head_weight(const kf_head *head, const kf_rows *rows, size_t row) {
    return (float)fmin(kf_weight(rows, row) / head->mean_weight, MOST_WEIGHT);
}

void kf_head_weigh(kf_head *head, const kf_rows *rows) {
    for (size_t i = 0; i < rows->count; i++) {
        head->rows_weighed = fmin(head->rows_weighed + 1, ROWS_WEIGHED);
        head->mean_weight += (kf_weight(rows, i) - head->mean_weight) / head->rows_weighed;
    }
}

/* A slot's covariance times (1, fade). */
typedef struct {
    float lasting, fading;
} gain;

static gain gain_of(const float *record, float fade) {
    return (gain){record[KF_LASTING_VARIANCE] + fade * record[KF_COVARIANCE],
                  record[KF_COVARIANCE] + fade * record[KF_FADING_VARIANCE]};
}

static float variance_of(const float *record, float fade) {
    gain own = gain_of(record, fade);
    return fmaxf(own.lasting + fade * own.fading, 0);
}

/* The first `count` outputs move by the gain times their step. */
static void step_slot(float *record, size_t outputs, gain own, const float *step, size_t count,
                      float precision) {
    for (size_t k = 0; k < count; k++) {
        record[kf_weights_at(KF_LASTING, outputs) + k] += own.lasting * step[k];
        record[kf_weights_at(KF_FADING, outputs) + k] += own.fading * step[k];
    }
    float *lasting = &record[KF_LASTING_VARIANCE], *fading = &record[KF_FADING_VARIANCE];
    *lasting = fmaxf(*lasting - precision * own.lasting * own.lasting, LEAST_VARIANCE);
    *fading = fmaxf(*fading - precision * own.fading * own.fading, 0);
    record[KF_COVARIANCE] -= precision * own.lasting * own.fading;
}

/* The precision that rows have given a slot's lasting weight. */
static float evidence_of(const kf_head_group *group, const float *record) {
    return fmaxf(1 / record[KF_LASTING_VARIANCE] - 1 / group->variance[KF_LASTING], 0);
}

static bool is_centred(const kf_head_group *group) {
    return group->kind >= KF_CURVE && !group->is_wide;
}

void kf_count_evidence(const kf_head *head, kf_head_pass *pass, kf_arena *scratch) {
    pass->evidence = KF_NEW(scratch, float, head->groups);
    for (size_t g = 0; pass->evidence && g < head->groups; g++) {
        const kf_head_group *group = &head->group[g];
        for (size_t slot = 0; is_centred(group) && slot < group->slots.count; slot++)
            pass->evidence[g] += evidence_of(group, kf_record(&group->slots, slot));
    }
}

/* A slot's step also moves the mean over all rows, by its share of them. With many columns that
 * mean would follow the latest rows many times too fast, so the constant takes those moves back. */
static void step_terms(kf_head *head, const kf_head_pass *pass, float precision) {
    const kf_head_row *row = &pass->row;
    size_t outputs = head->basis.loss.outputs;
    float mean_gain = 0;
    for (const kf_term *term = row->term; term < row->term + row->terms; term++) {
        kf_head_group *group = &head->group[term->group];
        float *record =
            group->is_idle ? NULL : kf_record_edit(&group->slots, term->slot, head->arena);
        if (!record)
            continue;
        gain own = gain_of(record, row->fade);
        own = (gain){term->input * own.lasting, term->input * own.fading};
        float before = evidence_of(group, record);
        step_slot(record, outputs, own, pass->step, outputs, precision);
        if (!pass->evidence || !is_centred(group))
            continue;
        float *total = &pass->evidence[term->group];
        mean_gain += before > 0 ? own.lasting * before / fmaxf(*total, before) : 0;
        *total += evidence_of(group, record) - before;
    }
    float *constant = kf_record_edit(&head->group[KF_CONSTANT].slots, 0, head->arena);
    for (size_t k = 0; constant && k < outputs; k++)
        constant[KF_FIRST_WEIGHT + k] -= mean_gain * pass->step[k];
}

/* With g the descent, h the curvature and t the variance of the row's score, each weight moves by
 * its covariance with that score times g / (1 + h t). So the residual is shared out once, and the
 * score moves by less than a full Newton step. */
void kf_head_step(kf_head *head, kf_head_pass *pass, float weight) {
    const kf_loss *loss = &head->basis.loss;
    const kf_head_row *row = &pass->row;
    const kf_parabola *parabola = &pass->parabola;
    float *score = kf_record_edit(&head->group[KF_SCORE].slots, 0, head->arena);
    float unit_gain[KF_HEAD_UNITS];
    float variance = row->has_units ? kf_units_gain(&head->units, row->unit, unit_gain) : 0;
    for (const kf_term *term = row->term; term < row->term + row->terms; term++)
        if (!head->group[term->group].is_idle)
            variance += term->input * term->input * variance_of(term->record, row->fade);
    if (!score || !(variance > 0 && variance < 1e9F))
        return;
    weight *= kf_variance_unit(loss, head->noise) / (float)head->noise;
    float curvature = weight * kf_curvature_downhill(parabola);
    float along = weight * kf_cautious_curvature(parabola, row->lead, row->lead);
    float damping = 1 / (1 + curvature * variance + along * variance_of(score, row->fade));
    float longest = kf_longest_step(loss) / variance;
    for (size_t k = 0; k < loss->outputs; k++)
        pass->step[k] = fmaxf(-longest, fminf(weight * damping * parabola->descent[k], longest));
    float mean_curvature = weight * parabola->curvature / (float)kf_free_outputs(loss);
    float precision = fminf(mean_curvature, curvature) * damping;
    step_terms(head, pass, precision);
    if (row->has_units)
        kf_units_step(&head->units, unit_gain, pass->step, loss->outputs, precision);
    float score_step = weight * damping * kf_parabola_descent(parabola, row->lead);
    step_slot(score, loss->outputs, gain_of(score, row->fade), &score_step, 1, along * damping);
}

/* A fading weight wanders around 0 (an Ornstein-Uhlenbeck process). */
static void age_group(kf_head *head, kf_head_group *group) {
    size_t outputs = head->basis.loss.outputs;
    float kept = group->unswept_fade;
    float *record = kept < 1 ? kf_records_edit(&group->slots, head->arena) : NULL;
    for (size_t slot = 0; record && slot < group->slots.count; slot++) {
        kf_scale_weights(record + kf_weights_at(KF_FADING, outputs), outputs, kept);
        kf_scale_weights(record + KF_COVARIANCE, 1, kept);
        record[KF_FADING_VARIANCE] +=
            (1 - kept * kept) * (group->variance[KF_FADING] - record[KF_FADING_VARIANCE]);
        record += group->slots.width;
    }
    group->unswept_fade = 1;
}

void kf_head_age(kf_head *head, float kept, size_t batch_rows) {
    if (kept >= 1)
        return;
    for (kf_head_group *group = head->group; group < head->group + head->groups; group++) {
        kf_scale_weights(&group->unswept_fade, 1, kept);
        if (group->slots.count <= SLOTS_FOR_A_ROW * (batch_rows + 4))
            age_group(head, group);
    }
    kf_units_age(&head->units, head->basis.loss.outputs, kept);
}

/* MacKay's estimate: the sum of the squared weights, over the number that rows have determined.
 * Where classes can be told apart for certain, it would grow without end. */
static float estimate_variance(const kf_head *head, const kf_head_group *group) {
    const kf_loss *loss = &head->basis.loss;
    double squares = 0, determined = kf_constants.variance_prior_slots;
    for (size_t slot = 0; slot < group->slots.count; slot++) {
        const float *record = kf_record(&group->slots, slot);
        determined += fmaxf(1 - record[KF_LASTING_VARIANCE] / group->variance[KF_LASTING], 0);
        for (size_t k = 0; k < loss->outputs; k++)
            squares += (double)record[KF_FIRST_WEIGHT + k] * record[KF_FIRST_WEIGHT + k];
    }
    squares = squares / kf_variance_unit(loss, head->noise) / (double)kf_free_outputs(loss) +
              kf_constants.variance_prior_slots *
                  (group->is_wide ? kf_constants.wide_variance : kf_constants.lasting_variance);
    size_t sharing = group->is_wide ? 1 : kf_head_features(head);
    double most = kf_has_log_link(loss) ? kf_constants.most_log_variance / (double)sharing /
                                              kf_variance_unit(loss, head->noise)
                                        : MOST_VARIANCE;
    return (float)fmin(squares / determined, fmin(most, MOST_VARIANCE));
}

/* What the rows said of each slot stays, and is weighed against the new prior. That is a Kalman
 * step too, on a row that says 0 with the difference of the two precisions.
 *
 * Except in a new head, a weight with little evidence may have been handed over, or its evidence
 * forgotten. A wider prior would multiply that without bound, so it only shrinks. */
static void replace_prior(kf_head *head, kf_head_group *group, float variance, bool is_new) {
    size_t outputs = head->basis.loss.outputs;
    float *record = kf_records_edit(&group->slots, head->arena);
    for (size_t slot = 0; record && slot < group->slots.count; slot++) {
        float own = fmaxf(record[KF_LASTING_VARIANCE], LEAST_VARIANCE);
        float ratio = 1 / (fmaxf(1 - own / group->variance[KF_LASTING], 0) + own / variance);
        float pull = record[KF_COVARIANCE] / own * (ratio - 1);
        float *lasting = record + KF_FIRST_WEIGHT;
        if (is_new || ratio < 1 || own < group->variance[KF_LASTING] / 2) {
            for (size_t k = 0; k < outputs; k++)
                lasting[outputs + k] += pull * lasting[k];
            kf_scale_weights(lasting, outputs, ratio);
        }
        record[KF_FADING_VARIANCE] =
            fmaxf(record[KF_FADING_VARIANCE] + pull * record[KF_COVARIANCE], 0);
        record[KF_COVARIANCE] *= ratio;
        record[KF_LASTING_VARIANCE] = own * ratio;
        record += group->slots.width;
    }
    group->variance[KF_LASTING] = variance;
}

/* So seldom that it costs a row no more than a few slots of each group. */
void kf_head_sweep(kf_head *head, bool is_new) {
    for (kf_head_group *group = head->group + KF_SLOPES; group < head->group + head->groups;
         group++) {
        if (!(group->is_wide || (is_new && !head->levels_only)) ||
            ++group->unswept_rows < 32 + group->slots.count / 16)
            continue;
        group->unswept_rows = 0;
        age_group(head, group);
        replace_prior(head, group, estimate_variance(head, group), is_new);
    }
}
