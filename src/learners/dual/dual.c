#include "learners/dual/dual.h"

#include <float.h>
#include <math.h>

#include "learners/learner.h"
#include "settings/table.h"

static kf_status new_state(const kf_shape *shape, kf_arena *arena, kf_error *error,
                           kf_dual_state **state) {
    const kf_kernels *kernels;
    KF_TRY(kf_kernels_choose(&kernels, error));
    *state = KF_NEW(arena, kf_dual_state, 1);
    KF_TRY(kf_arena_check(arena, error));
    **state = (kf_dual_state){.kernels = kernels->online, .regression = shape->classes == 0};
    return KF_OK;
}

static bool keeps_fast_weights(const kf_dual_state *state) {
    return state->slow.layers.input != NULL;
}

/* What the fast weights hold takes some 50,000 rows to pass to the slow ones. A small first batch
 * gets that long, but a small update does not, or it would outweigh the past. */
static int64_t epochs_for(const kf_dual_settings *settings, size_t rows, bool first) {
    if (settings->epochs != KF_AUTO)
        return settings->epochs;
    double usual = fmax(5, fmin(100, 1e6 / (double)rows));
    return (int64_t)(first ? fmax(usual, 5e4 / (double)rows) : usual);
}

static kf_status grow_scalings(kf_dual_state *state, const kf_dual_state *old,
                               const kf_fit_input *input, kf_arena *arena, kf_error *error) {
    if (old)
        state->target = old->target;
    if (state->regression)
        kf_scaling_settle(&state->target, input->rows,
                          &(kf_values){(const char *)input->rows->target, sizeof(double)});
    return kf_mlp_inputs_grow(old ? &old->inputs : NULL, input->shape, input->rows,
                              input->settings->dual.inputs == KF_INPUTS_RAW, arena, error,
                              &state->inputs);
}

/* New inputs and classes get first weights as if they had been there from the start. */
static kf_status grow_weights(kf_dual_state *state, const kf_dual_state *old,
                              const kf_fit_input *input, kf_random *random, kf_arena *scratch,
                              kf_error *error) {
    size_t units = old ? old->net.units : (size_t)input->settings->dual.units;
    state->net = kf_mlp_new(state->inputs.units, units, kf_shape_outputs(input->shape), scratch);
    KF_TRY(kf_arena_check(scratch, error));
    kf_mlp_draw(&state->net, &input->settings->dual, random);
    state->slow = kf_mlp_copy(&state->net, scratch);
    KF_TRY(kf_arena_check(scratch, error));
    if (old) {
        kf_mlp_inherit(&state->net, &state->inputs, &old->net, &old->inputs);
        kf_mlp_inherit(&state->slow, &state->inputs,
                       keeps_fast_weights(old) ? &old->slow : &old->net, &old->inputs);
    }
    return KF_OK;
}

static kf_status fit(kf_dual_state *state, bool first, const kf_fit_input *input, kf_random *random,
                     kf_arena *scratch, kf_job *job) {
    const kf_rows *rows = input->rows;
    double *chances = KF_NEW(scratch, double, rows->count);
    uint32_t *sample = KF_NEW(scratch, uint32_t, rows->count);
    kf_mlp_rows examples;
    KF_TRY(kf_mlp_rows_make(&state->inputs, state->regression ? &state->target : NULL, rows,
                            scratch, job->error, &examples));
    for (size_t i = 0; i < rows->count; i++)
        chances[i] = kf_weight(rows, i);
    kf_sample_evenly(chances, rows->count, random, sample, rows->count);

    kf_dual_settings settings = input->settings->dual;
    settings.epochs = epochs_for(&settings, rows->count, first);
    kf_mlp_training_set set = {state->kernels, &settings, &examples, state->regression, random};
    return kf_mlp_fit(&state->net, &state->slow, &set, sample, rows->count, job);
}

/* `old` is NULL for the first batch. */
static kf_status update(const void *old, const kf_fit_input *input, kf_arena *arena, kf_job *job,
                        const void **result, kf_outcome *outcome) {
    kf_random random = {input->seed};
    kf_dual_state *state;
    KF_TRY(new_state(input->shape, arena, job->error, &state));
    KF_TRY(grow_scalings(state, old, input, arena, job->error));
    KF_TRY(grow_weights(state, old, input, &random, &outcome->arena, job->error));
    KF_TRY(fit(state, !old, input, &random, &outcome->arena, job));

    bool keep = input->settings->dual.fast_weights == KF_FAST_WEIGHTS_KEEP;
    state->net = kf_mlp_copy(keep ? &state->net : &state->slow, arena);
    state->slow = keep ? kf_mlp_copy(&state->slow, arena) : (kf_mlp){0};
    outcome->action = KF_RETRAINED;
    *result = state;
    return kf_arena_check(arena, job->error);
}

static kf_status train(const kf_fit_input *input, kf_arena *arena, kf_job *job, const void **state,
                       kf_outcome *outcome) {
    if (input->valid)
        kf_notice(input->notices,
                  "The dual learner stops by its tolerances, not by validation rows.");
    return update(NULL, input, arena, job, state, outcome);
}

/* Scratch is the hidden layer, the scores and the signals. */
static size_t scratch_bytes(const void *opaque) {
    const kf_dual_state *state = opaque;
    return (state->net.layers.width + state->net.layers.outputs) * sizeof(float) +
           state->inputs.features * sizeof(kf_signal);
}

static void share_out(const float *scores, size_t classes, double *probabilities) {
    double total = 0;
    for (size_t k = 0; k < classes; k++) {
        probabilities[k] = 1 / (1 + exp(fmin(-scores[k], 700)));
        total += probabilities[k];
    }
    for (size_t k = 0; k < classes; k++)
        probabilities[k] /= total;
}

static double unscaled(const kf_scaling *target, float score) {
    return fmax(-DBL_MAX, fmin(DBL_MAX, target->center + target->spread * score));
}

static void predict(const void *opaque, const double *features, size_t count, void *scratch,
                    double *out) {
    const kf_dual_state *state = opaque;
    const kf_layers *layers = &state->net.layers;
    float *hidden = scratch, *scores = hidden + layers->width;
    kf_signal *x = (kf_signal *)(scores + layers->outputs);
    for (size_t i = 0; i < count; i++) {
        size_t signals = kf_mlp_signals(&state->inputs, features + i * state->inputs.features, x);
        state->kernels->forward(layers, x, signals, hidden, scores);
        if (state->regression)
            out[i] = unscaled(&state->target, scores[0]);
        else
            share_out(scores, layers->outputs, out + i * layers->outputs);
    }
}

static void save(const void *opaque, bool slim, kf_writer *out) {
    const kf_dual_state *state = opaque;
    kf_scaling_save(&state->target, out);
    kf_mlp_inputs_save(&state->inputs, out);
    kf_write_u32(out, (uint32_t)state->net.units);
    kf_mlp_save(&state->net, out);
    bool with_slow = keeps_fast_weights(state) && !slim;
    kf_write_u8(out, with_slow);
    if (with_slow)
        kf_mlp_save(&state->slow, out);
}

static kf_status load(kf_reader *in, const kf_shape *shape, kf_arena *arena, kf_error *error,
                      const void **result) {
    kf_dual_state *state;
    KF_TRY(new_state(shape, arena, error, &state));
    state->target = kf_scaling_load(in);
    state->inputs = kf_mlp_inputs_load(in, shape, arena);
    kf_expect(in, state->inputs.features == shape->features);
    size_t units = kf_read_count(in, sizeof(float)), outputs = kf_shape_outputs(shape);
    state->net = kf_mlp_load(in, state->inputs.units, units, outputs, arena);
    if (kf_read_u8(in))
        state->slow = kf_mlp_load(in, state->inputs.units, units, outputs, arena);
    *result = state;
    return kf_reader_check(in, arena, "network", error);
}

static kf_census census(const void *state) {
    (void)state;
    return (kf_census){.networks = 1};
}

const kf_learner kf_dual = {.name = "dual",
                            .train = train,
                            .update = update,
                            .scratch_bytes = scratch_bytes,
                            .predict = predict,
                            .save = save,
                            .load = load,
                            .census = census,
                            .graph = kf_dual_graph};
