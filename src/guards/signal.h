/* Whether labels have anything to do with the other columns.
 *
 * Predictions for rows that were not learned are compared with the labels of those rows. If the
 * labels are shuffled, the correlation times sqrt(rows) is about standard normal, whatever the
 * model. Weights play no part. */
#ifndef KF_GUARDS_SIGNAL_H
#define KF_GUARDS_SIGNAL_H

#include "guards/profile.h"
#include "learners/predictor.h"

typedef struct {
    double score;           /* standard deviations above what shuffled labels would give */
    kf_label_signal signal; /* its rows count only so far as the labels vary */
} kf_association;

kf_status kf_associate(const kf_answers *answers, bool classifies, kf_error *error,
                       kf_association *association);

/* The association that a quick model, fitted afresh to half of a sample of `rows`, shows on the
 * other half. */
kf_status kf_probe(const kf_shape *shape, const kf_rows *rows, uint64_t seed, kf_job *job,
                   kf_association *association);

/* The mean log loss, or the mean absolute error. */
double kf_misfit(const kf_answers *answers, bool classifies);

/* The correlation to expect of these predictions with targets of that variance. It is that of the
 * past, but less where they hardly differ, as within one store. */
double kf_expected_correlation(kf_label_signal past, const kf_answers *answers, double variance);

/* Whether the labels of a batch look shuffled: they are spread as the old model expects, but are
 * clearly noise, although `past` says that earlier ones were not. `known` is the association of its
 * `answers`, and `target` the summary of the labels. */
kf_status kf_lacks_signal(kf_label_signal past, const kf_answers *answers, kf_association known,
                          const kf_summary *target, const kf_shape *shape, uint64_t seed,
                          kf_job *job, bool *lacks);

/* Whether the targets of a regression are the predicted values, but in other rows. That shows in
 * too few rows for a fresh fit. Check the scratch afterwards. */
bool kf_are_permuted(const kf_answers *answers, kf_association known, kf_arena *scratch);

#endif
