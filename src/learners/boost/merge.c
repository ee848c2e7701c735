/* Merging models. Each rehearses its own past, so each is trusted where it has seen rows and counts
 * by their weight. New networks learn all the rehearsals, and the memories are joined. */
#include <math.h>

#include "head/handover.h"
#include "learners/boost/link.h"
#include "learners/boost/online.h"
#include "learners/boost/update/rehearsal.h"
#include "settings/constants.h"

static void append_row(const kf_part *part, const kf_rehearsal *own, size_t row,
                       const kf_shape *shape, kf_rehearsal *all) {
    const kf_boost_state *state = part->state;
    double *cells = all->cells + all->count * shape->features;
    for (size_t j = 0; j < shape->features; j++)
        cells[j] = kf_value_before(&shape->feature[j]);
    for (size_t j = 0; j < state->features; j++) {
        double value = own->cells[row * state->features + j];
        const uint32_t *category = part->map.category[j];
        cells[part->map.feature[j]] = category && value >= 0 ? category[(size_t)value] : value;
    }
    size_t outputs = state->ensemble.layout.outputs;
    for (size_t k = 0; k < outputs; k++)
        all->value[all->count * kf_shape_outputs(shape) +
                   (shape->classes ? part->map.class[k] : 0)] = own->value[row * outputs + k];
    all->taught[all->count] = own->taught[row];
    all->weight[all->count++] = own->weight[row];
}

static kf_status join_rehearsals(kf_fit_context *context, const kf_part *parts,
                                 const kf_rehearsal *own, size_t count, kf_error *error,
                                 kf_rehearsal *all) {
    const kf_shape *shape = context->input->shape;
    kf_arena *scratch = &context->scratch;
    size_t rows = 0;
    for (size_t p = 0; p < count; p++)
        rows += own[p].count;
    *all = (kf_rehearsal){0,
                          kf_alloc(scratch, rows, shape->features * sizeof(double)),
                          KF_NEW(scratch, double, rows),
                          kf_alloc(scratch, rows, kf_shape_outputs(shape) * sizeof(double)),
                          KF_NEW(scratch, uint32_t, rows),
                          .cluster = KF_NEW(scratch, uint32_t, rows),
                          .taught = KF_NEW(scratch, double, rows)};
    KF_TRY(kf_arena_check(scratch, error));
    uint32_t clusters_before = 0;
    for (size_t p = 0; p < count; p++) {
        all->rows_seen += own[p].rows_seen;
        for (size_t row = 0; row < own[p].count; row++) {
            uint32_t cluster = own[p].cluster[row];
            all->cluster[all->count] =
                cluster == KF_NO_CLUSTER ? cluster : clusters_before + cluster;
            all->group[all->count] = (uint32_t)(own[p].group[row] * count + p);
            append_row(&parts[p], &own[p], row, shape, all);
        }
        clusters_before +=
            (uint32_t)((const kf_boost_state *)parts[p].state)->memory.clusters.count;
    }
    return KF_OK;
}

static kf_status rehearse_parts(kf_fit_context *context, const kf_part *parts, size_t count,
                                kf_job *job, kf_rehearsal *all) {
    const kf_fit_input *input = context->input;
    kf_rehearsal *own = KF_NEW(&context->scratch, kf_rehearsal, count);
    KF_TRY(kf_arena_check(&context->scratch, job->error));
    for (size_t p = 0; p < count; p++) {
        const kf_boost_state *state = parts[p].state;
        if (kf_memory_bytes(&state->memory) == 0)
            return kf_fail(
                job->error, KF_UNSUPPORTED,
                "model %zu has no memory of its rows (memory_bytes=0), so it cannot be merged",
                p + 1);
        kf_rehearsal_plan plan = {.count =
                                      kf_rehearsal_size(&input->settings->boost, &state->memory, 0),
                                  .outputs = state->ensemble.layout.outputs,
                                  .seed = kf_seed_for(input->seed, p),
                                  .weight = 1,
                                  .residual_share = 1,
                                  .head = state->head,
                                  .variant_share = kf_constants.variant_share};
        KF_TRY(
            kf_rehearse(&state->memory, &state->ensemble, plan, &context->scratch, job, &own[p]));
    }
    return join_rehearsals(context, parts, own, count, job->error, all);
}

static kf_status join_memories(kf_fit_context *context, const kf_part *parts, size_t count,
                               kf_error *error, kf_memory *joined) {
    const kf_memory **memories = KF_NEW(&context->scratch, const kf_memory *, count);
    kf_shape_map *maps = KF_NEW(&context->scratch, kf_shape_map, count);
    KF_TRY(kf_arena_check(&context->scratch, error));
    for (size_t p = 0; p < count; p++) {
        const kf_boost_state *state = parts[p].state;
        memories[p] = &state->memory;
        maps[p] = parts[p].map;
    }
    return kf_memory_join(memories, maps, count, context->input->shape, &context->scratch, error,
                          joined);
}

/* The geometric mean of the parts' spline rates, by their rows, and the jagged marks of all. */
static void join_tuned(const kf_part *parts, size_t count, kf_tuned *tuned) {
    double rows = 0;
    tuned->spline_rate = 1;
    for (size_t p = 0; p < count; p++) {
        const kf_boost_state *state = parts[p].state;
        rows += (double)state->memory.rows_seen;
        double share = (double)state->memory.rows_seen / rows;
        tuned->spline_rate =
            pow(tuned->spline_rate, 1 - share) * pow(state->tuned.spline_rate, share);
        for (size_t j = 0; j < state->features; j++)
            tuned->jagged[parts[p].map.feature[j]] |= state->tuned.jagged[j];
    }
}

/* The link with which most rows were learned. */
static bool takes_log_link(const kf_part *parts, size_t count, const kf_boost_settings *settings,
                           const kf_rehearsal *all) {
    double majority = 0;
    for (size_t p = 0; p < count; p++) {
        const kf_boost_state *state = parts[p].state;
        majority += (kf_chose_log_link(settings, &state->ensemble) ? 1 : -1) *
                    (double)state->memory.rows_seen;
    }
    return majority >= 0 && !kf_rules_out_log_link(&(kf_rows){all->count, .target = all->value});
}

/* No real row is there to hold back, so the usual loss is that of the parts. */
static double usual_loss(const kf_part *parts, size_t count, const kf_loss *loss) {
    double mean = 0;
    double rows = 0;
    for (size_t p = 0; p < count; p++) {
        const kf_boost_state *state = parts[p].state;
        if (state->ensemble.loss.kind != loss->kind)
            continue;
        double own = state->usual_loss * kf_loss_ratio(&state->ensemble.loss, loss);
        rows += (double)state->memory.rows_seen;
        mean += (own - mean) * (double)state->memory.rows_seen / rows;
    }
    return mean;
}

/* Of the heads only the levels of wide columns are joined. The rest is in the rehearsed rows. */
static kf_status join_heads(kf_fit_context *context, const kf_part *parts, size_t count,
                            kf_error *error) {
    const kf_boost_settings *settings = &context->input->settings->boost;
    const kf_boost_state *like = parts->state;
    for (size_t p = 1;
         p < count && kf_chose_log_link(settings, &like->ensemble) != context->log_link; p++)
        like = parts[p].state;
    kf_basis basis = {like->ensemble.loss};
    basis.loss.outputs = kf_shape_outputs(context->input->shape);
    context->head = kf_head_new(context->input->shape, basis, context->head_arena);
    for (size_t p = 0; context->head && p < count; p++)
        kf_head_absorb(context->head, ((const kf_boost_state *)parts[p].state)->head,
                       &parts[p].map);
    return kf_arena_check(context->head_arena, error);
}

static kf_status merge(kf_fit_context *context, const kf_part *parts, size_t count, kf_job *job) {
    kf_job building = kf_job_part(job, 0.05, 0.95);
    kf_job remembering = kf_job_part(job, 0.95, 1);
    kf_rehearsal rehearsal;
    kf_memory joined;
    KF_TRY(rehearse_parts(context, parts, count, job, &rehearsal));
    KF_TRY(join_memories(context, parts, count, job->error, &joined));
    join_tuned(parts, count, &context->state->tuned);
    context->log_link = takes_log_link(parts, count, &context->input->settings->boost, &rehearsal);
    KF_TRY(join_heads(context, parts, count, job->error));
    KF_TRY(kf_build(context, &rehearsal, NULL, &building));
    kf_boost_state *state = context->state;
    state->usual_loss = usual_loss(parts, count, &state->ensemble.loss);
    state->head = context->head;
    kf_head_rebase(context->head, kf_basis_of(&state->ensemble));
    KF_TRY(kf_settle_new_head(context, false, job));
    return kf_remember(context, &joined, &rehearsal, &remembering);
}

kf_status kf_boost_merge(const kf_part *parts, size_t count, const kf_fit_input *input,
                         kf_arena *arena, kf_job *job, const void **state) {
    kf_outcome unused = {0};
    kf_fit_context context;
    kf_status status = kf_fit_context_start(input, arena, &unused, job->error, &context);
    if (status == KF_OK)
        status = merge(&context, parts, count, job);
    kf_arena_free(&context.scratch);
    kf_arena_free(&unused.arena);
    *state = context.state;
    return status;
}
