#include "learners/boost/fit/boosting.h"

#include <math.h>
#include <string.h>

#include "net/start.h"

/* With fewer rows than this, a held-back share would say nothing. */
enum { FEWEST_ROWS_TO_VALIDATE = 20 };

static bool holds_back(const kf_boosting *boosting, size_t index, size_t row) {
    const kf_training_set *set = boosting->set;
    if (row >= set->rows.count)
        return true;
    if (set->valid || set->rows.count < FEWEST_ROWS_TO_VALIDATE)
        return false;
    double share = boosting->params.held_share;
    double past_start = set->fold_key[row] - (double)index * share;
    return past_start - floor(past_start) < share;
}

static kf_status start_chain(kf_boosting *boosting, size_t index, kf_error *error) {
    kf_chain *chain = &boosting->chain[index];
    size_t count = boosting->set->examples.count;
    size_t outputs = boosting->layout.outputs;
    uint32_t *rows = KF_NEW(&boosting->arena, uint32_t, count);
    KF_TRY(kf_arena_check(&boosting->arena, error));
    size_t trained = 0;
    for (size_t row = 0, held = 0; row < count; row++)
        rows[holds_back(boosting, index, row) ? count - ++held : trained++] = (uint32_t)row;
    trained = trained ? trained : count; /* all of one origin: learning comes first */
    chain->train = (kf_row_list){rows, trained};
    chain->valid = (kf_row_list){rows + trained, count - trained};
    chain->network = KF_NEW(&boosting->arena, float *, boosting->params.rounds);
    chain->scores = kf_alloc(&boosting->arena, count, outputs * sizeof(float));
    chain->best_scores = kf_alloc(&boosting->arena, chain->valid.count, outputs * sizeof(float));
    KF_TRY(kf_arena_check(&boosting->arena, error));
    for (size_t row = 0; row < count; row++)
        memcpy(chain->scores + row * outputs, kf_offsets_of(boosting->set, row),
               outputs * sizeof(float));
    kf_chain_tally(boosting, index);
    return KF_OK;
}

kf_status kf_boosting_start(const kf_training_set *set, const kf_hyperparameters *params,
                            kf_error *error, kf_boosting *boosting) {
    *boosting = (kf_boosting){.set = set, .params = *params};
    kf_arena *arena = &boosting->arena;
    const kf_kernels *kernels;
    KF_TRY(kf_kernels_choose(&kernels, error));
    boosting->layout =
        kf_layout_of(kernels->batch, set->grid, params->depth, params->units, set->loss.outputs);
    kf_layout_prune(&boosting->layout, params->descent.feature_scale, arena);
    boosting->chain = KF_NEW(arena, kf_chain, params->chains);
    boosting->train_curve = KF_NEW(arena, double, params->rounds + 1);
    boosting->valid_curve = KF_NEW(arena, double, params->rounds + 1);
    KF_TRY(kf_arena_check(arena, error));
    for (size_t index = 0; index < params->chains; index++)
        KF_TRY(start_chain(boosting, index, error));
    kf_boosting_record(boosting);
    return KF_OK;
}

kf_fit kf_boosting_fit(const kf_boosting *boosting, size_t index, size_t round) {
    const kf_hyperparameters *params = &boosting->params;
    const kf_chain *chain = &boosting->chain[index];
    return (kf_fit){.layout = &boosting->layout,
                    .examples = &boosting->set->examples,
                    .loss = &boosting->set->loss,
                    .labels = &boosting->set->labels,
                    .offsets = chain->scores,
                    .train = chain->train,
                    .valid = chain->valid,
                    .descent = params->descent,
                    .steps = params->steps,
                    .batch = params->batch,
                    .replicas = params->replicas,
                    .shrinkage = round ? params->shrinkage : params->first_shrinkage,
                    .tolerance = params->tolerance,
                    .checks = params->checks,
                    .patience = params->check_patience,
                    .seed = kf_seed_for(kf_seed_for(boosting->set->seed, index), round)};
}

kf_status kf_boosting_reserve(kf_boosting *boosting, size_t round, kf_error *error) {
    for (size_t index = 0; index < boosting->params.chains; index++)
        boosting->chain[index].network[round] =
            KF_NEW(&boosting->arena, float, boosting->layout.size);
    return kf_arena_check(&boosting->arena, error);
}

/* The training loss only draws a curve, so a sample of the rows will do for it. */
static kf_tally tally_rows(const kf_boosting *boosting, const float *scores, kf_row_list rows,
                           size_t stride) {
    const kf_training_set *set = boosting->set;
    kf_tally tally = {0};
    for (size_t i = 0; i < rows.count; i += stride) {
        size_t row = rows.row[i];
        const float *own = scores + row * set->loss.outputs;
        tally.weight += set->labels.weight[row];
        tally.loss += kf_loss_of(&set->loss, &set->labels, row, own);
        tally.plain_error += kf_plain_error_of(&set->loss, &set->labels, row, own);
    }
    return tally;
}

void kf_chain_tally(const kf_boosting *boosting, size_t index) {
    kf_chain *chain = &boosting->chain[index];
    chain->on_train =
        tally_rows(boosting, chain->scores, chain->train, chain->train.count / 2048 + 1);
    chain->on_valid = tally_rows(boosting, chain->scores, chain->valid, 1);
}

/* Smooth and step-like networks err differently, so a mixture beats either. Each chain and each
 * round has all four rates in turn. */
static double spline_factor(const kf_boosting *boosting, size_t index) {
    const double powers[] = {-1.0 / 3, 1.0 / 3, 1, -1};
    return pow(boosting->params.spline_spread, powers[(index + boosting->rounds) % 4]);
}

static kf_status grow_chain(void *context, size_t index, size_t worker, kf_job *job) {
    (void)worker;
    const kf_boosting *boosting = context;
    kf_chain *chain = &boosting->chain[index];
    float *weights = chain->network[boosting->rounds];
    kf_fit fit = kf_boosting_fit(boosting, index, boosting->rounds);
    /* Adam's steps do not shrink with the residuals, and would soon drown them. */
    if (fit.descent.adaptive)
        fit.descent.rate /= sqrt((double)boosting->rounds + 1);
    fit.descent.spline_rate *= spline_factor(boosting, index);
    kf_random random = {~fit.seed};
    kf_net_start(fit.layout, fit.examples, &fit.descent, &random, weights);
    KF_TRY(boosting->set->fit_network ? boosting->set->fit_network(&fit, weights, job)
                                      : kf_net_fit(&fit, weights, job, &chain->stop_fraction));
    kf_net_fill_gaps(fit.layout, fit.examples, weights);
    kf_net_scale(fit.layout, weights, (float)fit.shrinkage);
    KF_TRY(kf_nets_score(fit.layout, &weights, 1, fit.examples, job, chain->scores));
    kf_chain_tally(boosting, index);
    return KF_OK;
}

static void add_tally(kf_tally *sum, kf_tally more) {
    sum->weight += more.weight;
    sum->loss += more.loss;
    sum->plain_error += more.plain_error;
}

static void keep_best_scores(const kf_chain *chain, size_t outputs) {
    for (size_t i = 0; i < chain->valid.count; i++)
        memcpy(chain->best_scores + i * outputs, chain->scores + chain->valid.row[i] * outputs,
               outputs * sizeof(float));
}

static bool is_best_so_far(const kf_boosting *boosting) {
    double loss = boosting->valid_curve[boosting->rounds];
    bool best = isfinite(loss) || boosting->rounds == boosting->first_round;
    for (size_t round = boosting->first_round;
         round < boosting->rounds && boosting->params.round_patience; round++)
        best = best && loss < boosting->valid_curve[round] * (1 + boosting->params.tolerance);
    return best;
}

void kf_boosting_record(kf_boosting *boosting) {
    kf_tally train = {0};
    kf_tally valid = {0};
    for (size_t index = 0; index < boosting->params.chains; index++) {
        add_tally(&train, boosting->chain[index].on_train);
        add_tally(&valid, boosting->chain[index].on_valid);
    }
    valid = valid.weight > 0 ? valid : train;
    boosting->train_curve[boosting->rounds] = train.loss / train.weight;
    boosting->valid_curve[boosting->rounds] = valid.loss / valid.weight;
    boosting->plain_error = valid.plain_error / valid.weight;
    if (!is_best_so_far(boosting))
        return;
    boosting->best_rounds = boosting->rounds;
    for (size_t index = 0; index < boosting->params.chains; index++)
        keep_best_scores(&boosting->chain[index], boosting->layout.outputs);
}

static bool should_stop(const kf_boosting *boosting) {
    const kf_hyperparameters *params = &boosting->params;
    if (boosting->rounds == 0)
        return false;
    size_t stale = boosting->rounds - boosting->best_rounds;
    double loss = boosting->valid_curve[boosting->rounds];
    return boosting->rounds >= params->rounds || !isfinite(loss) || loss == 0 ||
           boosting->plain_error < params->stop_error ||
           (params->round_patience && stale >= params->round_patience);
}

kf_status kf_boosting_run(kf_boosting *boosting, kf_job *job) {
    while (!should_stop(boosting)) {
        KF_TRY(kf_progress(job, "boosting",
                           (double)boosting->rounds / (double)boosting->params.rounds));
        KF_TRY(kf_boosting_reserve(boosting, boosting->rounds, job->error));
        KF_TRY(kf_parallel(job, boosting->params.chains, grow_chain, boosting));
        boosting->rounds++;
        kf_boosting_record(boosting);
    }
    if (!isfinite(boosting->valid_curve[boosting->best_rounds ? boosting->best_rounds
                                                              : boosting->rounds]))
        return kf_fail(job->error, KF_DIVERGED,
                       "training diverged: lower the setting learning_rate");
    return KF_OK;
}
