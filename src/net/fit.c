#include "net/fit.h"

#include <math.h>
#include <string.h>

#include "base/random.h"
#include "base/sizes.h"
#include "net/jitter.h"

enum { STEPS_PER_POLL = 16, SCORING_ROWS = 128 };

typedef struct {
    const kf_fit *fit;
    kf_optimizer optimizer;
    kf_pass pass;
    kf_random random;
    float *scores;
    uint32_t *order; /* this epoch's */
    size_t next;     /* in `order` */
    float *best_weights;
    kf_jitter jitter;
    float *positions; /* of one batch, with jitter; else NULL */
} training;

static void load_with_jitter(training *run, const uint32_t *rows, size_t count) {
    const kf_fit *fit = run->fit;
    size_t features = fit->layout->grid.features;
    for (size_t i = 0; i < count; i++)
        memcpy(run->positions + i * features, fit->examples->positions + rows[i] * features,
               features * sizeof(float));
    for (size_t i = 0; i < count; i++)
        kf_jitter_row(&run->jitter, &run->random, run->positions + i * features);
    kf_pass_load(&run->pass, fit->layout, run->positions, NULL, count);
}

static void load_rows(training *run, const uint32_t *rows, size_t count, bool to_learn) {
    const kf_fit *fit = run->fit;
    size_t outputs = fit->layout->outputs;
    if (to_learn && run->positions)
        load_with_jitter(run, rows, count);
    else
        kf_pass_load(&run->pass, fit->layout, fit->examples->positions, rows, count);
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < outputs; k++)
            run->scores[i * outputs + k] = fit->offsets ? fit->offsets[rows[i] * outputs + k] : 0;
}

/* Rows left over at the end of an epoch wait for the next shuffle. */
static const uint32_t *next_batch(training *run, size_t batch) {
    if (run->next + batch > run->fit->train.count) {
        kf_shuffle(&run->random, run->order, run->fit->train.count);
        run->next = 0;
    }
    run->next += batch;
    return run->order + run->next - batch;
}

/* With some cells wrong, a network cannot lean on any one of them. */
static void swap_cells(training *run) {
    kf_pass *pass = &run->pass;
    size_t features = run->fit->layout->features_used;
    size_t cells = pass->rows * features;
    for (size_t left = (size_t)(run->fit->descent.swaps * (double)cells); left > 0; left--) {
        size_t cell = kf_random_below(&run->random, cells);
        size_t donor = kf_random_below(&run->random, pass->rows) * features + cell % features;
        pass->slot[cell] = pass->slot[donor];
        pass->fraction[cell] = pass->fraction[donor];
    }
}

static void learn_batch(training *run, size_t step) {
    const kf_fit *fit = run->fit;
    const kf_layout *layout = fit->layout;
    size_t count = kf_least(fit->batch, fit->train.count);
    const uint32_t *rows = next_batch(run, count);
    load_rows(run, rows, count, true);
    swap_cells(run);
    kf_net_forward(layout, run->optimizer.weights, &run->pass, run->scores);
    kf_loss_gradient(fit->loss, layout->kernels, fit->labels, rows, count, 1 / (float)count,
                     run->scores);
    kf_net_backward(layout, run->optimizer.weights, &run->pass, run->scores,
                    run->optimizer.gradient);
    kf_optimizer_step(&run->optimizer, ((double)step + 0.5) / (double)fit->steps);
}

static double validation_loss(training *run) {
    const kf_fit *fit = run->fit;
    double sum = 0;
    for (size_t first = 0; first < fit->valid.count; first += fit->batch) {
        const uint32_t *rows = fit->valid.row + first;
        size_t count = kf_least(fit->batch, fit->valid.count - first);
        load_rows(run, rows, count, false);
        for (size_t i = 0; i < count * fit->layout->outputs; i++)
            run->scores[i] /= (float)fit->shrinkage;
        kf_net_add(fit->layout, run->optimizer.weights, &run->pass, run->scores);
        for (size_t i = 0; i < count * fit->layout->outputs; i++)
            run->scores[i] *= (float)fit->shrinkage;
        for (size_t i = 0; i < count; i++)
            sum +=
                kf_loss_of(fit->loss, fit->labels, rows[i], run->scores + i * fit->layout->outputs);
    }
    return sum;
}

static kf_status learn_steps(training *run, size_t first, size_t end, kf_job *job) {
    for (size_t step = first; step < end; step++) {
        learn_batch(run, step);
        if (step % STEPS_PER_POLL == 0)
            KF_TRY(kf_poll(job));
    }
    return KF_OK;
}

static kf_status learn_until_stale(training *run, kf_job *job, double *kept) {
    const kf_fit *fit = run->fit;
    size_t bytes = fit->layout->size * sizeof(float);
    double best_loss = INFINITY;
    for (size_t check = 0, stale = 0; check < fit->checks && stale < fit->patience; check++) {
        KF_TRY(learn_steps(run, fit->steps * check / fit->checks,
                           fit->steps * (check + 1) / fit->checks, job));
        double loss = validation_loss(run);
        stale = loss < best_loss * (1 + fit->tolerance) ? 0 : stale + 1;
        best_loss = fmin(best_loss, loss);
        if (stale)
            continue;
        memcpy(run->best_weights, run->optimizer.weights, bytes);
        *kept = (double)(check + 1) / (double)fit->checks;
    }
    if (best_loss < INFINITY)
        memcpy(run->optimizer.weights, run->best_weights, bytes);
    return KF_OK;
}

static kf_status fit_in(const kf_fit *fit, float *weights, kf_arena *scratch, kf_job *job,
                        double *kept) {
    const kf_layout *layout = fit->layout;
    training run = {.fit = fit, .random = {fit->seed}, .next = fit->train.count};
    float *memory = KF_NEW(scratch, float, kf_pass_floats(layout, fit->batch, true));
    run.scores = KF_NEW(scratch, float, kf_padded(fit->batch * layout->outputs));
    run.order = kf_copy(scratch, fit->train.row, fit->train.count, sizeof *run.order);
    run.best_weights = KF_NEW(scratch, float, layout->size);
    if (fit->descent.jitter > 0) {
        run.jitter = kf_jitter_new(&layout->grid, fit->descent.jitter, fit->descent.jagged,
                                   &run.random, scratch);
        run.positions = kf_alloc(scratch, fit->batch, layout->grid.features * sizeof(float));
    }
    KF_TRY(kf_arena_check(scratch, job->error));
    KF_TRY(kf_optimizer_new(layout, fit->examples, fit->descent, weights, scratch, job->error,
                            &run.optimizer));
    run.pass = kf_pass_in(memory, layout, fit->batch, true);
    if (fit->patience && fit->valid.count)
        return learn_until_stale(&run, job, kept);
    return learn_steps(&run, 0, fit->steps, job);
}

kf_status kf_net_fit(const kf_fit *fit, float *weights, kf_job *job, double *kept) {
    kf_arena scratch = {0};
    double share = 1;
    kf_status status = fit_in(fit, weights, &scratch, job, &share);
    if (kept)
        *kept = share;
    kf_arena_free(&scratch);
    return status;
}

void kf_gradient_at_offsets(const kf_fit *fit, const uint32_t *rows, size_t count,
                            float *gradient) {
    size_t outputs = fit->layout->outputs;
    for (size_t i = 0; i < count; i++)
        memcpy(gradient + i * outputs, fit->offsets + rows[i] * outputs, outputs * sizeof(float));
    kf_loss_gradient(fit->loss, fit->layout->kernels, fit->labels, rows, count, 1, gradient);
}

kf_status kf_nets_score(const kf_layout *layout, float *const *networks, size_t count,
                        const kf_examples *examples, kf_job *job, float *scores) {
    kf_arena scratch = {0};
    float *memory = KF_NEW(&scratch, float, kf_pass_floats(layout, SCORING_ROWS, false));
    KF_TRY(kf_arena_check(&scratch, job->error));
    kf_pass pass = kf_pass_in(memory, layout, SCORING_ROWS, false);
    kf_status status = KF_OK;
    for (size_t first = 0; first < examples->count && status == KF_OK; first += SCORING_ROWS) {
        kf_pass_load(&pass, layout, examples->positions + first * layout->grid.features, NULL,
                     kf_least(SCORING_ROWS, examples->count - first));
        for (size_t n = 0; n < count; n++)
            kf_net_add(layout, networks[n], &pass, scores + first * layout->outputs);
        status = kf_poll(job);
    }
    kf_arena_free(&scratch);
    return status;
}
