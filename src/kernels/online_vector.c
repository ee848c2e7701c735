/* The row-by-row kernels on vectors. Each walks the hidden layer in tiles that fit the registers.
 */
#include "kernels/online.h"
#include "kernels/vector.h"

enum { TILE = 8 }; /* vectors */

#define UNROLLED _Pragma("GCC unroll 8")

/* Calls `tile(vectors, first_unit, ...)` across `width`, with `vectors` as a constant. */
#define FOR_EACH_TILE(width, tile, ...)                                    \
    for (size_t first = 0; first < (width); first += (size_t)TILE * LANES) \
        switch (((width)-first) / LANES) {                                 \
            TILE_CASE(1, tile, __VA_ARGS__);                               \
            TILE_CASE(2, tile, __VA_ARGS__);                               \
            TILE_CASE(3, tile, __VA_ARGS__);                               \
            TILE_CASE(4, tile, __VA_ARGS__);                               \
            TILE_CASE(5, tile, __VA_ARGS__);                               \
            TILE_CASE(6, tile, __VA_ARGS__);                               \
            TILE_CASE(7, tile, __VA_ARGS__);                               \
        default:                                                           \
            tile(TILE, first, __VA_ARGS__);                                \
        }
#define TILE_CASE(vectors, tile, ...)      \
    case vectors:                          \
        tile(vectors, first, __VA_ARGS__); \
        break

KF_INLINE vec magnitude(vec x) {
    return (vec)((ivec)x & INT32_MAX);
}

KF_INLINE vec flushed(vec x) {
    return where(magnitude(x) < KF_NEGLIGIBLE, splat(0), x);
}

KF_INLINE ivec exists(vec weights) {
    return (ivec)weights != (ivec)splat(KF_ABSENT);
}

KF_INLINE void descend(float *weights, float factor, vec step) {
    vec before = load(weights);
    store(weights, before - (vec)(exists(before) & (ivec)(factor * step)));
}

KF_INLINE void forward_tile(size_t vectors, size_t first, const kf_layers *layers,
                            const kf_signal *x, size_t signals, float *hidden, float *scores) {
    vec h[TILE];
    UNROLLED
    for (size_t v = 0; v < vectors; v++)
        h[v] = load(layers->hidden_bias + first + v * LANES);
    for (size_t i = 0; i < signals; i++) {
        const float *weights = layers->input + x[i].unit * layers->width + first;
        UNROLLED
        for (size_t v = 0; v < vectors; v++)
            h[v] += x[i].value * load(weights + v * LANES);
    }
    UNROLLED
    for (size_t v = 0; v < vectors; v++) {
        h[v] = sigmoid(larger(h[v], splat(KF_LEAST_NET_INPUT)));
        store(hidden + first + v * LANES, h[v]);
    }
    const float *so_far = first ? scores : layers->output_bias;
    for (size_t k = 0; k < layers->outputs; k++) {
        const float *weights = layers->output + k * layers->width + first;
        vec sum = h[0] * load(weights);
        UNROLLED
        for (size_t v = 1; v < vectors; v++)
            sum += h[v] * load(weights + v * LANES);
        scores[k] = so_far[k] + lane_sum(sum);
    }
}

static void forward(const kf_layers *shared, const kf_signal *x, size_t signals, float *hidden,
                    float *scores) {
    const kf_layers layers = *shared; /* a copy, which no store can alias */
    FOR_EACH_TILE(layers.width, forward_tile, &layers, x, signals, hidden, scores)
}

static bool class_errors(float *scores, size_t outputs, size_t target, float tolerance) {
    static const float COUNTING[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    vec total = {0};
    for (size_t first = 0; first < outputs; first += LANES) {
        vec class = load(COUNTING) + (float)first;
        vec error =
            sigmoid(load(scores + first)) - where(class == (float)target, splat(1), splat(0));
        ivec counts = (class < (float)outputs) & (magnitude(error) > tolerance + KF_NEGLIGIBLE);
        error = where(counts, error, splat(0));
        store(scores + first, error);
        total += magnitude(error);
    }
    return lane_sum(total) > 0;
}

KF_INLINE void backward_tile(size_t vectors, size_t first, const kf_layers *layers,
                             const kf_signal *x, size_t signals, const float *hidden,
                             const float *errors, const kf_rates *rates) {
    vec blame[TILE] = {0};
    for (size_t k = 0; k < layers->outputs; k++) {
        float error = errors[k], *weights = layers->output + k * layers->width + first;
        if (error == 0)
            continue;
        UNROLLED
        for (size_t v = 0; v < vectors; v++) {
            blame[v] += error * load(weights + v * LANES);
            descend(weights + v * LANES, rates->output * error, load(hidden + first + v * LANES));
        }
    }
    UNROLLED
    for (size_t v = 0; v < vectors; v++) {
        vec h = load(hidden + first + v * LANES);
        blame[v] *= h * (1 - h) + rates->prime_offset;
        descend(layers->hidden_bias + first + v * LANES, 1, flushed(rates->hidden_bias * blame[v]));
        blame[v] = flushed(rates->input * blame[v]);
    }
    for (size_t i = 0; i < signals; i++) {
        float value = x[i].value, *weights = layers->input + x[i].unit * layers->width + first;
        UNROLLED
        for (size_t v = 0; v < vectors; v++)
            descend(weights + v * LANES, value, blame[v]);
    }
}

static void backward(const kf_layers *shared, const kf_signal *x, size_t signals,
                     const float *hidden, const float *errors, const kf_rates *shared_rates) {
    const kf_layers layers = *shared;
    const kf_rates rates = *shared_rates;
    FOR_EACH_TILE(layers.width, backward_tile, &layers, x, signals, hidden, errors, &rates)
    for (size_t k = 0; k < layers.outputs; k++)
        layers.output_bias[k] -= rates.output_bias * errors[k];
}

static void decay(float *weights, float *anchors, size_t width, const kf_decay *shared) {
    const kf_decay by = *shared;
    for (size_t i = 0; i < width; i += LANES) {
        vec before = load(weights + i);
        vec slow = load(anchors + i) + by.slow_share * before;
        vec after = flushed(by.slow_left * slow + by.fast_left * (before - slow));
        store(weights + i, where(exists(before), after, before));
        store(anchors + i, flushed(by.slow_left * slow - by.slow_share * after));
    }
}

const kf_online_kernels KF_FOR_ISA(kf_online) = {forward, class_errors, backward, decay};
