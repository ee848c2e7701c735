#include "history/calendar.h"

#include <math.h>
#include <stdio.h>

#include "base/number.h"
#include "base/sizes.h"
#include "base/sort.h"
#include "cells/dates.h"

/* A month is a 4,800th of the 400 years after which the calendar repeats. */
enum { MINUTE = 60, HOUR = 3600, DAY = 86400, WEEK = 7 * DAY, MONTH = 2629746, YEAR = 12 * MONTH };

enum { LONGEST_SEASON = 700, SHORTEST_WINDOW = 48 };

/* Months differ by up to three days, and days by an hour of summer time. */
static double nominal_gap(double seconds) {
    double months = round(seconds / MONTH), days = round(seconds / DAY);
    if (months >= 1 && fabs(seconds - months * MONTH) < 3 * DAY)
        return months * MONTH;
    if (days >= 1 && fabs(seconds - days * DAY) <= HOUR)
        return days * DAY;
    return seconds >= MINUTE ? MINUTE * round(seconds / MINUTE) : seconds;
}

static size_t count_near(const double *gaps, size_t count, double gap) {
    size_t found = 0;
    for (size_t i = 0; i < count; i++)
        found += fabs(gaps[i] - gap) <= 1e-6 * gap;
    return found;
}

static double commonest(const double *sorted, size_t count) {
    size_t best = 0, best_run = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && sorted[end] - sorted[first] <= 1e-6 * sorted[first])
            end++;
        if (end - first > best_run) {
            best = first;
            best_run = end - first;
        }
    }
    return sorted[best];
}

static size_t keep_distinct(double *sorted, size_t count) {
    size_t distinct = 0;
    for (size_t i = 0; i < count; i++)
        if (distinct == 0 || sorted[i] > sorted[distinct - 1])
            sorted[distinct++] = sorted[i];
    return distinct;
}

/* Four weeks pass for a month until the gaps show that they never vary. */
static bool are_four_weeks(const double *times, size_t gaps) {
    size_t found = 0;
    for (size_t i = 0; i < gaps; i++)
        found += round((times[i + 1] - times[i]) / DAY) == 28;
    return found >= 2 && 2 * found > gaps;
}

/* The anchor is one of the latest regular times. Of several month ends, it is one on the 31st. */
static double choose_anchor(const double *times, const double *gaps, size_t count, double period) {
    double anchor = times[count];
    for (size_t i = count, day = 0, looked = 0; i > 0 && looked < 4; i--) {
        if (count_near(&gaps[i - 1], 1, period) == 0)
            continue;
        if (fmod(period, MONTH) != 0)
            return times[i];
        looked++;
        if (kf_day_of_month(times[i]) > day) {
            anchor = times[i];
            day = kf_day_of_month(anchor);
        }
    }
    return anchor;
}

double kf_calendar_find(double *times, size_t count, bool is_date, kf_arena *scratch,
                        kf_calendar *calendar) {
    kf_sort(times, count);
    count = keep_distinct(times, count);
    double *gaps = KF_NEW(scratch, double, count);
    if (!gaps || count-- < 2 || !isfinite(times[count] - times[0]))
        return 0;
    bool four_weeks = is_date && are_four_weeks(times, count);
    for (size_t i = 0; i < count; i++) {
        double gap = times[i + 1] - times[i];
        gaps[i] = four_weeks ? WEEK * ceil(gap / WEEK - 0.1) : is_date ? nominal_gap(gap) : gap;
    }
    double *sorted = kf_copy(scratch, gaps, count, sizeof *gaps);
    if (!sorted)
        return 0;
    kf_sort(sorted, count);
    double period = commonest(sorted, count);
    *calendar = (kf_calendar){is_date, choose_anchor(times, gaps, count, period), period};
    return (double)count_near(gaps, count, period) / (double)count;
}

bool kf_step_of(const kf_calendar *calendar, double time, int32_t *step) {
    double nearest = floor((time - calendar->anchor) / calendar->period + 0.5);
    bool is_near = fabs(nearest) <= KF_FURTHEST_STEP;
    *step = is_near ? (int32_t)nearest : 0;
    return is_near;
}

static bool counts_in(const kf_calendar *calendar, double unit) {
    return calendar->is_date && fmod(calendar->period, unit) == 0;
}

double kf_time_of(const kf_calendar *calendar, int32_t step) {
    double time = calendar->anchor + step * calendar->period;
    if (!counts_in(calendar, MONTH) || !(fabs(time) < KF_FURTHEST_DATE))
        return time;
    return kf_add_months(calendar->anchor, (int64_t)(step * (calendar->period / MONTH)));
}

/* A year of days or weeks is 52 weeks, so that it brings the same weekday. */
kf_seasons kf_seasons_of(const kf_calendar *calendar) {
    const double cycles[] = {calendar->period < 5 * MINUTE ? HOUR : 0, DAY, WEEK,
                             counts_in(calendar, MONTH) ? YEAR : 52 * WEEK};
    kf_seasons seasons = {0};
    for (size_t i = 0, found = 0; calendar->is_date && i < 4 && found < KF_SEASONS; i++) {
        double length = cycles[i] / calendar->period;
        if (length >= 2 && length <= LONGEST_SEASON && length == floor(length))
            seasons.length[found++] = (size_t)length;
    }
    return seasons;
}

size_t kf_window_of(const kf_calendar *calendar) {
    kf_seasons seasons = kf_seasons_of(calendar);
    size_t longest = kf_most(seasons.length[0], seasons.length[1]);
    return kf_least(kf_most(KF_SEASONS_IN_A_WINDOW * longest, SHORTEST_WINDOW), KF_LONGEST_WINDOW);
}

/* From the longest down. */
static const struct unit {
    double seconds;
    const char *name;
    size_t horizon;
} UNITS[] = {{YEAR, "year", 6},      {3 * MONTH, "quarter", 8}, {MONTH, "month", 18},
             {WEEK, "week", 13},     {DAY, "day", 28},          {HOUR, "hour", 48},
             {MINUTE, "minute", 48}, {1, "second", 48}};

static const struct unit *unit_of(const kf_calendar *calendar) {
    const struct unit *unit = UNITS;
    while (calendar->is_date && unit->seconds > 1 && !counts_in(calendar, unit->seconds))
        unit++;
    return unit;
}

/* Times that are plain numbers are most often years. */
size_t kf_default_horizon(const kf_calendar *calendar) {
    return unit_of(calendar)->horizon;
}

kf_steps_text kf_describe_steps(const kf_calendar *calendar, size_t steps) {
    const struct unit *unit = unit_of(calendar);
    const char *plural = steps == 1 ? "" : "s";
    kf_steps_text words;
    if (!calendar->is_date)
        snprintf(words.text, sizeof words.text, "%zu step%s", steps, plural);
    else if (calendar->period == unit->seconds)
        snprintf(words.text, sizeof words.text, "%zu %s%s", steps, unit->name, plural);
    else
        snprintf(words.text, sizeof words.text, "%zu step%s of %s %ss", steps, plural,
                 kf_format_rounded(calendar->period / unit->seconds, 6).text, unit->name);
    return words;
}

kf_steps_text kf_spell_step(const kf_calendar *calendar, int32_t step) {
    double time = kf_time_of(calendar, step);
    kf_steps_text words;
    if (calendar->is_date && fabs(time) <= KF_FURTHEST_DATE)
        kf_format_date(time, words.text, sizeof words.text);
    else
        snprintf(words.text, sizeof words.text, "%s", kf_format(time).text);
    return words;
}

void kf_calendar_save(const kf_calendar *calendar, kf_writer *out) {
    kf_write_u8(out, calendar->is_date);
    kf_write_f64(out, calendar->anchor);
    kf_write_f64(out, calendar->period);
}

kf_calendar kf_calendar_load(kf_reader *in) {
    kf_calendar calendar = {.is_date = kf_read_u8(in)};
    calendar.anchor = kf_read_f64(in);
    calendar.period = kf_read_f64(in);
    kf_expect(in, calendar.period > 0 &&
                      (!calendar.is_date || fabs(calendar.anchor) <= KF_FURTHEST_DATE));
    return calendar;
}
