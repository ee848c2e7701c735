/* Each test asks for a change that is both large and beyond chance, so that a big batch does not
 * make a trifle look like drift, nor a small one an accident. */
#include <math.h>

#include "base/number.h"
#include "guards/profile.h"

enum { FEWEST_ROWS = 10 };
static const double STANDARD_ERRORS = 3;
static const double MISSING_CHANGE = 0.3;  /* of the share of missing cells */
static const double CATEGORY_CHANGE = 0.4; /* the share of rows that would have to move */
static const double MEAN_CHANGE = 1;       /* in standard deviations */
static const double WIDER = 3, NARROWER = 10, OUTSIDE_SHARE = 0.1;

typedef struct {
    const char *column;
    const kf_summary *past, *now;
    const kf_rows *rows;
    size_t feature;
    kf_notices *notices;
} comparison;

/* The standard error of the difference of two means, for values with a variance of 1. */
static double chance(double past_rows, double rows) {
    return sqrt(1 / past_rows + 1 / rows);
}

static kf_number_text rounded(double value) {
    return kf_format_rounded(value, fabs(value) < 1000 ? 3 : 6);
}

static bool missing_drifted(const comparison *pair) {
    double past = kf_missing_share(pair->past);
    double now = kf_missing_share(pair->now);
    double rows = (double)pair->rows->count;
    double noise =
        sqrt(past * (1 - past)) * chance(pair->past->present + pair->past->missing, rows);
    if (!(fabs(now - past) > MISSING_CHANGE + STANDARD_ERRORS * noise))
        return false;
    kf_notice(pair->notices, "Column \"%s\" has drifted: %ld%% is missing, against %ld%% before.",
              pair->column, lround(100 * now), lround(100 * past));
    return true;
}

/* The total variation distance between the two distributions. */
static bool categories_drifted(const comparison *pair) {
    const kf_summary *past = pair->past;
    const kf_summary *now = pair->now;
    double moved = 0;
    double noise = 0;
    for (size_t c = 0; c < now->categories; c++) {
        double share = c < past->categories ? past->counts[c] / past->present : 0;
        moved += fabs(now->counts[c] / now->present - share) / 2;
        noise += sqrt(share * (1 - share)) * chance(past->present, now->present) / 2;
    }
    if (moved <= CATEGORY_CHANGE + noise)
        return false;
    kf_notice(pair->notices,
              "Column \"%s\" has drifted: %ld%% of its rows have moved to other categories.",
              pair->column, lround(100 * moved));
    return true;
}

static double share_outside_past_range(const comparison *pair) {
    double outside = 0;
    for (size_t i = 0; i < pair->rows->count; i++) {
        double cell = kf_cell(pair->rows, i, pair->feature);
        outside += cell < pair->past->low || cell > pair->past->high;
    }
    return outside / pair->now->present;
}

/* One outlier is not a wider spread, and a batch without a rare value is not a narrower one. */
static bool numbers_drifted(const comparison *pair) {
    const kf_summary *past = pair->past;
    const kf_summary *now = pair->now;
    double past_spread = sqrt(past->variance);
    double spread = sqrt(now->variance);
    double noise = fmax(past_spread, spread) * chance(past->present, now->present);
    bool shifted =
        fabs(now->mean - past->mean) > MEAN_CHANGE * past_spread + STANDARD_ERRORS * noise;
    bool narrower = spread > 0 && spread * NARROWER < past_spread;
    bool wider = spread > WIDER * past_spread && share_outside_past_range(pair) > OUTSIDE_SHARE;
    if (!shifted && !narrower && !wider)
        return false;
    kf_notice(pair->notices,
              "Column \"%s\" has drifted: its mean is %s and its standard deviation %s, against %s "
              "and %s before.",
              pair->column, rounded(now->mean).text, rounded(spread).text, rounded(past->mean).text,
              rounded(past_spread).text);
    return true;
}

static bool values_drifted(const comparison *pair) {
    if (pair->past->present < FEWEST_ROWS || pair->now->present < FEWEST_ROWS)
        return false;
    return pair->now->categories ? categories_drifted(pair) : numbers_drifted(pair);
}

void kf_find_drift(const kf_schema *schema, const kf_profile *past, const kf_profile *batch,
                   const kf_rows *rows, kf_notices *notices, bool *drifted) {
    if (rows->count < FEWEST_ROWS || past->target.present < FEWEST_ROWS)
        return;
    for (size_t j = 0; j < past->features; j++) {
        size_t column = kf_schema_column_of(schema, j);
        comparison pair = {kf_schema_column_name(schema, column),
                           &past->feature[j],
                           &batch->feature[j],
                           rows,
                           j,
                           notices};
        bool always_moves_on = kf_schema_column_kind(schema, column) == KF_COLUMN_DATE;
        drifted[column] = drifted[column] || missing_drifted(&pair) ||
                          (!always_moves_on && values_drifted(&pair));
    }
}
