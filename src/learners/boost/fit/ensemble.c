/* Making an ensemble, and its part of the file. */
#include "learners/boost/fit/ensemble.h"

#include <math.h>
#include <string.h>

/* Tables are nearly all of a model, so the file holds their entries as 16-bit multiples of a step.
 * The step is a power of two, which makes rounding twice the same as rounding once. */
static float table_step(const float *table, size_t entries) {
    float largest = 0x1p-60F;
    for (size_t i = 0; i < entries; i++)
        largest = fabsf(table[i]) > largest ? fabsf(table[i]) : largest;
    return ldexpf(1, ilogbf(largest) - 14);
}

static int16_t steps_in(float entry, float step) {
    long steps = lrintf(entry / step);
    return (int16_t)(steps > INT16_MAX ? INT16_MAX : steps < -INT16_MAX ? -INT16_MAX : steps);
}

static size_t table_entries(const kf_layout *layout) {
    return layout->bias[0];
}

static bool all_finite(const float *values, size_t count) {
    bool finite = true;
    for (size_t i = 0; i < count; i++)
        finite &= isfinite(values[i]) != 0;
    return finite;
}

static kf_status copy_network(const kf_layout *layout, const float *weights, kf_arena *arena,
                              kf_error *error, float **copy) {
    if (!all_finite(weights, layout->size))
        return kf_fail(error, KF_DIVERGED, "training diverged: lower the setting learning_rate");
    *copy = kf_copy(arena, weights, layout->size, sizeof *weights);
    KF_TRY(kf_arena_check(arena, error));
    float step = table_step(weights, table_entries(layout));
    for (size_t i = 0; i < table_entries(layout); i++)
        (*copy)[i] = (float)steps_in(weights[i], step) * step;
    return KF_OK;
}

kf_status kf_ensemble_copy(const kf_ensemble *from, kf_arena *arena, kf_error *error,
                           kf_ensemble *to) {
    size_t count = from->chains * from->rounds;
    float **network = KF_NEW(arena, float *, count);
    *to = *from;
    to->network = network;
    to->base = kf_copy(arena, from->base, from->layout.outputs, sizeof *from->base);
    to->layout.grid = kf_grid_copy(&from->layout.grid, arena);
    KF_TRY(kf_arena_check(arena, error));
    for (size_t n = 0; n < count; n++)
        KF_TRY(copy_network(&from->layout, from->network[n], arena, error, &network[n]));
    kf_layout_skip_unheeded(&to->layout, network, count, arena);
    return kf_arena_check(arena, error);
}

kf_status kf_ensemble_of(const kf_boosting *boosting, double inverse_temperature, kf_arena *arena,
                         kf_error *error, kf_ensemble *ensemble) {
    size_t chains = boosting->params.chains;
    size_t rounds = boosting->best_rounds ? boosting->best_rounds : 1;
    float **network = KF_NEW(arena, float *, chains *rounds);
    KF_TRY(kf_arena_check(arena, error));
    for (size_t n = 0; n < chains * rounds; n++)
        network[n] = boosting->chain[n / rounds].network[n % rounds];
    const kf_training_set *set = boosting->set;
    kf_ensemble view = {boosting->layout, set->loss, set->base,          chains,
                        rounds,           network,   inverse_temperature};
    KF_TRY(kf_ensemble_copy(&view, arena, error, ensemble));
    for (size_t n = 0; n < chains && boosting->best_rounds == 0; n++)
        kf_net_scale(&ensemble->layout, ensemble->network[n], 0);
    return KF_OK;
}

static void save_network(const kf_layout *layout, const float *weights, kf_writer *out) {
    size_t entries = table_entries(layout);
    float step = table_step(weights, entries);
    kf_write(out, &step, sizeof step);
    for (size_t first = 0; first < entries; first += KF_LANES) {
        int16_t steps[KF_LANES];
        for (size_t i = 0; i < KF_LANES; i++)
            steps[i] = steps_in(weights[first + i], step);
        kf_write(out, steps, sizeof steps);
    }
    kf_write(out, weights + entries, (layout->size - entries) * sizeof *weights);
}

void kf_ensemble_save(const kf_ensemble *ensemble, kf_writer *out) {
    const kf_layout *layout = &ensemble->layout;
    kf_write_u8(out, (uint8_t)ensemble->loss.kind);
    kf_write_f64(out, ensemble->loss.parameter);
    kf_write_f64(out, ensemble->loss.centre);
    kf_write_f64(out, ensemble->loss.scale);
    kf_write_f64(out, ensemble->inverse_temperature);
    kf_write(out, ensemble->base, layout->outputs * sizeof *ensemble->base);
    kf_grid_save(&layout->grid, out);
    kf_write_u32(out, (uint32_t)layout->depth);
    kf_write_u32(out, (uint32_t)layout->units);
    kf_write_u32(out, (uint32_t)ensemble->chains);
    kf_write_u32(out, (uint32_t)ensemble->rounds);
    for (size_t n = 0; n < ensemble->chains * ensemble->rounds; n++)
        save_network(layout, ensemble->network[n], out);
}

static float *load_network(kf_reader *in, const kf_layout *layout, kf_arena *arena) {
    size_t entries = table_entries(layout);
    size_t rest_bytes = (layout->size - entries) * sizeof(float);
    const void *step_bytes = kf_read(in, sizeof(float));
    const char *table = kf_read(in, entries * sizeof(int16_t));
    const void *rest = kf_read(in, rest_bytes);
    float *weights = in->damaged ? NULL : KF_NEW(arena, float, layout->size);
    if (!weights)
        return NULL;
    float step;
    memcpy(&step, step_bytes, sizeof step);
    for (size_t i = 0; i < entries; i++) {
        int16_t steps;
        memcpy(&steps, table + i * sizeof steps, sizeof steps);
        weights[i] = (float)steps * step;
    }
    memcpy(weights + entries, rest, rest_bytes);
    kf_expect(in, all_finite(weights, layout->size));
    return weights;
}

static kf_loss load_loss(kf_reader *in, const kf_shape *shape) {
    uint8_t kind = kf_read_u8(in);
    kf_loss loss = {.kind = (kf_loss_kind)kind, .outputs = kf_shape_outputs(shape)};
    loss.parameter = kf_read_f64(in);
    loss.centre = kf_read_f64(in);
    loss.scale = kf_read_f64(in);
    kf_expect(in, kind < KF_LOSS_KINDS && kf_classifies(&loss) == (shape->classes > 0) &&
                      loss.scale > 0 && loss.parameter >= 0 && loss.parameter <= 1e30);
    return loss;
}

static kf_status load_networks(kf_reader *in, kf_arena *arena, kf_error *error,
                               kf_ensemble *ensemble) {
    ensemble->chains = kf_read_u32(in);
    ensemble->rounds = kf_read_count(in, ensemble->layout.size);
    kf_expect(in,
              ensemble->rounds >= 1 && ensemble->chains >= 1 && ensemble->chains <= KF_MOST_CHAINS);
    size_t count = in->damaged ? 0 : ensemble->chains * ensemble->rounds;
    float **network = KF_NEW(arena, float *, count);
    for (size_t n = 0; network && n < count; n++)
        network[n] = load_network(in, &ensemble->layout, arena);
    ensemble->network = network;
    KF_TRY(kf_reader_check(in, arena, "networks", error));
    kf_layout_skip_unheeded(&ensemble->layout, network, count, arena);
    return kf_arena_check(arena, error);
}

kf_status kf_ensemble_load(kf_reader *in, const kf_shape *shape, kf_arena *arena, kf_error *error,
                           kf_ensemble *ensemble) {
    const kf_kernels *kernels;
    KF_TRY(kf_kernels_choose(&kernels, error));
    ensemble->loss = load_loss(in, shape);
    ensemble->inverse_temperature = kf_read_f64(in);
    ensemble->base = kf_read_floats(in, arena, ensemble->loss.outputs);
    kf_grid grid;
    KF_TRY(kf_grid_load(in, shape, arena, error, &grid));
    size_t depth = kf_read_u32(in);
    size_t units = kf_read_u32(in);
    kf_expect(in, depth >= 1 && depth <= KF_MOST_DEPTH && units >= 1 && units <= KF_MOST_UNITS);
    kf_expect(in, ensemble->inverse_temperature > 0 && ensemble->inverse_temperature < 100);
    KF_TRY(kf_reader_check(in, arena, "layout of the networks", error));
    ensemble->layout = kf_layout_of(kernels->batch, grid, depth, units, ensemble->loss.outputs);
    return load_networks(in, arena, error, ensemble);
}
