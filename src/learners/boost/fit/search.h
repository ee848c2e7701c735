/* Tuning hyperparameters to a table with a few single networks, before boosting starts. */
#ifndef KF_LEARNERS_BOOST_FIT_SEARCH_H
#define KF_LEARNERS_BOOST_FIT_SEARCH_H

#include "learners/boost/fit/hyperparameters.h"
#include "learners/boost/fit/training_set.h"

/* `tuned->jagged` must have room for every feature. Marks that it holds already stay, unless a
 * trial does better with none. Without real rows, its spline rate stays. Any feature scale is
 * allocated in `arena`. */
kf_status kf_search_hyperparameters(const kf_boost_settings *settings, const kf_training_set *set,
                                    kf_arena *arena, kf_job *job, kf_tuned *tuned);

#endif
