/* --interval and --quantile, which `predict` and `forecast` share. */
#ifndef KEEPFIT_TOOL_SPREAD_H
#define KEEPFIT_TOOL_SPREAD_H

#include "records.h"

#define INTERVAL_OPTION                                                                       \
    {                                                                                         \
        "interval", "LEVEL",                                                                  \
            "add an interval that holds this share of targets, such as 0.9; may be repeated", \
            REPEATS                                                                           \
    }
#define QUANTILE_OPTION                                                                          \
    {                                                                                            \
        "quantile", "Q", "add the value that this share of targets stay below; may be repeated", \
            REPEATS                                                                              \
    }

/* Release it with spread_free. */
kf_spread spread_from(const arguments *args);
void spread_free(kf_spread *spread);

/* How many numbers follow each prediction. */
size_t spread_columns(const kf_spread *spread);

/* Adds lower and upper, or lower_LEVEL and upper_LEVEL if there are several, and then each q_Q. */
void name_spread_columns(const kf_spread *spread, records *out);

#endif
