/* Plots as inline SVG. They read lists of a report, in which null leaves a gap. */
#ifndef KEEPFIT_TOOL_REPORT_PLOTS_H
#define KEEPFIT_TOOL_REPORT_PLOTS_H

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

#include "figures.h"

/* The items of a list or, with a `key`, that member of each. */
typedef struct {
    const json_t *list;
    const char *key;
    const char *name; /* for the legend */
} series;

/* NULL past the end. */
const json_t *series_item(series from, size_t index);

/* NaN for anything but a number. */
double series_number(series from, size_t index);
bool series_has_numbers(series from);

enum { MOST_SERIES = 4 };

typedef struct {
    const char *x_title, *y_title;
    series x; /* numbers or names; without a list, 1, 2, 3 and so on */
    series y[MOST_SERIES];
    series band[2];                           /* if given, the ends of a band about the second */
    series sizes;                             /* if given, a dot's area follows these */
    bool from_zero, percentages, logarithmic; /* the vertical axis */
    bool diagonal;    /* both axes measure one thing, and the ideal is y = x */
    bool unit_square; /* both axes run from 0 to 1 */
    bool scattered, small;
    unsigned dots_only; /* a bit for each series that marks single points */
} chart;

void draw_chart(FILE *page, const chart *plot);

/* There is no card without something to draw. */
void chart_card(FILE *page, const char *title, const char *caption, const chart *plot);

/* The "name", "importance" and "share" of the first `most` items. */
void draw_bars(FILE *page, const json_t *items, size_t most, figure (*spell)(double));

typedef struct {
    const json_t *rows; /* a square list of lists */
    series names;
    const char *row_title, *column_title;
    const char
        *metric; /* of the cells; NULL for counts, which are shaded by their share of a row */
} heatmap;

void draw_heatmap(FILE *page, const heatmap *plot);

#endif
