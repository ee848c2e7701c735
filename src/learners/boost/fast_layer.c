#include "learners/boost/fast_layer.h"

#include <math.h>
#include <string.h>

#include "base/random.h"
#include "base/sizes.h"
#include "fast/newton.h"
#include "learners/boost/fit/scaling.h"

/* Of a long batch, the filters would have forgotten all but so many rows at its end. */
enum { MOST_LEVEL_ROWS = 32768, MOST_HIDDEN_ROWS = 4096 };
enum { FEWEST_LACKING_ROWS = 64 };
enum { BLOCK = 32, ROWS_PER_POLL = 1024, CENTRE_ROWS = KF_PREDICT_BLOCK };

kf_status kf_adopt_fast_layer(const kf_fast_layer *layer, kf_arena *arena, kf_error *error,
                              kf_boost_state *state) {
    const kf_ensemble *ensemble = &state->ensemble;
    state->fast_layer = layer;
    state->correction =
        layer ? kf_fast_layer_correction(layer, &ensemble->loss, &ensemble->layout.grid,
                                         ensemble->base, arena)
              : (kf_correction){0};
    return kf_arena_check(arena, error);
}

bool kf_uses_fast_layer(const kf_boost_settings *settings) {
    if (settings->fast_layer != KF_FAST_LAYER_AUTO)
        return settings->fast_layer == KF_FAST_LAYER_ON;
    return !settings->keep && settings->past != KF_PAST_KEEP &&
           (settings->retrain || settings->extend);
}

/* Runs an ensemble on rows, a block at a time. */
typedef struct {
    const kf_ensemble *ensemble;
    const kf_rows *rows;
    double *cells;
    void *scratch;
} scorer;

static scorer scorer_of(const kf_ensemble *ensemble, const kf_rows *rows, kf_arena *scratch) {
    return (scorer){ensemble, rows,
                    kf_alloc(scratch, KF_PREDICT_BLOCK, rows->features * sizeof(double)),
                    kf_alloc(scratch, kf_ensemble_scratch_bytes(ensemble), 1)};
}

static kf_scored_rows score_block(const scorer *source, size_t first) {
    size_t count = kf_least(BLOCK, source->rows->count - first);
    kf_rows_gather(source->rows, first, count, source->cells);
    kf_activations run = kf_ensemble_run(source->ensemble, source->cells, count,
                                         source->rows->features, true, source->scratch);
    return (kf_scored_rows){source->rows,  first,      count,     source->cells,
                            run.positions, run.scores, run.hidden};
}

static size_t first_of_last(const kf_rows *rows, size_t count) {
    return rows->count - kf_least(rows->count, count);
}

/* On recent rows, or if they are few, on rows like those of the past. */
static void centre_units(const kf_boost_state *state, const scorer *source, uint64_t seed,
                         kf_fast_layer *layer) {
    const kf_rows *rows = source->rows;
    size_t stride = state->features;
    size_t count = rows->count >= CENTRE_ROWS
                       ? 0
                       : kf_memory_sample(&state->memory, &state->ensemble.layout.grid, CENTRE_ROWS,
                                          seed, source->cells);
    if (count == 0) {
        size_t first = first_of_last(rows, MOST_HIDDEN_ROWS);
        stride = rows->features;
        count = kf_least(rows->count, CENTRE_ROWS);
        for (size_t i = 0; i < count; i++)
            kf_rows_gather(rows, first + i * (rows->count - first) / count, 1,
                           source->cells + i * stride);
    }
    kf_fast_layer_centre(
        layer,
        kf_ensemble_run(source->ensemble, source->cells, count, stride, true, source->scratch)
            .hidden,
        count);
}

static kf_fast_learning start_learning(const kf_boost_state *state, kf_fast_layer *layer,
                                       kf_arena *scratch) {
    return kf_fast_learning_start(layer, &state->ensemble.loss, &state->ensemble.layout.grid,
                                  state->ensemble.base, state->usual_loss, scratch);
}

/* In a random order, since the rows may be sorted. */
kf_status kf_learn_additive(kf_fast_learning *work, const kf_fit_input *input, const bool *skipped,
                            kf_arena *scratch, kf_job *job) {
    const kf_rows *rows = input->rows;
    uint32_t *order = KF_NEW(scratch, uint32_t, rows->count);
    KF_TRY(kf_arena_check(scratch, job->error));
    kf_permutation(&(kf_random){kf_seed_for(input->seed, 2)}, order, rows->count);
    for (size_t i = 0; i < rows->count; i++) {
        if (!skipped || !skipped[order[i]])
            kf_fast_learn_additive(work, rows, order[i]);
        if (i % ROWS_PER_POLL == 0)
            KF_TRY(kf_poll(job));
    }
    return KF_OK;
}

static kf_status learn_batch(const kf_boost_state *old, const kf_fit_input *input,
                             kf_filter_set set, kf_arena *scratch, kf_job *job,
                             kf_fast_layer *layer) {
    const kf_rows *rows = input->rows;
    scorer source = scorer_of(&old->ensemble, rows, scratch);
    kf_fast_learning work = start_learning(old, layer, scratch);
    KF_TRY(kf_arena_check(scratch, job->error));
    if (!layer->has_filters)
        centre_units(old, &source, input->seed, layer);
    const kf_grid *grid = &old->ensemble.layout.grid;
    kf_follow_trends(grid, rows, layer->trend);
    /* Until a clock confines the correction, errors of extrapolation must not reach other rows. */
    bool misleads = !kf_clock_of(grid, layer->trend).direction && kf_lie_beyond_knots(grid, rows);
    kf_fast_weigh(layer, rows);
    kf_blend_age(&layer->blend, rows->count);
    for (size_t first = first_of_last(rows, MOST_LEVEL_ROWS); first < rows->count; first += BLOCK) {
        kf_scored_rows block = score_block(&source, first);
        if (old->fast_layer && !misleads)
            kf_fast_validate(&work, old->fast_layer, &block);
        kf_fast_learn(&work, set, &block);
        KF_TRY(kf_poll(job));
    }
    kf_blend_solve(&layer->blend, work.noise);
    return misleads ? KF_OK : kf_learn_additive(&work, input, NULL, scratch, job);
}

/* A long batch that lacks common classes was picked by its class, as from a sorted file. It says
 * nothing of how often each class will come next. */
static bool is_picked_by_class(const kf_ensemble *ensemble, const kf_rows *rows,
                               kf_arena *scratch) {
    size_t classes = ensemble->layout.outputs;
    if (ensemble->loss.kind != KF_SOFTMAX || rows->count < FEWEST_LACKING_ROWS)
        return false;
    double *share = KF_NEW(scratch, double, classes);
    if (!share)
        return false;
    kf_loss_predict(&ensemble->loss, ensemble->base, share);
    for (size_t i = 0; i < rows->count; i++)
        share[(size_t)kf_target(rows, i)] = 0;
    double lacking = 0;
    for (size_t k = 0; k < classes; k++)
        lacking += share[k];
    return lacking > 0.25 && lacking * (double)rows->count >= FEWEST_LACKING_ROWS;
}

kf_status kf_fast_layer_update(const kf_boost_state *old, const kf_fit_input *input,
                               kf_filter_set set, kf_arena *arena, kf_job *job,
                               kf_fast_layer **layer) {
    *layer = NULL;
    if (is_picked_by_class(&old->ensemble, input->rows, arena))
        return KF_OK;
    *layer = old->fast_layer ? kf_fast_layer_copy(old->fast_layer, input->shape, arena)
                             : kf_fast_layer_new(input->shape, old->ensemble.base, arena);
    KF_TRY(kf_arena_check(arena, job->error));
    if (input->rows->count == 0)
        return KF_OK;
    kf_arena scratch = {0};
    kf_status status = learn_batch(old, input, set, &scratch, job, *layer);
    kf_arena_free(&scratch);
    return status;
}

/* ---- Across a full update ------------------------------------------------------------------- */

void kf_fast_layer_yield(const kf_effects *old, const kf_effects *now, kf_fast_layer *layer) {
    for (size_t j = 0; j < now->features; j++)
        for (size_t c = 0; c < now->table[j].categories; c++) {
            uint32_t slot = kf_offset_slot(&layer->index, j, (double)c);
            const float *before = j < old->features ? kf_effect_of(old, j, (double)c) : NULL;
            for (size_t f = 0; slot != KF_NO_OFFSET && f < KF_FILTERS; f++)
                kf_filter_yield(&layer->filter[f], slot, before, kf_effect_of(now, j, (double)c));
        }
}

static float in_new_scale(const kf_loss *from, const kf_loss *to, float score) {
    if (from->kind == KF_SOFTMAX)
        return score;
    if (from->kind == KF_TWEEDIE)
        return score + (float)log(from->scale / to->scale);
    return kf_scaled_target(to, from->centre + from->scale * score);
}

typedef struct {
    const kf_boost_state *old, *now;
    const kf_fit_input *input;
    kf_arena scratch;
} carrying;

/* The filters that read hidden units start afresh, on the new networks' residuals. The others
 * follow how the networks have changed, which is what they must no longer correct. */
static kf_status replay(carrying *carry, bool follows_change, kf_job *job, kf_fast_layer *layer) {
    const kf_rows *rows = carry->input->rows;
    const kf_ensemble *old = &carry->old->ensemble;
    const kf_ensemble *now = &carry->now->ensemble;
    scorer before = scorer_of(old, rows, &carry->scratch);
    scorer after = scorer_of(now, rows, &carry->scratch);
    float *wanted = kf_alloc(&carry->scratch, BLOCK, layer->outputs * sizeof *wanted);
    kf_fast_learning work = start_learning(carry->now, layer, &carry->scratch);
    KF_TRY(kf_arena_check(&carry->scratch, job->error));
    centre_units(carry->now, &after, carry->input->seed, layer);
    for (size_t first = first_of_last(rows, MOST_LEVEL_ROWS); first < rows->count; first += BLOCK) {
        kf_scored_rows block = score_block(&after, first);
        if (first >= first_of_last(rows, MOST_HIDDEN_ROWS))
            kf_fast_learn(&work, KF_HIDDEN_FILTERS, &block);
        KF_TRY(kf_poll(job));
        if (!follows_change)
            continue;
        const float *old_scores = score_block(&before, first).scores;
        for (size_t i = 0; i < block.count * layer->outputs; i++)
            wanted[i] = in_new_scale(&old->loss, &now->loss, old_scores[i]);
        kf_fast_learn_scores(&work, &block, wanted);
    }
    return KF_OK;
}

static void inherit_levels(const kf_fast_layer *old, float ratio, kf_fast_layer *layer) {
    memcpy(layer->trend, old->trend, layer->index.features * sizeof *layer->trend);
    layer->blend = old->blend;
    kf_blend_rescale(&layer->blend, ratio);
    for (size_t f = 0; f < KF_FILTERS; f++)
        if (kf_filter_is_in(&layer->filter[f], KF_LEVEL_FILTERS))
            kf_filter_inherit(&layer->filter[f], &old->filter[f], ratio);
}

static void inherit_additive(carrying *carry, const kf_additive *additive, kf_arena *arena,
                             kf_fast_layer *layer) {
    const kf_ensemble *old = &carry->old->ensemble;
    const kf_ensemble *now = &carry->now->ensemble;
    layer->additive = kf_additive_copy(additive, layer->index, arena);
    if (arena->failed)
        return;
    kf_additive_regrid(&layer->additive, &old->layout.grid, &now->layout.grid, &carry->scratch);
    kf_additive_rescale(&layer->additive, (float)kf_score_ratio(&old->loss, &now->loss),
                        in_new_scale(&old->loss, &now->loss, 0));
}

kf_status kf_fast_layer_carry(const kf_boost_state *old, const kf_fast_layer *old_layer,
                              const kf_boost_state *now, const kf_fit_input *input, kf_arena *arena,
                              kf_job *job, kf_fast_layer **layer) {
    *layer = kf_fast_layer_new(input->shape, now->ensemble.base, arena);
    KF_TRY(kf_arena_check(arena, job->error));
    double ratio = kf_score_ratio(&old->ensemble.loss, &now->ensemble.loss);
    bool inherits = old_layer && kf_carries_over(ratio);
    if (inherits) {
        (*layer)->mean_weight = old_layer->mean_weight;
        (*layer)->rows_weighed = old_layer->rows_weighed;
    }
    if ((*layer)->rows_weighed == 0)
        kf_fast_weigh(*layer, input->rows);
    carrying carry = {old, now, input};
    if (inherits)
        inherit_additive(&carry, &old_layer->additive, arena, *layer);
    kf_status status = kf_arena_check(arena, job->error);
    if (status == KF_OK)
        status = replay(&carry, inherits, job, *layer);
    kf_arena_free(&carry.scratch);
    if (inherits)
        inherit_levels(old_layer, (float)ratio, *layer);
    double rows = (double)input->rows->count;
    if (rows > kf_constants.outdating_share * (rows + (double)input->rows_seen))
        kf_blend_outdate(&(*layer)->blend);
    return status;
}
