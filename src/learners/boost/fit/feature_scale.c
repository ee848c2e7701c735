#include "learners/boost/fit/feature_scale.h"

#include <math.h>

#include "base/random.h"
#include "base/sizes.h"
#include "base/sort.h"
#include "settings/constants.h"

enum { BLOCK = 128, MOST_ROWS = 4096, FEWEST_TO_PRUNE = 20 };

typedef struct {
    const kf_fit *fit;
    const float *weights;
    kf_pass pass;
    float *scores, *gradient;
    double *reliance; /* [features] */
} probe;

/* The dot product of `delta` with what one cell of the pass adds to the first layer. */
static float along_cell(const probe *work, const float *delta, size_t cell) {
    const kf_layout *layout = work->fit->layout;
    const float *entry = work->weights + work->pass.slot[cell] * layout->width;
    float t = work->pass.fraction[cell];
    float sum = 0;
    for (size_t unit = 0; unit < layout->units; unit++)
        sum += delta[unit] * ((1 - t) * entry[unit] + t * entry[layout->width + unit]);
    return sum;
}

/* How much the loss of `row` changes, to first order, if it takes feature j from row `donor`. */
static float change_in_loss(const probe *work, size_t row, size_t donor, size_t j) {
    const kf_layout *layout = work->fit->layout;
    const float *delta = work->pass.delta[0] + row * layout->width;
    size_t features = layout->grid.features;
    return along_cell(work, delta, donor * features + j) -
           along_cell(work, delta, row * features + j);
}

static void probe_block(probe *work, const uint32_t *rows, size_t count) {
    const kf_fit *fit = work->fit;
    const kf_layout *layout = fit->layout;
    kf_pass_load(&work->pass, layout, fit->examples->positions, rows, count);
    kf_net_forward(layout, work->weights, &work->pass, work->scores);
    kf_gradient_at_offsets(fit, rows, count, work->scores);
    kf_net_backward(layout, work->weights, &work->pass, work->scores, work->gradient);
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < layout->grid.features; j++)
            work->reliance[j] += pow(change_in_loss(work, i, (i + 1) % count, j), 2);
}

/* The search's network is rough, so its reliance counts only to a low power, and no feature is
 * silenced. The more features there are, the more of them are noise, and the higher the power. */
static void to_feature_scale(const double *reliance, size_t features, float *feature_scale) {
    const double power = fmin(kf_constants.feature_scale_power * log2((double)features),
                              kf_constants.most_feature_scale_power);
    const double least = kf_constants.least_feature_scale;
    double most = 0;
    for (size_t j = 0; j < features; j++)
        most = fmax(most, reliance[j]);
    double square = 0;
    for (size_t j = 0; j < features; j++) {
        double share = most > 0 && isfinite(most) ? reliance[j] / most : 1;
        feature_scale[j] = (float)fmax(pow(share, power), least);
        square += pow(feature_scale[j], 2) / (double)features;
    }
    for (size_t j = 0; j < features; j++)
        feature_scale[j] /= (float)sqrt(square);
}

/* Rows are drawn at random, since neighbours in a sorted table would make poor donors. */
static void probe_sample(probe *work) {
    kf_row_list train = work->fit->train;
    kf_random random = {work->fit->seed};
    uint32_t rows[BLOCK];
    for (size_t done = 0; done < kf_least(train.count, MOST_ROWS); done += BLOCK) {
        for (size_t i = 0; i < BLOCK; i++)
            rows[i] = train.row[kf_random_below(&random, train.count)];
        probe_block(work, rows, BLOCK);
    }
}

kf_status kf_find_feature_scale(const kf_fit *fit, const float *weights, kf_error *error,
                                float *feature_scale) {
    const kf_layout *layout = fit->layout;
    kf_arena scratch = {0};
    float *memory = KF_NEW(&scratch, float, kf_pass_floats(layout, BLOCK, true));
    probe work = {fit, weights, .scores = KF_NEW(&scratch, float, BLOCK * layout->outputs),
                  .gradient = KF_NEW(&scratch, float, layout->size),
                  .reliance = KF_NEW(&scratch, double, layout->grid.features)};
    kf_status status = kf_arena_check(&scratch, error);
    if (status == KF_OK) {
        work.pass = kf_pass_in(memory, layout, BLOCK, true);
        probe_sample(&work);
        to_feature_scale(work.reliance, layout->grid.features, feature_scale);
    }
    kf_arena_free(&scratch);
    return status;
}

float *kf_prune_feature_scale(const float *feature_scale, size_t features, kf_arena *arena) {
    double *sorted = KF_NEW(arena, double, features);
    float *pruned = KF_NEW(arena, float, features);
    if (features < FEWEST_TO_PRUNE || arena->failed)
        return NULL;
    for (size_t j = 0; j < features; j++)
        sorted[j] = feature_scale[j];
    kf_sort(sorted, features);
    double noise = kf_constants.noise_scale_ratio * sorted[features / 2];
    for (size_t j = 0; j < features; j++)
        pruned[j] = feature_scale[j] > noise ? feature_scale[j] : 0;
    return sorted[features * 3 / 4] <= noise && noise < sorted[features - 1] / 2 ? pruned : NULL;
}
