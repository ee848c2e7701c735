#include "learners/boost/fit/offsets.h"

#include <string.h>

#include "learners/boost/fit/effects_fit.h"
#include "learners/boost/fit/scaling.h"

static void fill_with_base(const kf_training_set *set) {
    size_t outputs = set->loss.outputs;
    for (size_t row = 0; row < set->examples.count; row++)
        memcpy(set->offsets + row * outputs, set->base, outputs * sizeof *set->base);
}

static void add_to_valid(const kf_training_set *set, const kf_effects *effects) {
    if (set->valid)
        kf_effects_add_all(effects, set->valid, set->offsets + set->rows.count * set->loss.outputs);
}

kf_status kf_inherit_effects(const kf_predecessor *predecessors, size_t count, bool rebuilds,
                             kf_arena *arena, kf_error *error, kf_training_set *set) {
    const kf_effects *old = rebuilds ? NULL : &predecessors->ensemble->effects;
    set->effects = kf_effects_new(set->shape, &set->grid, old, arena);
    if (set->effects.features == 0)
        return kf_arena_check(arena, error);
    set->offsets = kf_alloc(arena, set->examples.count, set->loss.outputs * sizeof(float));
    KF_TRY(kf_arena_check(arena, error));
    for (const kf_predecessor *each = predecessors; count-- > 0; each++) {
        const kf_ensemble *ensemble = each->ensemble;
        kf_effects_source source = {&ensemble->effects, &ensemble->layout.grid, each->map,
                                    kf_score_ratio(&ensemble->loss, &set->loss), each->kept};
        if (kf_carries_over(source.ratio))
            kf_effects_absorb(&set->effects, source, rebuilds ? &set->grid : NULL);
    }
    fill_with_base(set);
    kf_effects_add_all(&set->effects, &set->rows, set->offsets);
    add_to_valid(set, &set->effects);
    return KF_OK;
}

static kf_status score_without_effects(const kf_ensemble *ensemble, const kf_rows *rows,
                                       kf_arena *scratch, kf_job *job, float **scores) {
    size_t outputs = ensemble->layout.outputs;
    kf_ensemble networks = *ensemble;
    networks.effects = (kf_effects){0};
    double *predicted = kf_alloc(scratch, rows->count, outputs * sizeof *predicted);
    *scores = kf_alloc(scratch, rows->count, outputs * sizeof **scores);
    KF_TRY(kf_arena_check(scratch, job->error));
    KF_TRY(kf_ensemble_predict_all(&networks, NULL, rows, job, predicted));
    for (size_t at = 0; at < rows->count * outputs; at += outputs)
        kf_loss_scores(&ensemble->loss, predicted + at, *scores + at);
    return KF_OK;
}

static void add_offsets_to_held_back(const kf_boosting *boosting, float sign) {
    size_t outputs = boosting->layout.outputs;
    for (size_t index = 0; index < boosting->params.chains; index++) {
        const kf_chain *chain = &boosting->chain[index];
        for (size_t i = 0; i < chain->valid.count; i++)
            for (size_t k = 0; k < outputs; k++)
                chain->best_scores[i * outputs + k] +=
                    sign * boosting->set->offsets[chain->valid.row[i] * outputs + k];
    }
}

static kf_status learn_set(const kf_boosting *boosting, kf_arena *scratch, kf_job *job,
                           kf_ensemble *ensemble) {
    const kf_training_set *set = boosting->set;
    kf_effects_problem problem = {
        &set->rows, set->rehearsed, set->labels.soft_labels,
        &set->loss, &set->grid,     boosting->valid_curve[boosting->best_rounds]};
    KF_TRY(score_without_effects(ensemble, &set->rows, scratch, job, &problem.scores));
    add_offsets_to_held_back(boosting, -1);
    fill_with_base(set);
    KF_TRY(kf_effects_fit(&problem, job, &ensemble->effects, set->offsets));
    add_to_valid(set, &ensemble->effects);
    add_offsets_to_held_back(boosting, 1);
    return KF_OK;
}

kf_status kf_learn_effects(const kf_boosting *boosting, kf_arena *arena, kf_job *job,
                           kf_ensemble *ensemble) {
    if (boosting->set->effects.features == 0)
        return KF_OK;
    ensemble->effects = kf_effects_copy(&boosting->set->effects, arena);
    KF_TRY(kf_arena_check(arena, job->error));
    kf_arena scratch = {0};
    kf_status status = learn_set(boosting, &scratch, job, ensemble);
    kf_arena_free(&scratch);
    return status;
}

kf_status kf_learn_effects_alone(const kf_fit_input *input, double usual_loss, double kept,
                                 kf_arena *arena, kf_job *job, kf_ensemble *ensemble) {
    const kf_grid *grid = &ensemble->layout.grid;
    kf_effects old = ensemble->effects;
    ensemble->effects = kf_effects_new(input->shape, grid, &old, arena);
    if (ensemble->effects.features == 0)
        return kf_arena_check(arena, job->error);
    kf_effects_absorb(&ensemble->effects, (kf_effects_source){&old, grid, NULL, 1, kept}, NULL);
    kf_arena scratch = {0};
    kf_effects_problem problem = {input->rows, 0, NULL, &ensemble->loss, grid, usual_loss};
    kf_status status = score_without_effects(ensemble, input->rows, &scratch, job, &problem.scores);
    if (status == KF_OK)
        status = kf_effects_fit(&problem, job, &ensemble->effects, NULL);
    kf_arena_free(&scratch);
    return status;
}
