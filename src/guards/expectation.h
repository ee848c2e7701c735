/* What a model has lately predicted for rows that it had not learned. */
#ifndef KF_GUARDS_EXPECTATION_H
#define KF_GUARDS_EXPECTATION_H

#include "learners/predictor.h"

/* Starts as {0}. */
typedef struct {
    double rows;
    size_t outputs;
    const double *mean, *variance;
} kf_expectation;

/* `answers` may be NULL. It starts anew when a class has come. Check the arena afterwards. */
kf_expectation kf_expectation_after(const kf_expectation *old, const kf_answers *answers,
                                    kf_arena *arena);

void kf_expectation_save(const kf_expectation *expectation, kf_writer *out);

/* Check the reader and the arena afterwards. */
kf_expectation kf_expectation_load(kf_reader *in, size_t most_outputs, kf_arena *arena);

#endif
