#include "fast/learning.h"

#include <string.h>

#include "fast/newton.h"

/* A row counts as no more than so many ordinary ones, among about so many recent rows. */
static const double MOST_WEIGHT = 20, ROWS_WEIGHED = 10000;

kf_fast_learning kf_fast_learning_start(kf_fast_layer *layer, const kf_loss *loss,
                                        const kf_grid *grid, const float *base, double usual_loss,
                                        kf_arena *scratch) {
    return (kf_fast_learning){layer,
                              loss,
                              grid,
                              base,
                              kf_noise_of(loss, usual_loss),
                              KF_NEW(scratch, uint32_t, layer->index.features),
                              kf_additive_row_new(layer->index.features, scratch),
                              KF_NEW(scratch, double, layer->index.features),
                              KF_NEW(scratch, float, layer->index.features),
                              KF_NEW(scratch, float, layer->outputs),
                              KF_NEW(scratch, float, layer->outputs),
                              kf_alloc(scratch, KF_BLEND_TERMS, layer->outputs * sizeof(float)),
                              kf_additive_level_noise(&layer->additive, loss, base)};
}

void kf_fast_weigh(kf_fast_layer *layer, const kf_rows *rows) {
    for (size_t i = 0; i < rows->count; i++) {
        layer->rows_weighed = fmin(layer->rows_weighed + 1, ROWS_WEIGHED);
        double weight = kf_weight(rows, i);
        layer->mean_weight += (weight - layer->mean_weight) / layer->rows_weighed;
    }
}

static float weight_of(const kf_fast_learning *work, const kf_rows *rows, size_t row) {
    return (float)fmin(kf_weight(rows, row) / work->layer->mean_weight, MOST_WEIGHT);
}

static kf_filter_row row_for(const kf_fast_layer *layer, const kf_scored_rows *block, size_t i,
                             float *input, uint32_t *slot) {
    const float widest = 100;
    input[0] = 1;
    for (size_t unit = 0; unit < KF_FAST_UNITS; unit++) {
        float value =
            (block->hidden[i * KF_FAST_UNITS + unit] - layer->centre[unit]) * layer->scale;
        input[1 + unit] = fabsf(value) < widest ? value : 0;
    }
    kf_filter_row row = {input, slot};
    for (size_t j = 0; j < layer->index.features; j++) {
        slot[row.slots] =
            kf_offset_slot(&layer->index, j, block->cells[i * block->rows->features + j]);
        row.slots += slot[row.slots] != KF_NO_OFFSET;
    }
    return row;
}

/* What each term of `old` would add to the networks' scores for a row. */
static void propose(kf_fast_learning *work, const kf_fast_layer *old, const kf_scored_rows *block,
                    size_t i) {
    size_t outputs = old->outputs;
    const float *scores = block->scores + i * outputs;
    float *slope_term = work->proposal + KF_SLOPE_TERM * outputs;
    float *additive_term = work->proposal + KF_ADDITIVE_TERM * outputs;
    memset(work->proposal, 0, KF_FILTERS * outputs * sizeof *work->proposal);
    if (old->has_filters) {
        float input[KF_FAST_INPUTS];
        kf_filter_row row = row_for(old, block, i, input, work->slot);
        for (size_t f = 0; f < KF_FILTERS; f++)
            kf_filter_predict(&old->filter[f], row, work->proposal + f * outputs);
    }
    kf_additive_read(&old->additive, work->grid, block->cells + i * block->rows->features,
                     block->positions + i * work->grid->features, &work->additive_row);
    kf_additive_predict(&old->additive, &work->additive_row, additive_term);
    for (size_t k = 0; k < outputs; k++) {
        slope_term[k] = scores[k] - work->base[k];
        additive_term[k] -= scores[k] + work->level_noise;
    }
}

/* The Hessian of log loss is the covariance of the terms under the probabilities. A confident
 * mistake has a steep gradient and next to no curvature, so a Newton step would overshoot. The
 * squared gradient has the same mean and is large just there, so half of each is taken. */
static void add_class_evidence(kf_fast_learning *work, size_t class, double weight) {
    size_t outputs = work->layer->outputs;
    const float *proposal = work->proposal;
    double own[KF_BLEND_TERMS] = {0};
    for (size_t a = 0; a < KF_BLEND_TERMS; a++)
        for (size_t k = 0; k < outputs; k++)
            own[a] += work->descent[k] * proposal[a * outputs + k];
    kf_blend_add(&work->layer->blend, own, weight, weight / 2);
    for (size_t k = 0; k < outputs; k++) {
        double centred[KF_BLEND_TERMS];
        for (size_t a = 0; a < KF_BLEND_TERMS; a++)
            centred[a] = own[a] + proposal[a * outputs + k] - proposal[a * outputs + class];
        double probability = (double)(k == class) - work->descent[k];
        kf_blend_add(&work->layer->blend, centred, 0, weight * probability / 2);
    }
}

/* Tells the blend of the proposals for a row, to which the networks gave `scores`. */
static void add_evidence(kf_fast_learning *work, const kf_rows *rows, size_t row,
                         const float *scores) {
    kf_blend *blend = &work->layer->blend;
    size_t outputs = work->layer->outputs;
    if (!kf_scores_are_sound(work->proposal, KF_BLEND_TERMS * outputs))
        return;
    for (size_t k = 0; k < outputs; k++) {
        work->scores[k] = scores[k];
        for (size_t a = 0; a < KF_BLEND_TERMS; a++)
            work->scores[k] += (float)blend->weight[a] * work->proposal[a * outputs + k];
    }
    float weight = weight_of(work, rows, row);
    double target = kf_target(rows, row);
    float curvature = kf_newton_terms(work->loss, work->noise, work->scores, target, work->descent);
    if (work->loss->kind == KF_SOFTMAX) {
        add_class_evidence(work, (size_t)target, weight);
        return;
    }
    double term[KF_BLEND_TERMS];
    for (size_t a = 0; a < KF_BLEND_TERMS; a++)
        term[a] = work->proposal[a];
    kf_blend_add(blend, term, weight * *work->descent, weight * curvature);
}

void kf_fast_validate(kf_fast_learning *work, const kf_fast_layer *old,
                      const kf_scored_rows *block) {
    for (size_t i = 0; i < block->count; i++) {
        propose(work, old, block, i);
        add_evidence(work, block->rows, block->first + i, block->scores + i * old->outputs);
    }
}

void kf_fast_compare(kf_fast_learning *work, const kf_rows *rows, size_t row, const float *networks,
                     const float *additive) {
    size_t outputs = work->layer->outputs;
    if (work->loss->kind == KF_SOFTMAX && kf_target(rows, row) == KF_UNSEEN)
        return;
    memset(work->proposal, 0, KF_BLEND_TERMS * outputs * sizeof *work->proposal);
    for (size_t k = 0; k < outputs; k++)
        work->proposal[KF_ADDITIVE_TERM * outputs + k] = additive[k] - networks[k];
    add_evidence(work, rows, row, networks);
}

/* `wanted` is NULL to learn the row's target. */
static void learn_row(kf_fast_learning *work, kf_filter *filter, kf_filter_row row,
                      const kf_scored_rows *block, size_t i, const float *wanted) {
    size_t outputs = filter->outputs;
    double target = kf_target(block->rows, block->first + i);
    kf_filter_predict(filter, row, work->scores);
    for (size_t k = 0; k < outputs; k++)
        work->scores[k] += block->scores[i * outputs + k];
    if (!kf_scores_are_sound(work->scores, outputs) ||
        (wanted && !kf_scores_are_sound(wanted, outputs)))
        return;
    float curvature = kf_newton_terms(work->loss, work->noise, wanted ? wanted : work->scores,
                                      target, work->descent);
    for (size_t k = 0; wanted && k < outputs; k++)
        work->descent[k] = curvature * (wanted[k] - work->scores[k]);
    float weight = weight_of(work, block->rows, block->first + i) *
                   kf_variance_unit(work->loss, work->noise) / (float)work->noise;
    for (size_t k = 0; k < outputs; k++)
        work->descent[k] *= weight;
    kf_filter_learn(filter, row, work->descent, weight * curvature, kf_longest_step(work->loss));
}

static void learn_block(kf_fast_learning *work, kf_filter_set set, const kf_scored_rows *block,
                        const float *wanted) {
    kf_fast_layer *layer = work->layer;
    for (size_t i = 0; i < block->count; i++) {
        float input[KF_FAST_INPUTS];
        kf_filter_row row = row_for(layer, block, i, input, work->slot);
        for (kf_filter *filter = layer->filter; filter < layer->filter + KF_FILTERS; filter++) {
            if (!kf_filter_is_in(filter, set))
                continue;
            if (i == 0)
                kf_filter_age(filter, block->count);
            learn_row(work, filter, row, block, i, wanted ? wanted + i * layer->outputs : NULL);
        }
    }
}

void kf_fast_learn(kf_fast_learning *work, kf_filter_set set, const kf_scored_rows *block) {
    learn_block(work, set, block, NULL);
}

void kf_fast_read_additive(kf_fast_learning *work, const kf_rows *rows, size_t row) {
    kf_rows_gather(rows, row, 1, work->cells);
    kf_grid_encode(work->grid, work->cells, 1, rows->features, work->positions);
    kf_additive_read(&work->layer->additive, work->grid, work->cells, work->positions,
                     &work->additive_row);
}

void kf_fast_learn_additive(kf_fast_learning *work, const kf_rows *rows, size_t row) {
    kf_fast_read_additive(work, rows, row);
    kf_additive_learn(&work->layer->additive, work->loss, &work->additive_row, kf_target(rows, row),
                      weight_of(work, rows, row), work->proposal);
}

void kf_fast_learn_scores(kf_fast_learning *work, const kf_scored_rows *block,
                          const float *wanted) {
    learn_block(work, KF_LEVEL_FILTERS, block, wanted);
}
