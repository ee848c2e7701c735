/* The regular spacing of a panel's times: which step a time is, and which seasons come round. */
#ifndef KF_HISTORY_CALENDAR_H
#define KF_HISTORY_CALENDAR_H

#include "base/bytes.h"

/* Steps lie within this many of the anchor, so that the difference of two fits an int32_t. */
enum { KF_FURTHEST_STEP = 1000000000 };
enum { KF_SEASONS = 2, KF_SEASONS_IN_A_WINDOW = 8, KF_LONGEST_WINDOW = 1024 };

typedef struct {
    bool is_date;  /* times are seconds since 1970; else they are numbers, with no seasons */
    double anchor; /* the time of step 0 */
    double period; /* from one step to the next; for months, their mean length */
} kf_calendar;

/* Finds the commonest spacing of `count` times, which it sorts. It returns the share of the
 * distinct ones that follow another at that spacing, or 0 if there are not two. */
double kf_calendar_find(double *times, size_t count, bool is_date, kf_arena *scratch,
                        kf_calendar *calendar);

/* The nearest step, so neither summer time nor the length of a month matters. It returns false for
 * a time that is missing or too far away. */
bool kf_step_of(const kf_calendar *calendar, double time, int32_t *step);
double kf_time_of(const kf_calendar *calendar, int32_t step);

/* The lengths in steps of the two seasons that matter most, the shorter first. One that the
 * spacing lacks is 0. */
typedef struct {
    size_t length[KF_SEASONS];
} kf_seasons;
kf_seasons kf_seasons_of(const kf_calendar *calendar);

/* How many steps up to an origin the inputs are made from. */
size_t kf_window_of(const kf_calendar *calendar);

size_t kf_default_horizon(const kf_calendar *calendar);

/* A number of steps in words, such as "13 weeks" or "48 steps of 15 minutes". */
typedef struct {
    char text[80];
} kf_steps_text;
kf_steps_text kf_describe_steps(const kf_calendar *calendar, size_t steps);

/* The time of a step, as a date or a number. */
kf_steps_text kf_spell_step(const kf_calendar *calendar, int32_t step);

void kf_calendar_save(const kf_calendar *calendar, kf_writer *out);
kf_calendar kf_calendar_load(kf_reader *in);

#endif
