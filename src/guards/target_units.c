/* A target that is in other units, or that was not filled in. */
#include <math.h>

#include "base/number.h"
#include "guards/contradiction.h"

enum { FEWEST_ROWS = 3 };
static const double UNIT_FACTOR = 25;

/* A unit changes for a good share of the rows. A large customer or a promotion moves fewer. */
static const double LEAST_SHARE = 0.3;

/* The mean size of n rows all but vanishes with a chance under exp(-n mean^2 / (2 mean square)),
 * by Maurer's bound. This is twice the logarithm of 10,000. */
static const double VANISHING_EVIDENCE = 18.4;

/* Nor is it chance if the targets follow the predictions in all but their scale. */
static const double CLEAR_ASSOCIATION = 5;

/* A closed day or a product that is sold out gives zeros too, though seldom so many. */
enum { FEWEST_ZEROS = 100 };

typedef struct {
    double mean, root_mean_square;
} sizes;

typedef struct {
    sizes actual, predicted;
    double past;
    size_t rows, beyond; /* the latter of all that the past has had */
    size_t filled, inflated;
} comparison;

static void add_size(sizes *sum, double value, size_t rows) {
    sum->mean += fabs(value) / (double)rows;
    sum->root_mean_square = hypot(sum->root_mean_square, value / sqrt((double)rows));
}

static comparison compare(const kf_batch_evidence *batch) {
    const kf_rows *rows = &batch->answers->rows;
    const kf_summary *past = &batch->past->target;
    comparison found = {.past = kf_size_of(past), .rows = rows->count};
    for (size_t i = 0; i < rows->count; i++) {
        double size = fabs(kf_target(rows, i));
        double predicted = fabs(batch->answers->predictions[i]);
        add_size(&found.actual, size, rows->count);
        add_size(&found.predicted, predicted, rows->count);
        found.beyond += size > fmax(fabs(past->low), fabs(past->high));
        found.filled += size > 0;
        found.inflated += size > sqrt(UNIT_FACTOR) * predicted;
    }
    return found;
}

/* A level that the model expects of these rows, or that the past has had, is no other unit. */
static bool is_larger(const comparison *found) {
    return found->actual.root_mean_square >
               UNIT_FACTOR * fmax(found->past, found->predicted.root_mean_square) &&
           found->beyond >= FEWEST_ROWS &&
           (double)found->inflated >= LEAST_SHARE * (double)found->filled;
}

static bool is_smaller(const comparison *found, const kf_batch_evidence *batch) {
    double expected = fmin(found->predicted.root_mean_square, found->past);
    double usual = fmin(found->predicted.mean, found->past);
    return found->actual.root_mean_square * UNIT_FACTOR < expected &&
           ((double)found->rows * pow(usual / found->past, 2) >= VANISHING_EVIDENCE ||
            batch->association.score >= CLEAR_ASSOCIATION);
}

/* Scaling mends the level. The rest fits only if the targets still vary with the predictions, which
 * those of a stock-out do not. */
static bool fits_once_scaled_up(const kf_batch_evidence *batch, double factor) {
    const kf_summary *now = &batch->now->target;
    double variance = now->variance * factor * factor;
    double usual = kf_expected_correlation(batch->past->signal, batch->answers, variance);
    double expected = usual * sqrt(batch->association.signal.rows);
    return now->variance > 0 &&
           batch->association.score > fmin(0.75 * expected - 1, CLEAR_ASSOCIATION);
}

/* Whether all rows share a category that the model has never learned. */
static bool is_one_newcomer(const kf_batch_evidence *batch) {
    for (size_t j = 0; j < batch->past->features; j++) {
        const kf_summary *now = &batch->now->feature[j];
        for (size_t c = batch->past->feature[j].categories; c < now->categories; c++)
            if (now->counts[c] == (double)batch->answers->rows.count)
                return true;
    }
    return false;
}

static bool is_near_power_of_ten(double factor) {
    return fabs(log10(factor) - round(log10(factor))) < 0.1;
}

static bool is_faulty(const comparison *found, const kf_batch_evidence *batch) {
    if (found->filled == 0)
        return found->rows >= FEWEST_ZEROS && is_smaller(found, batch);
    double factor = found->predicted.mean / found->actual.mean;
    bool is_scaled =
        is_larger(found) || (is_smaller(found, batch) && fits_once_scaled_up(batch, factor));
    /* A new store or customer may be of any size. */
    return is_scaled && (!is_one_newcomer(batch) || is_near_power_of_ten(factor));
}

bool kf_target_has_other_units(const kf_batch_evidence *batch, kf_error *finding) {
    comparison found = compare(batch);
    if (batch->past->target.variance == 0 || !is_faulty(&found, batch))
        return false;
    kf_error_start(finding, KF_REFUSED,
                   "the mean size of \"%s\" is %s, where the model expects %s; it may be in other "
                   "units, or not filled in",
                   kf_schema_target(batch->schema), kf_format_rounded(found.actual.mean, 4).text,
                   kf_format_rounded(found.predicted.mean, 4).text);
    return true;
}
