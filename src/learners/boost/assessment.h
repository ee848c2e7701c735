/* What the model of the past makes of a new batch. */
#ifndef KF_LEARNERS_BOOST_ASSESSMENT_H
#define KF_LEARNERS_BOOST_ASSESSMENT_H

#include "learners/boost/fit/calibration.h"
#include "learners/boost/state.h"
#include "memory/forgetting.h"

typedef struct {
    kf_mean_loss loss;     /* over rows of classes that the model knows */
    double corrected_loss; /* the same, with the fast layer */
    kf_evidence evidence;
} kf_assessment;

kf_status kf_assess(const kf_boost_state *old, const kf_fit_input *input, kf_arena *arena,
                    kf_job *job, kf_assessment *assessment);

/* Whether the error behind `loss` exceeds the usual one by no more than the share `tolerance`. */
bool kf_is_usual(const kf_boost_state *old, double loss, double tolerance);

#endif
