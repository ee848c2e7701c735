#include "head/units.h"

#include <string.h>

enum { UNITS = KF_HEAD_UNITS, PAIRS = UNITS * UNITS };

/* A few rows may be far more alike than the next will be, so their mean counts as spread too. */
static void centre(kf_units *units, const float *hidden, size_t count) {
    double variance = 0;
    for (size_t unit = 0; unit < UNITS; unit++) {
        double mean = 0;
        for (size_t i = 0; i < count; i++)
            mean += hidden[i * UNITS + unit] / (double)count;
        for (size_t i = 0; i < count; i++)
            variance += pow(hidden[i * UNITS + unit] - mean, 2) / (double)count;
        variance += mean * mean / (double)count;
        units->centre[unit] = isfinite(mean) ? (float)mean : 0;
    }
    units->scale = variance > 1e-12 ? (float)(1 / sqrt(variance)) : 0;
}

kf_units kf_units_new(float variance, const float *hidden, size_t count, size_t outputs,
                      kf_arena *arena) {
    kf_units units = {variance, .scale = 1,
                      .weights = kf_alloc(arena, outputs, UNITS * sizeof(float)),
                      .covariance = KF_NEW(arena, float, PAIRS)};
    if (arena->failed)
        return (kf_units){variance};
    if (count > 0)
        centre(&units, hidden, count);
    kf_units_age(&units, outputs, 0);
    return units;
}

kf_units kf_units_copy(const kf_units *units, size_t outputs, kf_arena *arena) {
    kf_units copy = *units;
    if (units->weights) {
        copy.weights = kf_copy(arena, units->weights, outputs, UNITS * sizeof(float));
        copy.covariance = kf_copy(arena, units->covariance, PAIRS, sizeof(float));
    }
    return copy;
}

void kf_units_read(const kf_units *units, const float *hidden, float fade, float *input) {
    for (size_t unit = 0; unit < UNITS; unit++)
        input[unit] = (hidden[unit] - units->centre[unit]) * units->scale * fade;
}

/* Summed in lanes, so that it compiles to vectors. */
float kf_units_dot(const float *weights, const float *input) {
    enum { LANES = 8 };
    float sum[LANES] = {0};
    for (size_t first = 0; first < UNITS; first += LANES)
        for (size_t lane = 0; lane < LANES; lane++)
            sum[lane] += weights[first + lane] * input[first + lane];
    return ((sum[0] + sum[4]) + (sum[1] + sum[5])) + ((sum[2] + sum[6]) + (sum[3] + sum[7]));
}

static void add_multiple(float *restrict to, float factor, const float *restrict from) {
    for (size_t unit = 0; unit < UNITS; unit++)
        to[unit] += factor * from[unit];
}

float kf_units_gain(const kf_units *units, const float *input, float *gain) {
    memset(gain, 0, UNITS * sizeof *gain);
    for (size_t unit = 0; unit < UNITS; unit++)
        add_multiple(gain, input[unit], units->covariance + unit * UNITS);
    return kf_units_dot(gain, input);
}

/* With the root on both sides, rounding leaves the covariance symmetric. */
void kf_units_step(kf_units *units, const float *gain, const float *step, size_t outputs,
                   float precision) {
    float root[UNITS] = {0};
    for (size_t k = 0; k < outputs; k++)
        add_multiple(units->weights + k * UNITS, step[k], gain);
    add_multiple(root, sqrtf(precision), gain);
    for (size_t unit = 0; unit < UNITS; unit++)
        add_multiple(units->covariance + unit * UNITS, -root[unit], root);
}

void kf_units_age(kf_units *units, size_t outputs, float kept) {
    if (!units->weights)
        return;
    kf_scale_weights(units->weights, outputs * UNITS, kept);
    kf_scale_weights(units->covariance, PAIRS, kept * kept);
    for (size_t unit = 0; unit < UNITS; unit++)
        units->covariance[unit * (UNITS + 1)] += (1 - kept * kept) * units->variance;
}
