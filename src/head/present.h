/* Time, as the head knows it: a row's date if rows arrive in the order of one, and else the count
 * of rows. The fading weights speak of the present, and count less for a row the further it lies
 * from there. */
#ifndef KF_HEAD_PRESENT_H
#define KF_HEAD_PRESENT_H

#include <math.h>

#include "net/knots.h"

#define KF_NO_DATE UINT32_MAX

/* The fading weights count in full while a feature lies between `from` and `to`, or is missing, and
 * fall by `rate` for each unit beyond. With KF_NO_DATE they always count in full. */
typedef struct {
    uint32_t feature;
    double from, to, rate;
} kf_fade;

static inline float kf_fade_at(const kf_fade *fade, const double *cells) {
    if (fade->feature == KF_NO_DATE)
        return 1;
    double value = cells[fade->feature];
    double gap = value < fade->from ? fade->from - value : value > fade->to ? value - fade->to : 0;
    return gap * fade->rate < 30 ? expf((float)(-gap * fade->rate)) : 0;
}

typedef struct {
    kf_fade fade;
    uint32_t date; /* the feature that tells the time, or KF_NO_DATE */
    double now;
    double until;    /* as far as the rows so far let the present move */
    double latest;   /* date of the last batch, which a second row has yet to confirm */
    double stride;   /* the time that an update usually adds */
    double strides;  /* that were measured */
    double waited;   /* rows since time last passed */
    double support;  /* rows that speak for this present */
    float *lateness; /* [features]: for a date, the share of new rows that come after most others */
} kf_present;

/* Sets the present at the end of rows that the networks on `grid` have learned. Check `scratch`. */
void kf_present_start(kf_present *present, const kf_shape *shape, const kf_grid *grid,
                      const kf_rows *rows, kf_arena *scratch);

/* Takes note of a batch whose weight is that of so many `ordinary_rows`, and returns its rows in
 * the order of time. Check `scratch` afterwards. */
const uint32_t *kf_present_meet(kf_present *present, const kf_shape *shape, const kf_grid *grid,
                                const kf_rows *rows, double ordinary_rows, kf_arena *scratch);

/* Moves the present on to a row of that batch. Returns the share of the fading weights that is
 * left. */
float kf_present_pass(kf_present *present, const kf_rows *rows, size_t row);

/* Without a date, rows from a new region at one end of some number confine the fading weights to
 * that region. A few rows only decide whether the fade from `before` them still holds. */
void kf_present_confine(kf_present *present, kf_fade before, const kf_grid *grid,
                        const kf_rows *rows);

static inline bool kf_is_confined(const kf_present *present) {
    return present->date == KF_NO_DATE && present->fade.feature != KF_NO_DATE;
}

/* Whether a batch of so many rows has no dates, and is far shorter than the usual update. Nothing
 * then shows that its rows are of the present: they may be stragglers. */
bool kf_may_straggle(const kf_present *present, size_t rows);

/* Whether the feature is the date that tells the time, or a part of it. */
bool kf_tells_time(const kf_present *present, size_t feature);

#endif
