#include "cells/dates.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { MINUTE = 60, HOUR = 3600, DAY = 86400 };

/* The calendar repeats every era of 400 years. Within one, years are counted from March, which puts
 * the leap day last and gives month m its first day at (153 m + 2) / 5. */
enum { ERA_DAYS = 146097, DAYS_BEFORE_1970 = 719468 };

typedef struct {
    int64_t year, month, day;
} civil_date;

static int64_t floor_divide(int64_t a, int64_t b) {
    return (a >= 0 ? a : a - b + 1) / b;
}

static int64_t days_since_1970(civil_date date) {
    int64_t years = date.year - (date.month <= 2);
    int64_t leap_days =
        floor_divide(years, 4) - floor_divide(years, 100) + floor_divide(years, 400);
    int64_t day_of_year = (153 * ((date.month + 9) % 12) + 2) / 5 + date.day - 1;
    return 365 * years + leap_days + day_of_year - DAYS_BEFORE_1970;
}

static civil_date date_of_day(int64_t days) {
    int64_t era = floor_divide(days + DAYS_BEFORE_1970, ERA_DAYS);
    int64_t day = days + DAYS_BEFORE_1970 - era * ERA_DAYS;
    int64_t year = (day - day / 1460 + day / 36524 - day / (ERA_DAYS - 1)) / 365;
    day -= 365 * year + year / 4 - year / 100;
    int64_t month = (5 * day + 2) / 153;
    return (civil_date){.year = 400 * era + year + (month >= 10),
                        .month = (month + 2) % 12 + 1,
                        .day = day - (153 * month + 2) / 5 + 1};
}

/* NaN if there is no such day. */
static double midnight(int64_t year, int64_t month, int64_t day) {
    if (month < 1 || month > 12 || day < 1 || day > 31)
        return NAN;
    int64_t days = days_since_1970((civil_date){year, month, day});
    return day <= 28 || date_of_day(days).day == day ? (double)days * DAY : NAN;
}

void kf_date_features(double seconds, double features[KF_DATE_FEATURES]) {
    for (size_t i = 0; i < KF_DATE_FEATURES; i++)
        features[i] = seconds;
    if (isnan(seconds))
        return;
    int64_t days = (int64_t)floor(seconds / DAY);
    features[KF_DATE_MONTH] = (double)date_of_day(days).month;
    features[KF_DATE_WEEKDAY] = (double)((days % 7 + 10) % 7); /* day 0 was a Thursday */
    features[KF_DATE_HOUR] = (seconds - (double)days * DAY) / HOUR;
}

size_t kf_day_of_month(double seconds) {
    return (size_t)date_of_day((int64_t)floor(seconds / DAY)).day;
}

double kf_add_months(double seconds, int64_t months) {
    double days = floor(seconds / DAY);
    civil_date date = date_of_day((int64_t)days);
    months += date.month - 1;
    int64_t years = floor_divide(months, 12);
    double later;
    do
        later = midnight(date.year + years, months - 12 * years + 1, date.day--);
    while (isnan(later));
    return later + (seconds - days * DAY);
}

void kf_format_date(double seconds, char *text, size_t capacity) {
    int64_t days = (int64_t)floor(seconds / DAY);
    int clock = (int)(seconds - (double)days * DAY);
    civil_date date = date_of_day(days);
    size_t length = (size_t)snprintf(text, capacity, "%04d-%02d-%02d", (int)date.year,
                                     (int)date.month, (int)date.day);
    if (clock > 0 && length < capacity)
        snprintf(text + length, capacity - length, " %02d:%02d:%02d", clock / HOUR,
                 clock / MINUTE % MINUTE, clock % MINUTE);
}

typedef struct {
    const char *at, *end;
} scanner;

/* A run of digits, or the name of a month. */
typedef struct {
    int value, digits;
    bool named;
} field;

/* Gives the character that it took, or 0. */
static char take_any(scanner *in, const char *characters) {
    if (in->at == in->end || !strchr(characters, *in->at))
        return 0;
    return *in->at++;
}

static void skip_all(scanner *in, const char *characters) {
    while (take_any(in, characters)) {
    }
}

static field take_number(scanner *in, int most_digits) {
    field number = {0};
    for (; in->at < in->end && kf_is_digit(*in->at) && number.digits < most_digits; in->at++) {
        number.value = 10 * number.value + (*in->at - '0');
        number.digits++;
    }
    return number;
}

/* Takes one of the `words`, or its first three letters or more. Gives its place from 1, or 0. */
static int take_word(scanner *in, const char *const *words) {
    char letters[sizeof "september"] = {0};
    size_t length = 0;
    for (; in->at + length < in->end && length < sizeof letters - 1; length++) {
        char small = (char)(in->at[length] | 0x20);
        if (small < 'a' || small > 'z')
            break;
        letters[length] = small;
    }
    for (int i = 0; length > 0 && words[i]; i++)
        if (strncmp(words[i], letters, length) == 0 && (length >= 3 || !words[i][length])) {
            in->at += length;
            return i + 1;
        }
    return 0;
}

static field take_field(scanner *in) {
    static const char *const MONTHS[] = {"january",  "february", "march",  "april",     "may",
                                         "june",     "july",     "august", "september", "october",
                                         "november", "december", NULL};
    static const char *const ORDINALS[] = {"st", "nd", "rd", "th", NULL};
    field number = take_number(in, 4);
    if (number.digits > 0) {
        take_word(in, ORDINALS);
        return number;
    }
    int month = take_word(in, MONTHS);
    return (field){.value = month, .named = month > 0};
}

int kf_read_month(kf_span text) {
    scanner in = {text.start, text.start + text.length};
    field month = take_field(&in);
    return month.named && in.at == in.end ? month.value : 0;
}

static double take_fraction(scanner *in) {
    if (!take_any(in, ".,"))
        return 0;
    field fraction = take_number(in, 9);
    skip_all(in, "0123456789");
    return fraction.digits ? fraction.value / pow(10, fraction.digits) : NAN;
}

/* Z, UTC, +01, +0100 or +01:00, and perhaps a name in brackets, as in RFC 9557. */
static void take_zone(scanner *in, kf_date *date) {
    static const char *const ZONES[] = {"z", "utc", "gmt", NULL};
    skip_all(in, " ");
    date->has_offset = take_word(in, ZONES) > 0;
    scanner rest = *in;
    char sign = take_any(&rest, "+-");
    field hours = take_number(&rest, 2);
    if (sign && hours.digits == 2) {
        take_any(&rest, ":");
        int size = hours.value * HOUR + take_number(&rest, 2).value * MINUTE;
        date->has_offset = true;
        date->offset = sign == '-' ? -size : size;
        *in = rest;
    }
    if (date->has_offset && in->at < in->end && *in->at == '[' && in->end[-1] == ']')
        in->at = in->end;
}

/* What follows the T of ISO 8601: 18, 1830, 183005 or the same with colons, where the last part may
 * have a fraction. It reads to the end. */
static double take_iso_clock(scanner in, kf_date *date) {
    double seconds = 0;
    int unit = HOUR;
    for (;; unit /= MINUTE) {
        field part = take_number(&in, 2);
        if (part.digits != 2 || (unit < HOUR && part.value > (unit == 1 ? 60 : 59)))
            return NAN;
        seconds += part.value * unit;
        if (unit == 1 || !(take_any(&in, ":") || (in.at < in.end && kf_is_digit(*in.at))))
            break;
    }
    seconds += unit * take_fraction(&in);
    take_zone(&in, date);
    return in.at == in.end ? seconds : NAN;
}

/* Reads to the end. Hours run past 24 only with colons, where they are those of a duration. */
static double take_clock(scanner *in, kf_date *date) {
    static const char *const HALVES[] = {"am", "pm", NULL};
    field hour = take_number(in, 3);
    char mark[] = {take_any(in, ":."), 0};
    field minute = take_number(in, 2), second = {.digits = mark[0] == ':' ? 2 : 0};
    double fraction = 0;
    if (take_any(in, mark)) {
        second = take_number(in, 2);
        fraction = take_fraction(in);
    }
    skip_all(in, " ");
    int half = take_word(in, HALVES);
    take_zone(in, date);
    int last_hour = half ? 12 : mark[0] == ':' ? 999 : 24;
    if (in->at < in->end || !hour.digits || hour.value > last_hour || minute.digits != 2 ||
        minute.value > 59 || second.digits != 2 || second.value > 60)
        return NAN;
    int hours = half ? hour.value % 12 + 12 * (half - 1) : hour.value;
    return hours * HOUR + minute.value * MINUTE + second.value + fraction;
}

double kf_read_clock(kf_span text) {
    return take_clock(&(scanner){text.start, text.start + text.length}, &(kf_date){0});
}

static kf_date certain(double seconds) {
    return (kf_date){seconds, seconds};
}

static bool is_short(field part) {
    return part.digits == 1 || part.digits == 2;
}

/* Two digits stand for 1969 to 2068, as in POSIX. */
static int full_year(field year) {
    return year.digits == 4 ? year.value : year.value + (year.value < 69 ? 2000 : 1900);
}

/* 2024-01 or "Jan 2024". */
static kf_date date_of_month(field a, char mark, field b) {
    if (a.digits == 4 && (b.named || (b.digits == 2 && mark == '-')))
        return certain(midnight(a.value, b.value, 1));
    return certain(a.named && b.digits == 4 ? midnight(b.value, a.value, 1) : NAN);
}

static kf_date date_of_fields(field a, field b, field c, const char marks[2]) {
    bool numeric = marks[0] == marks[1] && marks[0] != ' ' && is_short(b);
    if (a.digits == 4 && (numeric || b.named) && is_short(c))
        return certain(midnight(a.value, b.value, c.value));
    if (c.digits != 2 && c.digits != 4)
        return certain(NAN);
    kf_date date = {midnight(full_year(c), b.value, a.value),
                    midnight(full_year(c), a.value, b.value)};
    if (is_short(a) && b.named)
        return certain(date.day_first);
    if (a.named && is_short(b))
        return certain(date.month_first);
    bool is_version = marks[0] == '.' && c.digits == 2 && a.digits + b.digits < 4; /* 1.2.10 */
    return numeric && is_short(a) && !is_version ? date : certain(NAN);
}

static char take_mark(scanner *in) {
    char mark = take_any(in, "-/., ");
    skip_all(in, " ");
    return (char)(mark == ',' ? ' ' : mark);
}

/* Week 1 is the one that holds the 4th of January, and each lies in the year of its Thursday. */
static double day_of_week(int year, int week, int weekday) {
    int64_t fourth = days_since_1970((civil_date){year, 1, 4});
    int64_t monday = fourth - (fourth % 7 + 10) % 7 + 7 * (week - 1);
    bool exists = date_of_day(monday + 3).year == year && weekday >= 1 && weekday <= 7;
    return exists ? (double)(monday + weekday - 1) * DAY : NAN;
}

static double day_of_year(int year, int day) {
    int64_t days = days_since_1970((civil_date){year, 1, 1}) + day - 1;
    return date_of_day(days).year == year ? (double)days * DAY : NAN;
}

/* The rarer dates of ISO 8601: 2024-W10-2, 2024W102 and 2024-W10. Also 20240305, 2024-065 and
 * 2024065, but only before a time, since those may as well be numbers or codes. */
static double take_iso_day(scanner *in) {
    field year = take_number(in, 4);
    bool has_dash = take_any(in, "- ");
    if (year.digits != 4)
        return NAN;
    if (take_any(in, "W")) {
        field week = take_number(in, 2);
        bool wants_day = has_dash && take_any(in, "-");
        field day = take_number(in, 1);
        if (week.digits != 2 || (has_dash && wants_day != (day.digits == 1)))
            return NAN;
        return day_of_week(year.value, week.value, day.digits ? day.value : 1);
    }
    field rest = take_number(in, 4);
    if (in->at == in->end || (*in->at != 'T' && *in->at != 't'))
        return NAN;
    if (rest.digits == 3)
        return day_of_year(year.value, rest.value);
    return rest.digits == 4 && !has_dash ? midnight(year.value, rest.value / 100, rest.value % 100)
                                         : NAN;
}

/* The first day of 2024-Q1, 2024Q1, "2024 Q1" or "Q1 2024". It reads to the end. */
static double day_of_quarter(scanner in) {
    field year = take_number(&in, 4);
    if (year.digits > 0)
        take_mark(&in);
    field quarter = take_any(&in, "Qq") ? take_number(&in, 1) : (field){0};
    if (year.digits == 0 && take_mark(&in))
        year = take_number(&in, 4);
    bool is_quarter = in.at == in.end && year.digits == 4 && quarter.value >= 1;
    return is_quarter ? midnight(year.value, 3 * quarter.value - 2, 1) : NAN;
}

double kf_read_compact_date(double number) {
    if (!(number >= 19000101 && number <= 20991231) || number != floor(number))
        return NAN;
    int64_t digits = (int64_t)number;
    return midnight(digits / 10000, digits / 100 % 100, digits % 100);
}

static kf_date take_day(scanner *in) {
    static const char *const WEEKDAYS[] = {"monday", "tuesday",  "wednesday", "thursday",
                                           "friday", "saturday", "sunday",    NULL};
    scanner start = *in;
    double iso_day = take_iso_day(in);
    if (!isnan(iso_day))
        return certain(iso_day);
    *in = start;
    if (take_word(in, WEEKDAYS))
        skip_all(in, ", ");
    char marks[2];
    field a = take_field(in);
    marks[0] = take_mark(in);
    if (!marks[0])
        return certain(NAN);
    field b = take_field(in);
    if (in->at == in->end)
        return date_of_month(a, marks[0], b);
    marks[1] = take_mark(in);
    return date_of_fields(a, b, take_field(in), marks);
}

kf_date kf_read_date(kf_span text) {
    scanner in = {text.start, text.start + text.length};
    kf_date date = take_day(&in);
    if (isnan(date.day_first) && isnan(date.month_first))
        return certain(day_of_quarter((scanner){text.start, in.end}));
    if (in.at == in.end)
        return date;
    char parting = take_any(&in, "Tt ,");
    skip_all(&in, " ");
    double clock = parting == 'T' || parting == 't' ? take_iso_clock(in, &date) : NAN;
    if (parting && isnan(clock))
        clock = take_clock(&in, &date);
    if (!(clock <= DAY))
        return certain(NAN);
    date.day_first += clock;
    date.month_first += clock;
    return date;
}

void kf_format_period(double seconds, kf_period period, char *text, size_t capacity) {
    const double day = 86400;
    double features[KF_DATE_FEATURES];
    kf_date_features(seconds, features);
    double days_back = period == KF_WEEK ? features[KF_DATE_WEEKDAY] : 0;
    kf_format_date((floor(seconds / day) - days_back) * day, text, capacity);
    if (period == KF_MONTH)
        *strrchr(text, '-') = '\0';
}
