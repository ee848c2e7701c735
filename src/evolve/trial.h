/* One trial of an evolution: a model learns the batches in turn, less some rows that judge it. */
#ifndef KF_EVOLVE_TRIAL_H
#define KF_EVOLVE_TRIAL_H

#include "backtest/replay.h"
#include "base/bytes.h"
#include "metrics/scores.h"

/* What all trials share. It borrows from the caller's table. */
typedef struct {
    kf_batches batches;
    size_t classes;       /* 0 for regression */
    int32_t *class_of;    /* for each row of the table: 0 for regression, -1 without a label */
    uint64_t fingerprint; /* of the rows, their order and their batches */
} kf_trial_data;

/* It also settles the `task` of `settings`. */
kf_status kf_trial_data_prepare(const kf_table *table, const kf_replay *replay,
                                kf_settings *settings, kf_arena *arena, kf_notices *notices,
                                kf_job *job, kf_trial_data *data);

/* Errors on held-back rows. `last` is infinite if the trial diverged or was stopped. */
typedef struct {
    double first; /* on the first batch's, just after it; 0 if that was not measured */
    double last;  /* on every batch's, after the last */
} kf_trial_errors;

/* The seed of `settings` draws the held-back rows and the first weights. The trial stops if its
 * first error is above `bar`. */
kf_status kf_trial_run(const kf_trial_data *data, const kf_settings *settings, double bar,
                       kf_job *job, kf_trial_errors *errors);

/* Trials and results travel as text. A result names its trial, so that none is told out of turn. */
void kf_trial_write(const kf_trial_data *data, const kf_settings *settings, double bar,
                    kf_writer *out);
bool kf_trial_read_result(const char *trial, const char *result, kf_trial_errors *errors);

/* What trials are judged by: `evolve_fitness` where that is set, and else `metric`. */
kf_metric kf_fitness_metric(const kf_settings *settings);

#endif
