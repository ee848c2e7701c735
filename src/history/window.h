/* A series' latest values by their lag behind the origin, and statistics of them. Each is NaN where
 * the series has too few values for it. */
#ifndef KF_HISTORY_WINDOW_H
#define KF_HISTORY_WINDOW_H

#include "history/history.h"

typedef struct {
    size_t length;
    bool has_negative;
    double value[KF_LONGEST_WINDOW]; /* NaN in a gap */

    /* Of the values before each lag. */
    double sum[KF_LONGEST_WINDOW + 1];
    uint16_t count[KF_LONGEST_WINDOW + 1];
} kf_window;

/* `past` must not be empty. */
void kf_window_fill(kf_timeline past, size_t longest, kf_window *window);

/* Of `count` steps from the lag `first` on, of which the window must have over half. */
double kf_window_mean(const kf_window *window, size_t first, size_t count);

/* The level of the latest season, over that of the season around `lag`. A season's swings are taken
 * to grow by that factor. It is 1 for a series that has been negative. */
double kf_window_growth(const kf_window *window, size_t lag, size_t season);

/* How far the values at one phase of a season lie from the mean of the season around each. */
typedef struct {
    double mean;  /* in which a season counts less than the one after it */
    double noise; /* the variance of that mean */
    size_t count; /* of the seasons that have a value there */
    double each[KF_SEASONS_IN_A_WINDOW];
} kf_phase_effect;
kf_phase_effect kf_window_effect(const kf_window *window, size_t lag, size_t season);

/* A mean in which a value counts half as much as that `half_life` places before it. */
double kf_decayed_mean(const double *values, size_t count, double half_life);

#endif
