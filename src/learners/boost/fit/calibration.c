#include "learners/boost/fit/calibration.h"

#include <math.h>

#include "base/sizes.h"
#include "settings/constants.h"

/* So that the search costs little beside the training. */
enum { MOST_SCORES_PER_CHAIN = 20000, ENOUGH_REAL_ROWS = 150 };

static void apply_temperature(const kf_boosting *boosting, const kf_chain *chain, size_t held,
                              double inverse_temperature, float *out) {
    const float *scores = chain->best_scores + held * boosting->layout.outputs;
    const float *base = kf_offsets_of(boosting->set, chain->valid.row[held]);
    for (size_t k = 0; k < boosting->layout.outputs; k++)
        out[k] = base[k] + (float)inverse_temperature * (scores[k] - base[k]);
}

/* Networks match their teacher less well on drawn rows than on real ones, and that would make them
 * more timid at each update. So drawn rows count only while few real ones are held back. */
static double rehearsed_share(const kf_boosting *boosting) {
    const kf_training_set *set = boosting->set;
    double held = (double)(set->rows.count - set->rehearsed) * boosting->params.held_share *
                  (double)boosting->params.chains;
    return set->shape->classes > 0 ? 1 / (1 + pow(held / ENOUGH_REAL_ROWS, 2)) : 1;
}

/* The held-back loss, plus a pull towards 1 that only a few rows cannot overcome. */
static double cost(const kf_boosting *boosting, double log_inverse_temperature, float *scores) {
    const kf_training_set *set = boosting->set;
    size_t outputs = boosting->layout.outputs;
    double inverse_temperature = exp(log_inverse_temperature);
    double sum = 0, share = rehearsed_share(boosting);
    for (const kf_chain *chain = boosting->chain; chain < boosting->chain + boosting->params.chains;
         chain++) {
        size_t stride = 1 + chain->valid.count * outputs / MOST_SCORES_PER_CHAIN;
        for (size_t i = 0; i < chain->valid.count; i += stride) {
            apply_temperature(boosting, chain, i, inverse_temperature, scores);
            size_t row = chain->valid.row[i];
            sum += (row < set->rehearsed ? share : 1) *
                   kf_loss_of(&set->loss, &set->calibration_labels, row, scores);
        }
    }
    double pull = kf_constants.temperature_prior_rows *
                      (boosting->valid_curve[boosting->best_rounds] + 1e-9) +
                  (set->shape->classes ? 2 : 0);
    return sum + pull * log_inverse_temperature * log_inverse_temperature;
}

/* A golden-section search between a half and twice. */
kf_status kf_find_inverse_temperature(const kf_boosting *boosting, kf_error *error,
                                      double *inverse_temperature) {
    const double golden = 0.6180339887498949;
    kf_arena scratch = {0};
    float *scores = KF_NEW(&scratch, float, boosting->layout.outputs);
    KF_TRY(kf_arena_check(&scratch, error));
    double near = -0.7;
    double far = 0.7;
    double best = far - golden * (far - near);
    double best_cost = cost(boosting, best, scores);
    for (int step = 0; step < 15; step++) {
        double next = near + golden * (far - near);
        double next_cost = cost(boosting, next, scores);
        if (next_cost < best_cost) {
            near = best;
            best = next;
            best_cost = next_cost;
        } else {
            far = near;
            near = next;
        }
    }
    kf_arena_free(&scratch);
    *inverse_temperature = exp(best);
    return KF_OK;
}

/* A row's number among the rows that the outcome speaks of, or -1 if it is not one of them. */
static int64_t reported_row(const kf_training_set *set, size_t example) {
    return (int64_t)example - (int64_t)(set->valid ? set->rows.count : set->rehearsed);
}

/* A copy is no further case, so the outcome leaves it out. */
static bool is_copy(const kf_training_set *set, size_t example) {
    return !set->valid && set->original[example - set->rehearsed] != example - set->rehearsed;
}

kf_mean_loss kf_real_loss(const kf_boosting *boosting) {
    const kf_training_set *set = boosting->set;
    size_t outputs = boosting->layout.outputs;
    double loss = 0;
    double weight = 0;
    size_t rows = 0;
    for (const kf_chain *chain = boosting->chain; chain < boosting->chain + boosting->params.chains;
         chain++)
        for (size_t i = 0; i < chain->valid.count; i++) {
            size_t example = chain->valid.row[i];
            if (reported_row(set, example) < 0)
                continue;
            loss += kf_loss_of(&set->loss, &set->labels, example, chain->best_scores + i * outputs);
            weight += set->labels.weight[example];
            rows++;
        }
    double mean = weight > 0 ? loss / weight : boosting->valid_curve[boosting->best_rounds];
    return (kf_mean_loss){fmin(mean, 1e300), rows};
}

static kf_status report_curves(const kf_boosting *boosting, kf_error *error, kf_outcome *outcome) {
    size_t first = kf_most(boosting->first_round, 1);
    size_t length = boosting->rounds + 1 - first;
    outcome->curve_length = length;
    outcome->train_curve =
        kf_copy(&outcome->arena, boosting->train_curve + first, length, sizeof(double));
    if (boosting->chain[0].valid.count)
        outcome->valid_curve =
            kf_copy(&outcome->arena, boosting->valid_curve + first, length, sizeof(double));
    return kf_arena_check(&outcome->arena, error);
}

kf_status kf_report_held_back(const kf_boosting *boosting, double inverse_temperature,
                              kf_error *error, kf_outcome *outcome) {
    const kf_training_set *set = boosting->set;
    size_t outputs = boosting->layout.outputs;
    size_t examples = set->examples.count;
    size_t most = 0;
    for (size_t index = 0; index < boosting->params.chains; index++)
        most = kf_least(most + boosting->chain[index].valid.count, examples);
    outcome->held_rows = KF_NEW(&outcome->arena, uint32_t, most);
    outcome->held_predictions = kf_alloc(&outcome->arena, most, outputs * sizeof(double));
    bool *reported = KF_NEW(&outcome->arena, bool, examples);
    float *scores = KF_NEW(&outcome->arena, float, outputs);
    KF_TRY(kf_arena_check(&outcome->arena, error));
    for (const kf_chain *chain = boosting->chain; chain < boosting->chain + boosting->params.chains;
         chain++)
        for (size_t i = 0; i < chain->valid.count; i++) {
            size_t example = chain->valid.row[i];
            if (reported[example] || reported_row(set, example) < 0 || is_copy(set, example))
                continue;
            reported[example] = true;
            apply_temperature(boosting, chain, i, inverse_temperature, scores);
            kf_loss_predict(&set->loss, scores,
                            outcome->held_predictions + outcome->held_count * outputs);
            outcome->held_rows[outcome->held_count++] = (uint32_t)reported_row(set, example);
        }
    return report_curves(boosting, error, outcome);
}
