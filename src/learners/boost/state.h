/* What the `boost` learner keeps between batches. */
#ifndef KF_LEARNERS_BOOST_STATE_H
#define KF_LEARNERS_BOOST_STATE_H

#include "learners/boost/ensemble.h"

typedef struct {
    kf_ensemble ensemble;
} kf_boost_state;

#endif
