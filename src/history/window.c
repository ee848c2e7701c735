#include "history/window.h"

#include <math.h>

#include "base/sizes.h"

static const double SEASON_DECAY = 0.8, MOST_GROWTH = 3, NEGLIGIBLE_WEIGHT = 1e-3;

static void append(kf_window *window, double value) {
    size_t lag = window->length++;
    bool is_gap = isnan(value);
    window->value[lag] = value;
    window->sum[lag + 1] = window->sum[lag] + (is_gap ? 0 : value);
    window->count[lag + 1] = (uint16_t)(window->count[lag] + !is_gap);
    window->has_negative |= value < 0;
}

void kf_window_fill(kf_timeline past, size_t longest, kf_window *window) {
    window->length = window->count[0] = 0;
    window->sum[0] = 0;
    window->has_negative = false;
    for (size_t i = past.count; i-- > 0;) {
        size_t lag = (size_t)(kf_origin(past) - past.point[i].step);
        if (lag >= longest)
            break;
        while (window->length < lag)
            append(window, NAN);
        append(window, past.point[i].value);
    }
}

double kf_window_mean(const kf_window *window, size_t first, size_t count) {
    size_t end = kf_least(first + count, window->length);
    if (first >= end || 2 * (end - first) <= count || window->count[end] == window->count[first])
        return NAN;
    return (window->sum[end] - window->sum[first]) / (window->count[end] - window->count[first]);
}

/* Near either end of the window, it is the whole season at that end. */
static double season_around(const kf_window *window, size_t lag, size_t season) {
    if (window->length < season)
        return NAN;
    size_t first = lag - kf_least(lag, season / 2);
    return kf_window_mean(window, kf_least(first, window->length - season), season);
}

static double growth_between(const kf_window *window, double now, double then) {
    if (window->has_negative || !(then > 0) || isnan(now))
        return 1;
    double growth = now / then;
    return growth > MOST_GROWTH ? MOST_GROWTH : growth * MOST_GROWTH < 1 ? 1 / MOST_GROWTH : growth;
}

double kf_window_growth(const kf_window *window, size_t lag, size_t season) {
    return growth_between(window, season_around(window, 0, season),
                          season_around(window, lag, season));
}

kf_phase_effect kf_window_effect(const kf_window *window, size_t lag, size_t season) {
    kf_phase_effect effect = {NAN, NAN};
    double now = season_around(window, 0, season), weight = 1, total = 0, sum = 0, squares = 0;
    for (size_t k = 0; k < KF_SEASONS_IN_A_WINDOW && lag < window->length; k++, lag += season) {
        double then = season_around(window, lag, season);
        double own = (window->value[lag] - then) * growth_between(window, now, then);
        if (isnan(own))
            continue;
        effect.each[effect.count++] = own;
        total += weight;
        sum += weight * own;
        squares += weight * own * own;
        weight *= SEASON_DECAY;
    }
    if (effect.count > 0)
        effect.mean = sum / total;
    if (effect.count > 1)
        effect.noise =
            fmax(squares / total - effect.mean * effect.mean, 0) / (double)(effect.count - 1);
    return effect;
}

double kf_decayed_mean(const double *values, size_t count, double half_life) {
    double decay = exp2(-1 / half_life), weight = 1, total = 0, sum = 0;
    for (size_t i = 0; i < count && weight > NEGLIGIBLE_WEIGHT; i++) {
        if (!isnan(values[i])) {
            total += weight;
            sum += weight * values[i];
        }
        weight *= decay;
    }
    return total > 0 ? sum / total : NAN;
}
