/* The specification of the batch kernels, one number at a time. */
#include <math.h>

#include "kernels/batch.h"

static void multiply(float *out, kf_matrix a, const float *b, const float *bias, size_t width) {
    for (size_t i = 0; i < a.rows; i++)
        for (size_t j = 0; j < width; j++) {
            float sum = bias ? bias[j] : 0;
            for (size_t k = 0; k < a.columns; k++)
                sum += a.values[i * a.row_step + k * a.column_step] * b[k * width + j];
            out[i * width + j] = sum;
        }
}

static void add_dots(float *out, const float *a, size_t rows, const float *b, const float *bias,
                     size_t count, size_t width) {
    for (size_t i = 0; i < rows; i++)
        for (size_t k = 0; k < count; k++) {
            float sum = bias[k];
            for (size_t j = 0; j < width; j++)
                sum += a[i * width + j] * b[k * width + j];
            out[i * count + k] += sum;
        }
}

static void look_up(float *out, kf_cells cells, const float *table, const float *bias,
                    size_t width) {
    for (size_t i = 0; i < cells.rows; i++)
        for (size_t j = 0; j < width; j++) {
            float sum = bias[j];
            for (size_t cell = i * cells.features; cell < (i + 1) * cells.features; cell++) {
                const float *entry = table + cells.slot[cell] * width + j;
                sum += entry[0] + cells.fraction[cell] * (entry[width] - entry[0]);
            }
            out[i * width + j] = sum;
        }
}

static void spread(float *gradient, kf_cells cells, const float *delta, size_t width) {
    for (size_t i = 0; i < cells.rows; i++)
        for (size_t cell = i * cells.features; cell < (i + 1) * cells.features; cell++)
            for (size_t j = 0; j < width; j++) {
                float *entry = gradient + cells.slot[cell] * width + j;
                entry[0] += (1 - cells.fraction[cell]) * delta[i * width + j];
                entry[width] += cells.fraction[cell] * delta[i * width + j];
            }
}

static float exponential(float x) {
    return expf(fminf(fmaxf(x, -60), 60));
}

static void activate(float *x, size_t width) {
    for (size_t j = 0; j < width; j++)
        x[j] /= 1 + exponential(-x[j]);
}

static void activate_to_learn(float *x, float *derivative, size_t width) {
    for (size_t j = 0; j < width; j++) {
        float gate = 1 / (1 + exponential(-x[j]));
        derivative[j] = gate * (1 + x[j] * (1 - gate));
        x[j] *= gate;
    }
}

static void smelu(float *x, float *derivative, size_t width) {
    for (size_t j = 0; j < width; j++) {
        float slope = fminf(fmaxf(x[j] / 4 + 0.5F, 0), 1);
        x[j] = 2 * slope * slope + fmaxf(x[j] - 2, 0);
        if (derivative)
            derivative[j] = slope;
    }
}

static void pass_back(float *delta, const float *derivative, float *sums, size_t rows,
                      size_t width) {
    for (size_t j = 0; j < width; j++) {
        sums[j] = 0;
        for (size_t i = 0; i < rows; i++)
            sums[j] += delta[i * width + j] *= derivative[i * width + j];
    }
}

static void exponentiate(float *x, size_t width) {
    for (size_t j = 0; j < width; j++)
        x[j] = exponential(x[j]);
}

/* Folds a squared gradient into its running mean, and returns what to multiply the gradient by. */
static float normaliser(float *power, float square, const kf_step *step) {
    *power = step->memory * *power + (1 - step->memory) * (square + KF_STEP_EPSILON);
    return step->adaptive ? 1 / sqrtf(*power) : 1;
}

static void take_step(float *weights, float *gradient, float *mean, float *power, size_t width,
                      const kf_step *step) {
    for (size_t j = 0; j < width; j++) {
        mean[j] = step->momentum * mean[j] + (1 - step->momentum) * gradient[j] + KF_STEP_FLOOR;
        float scale = normaliser(&power[j], gradient[j] * gradient[j], step);
        weights[j] = step->keep * weights[j] - step->rate * scale * mean[j];
        gradient[j] = 0;
    }
}

static void step_unit(const kf_curve *curve, size_t unit, const kf_step *slope,
                      const kf_step *spline_rate) {
    float total = 0;
    float along_slope = 0;
    for (size_t k = 0; k < curve->knots; k++) {
        total += curve->gradient[k * curve->width + unit];
        along_slope += curve->basis[k] * curve->gradient[k * curve->width + unit];
    }
    float lift[KF_MOST_KNOTS];
    float lifted = 0; /* the running sum of the increments' gradients */
    float later = total;
    float mean_lift = 0;
    float square = 0;
    for (size_t k = 0; k < curve->knots; k++) {
        float increment = curve->gain[k] * (later - curve->above[k] * total);
        later -= curve->gradient[k * curve->width + unit];
        lifted += increment;
        lift[k] =
            lifted + curve->jaggedness * curve->own[k] * curve->gradient[k * curve->width + unit];
        mean_lift += curve->above[k] * increment;
        square += increment * increment / (float)curve->knots;
    }
    float old_slope = curve->slope[unit];
    float slope_scale = normaliser(&curve->slope_power[unit], along_slope * along_slope, slope);
    float spline_scale = normaliser(&curve->spline_power[unit], square, slope);
    curve->slope[unit] = slope->keep * old_slope - slope->rate * slope_scale * along_slope;
    for (size_t k = 0; k < curve->knots; k++) {
        size_t at = k * curve->width + unit;
        float bent = spline_rate->keep * (curve->table[at] - old_slope * curve->basis[k]) -
                     spline_rate->rate * spline_scale * (lift[k] - mean_lift);
        curve->table[at] = curve->slope[unit] * curve->basis[k] + bent;
        curve->gradient[at] = slope->momentum * curve->gradient[at] + KF_STEP_FLOOR;
    }
}

static void step_curve(const kf_curve *curve, const kf_step *slope, const kf_step *spline_rate) {
    for (size_t unit = 0; unit < curve->width; unit++)
        step_unit(curve, unit, slope, spline_rate);
}

const kf_batch_kernels kf_batch_plain = {
    multiply, add_dots,  look_up,      spread,    activate,   activate_to_learn,
    smelu,    pass_back, exponentiate, take_step, step_curve,
};
