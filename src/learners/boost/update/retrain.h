/* Training an ensemble's networks further. */
#ifndef KF_LEARNERS_BOOST_UPDATE_RETRAIN_H
#define KF_LEARNERS_BOOST_UPDATE_RETRAIN_H

#include "learners/boost/fit/ensemble.h"

/* Gives freshly started boosting the networks of `old`, carried over to its knots, categories and
 * classes. Its hyperparameters must have the chains and layers of `old`, and room for its rounds.
 */
kf_status kf_boosting_resume(kf_boosting *boosting, const kf_ensemble *old, kf_job *job);

/* Retrains the networks of each chain from first to last, each on top of all the others. */
kf_status kf_boosting_retrain(kf_boosting *boosting, const kf_retraining *plan, kf_job *job);

#endif
