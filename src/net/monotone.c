#include "net/monotone.h"

#include <math.h>

int kf_unit_direction(const kf_layout *layout, size_t layer, size_t unit) {
    static const int FIRST[] = {1, -1, 0, 0, 1, -1, 0, 0};
    static const int LATER[] = {1, -1, 1, -1, 1, -1, 0, 0};
    return layout->grid.monotone ? (layer ? LATER : FIRST)[unit % 8] : 0;
}

void kf_make_monotone(float *values, size_t count, size_t stride, int direction) {
    float greatest[KF_MOST_KNOTS];
    float bound = -INFINITY;
    for (size_t k = 0; k < count; k++) {
        float value = (float)direction * values[k * stride];
        greatest[k] = bound = value > bound ? value : bound;
    }
    for (size_t k = count; k-- > 0;) {
        float value = (float)direction * values[k * stride];
        bound = value < bound ? value : bound;
        values[k * stride] = (float)direction * (greatest[k] + bound) / 2;
    }
}

/* What a weight between units of these directions may be. */
static float allowed(float weight, int from, int to, bool flips) {
    if (from == 0 || weight * (float)(from * to) > 0)
        return weight;
    return flips && to != 0 ? -weight : 0;
}

static void constrain_curves(const kf_layout *layout, size_t feature, bool flips, float *weights) {
    const kf_axis *axis = &layout->grid.axis[feature];
    size_t width = layout->width;
    size_t knots = axis->slots - KF_FIRST_KNOT_SLOT;
    float *curve = weights + (layout->grid.first_slot[feature] + KF_FIRST_KNOT_SLOT) * width;
    for (size_t unit = 0; unit < width; unit++, curve++) {
        int direction = axis->direction * kf_unit_direction(layout, 0, unit);
        if (flips && (curve[(knots - 1) * width] - curve[0]) * (float)direction < 0)
            for (size_t k = 0; k < knots; k++)
                curve[k * width] = -curve[k * width];
        kf_make_monotone(curve, knots, width, direction);
    }
}

static void constrain_dense(const kf_layout *layout, size_t layer, bool flips, float *weight) {
    for (size_t in = 0; in < layout->width; in++, weight += layout->width) {
        int from = kf_unit_direction(layout, layer - 1, in);
        for (size_t out = 0; from != 0 && out < layout->width; out++)
            weight[out] = allowed(weight[out], from, kf_unit_direction(layout, layer, out), flips);
    }
}

static void constrain(const kf_layout *layout, bool flips, float *weights) {
    if (!layout->grid.monotone)
        return;
    for (size_t j = 0; j < layout->grid.features; j++)
        if (layout->grid.axis[j].direction)
            constrain_curves(layout, j, flips, weights);
    for (size_t layer = 1; layer < layout->depth; layer++)
        constrain_dense(layout, layer, flips, weights + layout->weights[layer]);
    float *weight = weights + layout->output_weights;
    for (size_t k = 0; k < layout->outputs; k++)
        for (size_t unit = 0; unit < layout->width; unit++, weight++)
            *weight = allowed(*weight, kf_unit_direction(layout, layout->depth - 1, unit),
                              kf_output_direction(layout->outputs, k), flips);
}

void kf_net_constrain(const kf_layout *layout, float *weights) {
    constrain(layout, false, weights);
}

void kf_net_orient(const kf_layout *layout, float *weights) {
    constrain(layout, true, weights);
}
