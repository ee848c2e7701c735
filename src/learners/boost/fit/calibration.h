/* Shrinkage leaves an ensemble too timid and overfitting too bold. One factor mends either. */
#ifndef KF_LEARNERS_BOOST_FIT_CALIBRATION_H
#define KF_LEARNERS_BOOST_FIT_CALIBRATION_H

#include "learners/boost/fit/boosting.h"

/* The factor on the networks' sum that gives the held-back rows their lowest loss. */
kf_status kf_find_inverse_temperature(const kf_boosting *boosting, kf_error *error,
                                      double *inverse_temperature);

typedef struct {
    double mean;
    size_t rows;
} kf_mean_loss;

/* The loss of the real rows that were held back or, with none, that of the best round. */
kf_mean_loss kf_real_loss(const kf_boosting *boosting);

/* Fills in what each held-back real row was predicted to be, by a chain that had not learned it,
 * and the learning curves. */
kf_status kf_report_held_back(const kf_boosting *boosting, double inverse_temperature,
                              kf_error *error, kf_outcome *outcome);

#endif
