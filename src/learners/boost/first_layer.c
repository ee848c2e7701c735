/* The fast layer of a first fit: an additive model, and its weight beside the networks. */
#include <string.h>

#include "base/random.h"
#include "fast/newton.h"
#include "learners/boost/fast_layer.h"
#include "table/copies.h"

enum { NEWTON_STEPS = 4 };

/* Less would gain nothing that is worth the time of predicting with it. */
static const double LEAST_WEIGHT = 0.05;

typedef struct {
    const kf_boost_state *state;
    const kf_fit_input *input;
    const kf_rows *held_from; /* the rows that the outcome's are among */
    kf_outcome *outcome;
    kf_arena scratch;
    kf_fast_learning learning;
    float *networks, *additive; /* the scores of each held-back row */
} starting;

static kf_status learn_other_rows(starting *work, kf_job *job) {
    bool *held = KF_NEW(&work->scratch, bool, work->input->rows->count);
    const uint32_t *original = kf_find_originals(work->input->rows, &work->scratch);
    KF_TRY(kf_arena_check(&work->scratch, job->error));
    for (size_t i = 0; work->held_from == work->input->rows && i < work->outcome->held_count; i++)
        held[work->outcome->held_rows[i]] = true;
    for (size_t i = 0; i < work->input->rows->count; i++)
        held[i] = held[original[i]];
    return kf_learn_additive(&work->learning, work->input, held, &work->scratch, job);
}

static kf_status predict_and_learn_held_rows(starting *work, kf_job *job) {
    const kf_outcome *outcome = work->outcome;
    kf_fast_learning *learning = &work->learning;
    const kf_additive *additive = &learning->layer->additive;
    uint32_t *order = KF_NEW(&work->scratch, uint32_t, outcome->held_count);
    KF_TRY(kf_arena_check(&work->scratch, job->error));
    kf_permutation(&(kf_random){kf_seed_for(work->input->seed, 3)}, order, outcome->held_count);
    for (size_t i = 0; i < outcome->held_count; i++) {
        size_t first = order[i] * additive->outputs;
        size_t row = outcome->held_rows[order[i]];
        kf_loss_scores(learning->loss, outcome->held_predictions + first, work->networks + first);
        kf_fast_read_additive(learning, work->held_from, row);
        kf_additive_predict(additive, &learning->additive_row, work->additive + first);
        if (work->held_from == work->input->rows)
            kf_fast_learn_additive(learning, work->held_from, row);
    }
    return kf_poll(job);
}

static void weigh_additive(starting *work) {
    kf_fast_layer *layer = work->learning.layer;
    for (size_t step = 0; step < NEWTON_STEPS; step++) {
        double weight = layer->blend.weight[KF_ADDITIVE_TERM];
        layer->blend = (kf_blend){.weight[KF_ADDITIVE_TERM] = weight};
        kf_blend_expect_additive(&layer->blend, work->learning.noise);
        for (size_t i = 0; i < work->outcome->held_count; i++)
            kf_fast_compare(&work->learning, work->held_from, work->outcome->held_rows[i],
                            work->networks + i * layer->outputs,
                            work->additive + i * layer->outputs);
        kf_blend_solve(&layer->blend, work->learning.noise);
    }
    if (layer->blend.weight[KF_ADDITIVE_TERM] < LEAST_WEIGHT)
        layer->blend.weight[KF_ADDITIVE_TERM] = 0;
}

static void blend_held_predictions(starting *work) {
    const kf_fast_layer *layer = work->learning.layer;
    float weight = (float)layer->blend.weight[KF_ADDITIVE_TERM];
    for (size_t i = 0; weight > 0 && i < work->outcome->held_count; i++) {
        float *scores = work->networks + i * layer->outputs;
        for (size_t k = 0; k < layer->outputs; k++)
            scores[k] += weight * (work->additive[i * layer->outputs + k] - scores[k]);
        kf_loss_predict(work->learning.loss, scores,
                        work->outcome->held_predictions + i * layer->outputs);
    }
}

static kf_status start(starting *work, kf_job *job, kf_fast_layer *layer) {
    const kf_ensemble *ensemble = &work->state->ensemble;
    kf_arena *scratch = &work->scratch;
    size_t held = work->outcome->held_count;
    work->learning = kf_fast_learning_start(layer, &ensemble->loss, &ensemble->layout.grid,
                                            ensemble->base, work->state->usual_loss, scratch);
    work->networks = kf_alloc(scratch, held, layer->outputs * sizeof(float));
    work->additive = kf_alloc(scratch, held, layer->outputs * sizeof(float));
    kf_fast_weigh(layer, work->input->rows);
    KF_TRY(learn_other_rows(work, job));
    if (held == 0)
        return KF_OK;
    KF_TRY(predict_and_learn_held_rows(work, job));
    weigh_additive(work);
    blend_held_predictions(work);
    return KF_OK;
}

kf_status kf_fast_layer_start(const kf_boost_state *state, const kf_fit_input *input,
                              kf_arena *arena, kf_job *job, kf_outcome *outcome,
                              kf_fast_layer **layer) {
    *layer = kf_fast_layer_new(input->shape, state->ensemble.base, arena);
    KF_TRY(kf_arena_check(arena, job->error));
    bool has_valid = input->valid && input->valid->count;
    starting work = {state, input, has_valid ? input->valid : input->rows, outcome};
    kf_status status = start(&work, job, *layer);
    kf_arena_free(&work.scratch);
    return status;
}
