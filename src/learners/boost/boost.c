/* The `boost` learner behind the interface of all learners. */
#include "learners/boost/state.h"

static size_t scratch_bytes(const void *opaque) {
    const kf_boost_state *state = opaque;
    return kf_ensemble_scratch_bytes(&state->ensemble);
}

static void predict(const void *opaque, const double *features, size_t count, void *scratch,
                    double *out) {
    const kf_boost_state *state = opaque;
    kf_ensemble_predict(&state->ensemble, features, count, state->features, scratch, out);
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
}

static kf_status load(kf_reader *in, const kf_shape *shape, kf_arena *arena, kf_error *error,
                      const void **opaque) {
    kf_boost_state *state = KF_NEW(arena, kf_boost_state, 1);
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
    *opaque = state;
    return kf_memory_load(in, shape, arena, error, &state->memory);
}

static kf_census census(const void *opaque) {
    const kf_boost_state *state = opaque;
    return (kf_census){state->ensemble.chains * state->ensemble.rounds,
                       kf_memory_bytes(&state->memory)};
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
                             .needs_old_predictions = true,
                             .train = kf_boost_train,
                             .update = kf_boost_update,
                             .scratch_bytes = scratch_bytes,
                             .predict = predict,
                             .save = save,
                             .load = load,
                             .census = census,
                             .graph = kf_boost_graph,
                             .merge = kf_boost_merge,
                             .recall = recall};
