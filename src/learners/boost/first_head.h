/* The head of a first fit.
 *
 * It first learns the target by itself, as an additive model: a curve for each number and a level
 * for each category. The networks then learn on top of its levels of wide columns. Where rows are
 * few or noisy the additive model beats them, so held-back rows choose a mixture of the two. */
#ifndef KF_LEARNERS_BOOST_FIRST_HEAD_H
#define KF_LEARNERS_BOOST_FIRST_HEAD_H

#include "learners/boost/state.h"

/* Fits the context's new head. `additive` gets each row's scores from before the head learned it.
 */
kf_status kf_start_first_head(kf_fit_context *context, const kf_training_set *set, kf_job *job,
                              float **additive);

/* Puts the head on the state's networks, and brings the outcome's predictions into line. */
kf_status kf_finish_first_head(kf_fit_context *context, const float *additive, kf_job *job);

#endif
