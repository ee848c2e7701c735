#include "net/knots.h"

#include <math.h>

kf_grid kf_grid_of(const kf_axis *axes, size_t features, kf_arena *arena) {
    uint32_t *first_slot = KF_NEW(arena, uint32_t, features + 1);
    bool monotone = false;
    for (size_t j = 0; first_slot && j < features; j++) {
        first_slot[j + 1] = first_slot[j] + axes[j].slots;
        monotone |= axes[j].direction != 0;
    }
    return (kf_grid){features, axes, first_slot, monotone};
}

kf_grid kf_grid_copy(const kf_grid *grid, kf_arena *arena) {
    kf_axis *axes = kf_copy(arena, grid->axis, grid->features, sizeof *axes);
    if (!axes)
        return (kf_grid){0};
    for (kf_axis *axis = axes; axis < axes + grid->features; axis++)
        if (axis->knot)
            axis->knot =
                kf_copy(arena, axis->knot, axis->slots - KF_FIRST_KNOT_SLOT, sizeof *axis->knot);
        else
            axis->slot_of = kf_copy(arena, axis->slot_of, axis->categories, sizeof *axis->slot_of);
    return kf_grid_of(axes, grid->features, arena);
}

static inline float number_position(const double *knot, size_t knots, double value) {
    /* A search without branches, since their outcome could not be predicted. */
    size_t below = 0;
    for (size_t left = knots - 1; left > 1; left -= left / 2)
        below += knot[below + left / 2] <= value ? left / 2 : 0;
    /* Halved, so that no difference overflows. */
    double fraction = (value / 2 - knot[below] / 2) / (knot[below + 1] / 2 - knot[below] / 2);
    fraction = fraction > 0 ? fraction : 0;
    return (float)(int)(KF_FIRST_KNOT_SLOT + below) + (float)(fraction < 1 ? fraction : 1);
}

float kf_axis_position(const kf_axis *axis, double value) {
    if (isnan(value))
        return KF_MISSING_SLOT;
    if (!axis->knot)
        return value >= 0 && value < axis->categories ? (float)axis->slot_of[(size_t)value]
                                                      : KF_RARE_SLOT;
    if (axis->slots - KF_FIRST_KNOT_SLOT < 2)
        return KF_FIRST_KNOT_SLOT;
    return number_position(axis->knot, axis->slots - KF_FIRST_KNOT_SLOT, value);
}

double kf_axis_settle(const kf_axis *axis, double value) {
    if (!axis->knot)
        return value;
    if (axis->discrete)
        return axis->knot[(size_t)(kf_axis_position(axis, value) + 0.5F) - KF_FIRST_KNOT_SLOT];
    double last = kf_last_knot(axis);
    return value < axis->knot[0] ? axis->knot[0] : value > last ? last : value;
}

void kf_grid_encode(const kf_grid *grid, const double *cells, size_t count, size_t stride,
                    float *positions) {
    for (size_t j = 0; j < grid->features; j++)
        for (size_t i = 0; i < count; i++)
            positions[i * grid->features + j] =
                kf_axis_position(&grid->axis[j], cells[i * stride + j]);
}

void kf_axis_translate(const kf_axis *from, const kf_axis *to, float *positions) {
    positions[KF_MISSING_SLOT] = KF_MISSING_SLOT;
    for (size_t slot = KF_FIRST_KNOT_SLOT; to->knot && slot < to->slots; slot++)
        positions[slot] = kf_axis_position(from, to->knot[slot - KF_FIRST_KNOT_SLOT]);
    if (to->knot)
        return;
    for (size_t category = 0; category < to->categories; category++)
        positions[to->slot_of[category]] = kf_axis_position(from, (double)category);
    positions[KF_RARE_SLOT] = KF_RARE_SLOT;
}

bool kf_grid_is_directed(const kf_grid *grid, const int8_t *direction) {
    for (size_t j = 0; j < grid->features; j++)
        if (grid->axis[j].direction != (direction ? direction[j] : 0))
            return false;
    return true;
}

enum { CATEGORY_AXIS, CONTINUOUS_AXIS, DISCRETE_AXIS };

void kf_grid_save(const kf_grid *grid, kf_writer *out) {
    kf_write_u32(out, (uint32_t)grid->features);
    for (const kf_axis *axis = grid->axis; axis < grid->axis + grid->features; axis++) {
        kf_write_u8(out, !axis->knot      ? CATEGORY_AXIS
                         : axis->discrete ? DISCRETE_AXIS
                                          : CONTINUOUS_AXIS);
        kf_write_u32(out, axis->slots);
        kf_write_u8(out, (uint8_t)(axis->direction + 1));
        if (axis->knot) {
            kf_write(out, axis->knot, (axis->slots - KF_FIRST_KNOT_SLOT) * sizeof *axis->knot);
        } else {
            kf_write_u32(out, axis->categories);
            kf_write(out, axis->slot_of, axis->categories * sizeof *axis->slot_of);
        }
    }
}

static kf_axis load_axis(kf_reader *in, const kf_feature *feature, kf_arena *arena) {
    uint8_t kind = kf_read_u8(in);
    bool numeric = kind != CATEGORY_AXIS;
    kf_axis axis = {.slots = kf_read_u32(in), .discrete = kind == DISCRETE_AXIS};
    int direction = in->version == 1 ? 0 : kf_read_u8(in) - 1;
    axis.direction = (int8_t)(kf_expect(in, direction <= 1) ? direction : 0);
    kf_expect(in, kind <= DISCRETE_AXIS && (numeric || direction == 0));
    if (!kf_expect(in, axis.slots >= 2 && axis.slots <= (numeric ? KF_MOST_KNOTS : KF_MOST_SLOTS)))
        return axis;
    if (numeric) {
        size_t knots = axis.slots - KF_FIRST_KNOT_SLOT;
        axis.knot = kf_read_array(in, arena, knots, sizeof *axis.knot);
        for (size_t k = 0; axis.knot && k < knots; k++)
            kf_expect(in, isfinite(axis.knot[k]) && (k == 0 || axis.knot[k] > axis.knot[k - 1]));
    } else {
        axis.categories = kf_read_u32(in);
        kf_expect(in, feature->categorical && axis.categories <= feature->categories);
        axis.slot_of = kf_read_array(in, arena, axis.categories, sizeof *axis.slot_of);
        for (size_t c = 0; axis.slot_of && c < axis.categories; c++)
            kf_expect(in, axis.slot_of[c] < axis.slots);
    }
    return axis;
}

kf_status kf_grid_load(kf_reader *in, const kf_shape *shape, kf_arena *arena, kf_error *error,
                       kf_grid *grid) {
    size_t features = kf_read_u32(in);
    features = kf_expect(in, features <= shape->features) ? features : 0;
    kf_axis *axes = KF_NEW(arena, kf_axis, features);
    KF_TRY(kf_arena_check(arena, error));
    for (size_t j = 0; j < features; j++)
        axes[j] = load_axis(in, &shape->feature[j], arena);
    *grid = kf_grid_of(axes, features, arena);
    return kf_reader_check(in, arena, "knots", error);
}
