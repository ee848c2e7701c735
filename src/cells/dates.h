/* Dates and times of day, from text and into features. A time is what the clock on the wall showed:
 * a zone after it changes nothing, since people's days follow the local hour. */
#ifndef KF_CELLS_DATES_H
#define KF_CELLS_DATES_H

#include "cells/text.h"

/* Seconds since 1970-01-01 00:00 under each order of day and month, or NaN if it is no date under
 * that order. They are equal if the text leaves no doubt, as 2024-01-02 and "2 Jan 2024" do. */
typedef struct {
    double day_first, month_first;
    bool has_offset;
    int32_t offset; /* from UTC, in seconds east */
} kf_date;

kf_date kf_read_date(kf_span text);

/* The seconds of a number such as 20240227, from 1900 to 2099. Any other gives NaN. */
double kf_read_compact_date(double number);

/* 1 for "Jan" or "January" and so on, else 0. */
int kf_read_month(kf_span text);

/* Seconds since midnight, or NaN. It reads 18:30, 18:30:05.2, 18.30.05 and 6:30 pm. */
double kf_read_clock(kf_span text);

/* The features of a date, in order. */
enum {
    KF_DATE_TREND,   /* the seconds themselves */
    KF_DATE_MONTH,   /* 1 to 12 */
    KF_DATE_WEEKDAY, /* 0 for Monday to 6 */
    KF_DATE_HOUR,    /* from 0 up to 24, with its fraction */
    KF_DATE_FEATURES
};

/* Dates lie within this many seconds of 1970: some 30 million years. */
#define KF_FURTHEST_DATE 1e15

/* NaN gives NaNs. */
void kf_date_features(double seconds, double features[KF_DATE_FEATURES]);

/* From 1 to 31. */
size_t kf_day_of_month(double seconds);

/* The same day and time so many months later, or the last day of a month that is too short. */
double kf_add_months(double seconds, int64_t months);

/* Writes 2024-01-02, or 2024-01-02 18:30:05 if it is not midnight. */
void kf_format_date(double seconds, char *text, size_t capacity);

typedef enum { KF_NO_PERIOD, KF_DAY, KF_WEEK, KF_MONTH } kf_period;

/* Writes the day, the Monday of its week, or its month as 2024-01. */
void kf_format_period(double seconds, kf_period period, char *text, size_t capacity);

#endif
