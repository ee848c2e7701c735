#include "history/inputs.h"

#include <math.h>

#include "base/sizes.h"
#include "history/window.h"

enum { INPUTS_OF_A_SEASON = 4, LAGS = 3, RANKED_VALUES = 13, FEWEST_RECENT = 128 };

/* Counts stop here. One that went on would tell the date, whose chance events the networks would
 * then learn by heart. */
enum { MOST_COUNTED_VALUES = 8, MOST_COUNTED_ZEROS = 24 };

/* Half-lives, in steps. */
static const double LEVEL_LIFE = 4, SCALE_LIFE = 24;

/* A scale is at least this share of the values' size, and more for the first few values. */
static const double LEAST_SPREAD = 0.02, FIRST_SPREAD = 0.2;

static const double INTERMITTENT_SHARE = 0.1; /* of zeros */

/* A series at its origin, taken apart into its shortest season and the rest. */
typedef struct {
    kf_window window;
    size_t season; /* or 0 */
    double strength;
    double effect[KF_LONGEST_WINDOW]; /* by the lag of the phase, times the strength */

    size_t recent;                      /* the lags that the rest looks at */
    double adjusted[KF_LONGEST_WINDOW]; /* the values less their season */
    double size, noise, zero_share;
    kf_frame frame;
} decomposition;

/* The strength is the share of the effects that chance does not explain. One season cannot tell. */
static void find_season(decomposition *parts) {
    double signal = 0, noise = 0;
    for (size_t phase = 0; phase < parts->season; phase++) {
        kf_phase_effect effect = kf_window_effect(&parts->window, phase, parts->season);
        parts->effect[phase] = effect.count > 0 ? effect.mean : 0;
        signal += effect.count > 1 ? effect.mean * effect.mean : 0;
        noise += effect.count > 1 ? effect.noise : 0;
    }
    bool has_one = parts->season > 0 && parts->window.length >= parts->season;
    parts->strength = signal > 0 ? fmax(0, 1 - noise / signal) : has_one ? 0.5 : 0;
    for (size_t phase = 0; phase < parts->season; phase++)
        parts->effect[phase] *= parts->strength;
}

static void remove_season(decomposition *parts) {
    const kf_window *window = &parts->window;
    parts->recent = kf_least(window->length, kf_most(FEWEST_RECENT, 2 * parts->season));
    for (size_t lag = 0, phase = 0; lag < parts->recent; lag++) {
        parts->adjusted[lag] = window->value[lag];
        if (parts->strength > 0)
            parts->adjusted[lag] -=
                parts->effect[phase] / kf_window_growth(window, lag, parts->season);
        phase = phase + 1 < parts->season ? phase + 1 : 0;
    }
}

/* The recent absolute error of exponential smoothing, one step ahead. */
static double smoothing_error(const double *values, size_t count, double half_life) {
    double errors[KF_LONGEST_WINDOW], level = NAN, gain = 1 - exp2(-1 / half_life);
    for (size_t lag = count; lag-- > 0;) {
        errors[lag] = fabs(values[lag] - level);
        if (!isnan(values[lag]))
            level = isnan(level) ? values[lag] : level + gain * (values[lag] - level);
    }
    double error = kf_decayed_mean(errors, count, SCALE_LIFE);
    return isnan(error) ? 0 : error;
}

static void measure_values(decomposition *parts) {
    const kf_window *window = &parts->window;
    double sizes[KF_LONGEST_WINDOW], zeros = 0;
    for (size_t lag = 0; lag < parts->recent; lag++) {
        sizes[lag] = fabs(window->value[lag]);
        zeros += sizes[lag] == 0;
    }
    parts->size = kf_decayed_mean(sizes, parts->recent, SCALE_LIFE);
    parts->zero_share = zeros / window->count[parts->recent];
    parts->noise = smoothing_error(parts->adjusted, parts->recent, 1);
}

/* The lag of the last value at the phase that lies so many steps ahead. */
static size_t lag_of_phase(size_t ahead, size_t season) {
    return (season - ahead % season) % season;
}

/* The scale lies halfway between the series' noise and its swings with the season. */
static void set_frame(const kf_panel *panel, size_t ahead, decomposition *parts) {
    const kf_window *window = &parts->window;
    double life = fmin(fmax((double)parts->season / 2, 3), 12);
    double swing = smoothing_error(window->value, parts->recent, life);
    double count = window->count[window->length];
    double scale =
        (parts->noise + swing) / 2 + parts->size * (LEAST_SPREAD + FIRST_SPREAD / (count * count));
    double level = kf_decayed_mean(parts->adjusted, parts->recent, LEVEL_LIFE);
    bool is_intermittent = !window->has_negative && parts->zero_share >= INTERMITTENT_SHARE;
    parts->frame = (kf_frame){
        .centre = level + (parts->season ? parts->effect[lag_of_phase(ahead, parts->season)] : 0),
        .scale = scale > 0 ? scale : panel->unit,
        .level = level,
        .floor = is_intermittent ? 0 : -INFINITY};
}

/* ---- The inputs. Each function writes some, and returns where the next goes. ---------------- */

static double squashed(const decomposition *parts, double difference) {
    double scaled = difference / parts->frame.scale;
    return isnan(scaled) ? NAN : asinhf((float)fmax(-1e6, fmin(scaled, 1e6)));
}

/* It sorts the values. */
static double median_of(double *values, size_t count) {
    for (size_t i = 1; i < count; i++)
        for (size_t j = i; j > 0 && values[j - 1] > values[j]; j--) {
            double larger = values[j - 1];
            values[j - 1] = values[j];
            values[j] = larger;
        }
    return count ? (values[count / 2] + values[(count - 1) / 2]) / 2 : NAN;
}

static double *describe_size(const decomposition *parts, size_t ahead, double *inputs) {
    const kf_window *window = &parts->window;
    double scale = parts->frame.scale;
    size_t zeros = 0;
    while (zeros < kf_least(window->length, MOST_COUNTED_ZEROS) &&
           !(fabs(window->value[zeros]) > 0))
        zeros++;
    inputs[KF_INPUT_AHEAD] = (double)ahead;
    inputs[KF_INPUT_SIZE] = (float)log(parts->size + scale);
    inputs[KF_INPUT_SPREAD] = (float)log(scale / (parts->size + scale));
    inputs[KF_INPUT_COUNT] = fmin(window->count[window->length], MOST_COUNTED_VALUES);
    inputs[KF_INPUT_NOISE] = (float)(parts->noise / scale);
    inputs += KF_ERROR_INPUTS;
    *inputs++ = squashed(parts, parts->frame.centre);
    *inputs++ = (float)parts->zero_share;
    *inputs++ = log1pf((float)zeros);
    return inputs;
}

/* The median and the least value show the level beneath spikes, such as promotions make. */
static double *describe_level(const decomposition *parts, double *inputs) {
    static const double HALF_LIVES[] = {1.2, 10, 40};
    double level = parts->frame.level, latest[RANKED_VALUES] = {0};
    for (size_t lag = 0; lag < LAGS; lag++)
        *inputs++ = squashed(parts, lag < parts->recent ? parts->adjusted[lag] - level : NAN);
    for (size_t k = 0; k < sizeof HALF_LIVES / sizeof *HALF_LIVES; k++)
        *inputs++ =
            squashed(parts, kf_decayed_mean(parts->adjusted, parts->recent, HALF_LIVES[k]) - level);
    size_t count = 0;
    for (size_t lag = 0; lag < parts->recent && count < RANKED_VALUES; lag++)
        if (!isnan(parts->adjusted[lag]))
            latest[count++] = parts->adjusted[lag];
    *inputs++ = squashed(parts, median_of(latest, count) - level);
    *inputs++ = squashed(parts, latest[0] - level);
    return inputs;
}

/* Means of whole seasons, and where the slope over the whole window would lead. */
static double *describe_trend(const decomposition *parts, size_t ahead, double *inputs) {
    const kf_window *window = &parts->window;
    size_t run = parts->season ? parts->season : 3;
    double later = parts->frame.level;
    for (size_t k = 0; k < 3; k++) {
        double earlier = kf_window_mean(window, k * run, run);
        *inputs++ = squashed(parts, later - earlier);
        later = earlier;
    }
    run = window->length >= 2 * run ? run : 1;
    size_t span = window->length - run;
    double rise = kf_window_mean(window, 0, run) - kf_window_mean(window, span, run);
    *inputs++ = squashed(parts, span ? rise / (double)span * (double)ahead : NAN);
    return inputs;
}

/* The last input is how the series moved a season ago from the origin's phase to the row's, in
 * means of `run` steps. */
static double *describe_season(const decomposition *parts, size_t ahead, size_t season, size_t run,
                               double *inputs) {
    const kf_window *window = &parts->window;
    kf_frame frame = parts->frame;
    size_t lag = lag_of_phase(ahead, season);
    kf_phase_effect effect = kf_window_effect(window, lag, season);
    double in_centre = frame.centre - frame.level;
    *inputs++ = squashed(parts, lag < window->length ? window->value[lag] - frame.centre : NAN);
    *inputs++ = squashed(parts, effect.mean - (season == parts->season ? 0 : in_centre));
    *inputs++ = squashed(parts, median_of(effect.each, effect.count) - in_centre);
    *inputs++ = squashed(parts, kf_window_mean(window, lag - kf_least(lag, run / 2), run) -
                                    kf_window_mean(window, lag + ahead, run));
    return inputs;
}

size_t kf_input_count(const kf_panel *panel) {
    kf_seasons seasons = kf_seasons_of(&panel->calendar);
    size_t count = KF_FIRST_SEASON_INPUT + (size_t)(seasons.length[0] > 0); /* the strength */
    for (size_t s = 0; s < KF_SEASONS && seasons.length[s] > 0; s++)
        count += INPUTS_OF_A_SEASON;
    return count;
}

kf_frame kf_inputs_of(const kf_panel *panel, kf_timeline past, int32_t step, double *inputs) {
    kf_seasons seasons = kf_seasons_of(&panel->calendar);
    size_t ahead = (size_t)(step - kf_origin(past));
    decomposition parts;
    parts.season = seasons.length[0];
    kf_window_fill(past, kf_window_of(&panel->calendar), &parts.window);
    find_season(&parts);
    remove_season(&parts);
    measure_values(&parts);
    set_frame(panel, ahead, &parts);

    inputs = describe_size(&parts, ahead, inputs);
    inputs = describe_level(&parts, inputs);
    inputs = describe_trend(&parts, ahead, inputs);
    if (parts.season) {
        *inputs++ = (float)parts.strength;
        inputs = describe_season(&parts, ahead, parts.season, kf_most(parts.season / 4, 1), inputs);
    }
    if (seasons.length[1])
        describe_season(&parts, ahead, seasons.length[1], parts.season, inputs);
    return parts.frame;
}
