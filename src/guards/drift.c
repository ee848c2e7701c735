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
static const double LEAST_CHANCE = 0.001;
static const double CLASS_FACTOR = 5, FEWEST_EXPECTED = 15;
static const double YEAR = 365 * 86400.0, MONTH_CONCENTRATION = 15;

typedef struct {
    const char *column;
    const kf_summary *past, *now;
    kf_summary season;    /* the past of the batch's months, as numbers */
    double concentration; /* by which the season may multiply a category's share */
    const kf_rows *rows;
    size_t feature; /* the target is the one after the last */
    kf_notices *notices;
} comparison;

/* The standard error of the difference of two means, for values with a variance of 1. */
static double chance(double past_rows, double rows) {
    return sqrt(1 / past_rows + 1 / rows);
}

static kf_number_text rounded(double value) {
    return kf_format_rounded(value, fabs(value) < 1000 ? 3 : 6);
}

static bool knows_season(const comparison *pair) {
    return pair->season.present + pair->season.missing >= FEWEST_ROWS;
}

static bool missing_differs(const comparison *pair, const kf_summary *past) {
    double share = kf_missing_share(past);
    double noise = sqrt(share * (1 - share)) *
                   chance(past->present + past->missing, (double)pair->rows->count);
    return fabs(kf_missing_share(pair->now) - share) > MISSING_CHANGE + STANDARD_ERRORS * noise;
}

static bool missing_drifted(const comparison *pair) {
    if (!missing_differs(pair, pair->past) ||
        (knows_season(pair) && !missing_differs(pair, &pair->season)))
        return false;
    kf_notice(pair->notices, "Column \"%s\" has drifted: %ld%% is missing, against %ld%% before.",
              pair->column, lround(100 * kf_missing_share(pair->now)),
              lround(100 * kf_missing_share(pair->past)));
    return true;
}

/* The labels of a single row count as one more category, which is called `unseen`. */
static double share_of(const kf_summary *summary, size_t category, size_t unseen) {
    if (category != unseen)
        return category < summary->categories ? summary->counts[category] / summary->present : 0;
    double named = 0;
    for (size_t c = 0; c < summary->categories; c++)
        named += summary->counts[c];
    return fmax(1 - named / summary->present, 0);
}

/* The total variation distance between the two distributions. */
static bool categories_drifted(const comparison *pair) {
    const kf_summary *past = pair->past;
    const kf_summary *now = pair->now;
    double moved = 0;
    double unexplained = 0;
    double noise = 0;
    for (size_t c = 0; c <= now->categories; c++) {
        double share = share_of(past, c, now->categories);
        moved += fabs(share_of(now, c, now->categories) - share) / 2;
        unexplained += fmax(share_of(now, c, now->categories) - pair->concentration * share, 0);
        noise += sqrt(share * (1 - share)) * chance(past->present, now->present) / 2;
    }
    if (unexplained <= CATEGORY_CHANGE + noise)
        return false;
    kf_notice(pair->notices,
              "Column \"%s\" has drifted: %ld%% of its rows have moved to other categories.",
              pair->column, lround(100 * moved));
    return true;
}

static double share_outside_past_range(const comparison *pair) {
    double outside = 0;
    for (size_t i = 0; i < pair->rows->count; i++) {
        double cell = pair->feature < pair->rows->features ? kf_cell(pair->rows, i, pair->feature)
                                                           : kf_target(pair->rows, i);
        outside += cell < pair->past->low || cell > pair->past->high;
    }
    return outside / pair->now->present;
}

/* A feature may have one value for a whole batch, as a year or a holiday does. For a target that
 * is chance only if the value is common. By Cantelli's inequality its share is at most v / (v +
 * gap^2). */
static bool is_stuck_target(const comparison *pair, const kf_summary *past) {
    const kf_summary *now = pair->now;
    if (pair->feature < pair->rows->features || now->low != now->high || past->variance == 0)
        return false;
    double most_share = past->variance / (past->variance + pow(now->low - past->mean, 2));
    return pow(most_share, now->present) < LEAST_CHANCE;
}

/* One outlier is not a wider spread, and a batch without a rare value is not a narrower one. A
 * shift counts in the deviations of the whole past. */
static bool numbers_differ(const comparison *pair, const kf_summary *past) {
    const kf_summary *now = pair->now;
    double unit = sqrt(pair->past->variance);
    double spread = sqrt(now->variance);
    double noise = fmax(unit, spread) * chance(past->present, now->present);
    bool shifted = fabs(now->mean - past->mean) > MEAN_CHANGE * unit + STANDARD_ERRORS * noise;
    bool narrower = spread > 0 && spread * NARROWER < sqrt(past->variance);
    bool wider =
        spread > WIDER * sqrt(past->variance) && share_outside_past_range(pair) > OUTSIDE_SHARE;
    return shifted || narrower || wider || is_stuck_target(pair, past);
}

static bool numbers_drifted(const comparison *pair) {
    const kf_summary *past = pair->past;
    const kf_summary *now = pair->now;
    if (!numbers_differ(pair, past) ||
        (pair->season.present >= FEWEST_ROWS && !numbers_differ(pair, &pair->season)))
        return false;
    kf_notice(pair->notices,
              "Column \"%s\" has drifted: its mean is %s and its standard deviation %s, against %s "
              "and %s before.",
              pair->column, rounded(now->mean).text, rounded(sqrt(now->variance)).text,
              rounded(past->mean).text, rounded(sqrt(past->variance)).text);
    return true;
}

static bool values_drifted(const comparison *pair) {
    if (pair->past->present < FEWEST_ROWS || pair->now->present < FEWEST_ROWS)
        return false;
    return pair->now->categories ? categories_drifted(pair) : numbers_drifted(pair);
}

/* A rare class matters as much as a common one, so shares are compared by their ratio. */
static bool classes_drifted(const comparison *pair, const kf_schema *schema) {
    for (size_t c = 0; c < pair->past->categories; c++) {
        double past = kf_class_share(pair->past, c);
        double now = kf_class_share(pair->now, c);
        if (fmax(past, now) < CLASS_FACTOR * fmin(past, now) ||
            fmax(past, now) * fmin(pair->past->present, pair->now->present) < FEWEST_EXPECTED)
            continue;
        kf_notice(pair->notices,
                  "Column \"%s\" has drifted: %s%% of it is \"%s\", against %s%% before.",
                  pair->column, rounded(100 * now).text, kf_schema_class(schema, c),
                  rounded(100 * past).text);
        return true;
    }
    return false;
}

static kf_summary season_of(const kf_profile *past, const kf_profile *batch, size_t feature) {
    kf_summary season = {0};
    for (size_t month = 0; past->monthly && month < KF_MONTHS; month++)
        if (kf_monthly(batch, month, batch->month_feature)->present > 0)
            kf_summary_add(&season, kf_monthly(past, month, feature));
    return season;
}

static bool has_seen_a_year(const kf_profile *past, const kf_profile *batch) {
    return past->monthly && batch->feature[past->month_feature - 1].high -
                                    past->feature[past->month_feature - 1].low >=
                                YEAR;
}

void kf_find_drift(const kf_schema *schema, const kf_profile *past, const kf_profile *batch,
                   const kf_rows *rows, kf_notices *notices, bool *drifted) {
    if (rows->count < FEWEST_ROWS || past->target.present < FEWEST_ROWS)
        return;
    double concentration = has_seen_a_year(past, batch) ? MONTH_CONCENTRATION : 1;
    for (size_t j = 0; j < past->features; j++) {
        if (kf_schema_derived(schema, j)) /* it moves as the model learns */
            continue;
        size_t column = kf_schema_column_of(schema, j);
        comparison pair = {kf_schema_column_name(schema, column),
                           &past->feature[j],
                           &batch->feature[j],
                           season_of(past, batch, j),
                           concentration,
                           rows,
                           j,
                           notices};
        bool always_moves_on = kf_schema_column_kind(schema, column) == KF_COLUMN_DATE;
        drifted[column] = drifted[column] || missing_drifted(&pair) ||
                          (!always_moves_on && values_drifted(&pair));
    }
    if (!rows->target)
        return;
    comparison target = {kf_schema_target(schema),
                         &past->target,
                         &batch->target,
                         season_of(past, batch, past->features),
                         1,
                         rows,
                         rows->features,
                         notices};
    drifted[kf_schema_columns(schema)] =
        past->target.categories ? classes_drifted(&target, schema) : numbers_drifted(&target);
}
