#include "guards/probation.h"

#include <math.h>

#include "base/sizes.h"

/* It lasts for so many times the rows of the change. */
enum { BATCHES = 5, SHORTEST = 1000 };

/* Fewer rows against the change than this, or than one for so many in its favour, are stragglers.
 */
enum { FEWEST_AGAINST = 32, ROWS_PER_STRAGGLER = 10 };

static const double SIZE_FACTOR = 5, SCORE_FACTOR = 2;

kf_probation kf_probation_start(const kf_profile *past, size_t rows, bool was_forced,
                                double score) {
    kf_probation probation = {kf_most(BATCHES * rows, SHORTEST), rows, 0, was_forced,
                              score > 0 && isfinite(score) ? score : 0};
    kf_summary_add(&probation.target, &past->target);
    return probation;
}

bool kf_has_former_units(const kf_probation *probation, const kf_profile *batch) {
    double ratio = kf_size_of(&batch->target) / kf_size_of(&probation->target);
    return probation->was_forced && ratio < SIZE_FACTOR && ratio > 1 / SIZE_FACTOR;
}

/* Rows of old dates say nothing of the present. A date's seconds come just before its month. */
static bool is_backfill(const kf_profile *past, const kf_profile *batch) {
    size_t date = past->month_feature - 1;
    return past->monthly && batch->feature[date].present > 0 &&
           batch->feature[date].high < past->feature[date].high;
}

bool kf_probation_hear(kf_probation *probation, const kf_profile *past, const kf_profile *batch,
                       double score) {
    uint64_t rows = (uint64_t)batch->target.present;
    if (probation->rows_left == 0 || is_backfill(past, batch))
        return false;
    bool is_against = kf_has_former_units(probation, batch) ||
                      (probation->score > 0 && score > SCORE_FACTOR * probation->score);
    if (is_against) {
        probation->rows_against += rows;
        return probation->rows_against >= FEWEST_AGAINST &&
               ROWS_PER_STRAGGLER * probation->rows_against >= probation->rows_for;
    }
    probation->rows_for += rows;
    probation->rows_left -= kf_least(rows, probation->rows_left);
    if (probation->rows_left == 0)
        *probation = (kf_probation){0};
    return false;
}

void kf_probation_save(const kf_probation *probation, kf_writer *out) {
    kf_write_u64(out, probation->rows_left);
    if (probation->rows_left == 0)
        return;
    kf_write_u64(out, probation->rows_for);
    kf_write_u64(out, probation->rows_against);
    kf_write_u8(out, probation->was_forced);
    kf_write_f64(out, probation->score);
    kf_summary_save(&probation->target, out);
}

kf_probation kf_probation_load(kf_reader *in) {
    kf_probation probation = {.rows_left = kf_read_u64(in)};
    if (probation.rows_left == 0)
        return probation;
    probation.rows_for = kf_read_u64(in);
    probation.rows_against = kf_read_u64(in);
    probation.was_forced = kf_read_u8(in);
    probation.score = kf_read_f64(in);
    kf_summary_load(in, &probation.target);
    return probation;
}
