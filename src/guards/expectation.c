#include "guards/expectation.h"

#include <string.h>

/* The past counts as no more than so many rows, or as so many batches like the latest. */
static const double MOST_ROWS = 10000, MOST_BATCHES = 10;

kf_expectation kf_expectation_after(const kf_expectation *old, const kf_answers *answers,
                                    kf_arena *arena) {
    size_t count = answers ? answers->rows.count : 0,
           outputs = count ? answers->outputs : old->outputs;
    double *mean = KF_NEW(arena, double, 2 * outputs), rows = 0;
    if (!mean)
        return (kf_expectation){0};
    double *variance = mean + outputs;
    if (outputs == old->outputs && outputs > 0) {
        memcpy(mean, old->mean, outputs * sizeof *mean);
        memcpy(variance, old->variance, outputs * sizeof *mean);
        rows = count ? fmin(old->rows, fmax(MOST_ROWS, MOST_BATCHES * (double)count)) : old->rows;
    }
    for (size_t i = 0; i < count; i++) {
        double share = 1 / ++rows;
        for (size_t k = 0; k < outputs; k++) {
            double gap = fmax(-1e100, fmin(answers->predictions[i * outputs + k], 1e100)) - mean[k];
            mean[k] += share * gap;
            variance[k] = (1 - share) * (variance[k] + share * gap * gap);
        }
    }
    return (kf_expectation){rows, outputs, mean, variance};
}

void kf_expectation_save(const kf_expectation *expectation, kf_writer *out) {
    kf_write_f64(out, expectation->rows);
    kf_write_u32(out, (uint32_t)expectation->outputs);
    kf_write(out, expectation->mean, expectation->outputs * sizeof(double));
    kf_write(out, expectation->variance, expectation->outputs * sizeof(double));
}

kf_expectation kf_expectation_load(kf_reader *in, size_t most_outputs, kf_arena *arena) {
    double rows = kf_read_f64(in);
    size_t outputs = kf_read_count(in, 2 * sizeof(double));
    double *mean = kf_expect(in, rows >= 0 && outputs <= most_outputs)
                       ? KF_NEW(arena, double, 2 * outputs)
                       : NULL;
    for (size_t at = 0; mean && at < 2 * outputs; at++) {
        mean[at] = kf_read_f64(in);
        kf_expect(in, fabs(mean[at]) < 1e250 && (at < outputs || mean[at] >= 0));
    }
    return mean ? (kf_expectation){rows, outputs, mean, mean + outputs} : (kf_expectation){0};
}
