#include "net/net.h"

static size_t claim(size_t *used, size_t floats) {
    size_t start = *used;
    *used += kf_padded(floats);
    return start;
}

kf_layout kf_layout_of(const kf_batch_kernels *kernels, kf_grid grid, size_t depth, size_t units,
                       size_t outputs) {
    kf_layout layout = {kernels, grid, depth, units, kf_padded(units), outputs};
    for (size_t layer = 0; layer < depth; layer++) {
        /* The table has a spare row, since a cell at the last slot reads the next with weight 0. */
        size_t inputs = layer ? layout.width : (size_t)grid.first_slot[grid.features] + 1;
        layout.weights[layer] = claim(&layout.size, inputs * layout.width);
        layout.bias[layer] = claim(&layout.size, layout.width);
    }
    layout.output_weights = claim(&layout.size, outputs * layout.width);
    layout.output_bias = claim(&layout.size, outputs);
    layout.features_used = grid.features;
    return layout;
}

void kf_layout_prune(kf_layout *layout, const float *scale, kf_arena *arena) {
    uint32_t *used = KF_NEW(arena, uint32_t, layout->grid.features);
    if (!used || !scale)
        return;
    layout->features_used = 0;
    for (uint32_t j = 0; j < layout->grid.features; j++)
        if (scale[j] != 0)
            used[layout->features_used++] = j;
    layout->used = layout->features_used < layout->grid.features ? used : NULL;
}

static bool heeds(const kf_layout *layout, const float *table, size_t feature) {
    const uint32_t *first = layout->grid.first_slot + feature;
    for (size_t at = first[0] * layout->width; at < first[1] * layout->width; at++)
        if (table[at] != 0)
            return true;
    return false;
}

void kf_layout_skip_unheeded(kf_layout *layout, float *const *networks, size_t count,
                             kf_arena *arena) {
    float *scale = KF_NEW(arena, float, layout->grid.features);
    for (size_t j = 0; scale && j < layout->grid.features; j++)
        for (size_t n = 0; n < count && scale[j] == 0; n++)
            scale[j] = heeds(layout, networks[n], j);
    kf_layout_prune(layout, scale, arena);
}

size_t kf_pass_floats(const kf_layout *layout, size_t capacity, bool learning) {
    size_t layers = learning ? 2 * layout->depth + 2 : layout->depth;
    return 2 * kf_padded(capacity * layout->grid.features) + layers * capacity * layout->width +
           (learning ? layout->width * layout->width : 0);
}

kf_pass kf_pass_in(float *memory, const kf_layout *layout, size_t capacity, bool learning) {
    size_t used = 0;
    kf_pass pass = {0};
    pass.slot = (uint32_t *)(memory + claim(&used, capacity * layout->grid.features));
    pass.fraction = memory + claim(&used, capacity * layout->grid.features);
    for (size_t layer = 0; layer < layout->depth; layer++)
        pass.hidden[layer] = memory + claim(&used, capacity * layout->width);
    if (!learning)
        return pass;
    for (size_t layer = 0; layer < layout->depth; layer++)
        pass.derivative[layer] = memory + claim(&used, capacity * layout->width);
    pass.delta[0] = memory + claim(&used, capacity * layout->width);
    pass.delta[1] = memory + claim(&used, capacity * layout->width);
    pass.transposed = memory + used;
    return pass;
}

static void split_positions(const float *restrict positions, const uint32_t *restrict first_slot,
                            size_t features, uint32_t *restrict slot, float *restrict fraction) {
    for (size_t j = 0; j < features; j++) {
        int32_t whole = (int32_t)positions[j];
        slot[j] = first_slot[j] + (uint32_t)whole;
        fraction[j] = positions[j] - (float)whole;
    }
}

static void split_used(const kf_layout *layout, const float *positions, uint32_t *slot,
                       float *fraction) {
    for (size_t at = 0; at < layout->features_used; at++)
        split_positions(positions + layout->used[at], layout->grid.first_slot + layout->used[at], 1,
                        slot + at, fraction + at);
}

void kf_pass_load(kf_pass *pass, const kf_layout *layout, const float *positions,
                  const uint32_t *rows, size_t count) {
    enum { FETCH_AHEAD = 8 }; /* shuffled rows are all over memory */
    size_t features = layout->grid.features, used = layout->features_used;
    pass->rows = count;
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; rows && i + FETCH_AHEAD < count && j < features; j += KF_LANES)
            __builtin_prefetch(positions + rows[i + FETCH_AHEAD] * features + j);
        const float *own = positions + (rows ? rows[i] : i) * features;
        if (layout->used)
            split_used(layout, own, pass->slot + i * used, pass->fraction + i * used);
        else
            split_positions(own, layout->grid.first_slot, used, pass->slot + i * used,
                            pass->fraction + i * used);
    }
}

static kf_cells cells_of(const kf_layout *layout, const kf_pass *pass) {
    return (kf_cells){pass->slot, pass->fraction, pass->rows, layout->features_used};
}

static kf_matrix matrix(const float *values, size_t rows, size_t columns) {
    return (kf_matrix){values, rows, columns, columns, 1};
}

static kf_matrix transpose_of(const float *values, size_t rows, size_t columns) {
    return (kf_matrix){values, columns, rows, 1, columns};
}

void kf_net_sum_inputs(const kf_layout *layout, const float *weights, kf_pass *pass, size_t layer) {
    const float *bias = weights + layout->bias[layer];
    if (layer == 0)
        layout->kernels->look_up(pass->hidden[0], cells_of(layout, pass), weights, bias,
                                 layout->width);
    else
        layout->kernels->multiply(pass->hidden[layer],
                                  matrix(pass->hidden[layer - 1], pass->rows, layout->width),
                                  weights + layout->weights[layer], bias, layout->width);
}

static void add_outputs(const kf_layout *layout, const float *weights, const kf_pass *pass,
                        float *scores) {
    layout->kernels->add_dots(scores, pass->hidden[layout->depth - 1], pass->rows,
                              weights + layout->output_weights, weights + layout->output_bias,
                              layout->outputs, layout->width);
}

/* `derivative` may be NULL. */
static void activate(const kf_layout *layout, float *x, float *derivative, size_t rows) {
    if (layout->grid.monotone)
        layout->kernels->smelu(x, derivative, rows * layout->width);
    else if (derivative)
        layout->kernels->activate_to_learn(x, derivative, rows * layout->width);
    else
        layout->kernels->activate(x, rows * layout->width);
}

void kf_net_add(const kf_layout *layout, const float *weights, kf_pass *pass, float *scores) {
    for (size_t layer = 0; layer < layout->depth; layer++) {
        kf_net_sum_inputs(layout, weights, pass, layer);
        activate(layout, pass->hidden[layer], NULL, pass->rows);
    }
    add_outputs(layout, weights, pass, scores);
}

void kf_net_forward(const kf_layout *layout, const float *weights, kf_pass *pass, float *scores) {
    for (size_t layer = 0; layer < layout->depth; layer++) {
        kf_net_sum_inputs(layout, weights, pass, layer);
        activate(layout, pass->hidden[layer], pass->derivative[layer], pass->rows);
    }
    add_outputs(layout, weights, pass, scores);
}

static void back_through_outputs(const kf_layout *layout, const float *weights, const kf_pass *pass,
                                 const float *score_gradient, float *gradient, float *delta) {
    const kf_batch_kernels *kernels = layout->kernels;
    size_t outputs = layout->outputs;
    kernels->multiply(gradient + layout->output_weights,
                      transpose_of(score_gradient, pass->rows, outputs),
                      pass->hidden[layout->depth - 1], NULL, layout->width);
    float *restrict bias_gradient = gradient + layout->output_bias;
    for (size_t k = 0; k < outputs; k++) {
        float sum = 0;
        for (size_t i = 0; i < pass->rows; i++)
            sum += score_gradient[i * outputs + k];
        bias_gradient[k] = sum;
    }
    kernels->multiply(delta, matrix(score_gradient, pass->rows, outputs),
                      weights + layout->output_weights, NULL, layout->width);
}

static void back_through_dense(const kf_layout *layout, const float *weights, kf_pass *pass,
                               size_t layer, float *gradient) {
    size_t width = layout->width;
    const float *delta = pass->delta[layer % 2];
    layout->kernels->multiply(gradient + layout->weights[layer],
                              transpose_of(pass->hidden[layer - 1], pass->rows, width), delta, NULL,
                              width);
    const float *forward = weights + layout->weights[layer];
    for (size_t out = 0; out < width; out++)
        for (size_t in = 0; in < width; in++)
            pass->transposed[out * width + in] = forward[in * width + out];
    layout->kernels->multiply(pass->delta[(layer - 1) % 2], matrix(delta, pass->rows, width),
                              pass->transposed, NULL, width);
}

void kf_net_backward(const kf_layout *layout, const float *weights, kf_pass *pass,
                     const float *score_gradient, float *gradient) {
    back_through_outputs(layout, weights, pass, score_gradient, gradient,
                         pass->delta[(layout->depth - 1) % 2]);
    for (size_t layer = layout->depth; layer-- > 0;) {
        layout->kernels->pass_back(pass->delta[layer % 2], pass->derivative[layer],
                                   gradient + layout->bias[layer], pass->rows, layout->width);
        if (layer > 0)
            back_through_dense(layout, weights, pass, layer, gradient);
    }
    layout->kernels->spread(gradient, cells_of(layout, pass), pass->delta[0], layout->width);
}

void kf_net_scale(const kf_layout *layout, float *weights, float factor) {
    for (size_t i = layout->output_weights; i < layout->size; i++)
        weights[i] *= factor;
}
