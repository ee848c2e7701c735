/* The paper's way to train a network (Mohr et al. 2023, Algorithm 1). */
#ifndef KF_LEARNERS_MANN_RESIDUALS_H
#define KF_LEARNERS_MANN_RESIDUALS_H

#include "net/fit.h"

/* Fits the network to the loss's negative gradient at the offsets, by least squares, and then
 * scales it by one Newton step. */
kf_status kf_fit_residuals(const kf_fit *fit, float *weights, kf_job *job);

#endif
