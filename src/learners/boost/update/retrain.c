#include "learners/boost/update/retrain.h"

#include <string.h>

#include "base/sizes.h"
#include "net/monotone.h"

typedef struct {
    kf_boosting *boosting;
    const kf_ensemble *old;
    float *source; /* for each slot of an old feature, its position on the old axis */
} resumption;

/* New features keep rows of 0, and so do not count until they are learned. */
static void carry_table(const resumption *work, const float *from, float *to) {
    const kf_grid *old = &work->old->layout.grid;
    const kf_grid *grid = &work->boosting->layout.grid;
    size_t width = work->old->layout.width;
    for (size_t j = 0; j < old->features; j++)
        for (size_t slot = grid->first_slot[j]; slot < grid->first_slot[j + 1]; slot++) {
            size_t whole = (size_t)work->source[slot];
            float t = work->source[slot] - (float)whole;
            const float *entry = from + (old->first_slot[j] + whole) * width;
            for (size_t unit = 0; unit < width; unit++)
                to[slot * width + unit] = (1 - t) * entry[unit] + t * entry[width + unit];
        }
}

static void carry_network(const resumption *work, const float *from, float *to) {
    const kf_layout *old = &work->old->layout;
    const kf_layout *layout = &work->boosting->layout;
    carry_table(work, from, to);
    memcpy(to + layout->bias[0], from + old->bias[0],
           (old->output_bias - old->bias[0]) * sizeof *to);
    memcpy(to + layout->output_bias, from + old->output_bias, old->outputs * sizeof *to);
    kf_net_scale(layout, to, (float)work->old->inverse_temperature);
    kf_net_constrain(layout, to); /* against the rounding of the interpolation */
}

static kf_status resume_chain(void *context, size_t index, size_t worker, kf_job *job) {
    (void)worker;
    const resumption *work = context;
    const kf_boosting *boosting = work->boosting;
    const kf_chain *chain = &boosting->chain[index];
    size_t rounds = work->old->rounds;
    for (size_t round = 0; round < rounds; round++)
        carry_network(work, work->old->network[index * rounds + round], chain->network[round]);
    KF_TRY(kf_nets_score(&boosting->layout, chain->network, rounds, &boosting->set->examples, job,
                         chain->scores));
    return KF_OK;
}

/* It is the mean of the chains that predicts, and that labels the rehearsed rows. So each chain
 * starts from the mean's scores, and learns only what the mean lacks. */
static void start_from_mean(const kf_boosting *boosting) {
    size_t chains = boosting->params.chains;
    for (size_t i = 0; i < boosting->set->examples.count * boosting->layout.outputs; i++) {
        float sum = 0;
        for (size_t index = 0; index < chains; index++)
            sum += boosting->chain[index].scores[i];
        for (size_t index = 0; index < chains; index++)
            boosting->chain[index].scores[i] = sum / (float)chains;
    }
    for (size_t index = 0; index < chains; index++)
        kf_chain_tally(boosting, index);
}

kf_status kf_boosting_resume(kf_boosting *boosting, const kf_ensemble *old, kf_job *job) {
    const kf_grid *grid = &boosting->layout.grid;
    resumption work = {boosting, old,
                       KF_NEW(&boosting->arena, float, grid->first_slot[grid->features])};
    for (size_t round = 0; round < old->rounds; round++)
        KF_TRY(kf_boosting_reserve(boosting, round, job->error));
    KF_TRY(kf_arena_check(&boosting->arena, job->error));
    for (size_t j = 0; j < old->layout.grid.features; j++)
        kf_axis_translate(&old->layout.grid.axis[j], &grid->axis[j],
                          work.source + grid->first_slot[j]);
    KF_TRY(kf_parallel(job, old->chains, resume_chain, &work));
    start_from_mean(boosting);
    boosting->rounds = boosting->first_round = old->rounds;
    kf_boosting_record(boosting);
    return KF_OK;
}

typedef struct {
    const kf_boosting *boosting;
    const kf_retraining *plan;
    size_t round;
} retraining;

static kf_status retrain_network(void *context, size_t index, size_t worker, kf_job *job) {
    (void)worker;
    const retraining *work = context;
    const kf_chain *chain = &work->boosting->chain[index];
    float *weights = chain->network[work->round];
    kf_fit fit = kf_boosting_fit(work->boosting, index, work->round);
    fit.descent = work->plan->descent;
    fit.steps = work->plan->steps;
    fit.checks = kf_least(fit.checks, fit.steps);
    fit.patience = fit.descent.adaptive ? 0 : fit.patience;
    fit.shrinkage = 1;
    kf_net_scale(fit.layout, weights, -1);
    KF_TRY(kf_nets_score(fit.layout, &weights, 1, fit.examples, job, chain->scores));
    kf_net_scale(fit.layout, weights, -1);
    KF_TRY(kf_net_fit(&fit, weights, job, NULL));
    KF_TRY(kf_nets_score(fit.layout, &weights, 1, fit.examples, job, chain->scores));
    kf_chain_tally(work->boosting, index);
    return KF_OK;
}

kf_status kf_boosting_retrain(kf_boosting *boosting, const kf_retraining *plan, kf_job *job) {
    for (size_t round = 0; round < boosting->rounds; round++) {
        retraining work = {boosting, plan, round};
        KF_TRY(kf_progress(job, "retraining", (double)round / (double)boosting->rounds));
        KF_TRY(kf_parallel(job, boosting->params.chains, retrain_network, &work));
    }
    kf_boosting_record(boosting);
    return KF_OK;
}
