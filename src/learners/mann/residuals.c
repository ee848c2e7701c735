#include "learners/mann/residuals.h"

#include <math.h>

typedef struct {
    const kf_fit *fit;
    size_t values; /* examples x outputs */
    uint32_t *every_row;
} problem;

/* The weighted gradient at offsets + step * outputs. */
static void find_gradient(const problem *work, const float *outputs, float step, float *gradient) {
    const kf_fit *fit = work->fit;
    for (size_t i = 0; i < work->values; i++)
        gradient[i] = fit->offsets[i] + step * outputs[i];
    kf_loss_gradient(fit->loss, fit->layout->kernels, fit->labels, work->every_row,
                     fit->examples->count, 1, gradient);
}

/* Residuals shrink from round to round. At unit size they all suit one learning rate. */
static void to_unit_residuals(const problem *work, const float *gradient, float *residuals) {
    size_t outputs = work->fit->layout->outputs;
    double square = 0;
    for (size_t i = 0; i < work->values; i++) {
        float weight = work->fit->labels->weight[i / outputs];
        residuals[i] = weight > 0 ? -gradient[i] / weight : 0;
        square += (double)residuals[i] * residuals[i];
    }
    double size = sqrt(square / (double)work->fit->examples->count);
    for (size_t i = 0; i < work->values && size > 0; i++)
        residuals[i] = (float)(residuals[i] / size);
}

static double along(const problem *work, const float *gradient, const float *outputs) {
    size_t width = work->fit->layout->outputs;
    kf_row_list train = work->fit->train;
    double sum = 0;
    for (size_t i = 0; i < train.count; i++)
        for (size_t at = train.row[i] * width; at < (train.row[i] + 1) * width; at++)
            sum += (double)gradient[at] * outputs[at];
    return sum;
}

/* Newton step along f:  sum(r f) / sum(h f^2).  The curvature is a difference of gradients, which
 * serves every loss, even one with corners. It is 0 where f is flat. */
static float newton_step(const problem *work, const float *outputs, float *gradient) {
    const float probe = 0.1F;
    double slope = along(work, gradient, outputs);
    find_gradient(work, outputs, probe, gradient);
    double curvature = (along(work, gradient, outputs) - slope) / probe;
    bool reverses_constraints = slope > 0 && work->fit->layout->grid.monotone;
    return curvature > 0 && !reverses_constraints ? (float)(-slope / curvature) : 0;
}

static kf_status fit_in(const kf_fit *fit, float *weights, kf_arena *scratch, kf_job *job) {
    size_t count = fit->examples->count;
    problem work = {fit, count * fit->layout->outputs, KF_NEW(scratch, uint32_t, count)};
    float *gradient = KF_NEW(scratch, float, kf_padded(work.values));
    float *residuals = KF_NEW(scratch, float, work.values);
    float *outputs = KF_NEW(scratch, float, work.values);
    KF_TRY(kf_arena_check(scratch, job->error));
    for (size_t row = 0; row < count; row++)
        work.every_row[row] = (uint32_t)row;
    find_gradient(&work, outputs, 0, gradient);
    to_unit_residuals(&work, gradient, residuals);

    kf_loss squared = {.kind = KF_SQUARED, .outputs = fit->layout->outputs, .scale = 1};
    kf_labels labels = {
        .weight = fit->labels->weight, .soft_labels = residuals, .soft_label_count = count};
    kf_fit regression = *fit;
    regression.loss = &squared;
    regression.labels = &labels;
    regression.offsets = NULL;
    regression.shrinkage = 1;
    KF_TRY(kf_net_fit(&regression, weights, job, NULL));
    KF_TRY(kf_nets_score(fit->layout, &weights, 1, fit->examples, job, outputs));
    kf_net_scale(fit->layout, weights, newton_step(&work, outputs, gradient));
    return KF_OK;
}

kf_status kf_fit_residuals(const kf_fit *fit, float *weights, kf_job *job) {
    kf_arena scratch = {0};
    kf_status status = fit_in(fit, weights, &scratch, job);
    kf_arena_free(&scratch);
    return status;
}
