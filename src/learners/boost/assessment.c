#include "learners/boost/assessment.h"

#include <math.h>

#include "base/sizes.h"

#include "settings/constants.h"

enum { MOST_ROWS = 4096, MOST_NEIGHBOURS = 1024 };

/* A squared loss goes with the square of the error. */
bool kf_is_usual(const kf_boost_state *old, double loss, double tolerance) {
    kf_loss_kind kind = old->ensemble.loss.kind;
    double power = kind == KF_SOFTMAX || kind == KF_PINBALL ? 1 : 2;
    return loss <= old->usual_loss * pow(1 + tolerance, power);
}

static double loss_of_prediction(const kf_loss *loss, const double *predicted, double target) {
    if (loss->kind == KF_SOFTMAX)
        return -log(predicted[(size_t)target]);
    const float weight = 1;
    float scaled = kf_scaled_target(loss, target);
    float score;
    kf_loss_scores(loss, predicted, &score);
    return kf_loss_of(loss, &(kf_labels){&scaled, &weight}, 0, &score);
}

static kf_mean_loss mean_loss(const kf_loss *loss, const kf_rows *sample, const double *predicted) {
    kf_mean_loss result = {0};
    double weight = 0;
    for (size_t i = 0; i < sample->count; i++) {
        if (loss->kind == KF_SOFTMAX && kf_target(sample, i) >= (double)loss->outputs)
            continue;
        double own = loss_of_prediction(loss, predicted + i * loss->outputs, kf_target(sample, i));
        weight += kf_weight(sample, i);
        result.mean += (own - result.mean) * (kf_weight(sample, i) / weight);
        result.rows++;
    }
    return result;
}

/* Where the model is right, these have a mean of 0, whatever the loss. */
static void to_residuals(const kf_loss *loss, const double *target, size_t count,
                         double *predicted) {
    for (size_t i = 0; i < count; i++) {
        double excess =
            (double)kf_scaled_target(loss, target[i]) - kf_scaled_target(loss, predicted[i]);
        if (loss->kind == KF_PINBALL)
            excess = loss->parameter - (excess < 0);
        else if (loss->kind == KF_HUBER)
            excess = fmax(fmin(excess, loss->parameter), -loss->parameter);
        predicted[i] = excess;
    }
}

kf_status kf_assess(const kf_boost_state *old, const kf_fit_input *input, kf_arena *arena,
                    kf_job *job, kf_assessment *assessment) {
    const kf_loss *loss = &old->ensemble.loss;
    const kf_rows *rows = input->rows;
    size_t count = kf_least(rows->count, MOST_ROWS);
    uint32_t *order = KF_NEW(arena, uint32_t, rows->count);
    double *cells = kf_alloc(arena, count, rows->features * sizeof *cells);
    double *target = KF_NEW(arena, double, count);
    KF_TRY(kf_arena_check(arena, job->error));
    kf_permutation(&(kf_random){input->seed}, order, rows->count);
    kf_rows sample = kf_rows_pick(rows, order, count, arena);
    double *predicted = kf_alloc(arena, count, loss->outputs * sizeof *predicted);
    KF_TRY(kf_arena_check(arena, job->error));
    KF_TRY(kf_ensemble_predict_all(&old->ensemble, &old->correction, &sample, job, predicted));
    assessment->corrected_loss = mean_loss(loss, &sample, predicted).mean;
    if (kf_corrects(&old->correction))
        KF_TRY(kf_ensemble_predict_all(&old->ensemble, NULL, &sample, job, predicted));
    kf_rows_gather(&sample, 0, count, cells);
    for (size_t i = 0; i < count; i++)
        target[i] = kf_target(&sample, i);

    assessment->loss = mean_loss(loss, &sample, predicted);
    size_t classes = input->shape->classes ? loss->outputs : 0;
    if (!classes)
        to_residuals(loss, target, count, predicted);
    double chance = 3 / sqrt((double)assessment->loss.rows + 1);
    bool surprising = !kf_is_usual(old, assessment->loss.mean, kf_constants.surprise + chance);
    assessment->evidence = (kf_evidence){kf_least(count, MOST_NEIGHBOURS),
                                         classes,
                                         cells,
                                         target,
                                         predicted,
                                         surprising,
                                         input->former_range};
    return KF_OK;
}
