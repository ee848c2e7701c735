#include "learners/boost/fit/scaling.h"

#include <float.h>
#include <math.h>

#include "base/number.h"
#include "base/sort.h"

static bool has_log_link(const kf_boost_settings *settings) {
    return settings->loss == KF_LOSS_POISSON || settings->loss == KF_LOSS_TWEEDIE;
}

kf_status kf_check_targets(const kf_boost_settings *settings, const kf_shape *shape,
                           const kf_rows *rows, kf_error *error) {
    if (shape->classes && settings->loss != KF_LOSS_SQUARED) {
        kf_error_start(error, KF_BAD_ARGUMENT,
                       "the setting loss is for regression, but the target holds classes");
        kf_error_remedy(error, "If it holds amounts", "task", "regression");
        return KF_BAD_ARGUMENT;
    }
    for (size_t i = 0; has_log_link(settings) && i < rows->count; i++)
        if (kf_target(rows, i) < 0) {
            kf_error_start(error, KF_BAD_DATA,
                           "the target is %s, but the Poisson and Tweedie losses need 0 or more",
                           kf_format(kf_target(rows, i)).text);
            kf_error_place(error, NULL, (int64_t)kf_row_entry(rows, i), NULL);
            return KF_BAD_DATA;
        }
    return KF_OK;
}

static double largest_weight(const kf_rows *rows) {
    double largest = 0;
    for (size_t i = 0; i < rows->count; i++)
        largest = fmax(largest, kf_weight(rows, i));
    return largest;
}

/* The weighted mean, by running means of halves so that nothing overflows and a constant target
 * comes out exactly. The deviation is likewise found in units of the largest. */
static void find_moments(const kf_rows *rows, double *mean, double *deviation) {
    double heaviest = largest_weight(rows);
    double half = 0;
    double total = 0;
    for (size_t i = 0; i < rows->count; i++) {
        double weight = kf_weight(rows, i) / heaviest;
        total += weight;
        half += weight > 0 ? (kf_target(rows, i) / 2 - half) * (weight / total) : 0;
    }
    double unit = 0;
    for (size_t i = 0; i < rows->count; i++)
        unit = fmax(unit, fabs(kf_target(rows, i) / 2 - half));
    double square = 0;
    for (size_t i = 0; i < rows->count && unit > 0; i++) {
        double offset = (kf_target(rows, i) / 2 - half) / unit;
        square += kf_weight(rows, i) / heaviest / total * offset * offset;
    }
    *mean = 2 * half;
    *deviation = fmin(2 * (unit * sqrt(square)), DBL_MAX);
}

/* Outliers are the reason for these losses, so they must not set the scale. */
static void scale_by_quantiles(const kf_rows *rows, double level, kf_loss *loss) {
    enum { SAMPLE = 4096 };
    double sample[SAMPLE];
    size_t size = rows->count < SAMPLE ? rows->count : SAMPLE;
    for (size_t i = 0; i < size; i++)
        sample[i] = kf_target(rows, i * rows->count / size);
    kf_sort(sample, size);
    loss->centre = sample[(size_t)(level * (double)size)];
    /* For a normal distribution these quantiles are 2.56 deviations apart. */
    double spread = sample[size * 9 / 10] / 2.56 - sample[size / 10] / 2.56;
    loss->scale = spread > 0 ? spread : loss->scale;
}

static void scale_value_loss(const kf_boost_settings *settings, bool log_link, const kf_rows *rows,
                             kf_loss *loss) {
    loss->kind = KF_SQUARED;
    find_moments(rows, &loss->centre, &loss->scale);
    if (log_link || has_log_link(settings)) {
        double power = settings->loss == KF_LOSS_POISSON ? 1 : settings->tweedie_power;
        *loss = (kf_loss){KF_TWEEDIE, 1, power, .scale = loss->centre};
    } else if (settings->loss == KF_LOSS_QUANTILE) {
        scale_by_quantiles(rows, settings->quantile, loss);
        loss->kind = KF_PINBALL;
        loss->parameter = settings->quantile;
    } else if (settings->loss == KF_LOSS_HUBER) {
        scale_by_quantiles(rows, 0.5, loss);
        loss->kind = KF_HUBER;
    }
    /* With a constant target, the least scale leaves the networks no way to stray from it. */
    loss->scale = fmax(loss->scale, fmax(DBL_MIN, DBL_EPSILON * fabs(loss->centre)));
    if (loss->kind == KF_HUBER)
        loss->parameter = fmin(settings->huber_delta / loss->scale, 1e30);
}

kf_loss kf_loss_for(const kf_boost_settings *settings, bool log_link, const kf_shape *shape,
                    const kf_rows *rows) {
    kf_loss loss = {.kind = KF_SOFTMAX, .outputs = kf_shape_outputs(shape), .scale = 1};
    if (!shape->classes)
        scale_value_loss(settings, log_link, rows, &loss);
    return loss;
}
