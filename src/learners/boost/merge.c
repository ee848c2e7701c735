/* Merging models. Each rehearses its own past, so each is trusted where it has seen rows and counts
 * by their weight. New networks learn all the rehearsals, and the memories are joined. */
#include <math.h>

#include "learners/boost/rehearsal.h"
#include "learners/boost/state.h"

static void append_row(const kf_part *part, const kf_rehearsal *own, size_t row,
                       const kf_shape *shape, kf_rehearsal *all) {
    const kf_boost_state *state = part->state;
    double *cells = all->cells + all->count * shape->features;
    for (size_t j = 0; j < shape->features; j++)
        cells[j] = NAN;
    for (size_t j = 0; j < state->features; j++) {
        double value = own->cells[row * state->features + j];
        const uint32_t *category = part->map.category[j];
        cells[part->map.feature[j]] = category && value >= 0 ? category[(size_t)value] : value;
    }
    size_t outputs = state->ensemble.layout.outputs;
    for (size_t k = 0; k < outputs; k++)
        all->value[all->count * kf_shape_outputs(shape) +
                   (shape->classes ? part->map.class[k] : 0)] = own->value[row * outputs + k];
    all->weight[all->count++] = own->weight[row];
}

static kf_status join_rehearsals(kf_making *making, const kf_part *parts, const kf_rehearsal *own,
                                 size_t count, kf_error *error, kf_rehearsal *all) {
    const kf_shape *shape = making->lesson->shape;
    kf_arena *scratch = &making->scratch;
    size_t rows = 0;
    for (size_t p = 0; p < count; p++)
        rows += own[p].count;
    *all = (kf_rehearsal){0, kf_alloc(scratch, rows, shape->features * sizeof(double)),
                          KF_NEW(scratch, double, rows),
                          kf_alloc(scratch, rows, kf_shape_outputs(shape) * sizeof(double)),
                          KF_NEW(scratch, uint32_t, rows)};
    KF_TRY(kf_arena_check(scratch, error));
    for (size_t p = 0; p < count; p++) {
        all->rows_seen += own[p].rows_seen;
        for (size_t row = 0; row < own[p].count; row++) {
            all->kin[all->count] = (uint32_t)(own[p].kin[row] * count + p);
            append_row(&parts[p], &own[p], row, shape, all);
        }
    }
    return KF_OK;
}

static kf_status rehearse_parts(kf_making *making, const kf_part *parts, size_t count, kf_job *job,
                                kf_rehearsal *all) {
    const kf_lesson *lesson = making->lesson;
    kf_rehearsal *own = KF_NEW(&making->scratch, kf_rehearsal, count);
    KF_TRY(kf_arena_check(&making->scratch, job->error));
    for (size_t p = 0; p < count; p++) {
        const kf_boost_state *state = parts[p].state;
        if (kf_memory_bytes(&state->memory) == 0)
            return kf_fail(
                job->error, KF_UNSUPPORTED,
                "model %zu has no memory of its rows (memory_bytes=0), so it cannot be merged",
                p + 1);
        KF_TRY(kf_rehearse(&state->memory, &state->ensemble,
                           kf_rehearsal_size(&lesson->settings->boost, &state->memory),
                           state->ensemble.layout.outputs, kf_seed_for(lesson->seed, p),
                           &making->scratch, job, &own[p]));
    }
    return join_rehearsals(making, parts, own, count, job->error, all);
}

static kf_status join_memories(kf_making *making, const kf_part *parts, size_t count,
                               kf_error *error, kf_memory *joined) {
    const kf_memory **memories = KF_NEW(&making->scratch, const kf_memory *, count);
    kf_shape_map *maps = KF_NEW(&making->scratch, kf_shape_map, count);
    KF_TRY(kf_arena_check(&making->scratch, error));
    for (size_t p = 0; p < count; p++) {
        const kf_boost_state *state = parts[p].state;
        memories[p] = &state->memory;
        maps[p] = parts[p].map;
    }
    return kf_memory_join(memories, maps, count, making->lesson->shape, &making->scratch, error,
                          joined);
}

/* The geometric mean of the parts' bends, by their rows, and the jagged marks of all. */
static void join_styles(const kf_part *parts, size_t count, kf_style *style) {
    double rows = 0;
    style->bend = 1;
    for (size_t p = 0; p < count; p++) {
        const kf_boost_state *state = parts[p].state;
        rows += (double)state->memory.rows_seen;
        double share = (double)state->memory.rows_seen / rows;
        style->bend = pow(style->bend, 1 - share) * pow(state->style.bend, share);
        for (size_t j = 0; j < state->features; j++)
            style->jagged[parts[p].map.feature[j]] |= state->style.jagged[j];
    }
}

/* No real row is there to hold back, so the usual loss is that of the parts. */
static double usual_loss(const kf_part *parts, size_t count, const kf_loss *loss) {
    double mean = 0;
    double rows = 0;
    for (size_t p = 0; p < count; p++) {
        const kf_boost_state *state = parts[p].state;
        double ratio = fmin(state->ensemble.loss.scale / loss->scale, 1e30);
        double own = state->usual_loss * pow(ratio, loss->kind == KF_PINBALL   ? 1
                                                    : loss->kind == KF_TWEEDIE ? 2 - loss->parameter
                                                                               : 2);
        rows += (double)state->memory.rows_seen;
        mean += (own - mean) * (double)state->memory.rows_seen / rows;
    }
    return mean;
}

static kf_status merge(kf_making *making, const kf_part *parts, size_t count, kf_job *job) {
    kf_job building = kf_job_part(job, 0.05, 0.95);
    kf_job remembering = kf_job_part(job, 0.95, 1);
    kf_rehearsal rehearsal;
    kf_memory joined;
    KF_TRY(rehearse_parts(making, parts, count, job, &rehearsal));
    KF_TRY(join_memories(making, parts, count, job->error, &joined));
    join_styles(parts, count, &making->state->style);
    KF_TRY(kf_build(making, &rehearsal, &building));
    making->state->usual_loss = usual_loss(parts, count, &making->state->ensemble.loss);
    return kf_remember(making, &joined, &remembering);
}

kf_status kf_boost_merge(const kf_part *parts, size_t count, const kf_lesson *lesson,
                         kf_arena *arena, kf_job *job, const void **state) {
    kf_outcome unused = {0};
    kf_making making;
    kf_status status = kf_making_start(lesson, arena, &unused, job->error, &making);
    if (status == KF_OK)
        status = merge(&making, parts, count, job);
    kf_arena_free(&making.scratch);
    kf_arena_free(&unused.arena);
    *state = making.state;
    return status;
}
