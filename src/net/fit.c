#include "net/fit.h"

#include <math.h>
#include <string.h>

#include "base/random.h"
#include "base/sizes.h"
#include "net/jitter.h"

enum { STEPS_PER_POLL = 16, SCORING_ROWS = 128, ROWS_PER_TASK = 64 * SCORING_ROWS };

/* Replicas drift apart little in so many steps, which take far longer than starting their threads.
 */
enum { STEPS_BETWEEN_MEANS = 16 };

/* A copy of the network that learns its own part of the rows. */
typedef struct {
    const kf_fit *fit;
    kf_optimizer *optimizer;
    kf_pass pass;
    kf_random random;
    float *scores;
    uint32_t *order; /* of its rows, in this epoch */
    size_t rows, next;
    kf_jitter jitter;
    float *positions; /* of one batch, with jitter; else NULL */
} replica;

typedef struct {
    const kf_fit *fit;
    replica *replica;
    kf_optimizer *optimizer; /* one for each replica; the first has the caller's weights */
    size_t first_step, end_step;
    float *best_weights;
} training;

static void load_with_jitter(replica *run, const uint32_t *rows, size_t count) {
    const kf_fit *fit = run->fit;
    size_t features = fit->layout->grid.features;
    for (size_t i = 0; i < count; i++)
        memcpy(run->positions + i * features, fit->examples->positions + rows[i] * features,
               features * sizeof(float));
    for (size_t i = 0; i < count; i++)
        kf_jitter_row(&run->jitter, &run->random, run->positions + i * features);
    kf_pass_load(&run->pass, fit->layout, run->positions, NULL, count);
}

static void load_rows(replica *run, const uint32_t *rows, size_t count, bool to_learn) {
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
static const uint32_t *next_batch(replica *run, size_t batch) {
    if (run->next + batch > run->rows) {
        kf_shuffle(&run->random, run->order, run->rows);
        run->next = 0;
    }
    run->next += batch;
    return run->order + run->next - batch;
}

/* With some cells wrong, a network cannot lean on any one of them. */
static void swap_cells(replica *run) {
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

static void learn_batch(replica *run, size_t step) {
    const kf_fit *fit = run->fit;
    const kf_layout *layout = fit->layout;
    size_t count = kf_least(fit->batch, run->rows);
    const uint32_t *rows = next_batch(run, count);
    load_rows(run, rows, count, true);
    swap_cells(run);
    kf_net_forward(layout, run->optimizer->weights, &run->pass, run->scores);
    kf_loss_gradient(fit->loss, layout->kernels, fit->labels, rows, count, 1 / (float)count,
                     run->scores);
    kf_net_backward(layout, run->optimizer->weights, &run->pass, run->scores,
                    run->optimizer->gradient);
    kf_optimizer_step(run->optimizer, ((double)step + 0.5) / (double)fit->steps);
}

static double validation_loss(replica *run) {
    const kf_fit *fit = run->fit;
    double sum = 0;
    for (size_t first = 0; first < fit->valid.count; first += fit->batch) {
        const uint32_t *rows = fit->valid.row + first;
        size_t count = kf_least(fit->batch, fit->valid.count - first);
        load_rows(run, rows, count, false);
        for (size_t i = 0; i < count * fit->layout->outputs; i++)
            run->scores[i] /= (float)fit->shrinkage;
        kf_net_add(fit->layout, run->optimizer->weights, &run->pass, run->scores);
        for (size_t i = 0; i < count * fit->layout->outputs; i++)
            run->scores[i] *= (float)fit->shrinkage;
        for (size_t i = 0; i < count; i++)
            sum +=
                kf_loss_of(fit->loss, fit->labels, rows[i], run->scores + i * fit->layout->outputs);
    }
    return sum;
}

static kf_status learn_apart(void *context, size_t index, size_t worker, kf_job *job) {
    (void)worker;
    const training *run = context;
    for (size_t step = run->first_step; step < run->end_step; step++) {
        learn_batch(&run->replica[index], step);
        if (step % STEPS_PER_POLL == 0)
            KF_TRY(kf_poll(job));
    }
    return KF_OK;
}

/* Local SGD (Stich 2019): the replicas take some steps apart, and then all go on from their mean.
 */
static kf_status learn_steps(training *run, size_t first, size_t end, kf_job *job) {
    size_t replicas = run->fit->replicas;
    for (run->first_step = first; run->first_step < end; run->first_step = run->end_step) {
        run->end_step = replicas > 1 ? kf_least(run->first_step + STEPS_BETWEEN_MEANS, end) : end;
        KF_TRY(kf_parallel(job, replicas, learn_apart, run));
        kf_optimizers_meet(run->optimizer, replicas);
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
        double loss = validation_loss(run->replica);
        stale = loss < best_loss * (1 + fit->tolerance) ? 0 : stale + 1;
        best_loss = fmin(best_loss, loss);
        if (stale)
            continue;
        memcpy(run->best_weights, run->optimizer->weights, bytes);
        *kept = (double)(check + 1) / (double)fit->checks;
    }
    if (best_loss < INFINITY)
        memcpy(run->optimizer->weights, run->best_weights, bytes);
    return KF_OK;
}

static kf_status start_replica(const training *run, size_t index, uint32_t *order, float *weights,
                               kf_arena *scratch, kf_error *error) {
    const kf_fit *fit = run->fit;
    const kf_layout *layout = fit->layout;
    size_t first = fit->train.count * index / fit->replicas;
    replica *own = &run->replica[index];
    *own = (replica){fit, &run->optimizer[index], .order = order + first,
                     .random = {index ? kf_seed_for(fit->seed, index) : fit->seed}};
    own->next = own->rows = fit->train.count * (index + 1) / fit->replicas - first;
    float *memory = KF_NEW(scratch, float, kf_pass_floats(layout, fit->batch, true));
    own->scores = KF_NEW(scratch, float, kf_padded(fit->batch * layout->outputs));
    if (index > 0)
        weights = kf_copy(scratch, weights, layout->size, sizeof *weights);
    if (fit->descent.jitter > 0) {
        own->jitter = kf_jitter_new(&layout->grid, fit->descent.jitter, fit->descent.jagged,
                                    &own->random, scratch);
        own->positions = kf_alloc(scratch, fit->batch, layout->grid.features * sizeof(float));
    }
    KF_TRY(kf_arena_check(scratch, error));
    own->pass = kf_pass_in(memory, layout, fit->batch, true);
    return kf_optimizer_new(layout, fit->examples, fit->descent, weights, scratch, error,
                            own->optimizer);
}

static kf_status fit_in(const kf_fit *fit, float *weights, kf_arena *scratch, kf_job *job,
                        double *kept) {
    training run = {fit, KF_NEW(scratch, replica, fit->replicas),
                    KF_NEW(scratch, kf_optimizer, fit->replicas),
                    .best_weights = KF_NEW(scratch, float, fit->layout->size)};
    uint32_t *order = kf_copy(scratch, fit->train.row, fit->train.count, sizeof *order);
    KF_TRY(kf_arena_check(scratch, job->error));
    if (fit->replicas > 1)
        kf_shuffle(&(kf_random){~fit->seed}, order, fit->train.count);
    for (size_t index = 0; index < fit->replicas; index++)
        KF_TRY(start_replica(&run, index, order, weights, scratch, job->error));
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

typedef struct {
    const kf_layout *layout;
    float *const *networks;
    size_t count;
    const kf_examples *examples;
    float *scores;
} scoring;

static kf_status score_rows(void *context, size_t index, size_t worker, kf_job *job) {
    (void)worker;
    const scoring *work = context;
    const kf_layout *layout = work->layout;
    kf_arena scratch = {0};
    float *memory = KF_NEW(&scratch, float, kf_pass_floats(layout, SCORING_ROWS, false));
    KF_TRY(kf_arena_check(&scratch, job->error));
    kf_pass pass = kf_pass_in(memory, layout, SCORING_ROWS, false);
    size_t end = kf_least((index + 1) * ROWS_PER_TASK, work->examples->count);
    kf_status status = KF_OK;
    for (size_t first = index * ROWS_PER_TASK; first < end && status == KF_OK;
         first += SCORING_ROWS) {
        kf_pass_load(&pass, layout, work->examples->positions + first * layout->grid.features, NULL,
                     kf_least(SCORING_ROWS, end - first));
        for (size_t n = 0; n < work->count; n++)
            kf_net_add(layout, work->networks[n], &pass, work->scores + first * layout->outputs);
        status = kf_poll(job);
    }
    kf_arena_free(&scratch);
    return status;
}

kf_status kf_nets_score(const kf_layout *layout, float *const *networks, size_t count,
                        const kf_examples *examples, kf_job *job, float *scores) {
    return kf_parallel(job, kf_blocks(examples->count, ROWS_PER_TASK), score_rows,
                       &(scoring){layout, networks, count, examples, scores});
}
