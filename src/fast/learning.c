#include "fast/learning.h"

#include "fast/newton.h"

/* A row counts as no more than so many ordinary ones, among about so many recent rows. */
static const double MOST_WEIGHT = 20, ROWS_WEIGHED = 10000;

kf_fast_learning kf_fast_learning_start(kf_fast_layer *layer, const kf_loss *loss,
                                        const float *base, double usual_loss, kf_arena *scratch) {
    return (kf_fast_learning){layer,
                              loss,
                              base,
                              kf_noise_of(loss, usual_loss),
                              KF_NEW(scratch, uint32_t, layer->index.features),
                              KF_NEW(scratch, float, layer->outputs),
                              KF_NEW(scratch, float, layer->outputs),
                              kf_alloc(scratch, KF_BLEND_TERMS, layer->outputs * sizeof(float))};
}

void kf_fast_weigh(kf_fast_layer *layer, const kf_rows *rows) {
    for (size_t i = 0; i < rows->count; i++) {
        layer->rows_weighed = fmin(layer->rows_weighed + 1, ROWS_WEIGHED);
        double weight = kf_weight(rows, i);
        layer->mean_weight += (weight - layer->mean_weight) / layer->rows_weighed;
    }
}

static float weight_of(const kf_fast_learning *work, const kf_scored_rows *block, size_t i) {
    return (float)fmin(kf_weight(block->rows, block->first + i) / work->layer->mean_weight,
                       MOST_WEIGHT);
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

static bool is_finite(const float *scores, size_t outputs) {
    bool finite = true;
    for (size_t k = 0; k < outputs; k++)
        finite &= fabsf(scores[k]) < 1e15F;
    return finite;
}

/* Scores that all rise alike leave the probabilities as they were, so that part of a term must not
 * count. */
static void remove_mean(float *values, size_t count) {
    float mean = 0;
    for (size_t k = 0; k < count; k++)
        mean += values[k] / (float)count;
    for (size_t k = 0; k < count; k++)
        values[k] -= mean;
}

/* A confident mistake has a steep gradient and next to no curvature, so a Newton step would
 * overshoot. The squared gradient is large just there. */
static float cautious_curvature(float curvature, const float *descent, size_t classes) {
    float squares = 0;
    for (size_t k = 0; k < classes; k++)
        squares += descent[k] * descent[k];
    return fmaxf(curvature, squares);
}

void kf_fast_validate(kf_fast_learning *work, const kf_fast_layer *old,
                      const kf_scored_rows *block) {
    kf_blend *blend = &work->layer->blend;
    size_t outputs = old->outputs;
    float *slope_term = work->proposal + KF_SLOPE_TERM * outputs;
    for (size_t i = 0; i < block->count; i++) {
        const float *scores = block->scores + i * outputs;
        float input[KF_FAST_INPUTS];
        kf_filter_row row = row_for(old, block, i, input, work->slot);
        for (size_t f = 0; f < KF_FILTERS; f++)
            kf_filter_predict(&old->filter[f], row, work->proposal + f * outputs);
        for (size_t k = 0; k < outputs; k++)
            slope_term[k] = scores[k] - work->base[k];
        for (size_t a = 0; outputs > 1 && a < KF_BLEND_TERMS; a++)
            remove_mean(work->proposal + a * outputs, outputs);
        if (!is_finite(work->proposal, KF_BLEND_TERMS * outputs))
            continue;
        for (size_t k = 0; k < outputs; k++) {
            work->scores[k] = scores[k];
            for (size_t a = 0; a < KF_BLEND_TERMS; a++)
                work->scores[k] += (float)blend->weight[a] * work->proposal[a * outputs + k];
        }
        float weight = weight_of(work, block, i);
        double target = kf_target(block->rows, block->first + i);
        float curvature =
            kf_newton_terms(work->loss, work->noise, work->scores, target, work->descent);
        if (work->loss->kind == KF_SOFTMAX)
            curvature = cautious_curvature(curvature, work->descent, outputs);
        for (size_t k = 0; k < outputs; k++) {
            double term[KF_BLEND_TERMS];
            for (size_t a = 0; a < KF_BLEND_TERMS; a++)
                term[a] = work->proposal[a * outputs + k];
            kf_blend_add(blend, term, weight * work->descent[k], weight * curvature);
        }
    }
}

/* `wanted` is NULL to learn the row's target. */
static void learn_row(kf_fast_learning *work, kf_filter *filter, kf_filter_row row,
                      const kf_scored_rows *block, size_t i, const float *wanted) {
    size_t outputs = filter->outputs;
    double target = kf_target(block->rows, block->first + i);
    kf_filter_predict(filter, row, work->scores);
    for (size_t k = 0; k < outputs; k++)
        work->scores[k] += block->scores[i * outputs + k];
    if (!is_finite(work->scores, outputs) || (wanted && !is_finite(wanted, outputs)))
        return;
    float curvature = kf_newton_terms(work->loss, work->noise, wanted ? wanted : work->scores,
                                      target, work->descent);
    for (size_t k = 0; wanted && k < outputs; k++)
        work->descent[k] = curvature * (wanted[k] - work->scores[k]);
    /* The priors are in units of the noise, but a logarithm should not move by more for noisier
     * counts. */
    bool log_link = kf_has_log_link(work->loss);
    float weight = weight_of(work, block, i) / (log_link ? (float)fmax(work->noise, 1) : 1);
    for (size_t k = 0; k < outputs; k++)
        work->descent[k] *= weight;
    kf_filter_learn(filter, row, work->descent, weight * curvature,
                    log_link ? (float)kf_constants.longest_log_step : INFINITY);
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

void kf_fast_learn_scores(kf_fast_learning *work, const kf_scored_rows *block,
                          const float *wanted) {
    learn_block(work, KF_LEVEL_FILTERS, block, wanted);
}
