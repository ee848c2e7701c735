#include "fast/correction.h"

/* Summed in lanes, so that it compiles to vectors. */
static float dot_units(const float *weights, const float *hidden) {
    enum { LANES = 8 };
    float sum[LANES] = {0};
    for (size_t first = 0; first < KF_FAST_UNITS; first += LANES)
        for (size_t lane = 0; lane < LANES; lane++)
            sum[lane] += weights[first + lane] * hidden[first + lane];
    return ((sum[0] + sum[4]) + (sum[1] + sum[5])) + ((sum[2] + sum[6]) + (sum[3] + sum[7]));
}

void kf_correct_by_curve(const kf_correction *correction, const kf_grid *grid, size_t feature,
                         float position, float *scores) {
    if (grid->axis[feature].knot)
        kf_curve_add(correction->curve + feature * KF_CURVE_SLOTS * correction->outputs,
                     kf_curve_position(&grid->axis[feature], position), correction->outputs,
                     scores);
}

void kf_correct(const kf_correction *correction, const kf_grid *grid, const float *base,
                kf_network_row row, float *scores) {
    if (!kf_is_present(correction->clock, grid, row.positions))
        return;
    size_t outputs = correction->outputs;
    for (size_t k = 0; k < outputs; k++) {
        const float *weights = correction->weights + k * KF_FAST_INPUTS;
        scores[k] = base[k] + (1 + correction->slope) * (scores[k] - base[k]) + weights[0] +
                    dot_units(weights + 1, row.hidden);
    }
    for (size_t j = 0; j < correction->index.features; j++) {
        uint32_t slot = kf_offset_slot(&correction->index, j, row.cells[j]);
        for (size_t k = 0; slot != KF_NO_OFFSET && k < outputs; k++)
            scores[k] += correction->offset[slot * outputs + k];
    }
    for (size_t j = 0; j < grid->features; j++)
        kf_correct_by_curve(correction, grid, j, row.positions[j], scores);
}

void kf_correction_save(const kf_correction *correction, kf_writer *out) {
    size_t outputs = correction->outputs;
    kf_write_u8(out, kf_corrects(correction));
    if (!kf_corrects(correction))
        return;
    kf_write_u32(out, correction->clock.feature);
    kf_write_u32(out, (uint32_t)correction->clock.direction);
    kf_write_f64(out, correction->slope);
    kf_write(out, correction->weights, outputs * KF_FAST_INPUTS * sizeof(float));
    kf_write(out, correction->offset,
             kf_offset_count(&correction->index) * outputs * sizeof(float));
    kf_write(out, correction->curve, kf_curve_floats(correction) * sizeof(float));
}

kf_correction kf_correction_load(kf_reader *in, const kf_shape *shape, const kf_grid *grid,
                                 kf_arena *arena) {
    if (!kf_read_u8(in))
        return (kf_correction){0};
    size_t outputs = kf_shape_outputs(shape);
    kf_correction correction = {outputs, kf_offset_index_of(shape, arena)};
    kf_clock *clock = &correction.clock;
    clock->feature = kf_read_u32(in);
    clock->direction = (int32_t)kf_read_u32(in);
    kf_expect(in, clock->direction == 0 || clock->feature < grid->features);
    double slope = kf_read_f64(in);
    if (!kf_expect(in, slope > -0.99 && slope < 100) || arena->failed)
        return (kf_correction){0};
    correction.slope = (float)slope;
    correction.weights = kf_read_floats(in, arena, outputs * KF_FAST_INPUTS);
    correction.offset = kf_read_floats(in, arena, kf_offset_count(&correction.index) * outputs);
    correction.curve = kf_read_floats(in, arena, kf_curve_floats(&correction));
    return correction;
}
