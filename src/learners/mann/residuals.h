/* The paper's way to train a network (Mohr et al. 2023, Algorithm 1). */
#ifndef KF_LEARNERS_MANN_RESIDUALS_H
#define KF_LEARNERS_MANN_RESIDUALS_H

#include "learners/boost/fit/training_set.h"

/* Fits the network to the loss's negative gradient at the offsets, by least squares, and then
 * scales it by one Newton step. */
kf_status kf_fit_residuals(const kf_fit *fit, float *weights, kf_job *job);

static inline kf_fit_network *kf_network_fitter(const kf_boost_settings *settings) {
    return settings->fit_to == KF_FIT_RESIDUALS ? kf_fit_residuals : NULL;
}

#endif
