/* What the networks are told of a series' past.
 *
 * The *centre* is a plain forecast: the recent level, plus the season's usual effect at the step.
 * The networks learn how far the target lies from it, in units of the series' own *scale*, and each
 * input is measured in that scale too. So one model serves series of any size, follows a trend
 * beyond the values that it has seen, and is of use before it has learned much. */
#ifndef KF_HISTORY_INPUTS_H
#define KF_HISTORY_INPUTS_H

#include "history/history.h"

typedef struct {
    double centre, scale;
    double level; /* the centre without the season */
    double floor; /* 0 for a series that often is 0 and never less, else minus infinity */
} kf_frame;

static inline double kf_scaled(kf_frame frame, double value) {
    return (value - frame.centre) / frame.scale;
}

/* The first inputs say how large an error to expect. */
enum {
    KF_INPUT_AHEAD,  /* the steps after the origin */
    KF_INPUT_SIZE,   /* the log of the values' size */
    KF_INPUT_SPREAD, /* the log of the scale over that size */
    KF_INPUT_COUNT,  /* of the values, while they are few */
    KF_INPUT_NOISE,  /* the error one step ahead, over the scale */
    KF_ERROR_INPUTS
};

/* Those from here on tell of the seasons, and are all 0 for a series that shows none. */
enum { KF_FIRST_SEASON_INPUT = 20 };

size_t kf_input_count(const kf_panel *panel);

/* Writes the inputs for a row at `step`, from the values of `past` and nothing else. There must be
 * some, all before that step. Each input is NaN or a finite number that a float can hold. */
kf_frame kf_inputs_of(const kf_panel *panel, kf_timeline past, int32_t step, double *inputs);

#endif
