#include "learners/boost/first_head.h"

#include <string.h>

#include "base/sizes.h"
#include "head/filter.h"
#include "head/learn.h"
#include "learners/boost/online.h"
#include "settings/constants.h"

enum { NEWTON_STEPS = 4 };

/* So many settle an additive model, unless it has the levels of a wide column to learn. */
enum { AMPLE_ROWS = 100000 };

/* Less would gain nothing that is worth the time of predicting with it. */
static const double LEAST_SHARE = 0.05, MOST_SHARE = 0.95;

static const double LEAST_FADING_SHARE = 0.03;

/* Classes are noisy if so much of their entropy is left unexplained. */
static const double NOISY_SHARE = 0.15;

static kf_scored_rows at_base(const kf_head *head, const kf_rows *rows, kf_arena *arena) {
    size_t outputs = head->basis.loss.outputs;
    float *scores = kf_alloc(arena, rows->count, outputs * sizeof *scores);
    for (size_t i = 0; scores && i < rows->count; i++)
        memcpy(scores + i * outputs, head->basis.base, outputs * sizeof *scores);
    return (kf_scored_rows){*rows, scores};
}

/* Chains hold back the rows with the lowest keys. Those come last, and so are predicted by a head
 * that has learned nearly all others. A row's copies come after it. */
static const uint32_t *held_rows_last(const kf_training_set *set, kf_arena *arena) {
    double *key = KF_NEW(arena, double, set->rows.count);
    for (size_t i = 0; key && i < set->rows.count; i++)
        key[i] = -set->fold_key[i];
    return kf_rising_order(key, set->rows.count, arena);
}

kf_status kf_start_first_head(kf_fit_context *context, const kf_training_set *set, kf_job *job,
                              float **additive) {
    kf_arena *scratch = &context->scratch;
    const kf_rows *rows = &set->rows;
    kf_head *head = context->head;
    kf_head_weigh(head, rows);
    if (!kf_uses_fast_layer(&context->input->settings->boost) && !kf_head_has_levels(head))
        return KF_OK;
    kf_scored_rows scored = at_base(head, rows, scratch);
    const uint32_t *order = held_rows_last(set, scratch);
    *additive = kf_alloc(scratch, rows->count, set->loss.outputs * sizeof(float));
    KF_TRY(kf_arena_check(scratch, job->error));
    for (kf_head_group *group = head->group; group < head->group + head->groups; group++)
        if (group->is_wide)
            kf_head_reset_group(head, group, kf_constants.wide_variance);
    if (kf_head_has_levels(head))
        head->basis.loss = kf_loss_for_levels(set->loss);
    head->levels_only = false;
    size_t count = kf_head_has_levels(head) ? rows->count : kf_least(rows->count, AMPLE_ROWS);
    for (size_t at = 0; at < rows->count * set->loss.outputs; at++)
        (*additive)[at] = NAN;
    KF_TRY(kf_head_fit(head, &scored, order + rows->count - count, count, job, *additive));
    return kf_leave_levels_out(context, &scored, job);
}

/* The held-back rows, with the scores of both models. */
typedef struct {
    const kf_head *head;
    kf_rows rows;
    float *networks, *gap; /* [rows][outputs]; the gap is the additive model's less the networks' */
    kf_head_pass pass;
} mixing;

static kf_status start_mixing(kf_fit_context *context, const float *additive, kf_error *error,
                              mixing *work) {
    const kf_fit_input *input = context->input;
    const kf_outcome *outcome = context->outcome;
    const kf_head *head = context->head;
    kf_arena *scratch = &context->scratch;
    size_t outputs = head->basis.loss.outputs, count = outcome->held_count;
    bool has_valid = input->valid && input->valid->count;
    *work = (mixing){
        head,
        kf_rows_pick(has_valid ? input->valid : input->rows, outcome->held_rows, count, scratch),
        kf_alloc(scratch, count, outputs * sizeof(float)),
        kf_alloc(scratch, count, outputs * sizeof(float)), kf_head_pass_new(head, scratch)};
    kf_scored_rows held = at_base(head, &work->rows, scratch);
    KF_TRY(kf_arena_check(scratch, error));
    for (size_t i = 0; i < count; i++) {
        if (has_valid)
            kf_head_read_scored(head, &held, i, &work->pass.row);
        const float *own =
            has_valid ? work->pass.row.scores : additive + outcome->held_rows[i] * outputs;
        float *networks = work->networks + i * outputs;
        kf_loss_scores(&head->basis.loss, outcome->held_predictions + i * outputs, networks);
        for (size_t k = 0; k < outputs; k++)
            work->gap[i * outputs + k] = own[k] - networks[k];
    }
    return KF_OK;
}

static const float *mix_row(mixing *work, size_t row, double share) {
    size_t outputs = work->head->basis.loss.outputs;
    for (size_t k = 0, at = row * outputs; k < outputs; k++, at++)
        work->pass.row.scores[k] = work->networks[at] + (float)share * work->gap[at];
    return work->pass.row.scores;
}

/* Where the networks are all but certain of the classes, the rows are not noisy, and few of them
 * weigh much in a log loss. The additive model would then only blur the rare classes. */
static double prior_strength(const kf_head *head, double usual_loss) {
    double entropy = 0;
    for (size_t k = 0; k < head->basis.loss.outputs; k++)
        entropy -= expf(head->basis.base[k]) * head->basis.base[k];
    return kf_classifies(&head->basis.loss) && entropy > 0
               ? fmin(pow(usual_loss / entropy / NOISY_SHARE, 2) + 1e-9, 1)
               : 1;
}

/* The prior is that the additive model is about as good as the networks, which a few noisy rows
 * should not overturn. Without any, it is not used. */
static double find_share(mixing *work, double noise, double strength) {
    const kf_loss *loss = &work->head->basis.loss;
    const kf_parabola *parabola = &work->pass.parabola;
    double share = 0;
    for (size_t step = 0; work->rows.count > 0 && step < NEWTON_STEPS; step++) {
        double curvature = strength * noise / kf_constants.additive_share_variance;
        double descent = curvature * (kf_constants.additive_share - share);
        for (size_t i = 0; i < work->rows.count; i++) {
            const float *gap = work->gap + i * loss->outputs;
            double target = kf_target(&work->rows, i);
            if ((kf_classifies(loss) && target == KF_UNSEEN) ||
                !kf_scores_are_sound(gap, loss->outputs))
                continue;
            kf_loss_parabola(loss, noise, mix_row(work, i, share), target, &work->pass.parabola);
            double weight = kf_head_weight(work->head, &work->rows, i);
            descent += weight * kf_parabola_descent(parabola, gap);
            curvature += weight * kf_cautious_curvature(parabola, gap, gap);
        }
        share = fmax(0, fmin(share + descent / curvature, MOST_SHARE));
    }
    return share < LEAST_SHARE ? 0 : share;
}

static kf_status mix(kf_fit_context *context, const float *additive, double noise, kf_error *error,
                     double *share) {
    mixing work;
    KF_TRY(start_mixing(context, additive, error, &work));
    *share = find_share(&work, noise, prior_strength(context->head, context->state->usual_loss));
    const kf_loss *loss = &context->head->basis.loss;
    for (size_t i = 0; *share > 0 && i < work.rows.count; i++)
        if (kf_scores_are_sound(work.gap + i * loss->outputs, loss->outputs))
            kf_loss_predict(loss, mix_row(&work, i, *share),
                            context->outcome->held_predictions + i * loss->outputs);
    return KF_OK;
}

/* Over the knots, in units of the noise. */
static double curve_variance(const kf_head *head, size_t feature) {
    size_t knots = head->basis.grid.axis[feature].slots - KF_FIRST_KNOT_SLOT;
    double mean = 0, square = 0;
    for (size_t knot = 0; knot < knots; knot++) {
        double value = kf_curve_at(head, feature, KF_FIRST_KNOT_SLOT + knot, KF_FIRST_WEIGHT);
        mean += value / (double)knots;
        square += value * value / (double)knots;
    }
    return (square - mean * mean) / kf_variance_unit(&head->basis.loss, head->noise);
}

/* A slot that no row has taught may turn out as large as any in its column. That is what makes the
 * head unsure of a new category, or of a first blank, and quick to learn it. The others hold only
 * what the networks have left over. Returns the variance of the column's effect. */
static double settle_variances(kf_head *head, size_t index, double noise_ratio) {
    kf_head_group *group = &head->group[index];
    float prior = group->variance[KF_LASTING], usual = kf_constants.lasting_variance;
    size_t feature = index - KF_FIRST_FEATURE_GROUP;
    double spread = group->kind == KF_CURVE && kf_head_has_curve(head, feature)
                        ? curve_variance(head, feature)
                        : prior * noise_ratio;
    spread = fmax(1e-6, fmin(spread, 1e6));
    group->variance[KF_LASTING] = group->kind == KF_LEVELS ? (float)spread : usual;
    float *record = kf_records_edit(&group->slots, head->arena);
    for (size_t slot = 0; record && slot < group->slots.count; slot++) {
        bool may_be_new = group->kind == KF_LEVELS || (group->kind == KF_CURVE && slot == 0);
        float *own = record + slot * group->slots.width + KF_LASTING_VARIANCE;
        *own = may_be_new && *own > 0.9F * prior ? (float)spread
                                                 : fminf(*own, group->variance[KF_LASTING]);
    }
    return spread;
}

/* Where the columns explain little, little can drift. `signal` is the variance of their effects. */
static void suit_fading(kf_head *head, double signal) {
    float share = (float)fmax(fmin(signal, 1), LEAST_FADING_SHARE);
    for (kf_head_group *group = head->group; group < head->group + head->groups; group++)
        kf_head_scale_fading_variance(head, group, share);
    head->units.variance *= share;
}

/* The mixture is base + (1 - share) * (the networks' score - base) + share * the additive terms. */
static void take_share(kf_head *head, double share, double noise, bool relearns_levels) {
    const kf_loss *loss = &head->basis.loss;
    double noise_ratio = kf_variance_unit(loss, head->noise) / kf_variance_unit(loss, noise);
    head->noise = noise;
    double signal = 0;
    for (size_t g = KF_SLOPES; g < head->groups; g++) {
        double own = settle_variances(head, g, noise_ratio);
        signal += g == KF_SLOPES ? 0 : own;
    }
    suit_fading(head, signal * kf_variance_unit(loss, noise));
    for (kf_head_group *group = head->group; group < head->group + head->groups; group++) {
        if (!group->is_wide)
            kf_head_scale(head, group, KF_LASTING, (float)share);
        else if (relearns_levels)
            kf_head_reset_group(head, group, group->variance[KF_LASTING]);
    }
    float *score = kf_record_edit(&head->group[KF_SCORE].slots, 0, head->arena);
    if (score)
        score[KF_FIRST_WEIGHT] = (float)-share;
    head->levels_only = share == 0;
}

kf_status kf_finish_first_head(kf_fit_context *context, const float *additive, kf_job *job) {
    const kf_boost_state *state = context->state;
    kf_head *head = context->head;
    double share = 0, noise = kf_noise_of(&state->ensemble.loss, state->usual_loss);
    /* On top of the networks, levels meet less noise. */
    bool relearns_levels = head->basis.loss.kind == state->ensemble.loss.kind;
    kf_head_bind(head, kf_basis_of(&state->ensemble));
    if (kf_uses_fast_layer(&context->input->settings->boost))
        KF_TRY(mix(context, additive, noise, job->error, &share));
    take_share(head, share, noise, relearns_levels);
    return kf_settle_new_head(context, relearns_levels, job);
}
