#include "fast/filter.h"

#include <string.h>

static size_t inputs_for(kf_filter_prior prior) {
    return prior.hidden > 0 ? KF_FAST_INPUTS : 1;
}

static float prior_variance(const kf_filter *filter, size_t input) {
    return input ? filter->prior.hidden : filter->prior.constant;
}

kf_filter kf_filter_new(kf_filter_prior prior, size_t slots, size_t outputs, kf_arena *arena) {
    size_t inputs = inputs_for(prior);
    kf_filter filter = {prior,
                        inputs,
                        slots,
                        outputs,
                        kf_alloc(arena, outputs, inputs * sizeof(float)),
                        kf_alloc(arena, inputs, inputs * sizeof(float)),
                        kf_alloc(arena, slots, outputs * sizeof(float)),
                        KF_NEW(arena, float, slots)};
    if (arena->failed)
        return filter;
    for (size_t d = 0; d < inputs; d++)
        filter.covariance[d * inputs + d] = prior_variance(&filter, d);
    for (size_t slot = 0; slot < slots; slot++)
        filter.variance[slot] = prior.category;
    return filter;
}

void kf_filter_copy(const kf_filter *from, const kf_offset_index *from_index,
                    const kf_offset_index *to_index, kf_filter *to) {
    memcpy(to->weights, from->weights, to->outputs * to->inputs * sizeof(float));
    memcpy(to->covariance, from->covariance, to->inputs * to->inputs * sizeof(float));
    kf_offsets_move(from_index, from->offset, to_index, to->offset, to->outputs);
    kf_offsets_move(from_index, from->variance, to_index, to->variance, 1);
}

void kf_filter_inherit(kf_filter *filter, const kf_filter *old, float factor) {
    for (size_t i = 0; i < filter->outputs * filter->inputs; i++)
        filter->weights[i] += factor * old->weights[i];
    for (size_t i = 0; i < filter->slots * filter->outputs; i++)
        filter->offset[i] += factor * old->offset[i];
    memcpy(filter->covariance, old->covariance, filter->inputs * filter->inputs * sizeof(float));
    memcpy(filter->variance, old->variance, filter->slots * sizeof(float));
}

void kf_filter_yield(kf_filter *filter, size_t slot, const float *before, const float *after) {
    float determined = fmaxf(1 - filter->variance[slot] / filter->prior.category, 0);
    for (size_t k = 0; k < filter->outputs; k++)
        filter->offset[slot * filter->outputs + k] -=
            determined * (after[k] - (before ? before[k] : 0));
}

void kf_filter_predict(const kf_filter *filter, kf_filter_row row, float *correction) {
    for (size_t k = 0; k < filter->outputs; k++) {
        const float *weights = filter->weights + k * filter->inputs;
        float sum = 0;
        for (size_t d = 0; d < filter->inputs; d++)
            sum += weights[d] * row.input[d];
        for (size_t s = 0; s < row.slots; s++)
            sum += filter->offset[row.slot[s] * filter->outputs + k];
        correction[k] = sum;
    }
}

/* What has faded to nothing becomes 0, before it would become a slow subnormal number. */
static void fade(float *values, size_t count, float factor) {
    for (size_t i = 0; i < count; i++)
        values[i] = fabsf(values[i]) > 1e-15F ? values[i] * factor : 0;
}

void kf_filter_age(kf_filter *filter, size_t rows) {
    size_t inputs = filter->inputs;
    float kept = expf(-(float)rows / filter->prior.rows);
    float renewed = 1 - kept * kept;
    fade(filter->weights, filter->outputs * inputs, kept);
    fade(filter->offset, filter->slots * filter->outputs, kept);
    fade(filter->covariance, inputs * inputs, kept * kept);
    for (size_t d = 0; d < inputs; d++)
        filter->covariance[d * inputs + d] += renewed * prior_variance(filter, d);
    for (size_t slot = 0; slot < filter->slots; slot++)
        filter->variance[slot] += renewed * (filter->prior.category - filter->variance[slot]);
}

static void add_multiple(float *restrict to, float factor, const float *restrict from,
                         size_t count) {
    for (size_t i = 0; i < count; i++)
        to[i] += factor * from[i];
}

/* The variance of the filter's prediction for a row. `gain` gets the covariance times the input. */
static float uncertainty(const kf_filter *filter, kf_filter_row row, float *gain) {
    size_t inputs = filter->inputs;
    memset(gain, 0, inputs * sizeof *gain);
    for (size_t d = 0; d < inputs; d++)
        add_multiple(gain, row.input[d], filter->covariance + d * inputs, inputs);
    float variance = 0;
    for (size_t d = 0; d < inputs; d++)
        variance += gain[d] * row.input[d];
    for (size_t s = 0; s < row.slots; s++)
        variance += filter->variance[row.slot[s]];
    return variance;
}

void kf_filter_learn(kf_filter *filter, kf_filter_row row, const float *descent, float curvature,
                     float longest_step) {
    size_t inputs = filter->inputs;
    float gain[KF_FAST_INPUTS];
    float variance = uncertainty(filter, row, gain);
    if (!(variance > 0 && variance < 1e9F))
        return;
    float damping = 1 / (1 + curvature * variance);
    float longest = longest_step / variance;
    for (size_t k = 0; k < filter->outputs; k++) {
        float step = fmaxf(-longest, fminf(descent[k] * damping, longest));
        add_multiple(filter->weights + k * inputs, step, gain, inputs);
        for (size_t s = 0; s < row.slots; s++)
            filter->offset[row.slot[s] * filter->outputs + k] +=
                step * filter->variance[row.slot[s]];
    }
    float precision = curvature * damping;
    for (size_t s = 0; s < row.slots; s++)
        filter->variance[row.slot[s]] *= fmaxf(1 - precision * filter->variance[row.slot[s]], 0);
    /* With the root on both sides, rounding leaves the covariance symmetric. */
    for (size_t d = 0; d < inputs; d++)
        gain[d] *= sqrtf(precision);
    for (size_t d = 0; d < inputs; d++)
        add_multiple(filter->covariance + d * inputs, -gain[d], gain, inputs);
}

void kf_filter_save(const kf_filter *filter, kf_writer *out) {
    kf_write(out, filter->weights, filter->outputs * filter->inputs * sizeof(float));
    kf_write(out, filter->covariance, filter->inputs * filter->inputs * sizeof(float));
    kf_write(out, filter->offset, filter->slots * filter->outputs * sizeof(float));
    kf_write(out, filter->variance, filter->slots * sizeof(float));
}

kf_filter kf_filter_load(kf_reader *in, kf_filter_prior prior, size_t slots, size_t outputs,
                         kf_arena *arena) {
    kf_filter filter = {prior, inputs_for(prior), slots, outputs};
    filter.weights = kf_read_floats(in, arena, outputs * filter.inputs);
    filter.covariance = kf_read_floats(in, arena, filter.inputs * filter.inputs);
    filter.offset = kf_read_floats(in, arena, slots * outputs);
    filter.variance = kf_read_floats(in, arena, slots);
    return filter;
}
