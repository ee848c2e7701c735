#include "head/review.h"

#include <string.h>

#include "settings/constants.h"

enum { SCORE_GAIN = KF_PARTS, SWEEPS = 30 };

/* The mean error of a batch is shrunk as if it had so many more rows. */
static const double MEAN_PRIOR_ROWS = 4;

static const double NOISE_ROWS = 1000, WIDEST_SQUARE = 25;

typedef struct {
    kf_head *head;
    kf_head_pass *pass;
    size_t outputs;
    float weight;
    float *mean;         /* [outputs]: the batch's error, for each unit of curvature */
    float *contribution; /* [outputs], of one group */
    float *total;        /* [KF_GAINS][outputs] */
} reviewing;

static bool takes_part(const kf_row_error *error) {
    return error->weight > 0 && !error->is_shifted && !error->is_old;
}

static void find_mean_error(const kf_errors *errors, size_t outputs, float *mean) {
    double curvature = 0;
    for (const kf_row_error *error = errors->error; error < errors->error + errors->count;
         error++) {
        curvature += takes_part(error) ? error->weight * error->curvature : 0;
        for (size_t k = 0; takes_part(error) && k < outputs; k++)
            mean[k] += error->weight * error->descent[k];
    }
    curvature *= 1 + MEAN_PRIOR_ROWS / (double)errors->count;
    kf_scale_weights(mean, outputs, curvature > 1e-9 ? (float)(1 / curvature) : 0);
}

/* Every group could follow an error that all rows share. Only the constant gets the credit. */
static void judge(const reviewing *work, bool is_constant, kf_agreement *agreement) {
    const kf_parabola *parabola = &work->pass->parabola;
    const float *own = work->contribution;
    double sum = kf_parabola_descent(parabola, own);
    for (size_t k = 0; k < work->outputs; k++) {
        sum -= is_constant ? 0 : own[k] * work->mean[k] * parabola->curvature;
        work->total[KF_FADING * work->outputs + k] += own[k];
    }
    /* Under heavy tails, a row's own square says more of chance than the usual noise does. */
    double usual = work->head->noise * kf_parabola_curvature(parabola, own, own);
    agreement->sum += work->weight * sum;
    agreement->chance += work->weight * fmax(usual, sum * sum / 2);
}

static void judge_terms(const reviewing *work) {
    const kf_head_row *row = &work->pass->row;
    size_t outputs = work->outputs;
    for (const kf_term *term = row->term, *end; term < row->term + row->terms; term = end) {
        kf_head_group *group = &work->head->group[term->group];
        end = kf_group_end(row, term);
        for (size_t k = 0; k < outputs; k++) {
            work->contribution[k] =
                row->fade * (float)kf_sum_terms(term, end, kf_weights_at(KF_FADING, outputs) + k);
            if (!group->is_wide)
                work->total[KF_LASTING * outputs + k] +=
                    (float)kf_sum_terms(term, end, kf_weights_at(KF_LASTING, outputs) + k);
        }
        judge(work, group->kind == KF_CONSTANT, &group->agreement);
    }
}

static void judge_networks(const reviewing *work) {
    kf_head *head = work->head;
    const kf_head_row *row = &work->pass->row;
    size_t outputs = work->outputs;
    float slope = kf_record(&head->group[KF_SCORE].slots, 0)[kf_weights_at(KF_FADING, outputs)];
    for (size_t k = 0; k < outputs; k++)
        work->contribution[k] = row->fade * slope * row->lead[k];
    judge(work, false, &head->group[KF_SCORE].agreement);
    memcpy(work->total + SCORE_GAIN * outputs, row->lead, outputs * sizeof *row->lead);
    if (!row->has_units)
        return;
    for (size_t k = 0; k < outputs; k++)
        work->contribution[k] = kf_units_dot(head->units.weights + k * KF_HEAD_UNITS, row->unit);
    judge(work, false, &head->units.agreement);
}

static void add_to_gains(const reviewing *work) {
    kf_gains *gains = &work->head->gains;
    const kf_parabola *parabola = &work->pass->parabola;
    double weight = work->weight / work->head->noise;
    gains->rows += work->weight;
    work->head->judged_rows += work->weight;
    for (size_t a = 0; a < KF_GAINS; a++) {
        const float *own = work->total + a * work->outputs;
        gains->moment[a] += weight * kf_parabola_descent(parabola, own);
        for (size_t b = 0; b < KF_GAINS; b++)
            gains->gram[a][b] +=
                weight * kf_cautious_curvature(parabola, own, work->total + b * work->outputs);
    }
}

static float adapt_variance(float variance, kf_agreement *agreement) {
    kf_agreement found = *agreement;
    *agreement = (kf_agreement){0};
    if (!(found.chance > 0) || variance == 0)
        return variance;
    double deviations = found.sum / sqrt(found.chance);
    double adapted = variance * exp(kf_constants.variance_step * tanh(deviations / 2));
    return (float)fmax(kf_constants.least_fading_variance,
                       fmin(adapted, kf_constants.most_fading_variance));
}

/* Coordinate descent on a ridge regression. The fading weights have just been learned at full
 * strength, and would overshoot if they grew. */
static void solve_gains(const kf_gains *gains, double *change) {
    const double most[KF_GAINS] = {kf_constants.most_gain, 0, kf_constants.most_loss};
    for (size_t sweep = 0; sweep < SWEEPS; sweep++)
        for (size_t a = 0; a < KF_GAINS; a++) {
            double unexplained = gains->moment[a];
            for (size_t b = 0; b < KF_GAINS; b++)
                unexplained -= b == a ? 0 : gains->gram[a][b] * change[b];
            double best = unexplained / (gains->gram[a][a] + 1 / kf_constants.gain_variance);
            change[a] = isfinite(best) ? fmax(-kf_constants.most_loss, fmin(best, most[a])) : 0;
        }
}

static void adapt_variances(kf_head *head) {
    for (kf_head_group *group = head->group; group < head->group + head->groups; group++)
        group->variance[KF_FADING] = adapt_variance(group->variance[KF_FADING], &group->agreement);
    head->units.variance = adapt_variance(head->units.variance, &head->units.agreement);
    head->judged_rows = 0;
}

/* The levels of wide columns are left alone: the networks have learned on top of them. */
static void apply_gains(kf_head *head) {
    double change[KF_GAINS] = {0};
    solve_gains(&head->gains, change);
    for (kf_head_group *group = head->group; group < head->group + head->groups; group++) {
        if (group->is_wide) {
            kf_scale_weights(&group->unswept_fade, 1, (float)(1 + change[KF_FADING]));
            continue;
        }
        for (size_t part = group->kind == KF_SCORE; part < KF_PARTS; part++)
            kf_head_scale(head, group, part, (float)(1 + change[part]));
    }
    float *score = kf_record_edit(&head->group[KF_SCORE].slots, 0, head->arena);
    if (score)
        score[KF_FIRST_WEIGHT] += (float)change[SCORE_GAIN];
    kf_units *units = &head->units;
    if (units->weights)
        kf_scale_weights(units->weights, head->basis.loss.outputs * KF_HEAD_UNITS,
                         (float)(1 + change[KF_FADING]));
    kf_gains kept = {0};
    for (size_t a = 0; a < KF_GAINS; a++)
        for (size_t b = 0; b < KF_GAINS; b++)
            kept.gram[a][b] = kf_constants.gains_kept * head->gains.gram[a][b];
    head->gains = kept;
}

static void follow_noise(kf_head *head, const kf_errors *errors) {
    double widest = WIDEST_SQUARE * head->noise;
    for (const kf_row_error *error = errors->error; error < errors->error + errors->count; error++)
        if (takes_part(error))
            head->noise += error->weight * (fmin(error->square, widest) - head->noise) / NOISE_ROWS;
    head->noise = kf_bounded_noise(head->noise);
}

void kf_head_review(kf_head *head, const kf_errors *errors, kf_head_pass *pass, kf_arena *scratch) {
    size_t outputs = head->basis.loss.outputs;
    reviewing work = {head,
                      pass,
                      outputs,
                      .mean = KF_NEW(scratch, float, outputs),
                      .contribution = KF_NEW(scratch, float, outputs),
                      .total = kf_alloc(scratch, KF_GAINS, outputs * sizeof(float))};
    if (scratch->failed)
        return;
    find_mean_error(errors, outputs, work.mean);
    follow_noise(head, errors);
    for (const kf_row_error *error = errors->error; error < errors->error + errors->count;
         error++) {
        kf_head_read_scored(head, errors->scored, error->row, &pass->row);
        if (!takes_part(error) ||
            !kf_head_compare(head, kf_target(&errors->scored->rows, error->row), pass))
            continue;
        work.weight = error->weight;
        memset(work.total, 0, KF_GAINS * outputs * sizeof *work.total);
        judge_terms(&work);
        judge_networks(&work);
        add_to_gains(&work);
    }
    if (head->judged_rows >= kf_constants.review_rows)
        adapt_variances(head);
    if (head->gains.rows >= kf_constants.gain_rows)
        apply_gains(head);
}
