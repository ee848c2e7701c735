/* The `boost` learner behind the interface of all learners. */
#include "head/file.h"
#include "learners/boost/state.h"

static size_t scratch_bytes(const void *opaque) {
    const kf_boost_state *state = opaque;
    return kf_ensemble_scratch_bytes(&state->ensemble, state->features);
}

static void predict(const void *opaque, const double *features, size_t count, void *scratch,
                    double *out) {
    const kf_boost_state *state = opaque;
    kf_ensemble_predict(&state->ensemble, state->head, features, count, state->features, scratch,
                        out);
}

static kf_status score(const void *opaque, const kf_rows *rows, kf_arena *arena, kf_job *job,
                       double *out, const void **kept) {
    const kf_boost_state *state = opaque;
    const kf_loss *loss = &state->ensemble.loss;
    kf_scored_rows *scored = KF_NEW(arena, kf_scored_rows, 1);
    kf_head_row row = kf_head_row_new(rows->features, loss->outputs, arena);
    KF_TRY(kf_arena_check(arena, job->error));
    KF_TRY(kf_ensemble_score(&state->ensemble, rows, NULL, arena, job, scored));
    *kept = scored;
    kf_rows first = *rows; /* those whose hidden units were not kept */
    first.count = scored->first_hidden;
    if (first.count > 0)
        KF_TRY(kf_ensemble_predict_all(&state->ensemble, state->head, &first, job, out));
    for (size_t i = first.count; i < rows->count; i++) {
        kf_head_read_scored(state->head, scored, i, &row);
        kf_loss_predict(loss, row.scores, out + i * loss->outputs);
    }
    return KF_OK;
}

static double uncertainty(const void *opaque, const double *features, double prediction) {
    const kf_boost_state *state = opaque;
    return kf_prediction_deviation(&state->ensemble.loss, prediction,
                                   sqrt(kf_head_uncertainty(state->head, features)));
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
    kf_head_save(state->head, slim, out);
    kf_pending_save(slim ? &(kf_pending){0} : &state->pending, out);
}

static kf_status load_slow_part(kf_reader *in, const kf_shape *shape, kf_error *error,
                                kf_boost_state *state) {
    kf_arena *arena = kf_shared_arena_get(state->slow_arena);
    bool *jagged = KF_NEW(arena, bool, shape->features);
    KF_TRY(kf_arena_check(arena, error));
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
    KF_TRY(kf_ensemble_load(in, shape, kf_shared_arena_get(shared), error, &state->ensemble));
    kf_head *head = kf_head_new(shape, kf_basis_of(&state->ensemble), arena);
    KF_TRY(kf_arena_check(arena, error));
    state->head = head;
    if (in->version == 2)
        kf_head_load_effects(in, head);
    KF_TRY(load_slow_part(in, shape, error, state));
    head->noise = kf_noise_of(&state->ensemble.loss, state->usual_loss);
    if (in->version == 1)
        return KF_OK;
    state->put_off = kf_read_f64(in);
    kf_expect(in, state->put_off >= 0 && state->put_off <= 1);
    if (in->version == 2)
        kf_head_load_fast_layer(in, shape, head);
    else
        kf_head_load(in, head);
    KF_TRY(kf_reader_check(in, arena, "head", error));
    state->pending = kf_pending_load(in, shape, arena);
    return kf_reader_check(in, arena, "pending rows", error);
}

static kf_census census(const void *opaque) {
    const kf_boost_state *state = opaque;
    return (kf_census){state->ensemble.chains * state->ensemble.rounds,
                       kf_memory_bytes(&state->memory), state->pending.count,
                       state->ensemble.loss.kind == KF_TWEEDIE, state->head->mean_weight};
}

static const void *without_fast_layer(const void *opaque, kf_arena *arena) {
    kf_boost_state *state = kf_copy(arena, opaque, 1, sizeof *state);
    kf_head *levels = KF_NEW(arena, kf_head, 1);
    if (!state || !levels)
        return NULL;
    *levels = kf_head_levels(state->head);
    state->head = levels;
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
                             .train = kf_boost_train,
                             .update = kf_boost_update,
                             .scratch_bytes = scratch_bytes,
                             .predict = predict,
                             .save = save,
                             .load = load,
                             .census = census,
                             .graph = kf_boost_graph,
                             .score = score,
                             .uncertainty = uncertainty,
                             .without_fast_layer = without_fast_layer,
                             .merge = kf_boost_merge,
                             .recall = recall};
