/* The `boost` learner behind the interface of all learners. */
#include "learners/boost/state.h"

static size_t scratch_bytes(const void *opaque) {
    const kf_boost_state *state = opaque;
    return kf_ensemble_scratch_bytes(&state->ensemble);
}

static void predict(const void *opaque, const double *features, size_t count, void *scratch,
                    double *out) {
    const kf_boost_state *state = opaque;
    kf_ensemble_predict(&state->ensemble, &state->correction, features, count, state->features,
                        scratch, out);
}

static void save(const void *opaque, bool slim, kf_writer *out) {
    const kf_boost_state *state = opaque;
    kf_ensemble_save(&state->ensemble, out);
    kf_write_f64(out, state->tuned.spline_rate);
    kf_write_f64(out, state->tuned.stop_fraction);
    for (size_t j = 0; j < state->features; j++)
        kf_write_u8(out, state->tuned.jagged[j]);
    kf_write_f64(out, state->usual_loss);
    kf_write_f64(out, state->renewal);
    kf_memory_save(slim ? &(kf_memory){0} : &state->memory, out);
    kf_write_f64(out, state->put_off);
    kf_correction_save(&state->correction, out);
    kf_fast_layer_save(slim ? NULL : state->fast_layer, out);
    kf_pending_save(slim ? &(kf_pending){0} : &state->pending, out);
}

static kf_status load_slow_part(kf_reader *in, const kf_shape *shape, kf_error *error,
                                kf_boost_state *state) {
    kf_arena *arena = kf_shared_arena_get(state->slow_arena);
    bool *jagged = KF_NEW(arena, bool, shape->features);
    KF_TRY(kf_arena_check(arena, error));
    KF_TRY(kf_ensemble_load(in, shape, arena, error, &state->ensemble));
    state->features = shape->features;
    state->tuned.spline_rate = kf_read_f64(in);
    state->tuned.stop_fraction = kf_read_f64(in);
    state->tuned.jagged = jagged;
    for (size_t j = 0; j < shape->features; j++)
        jagged[j] = kf_read_u8(in);
    state->usual_loss = kf_read_f64(in);
    state->renewal = kf_read_f64(in);
    kf_expect(in, state->tuned.spline_rate >= 0 && state->tuned.stop_fraction >= 0.01 &&
                      state->tuned.stop_fraction <= 1);
    KF_TRY(kf_reader_check(in, arena, "style", error));
    return kf_memory_load(in, shape, arena, error, &state->memory);
}

static kf_status load(kf_reader *in, const kf_shape *shape, kf_arena *arena, kf_error *error,
                      const void **opaque) {
    kf_boost_state *state = KF_NEW(arena, kf_boost_state, 1);
    kf_shared_arena *shared = kf_shared_arena_new(arena);
    KF_TRY(kf_arena_check(arena, error));
    *opaque = state;
    state->slow_arena = shared;
    KF_TRY(load_slow_part(in, shape, error, state));
    if (in->version == 1)
        return KF_OK;
    state->put_off = kf_read_f64(in);
    kf_expect(in, state->put_off >= 0 && state->put_off <= 1);
    state->correction = kf_correction_load(in, shape, &state->ensemble.layout.grid, arena);
    state->fast_layer = kf_fast_layer_load(in, shape, arena);
    KF_TRY(kf_reader_check(in, arena, "fast layer", error));
    state->pending = kf_pending_load(in, shape, arena);
    return kf_reader_check(in, arena, "pending rows", error);
}

static kf_census census(const void *opaque) {
    const kf_boost_state *state = opaque;
    return (kf_census){state->ensemble.chains * state->ensemble.rounds,
                       kf_memory_bytes(&state->memory), state->pending.count};
}

static const void *without_fast_layer(const void *opaque, kf_arena *arena) {
    kf_boost_state *state = kf_copy(arena, opaque, 1, sizeof *state);
    if (state)
        state->correction = (kf_correction){0};
    return state;
}

static kf_status recall(const void *opaque, size_t count, uint64_t seed, kf_arena *arena,
                        kf_error *error, kf_rows *rows) {
    const kf_boost_state *state = opaque;
    double *cells = kf_alloc(arena, count, state->features * sizeof *cells);
    KF_TRY(kf_arena_check(arena, error));
    count = kf_memory_sample(&state->memory, &state->ensemble.layout.grid, count, seed, cells);
    *rows = kf_rows_of_matrix(cells, count, state->features, arena);
    return kf_arena_check(arena, error);
}

const kf_learner kf_boost = {.name = "boost",
                             .holds_back = true,
                             .train = kf_boost_train,
                             .update = kf_boost_update,
                             .scratch_bytes = scratch_bytes,
                             .predict = predict,
                             .save = save,
                             .load = load,
                             .census = census,
                             .graph = kf_boost_graph,
                             .without_fast_layer = without_fast_layer,
                             .merge = kf_boost_merge,
                             .recall = recall};
