#include "net/mlp_inputs.h"

#include <float.h>
#include <math.h>

/* One wild value must not saturate every unit for good, or overflow a float. */
static const float STANDARDISED_LIMIT = 10, RAW_LIMIT = 1e6F;

enum { VALUE_UNIT, MISSING_UNIT };

static double value_of(const kf_rows *rows, const kf_values *values, size_t row) {
    return kf_value(values, kf_row_entry(rows, row));
}

/* A running mean, which is exact for a constant and cannot overflow. */
static void settle_center(kf_scaling *scaling, const kf_rows *rows, const kf_values *values) {
    double total = 0;
    for (size_t i = 0; i < rows->count; i++) {
        double value = value_of(rows, values, i);
        if (isnan(value))
            continue;
        total += kf_weight(rows, i);
        double share = kf_weight(rows, i) / total;
        scaling->center += share * value - share * scaling->center;
        scaling->centered = true;
    }
}

/* The root mean square distance from the center, summed in units of the greatest one. */
static double spread_about(double center, const kf_rows *rows, const kf_values *values) {
    double farthest = 0, squares = 0, total = 0;
    for (size_t i = 0; i < rows->count; i++) {
        double distance = fabs(value_of(rows, values, i) - center);
        farthest = distance > farthest ? distance : farthest;
    }
    if (farthest == 0 || isinf(farthest))
        return fmin(farthest, DBL_MAX);
    for (size_t i = 0; i < rows->count; i++) {
        double distance = (value_of(rows, values, i) - center) / farthest;
        if (isnan(distance))
            continue;
        squares += kf_weight(rows, i) * distance * distance;
        total += kf_weight(rows, i);
    }
    return farthest * sqrt(squares / total);
}

void kf_scaling_settle(kf_scaling *scaling, const kf_rows *rows, const kf_values *values) {
    if (!scaling->centered)
        settle_center(scaling, rows, values);
    if (scaling->spread == 0)
        scaling->spread = spread_about(scaling->center, rows, values);
}

static float scaled(const kf_scaling *scaling, double value, float limit) {
    double x = scaling->spread > 0 ? (value - scaling->center) / scaling->spread : 0;
    if (fabs(x) > limit)
        return x > 0 ? limit : -limit;
    return fabs(x) < KF_NEGLIGIBLE ? 0 : (float)x;
}

static bool has_missing(const kf_rows *rows, size_t feature) {
    for (size_t i = 0; i < rows->count; i++)
        if (isnan(kf_cell(rows, i, feature)))
            return true;
    return false;
}

static void grow_number(kf_mlp_feature *feature, const kf_rows *rows, size_t index, bool raw) {
    if (raw)
        feature->scaling = (kf_scaling){.centered = true, .spread = 1};
    kf_scaling_settle(&feature->scaling, rows, &rows->feature[index]);
    feature->units = feature->units > MISSING_UNIT || has_missing(rows, index) ? 2 : 1;
}

static void give_units(kf_mlp_inputs *inputs, kf_mlp_feature *feature) {
    feature->first = (uint32_t)inputs->units;
    inputs->units += feature->units;
}

kf_status kf_mlp_inputs_grow(const kf_mlp_inputs *old, const kf_shape *shape, const kf_rows *rows,
                             bool raw, kf_arena *arena, kf_error *error, kf_mlp_inputs *inputs) {
    *inputs = (kf_mlp_inputs){.features = shape->features,
                              .limit = raw ? RAW_LIMIT : STANDARDISED_LIMIT,
                              .feature = KF_NEW(arena, kf_mlp_feature, shape->features)};
    KF_TRY(kf_arena_check(arena, error));
    for (size_t j = 0; j < shape->features; j++) {
        kf_mlp_feature *feature = &inputs->feature[j];
        if (old && j < old->features)
            *feature = old->feature[j];
        feature->categorical = shape->feature[j].categorical;
        if (feature->categorical)
            feature->units = shape->feature[j].categories;
        else
            grow_number(feature, rows, j, raw);
        give_units(inputs, feature);
    }
    return KF_OK;
}

static kf_signal signal_of(const kf_mlp_feature *feature, double cell, float limit) {
    if (feature->categorical) {
        bool known = cell >= 0 && cell < feature->units;
        return known ? (kf_signal){feature->first + (uint32_t)cell, 1} : (kf_signal){0};
    }
    if (isnan(cell))
        return (kf_signal){feature->first + MISSING_UNIT, feature->units > MISSING_UNIT ? 1 : 0};
    return (kf_signal){feature->first + VALUE_UNIT, scaled(&feature->scaling, cell, limit)};
}

size_t kf_mlp_signals(const kf_mlp_inputs *inputs, const double *cells, kf_signal *signals) {
    size_t count = 0;
    for (size_t j = 0; j < inputs->features; j++) {
        signals[count] = signal_of(&inputs->feature[j], cells[j], inputs->limit);
        count += signals[count].value != 0;
    }
    return count;
}

kf_status kf_mlp_rows_make(const kf_mlp_inputs *inputs, const kf_scaling *target,
                           const kf_rows *rows, kf_arena *arena, kf_error *error,
                           kf_mlp_rows *examples) {
    size_t *start = KF_NEW(arena, size_t, rows->count + 1);
    kf_signal *signals = KF_NEW(arena, kf_signal, rows->count * inputs->features);
    float *targets = KF_NEW(arena, float, rows->count);
    double *cells = KF_NEW(arena, double, rows->features);
    KF_TRY(kf_arena_check(arena, error));
    for (size_t i = 0; i < rows->count; i++) {
        kf_rows_gather(rows, i, 1, cells);
        start[i + 1] = start[i] + kf_mlp_signals(inputs, cells, signals + start[i]);
        double value = kf_target(rows, i);
        targets[i] = target ? scaled(target, value, RAW_LIMIT) : (float)value;
    }
    *examples = (kf_mlp_rows){rows->count, start, signals, targets};
    return KF_OK;
}

void kf_scaling_save(const kf_scaling *scaling, kf_writer *out) {
    kf_write_u8(out, scaling->centered);
    kf_write_f64(out, scaling->center);
    kf_write_f64(out, scaling->spread);
}

kf_scaling kf_scaling_load(kf_reader *in) {
    kf_scaling scaling = {.centered = kf_read_u8(in)};
    scaling.center = kf_read_f64(in);
    scaling.spread = kf_read_f64(in);
    kf_expect(in, scaling.spread >= 0);
    return scaling;
}

void kf_mlp_inputs_save(const kf_mlp_inputs *inputs, kf_writer *out) {
    kf_write_f64(out, inputs->limit);
    kf_write_u32(out, (uint32_t)inputs->features);
    for (size_t j = 0; j < inputs->features; j++) {
        kf_write_u32(out, inputs->feature[j].units);
        if (!inputs->feature[j].categorical)
            kf_scaling_save(&inputs->feature[j].scaling, out);
    }
}

static kf_mlp_feature load_feature(kf_reader *in, const kf_feature *kind) {
    kf_mlp_feature feature = {.categorical = kind->categorical, .units = kf_read_u32(in)};
    if (kind->categorical)
        kf_expect(in, feature.units <= kind->categories);
    else if (kf_expect(in, feature.units == 1 || feature.units == 2))
        feature.scaling = kf_scaling_load(in);
    return feature;
}

kf_mlp_inputs kf_mlp_inputs_load(kf_reader *in, const kf_shape *shape, kf_arena *arena) {
    double limit = kf_read_f64(in);
    size_t features = kf_read_count(in, sizeof(uint32_t));
    if (!kf_expect(in, limit >= FLT_MIN && limit <= RAW_LIMIT && features <= shape->features))
        return (kf_mlp_inputs){0};
    kf_mlp_inputs inputs = {features, 0, (float)limit, KF_NEW(arena, kf_mlp_feature, features)};
    for (size_t j = 0; inputs.feature && j < features; j++) {
        inputs.feature[j] = load_feature(in, &shape->feature[j]);
        give_units(&inputs, &inputs.feature[j]);
    }
    return inputs;
}
