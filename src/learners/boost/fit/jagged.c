#include "learners/boost/fit/jagged.h"

#include <math.h>

#include "base/sizes.h"
#include "settings/constants.h"

enum { BLOCK = 128, MOST_ROWS = 65536, FEWEST_AT_A_KNOT = 3 };

typedef struct {
    float count, sum, square;
} residuals;

/* Over many classes, a sum with random signs stands for the whole residual. */
static float fold_residual(const float *gradient, size_t outputs, uint64_t signs) {
    float sum = gradient[0];
    for (size_t k = 1; k < outputs; k++)
        sum += k == 1 || (signs >> k % 64 & 1) ? -gradient[k] : gradient[k];
    return sum;
}

static void tally_block(const kf_fit *fit, const uint32_t *rows, size_t count, float *gradient,
                        residuals *at_slot) {
    const kf_grid *grid = &fit->layout->grid;
    size_t outputs = fit->layout->outputs;
    kf_gradient_at_offsets(fit, rows, count, gradient);
    for (size_t i = 0; i < count; i++) {
        float residual = fold_residual(gradient + i * outputs, outputs, fit->seed);
        const float *position = fit->examples->positions + rows[i] * grid->features;
        for (size_t j = 0; j < grid->features; j++) {
            residuals *nearest = at_slot + grid->first_slot[j] + (int32_t)(position[j] + 0.5F);
            nearest->count += 1;
            nearest->sum += residual;
            nearest->square += residual * residual;
        }
    }
}

/* The squared z of each knot's mean against the line through its two neighbours' means. By chance
 * their mean is 1, with a deviation of about 2 / sqrt(their number). */
static bool is_jagged(const residuals *at_knot, size_t knots, double deviations) {
    double mean[KF_MOST_KNOTS];
    double variance[KF_MOST_KNOTS];
    double pooled = 0;
    double rows = 1;
    for (size_t k = 0; k < knots; k++) {
        pooled += at_knot[k].square;
        rows += at_knot[k].count;
    }
    size_t used = 0;
    for (const residuals *knot = at_knot; knot < at_knot + knots; knot++)
        if (knot->count >= FEWEST_AT_A_KNOT) {
            mean[used] = knot->sum / knot->count;
            double scatter = fmax(knot->square - knot->sum * mean[used], 0);
            /* A few rows' worth of the pooled variance steadies that of a thin knot. */
            variance[used++] = (scatter + 4 * pooled / rows) / (knot->count + 3) / knot->count;
        }
    double excess = 0;
    for (size_t k = 1; k + 1 < used && pooled > 0; k++) {
        double kink = mean[k] - (mean[k - 1] + mean[k + 1]) / 2;
        excess +=
            fmin(kink * kink / (variance[k] + (variance[k - 1] + variance[k + 1]) / 4), 25) - 1;
    }
    return used >= 12 && excess > deviations * 2 * sqrt((double)used);
}

kf_status kf_find_jagged(const kf_fit *fit, double deviations, kf_error *error, bool *jagged) {
    const kf_grid *grid = &fit->layout->grid;
    kf_arena scratch = {0};
    residuals *at_slot = KF_NEW(&scratch, residuals, grid->first_slot[grid->features]);
    float *gradient = KF_NEW(&scratch, float, BLOCK * fit->layout->outputs);
    kf_status status = kf_arena_check(&scratch, error);
    size_t stride = BLOCK * kf_blocks(fit->train.count, MOST_ROWS);
    for (size_t first = 0; status == KF_OK && first < fit->train.count; first += stride)
        tally_block(fit, fit->train.row + first, kf_least(BLOCK, fit->train.count - first),
                    gradient, at_slot);
    for (size_t j = 0; status == KF_OK && j < grid->features; j++)
        if (grid->axis[j].knot && is_jagged(at_slot + grid->first_slot[j] + KF_FIRST_KNOT_SLOT,
                                            grid->axis[j].slots - KF_FIRST_KNOT_SLOT, deviations))
            jagged[j] = true;
    kf_arena_free(&scratch);
    return status;
}
