/* What the model of the past makes of a new batch. */
#ifndef KF_LEARNERS_BOOST_ASSESSMENT_H
#define KF_LEARNERS_BOOST_ASSESSMENT_H

#include "learners/boost/fit/calibration.h"
#include "learners/boost/state.h"
#include "memory/forgetting.h"

typedef struct {
    kf_mean_loss loss;     /* of the networks and the levels, over rows of known classes */
    double corrected_loss; /* the same, with the whole head */
    kf_evidence evidence;
} kf_assessment;

/* `scored` are the input's rows. `levels` is NULL, or what to add to their scores in place of the
 * old head's levels. */
kf_status kf_assess(const kf_boost_state *old, const kf_fit_input *input,
                    const kf_scored_rows *scored, const float *levels, kf_arena *arena, kf_job *job,
                    kf_assessment *assessment);

/* Whether the error behind `loss` exceeds the usual one by no more than the share `tolerance`. */
bool kf_is_usual(const kf_boost_state *old, double loss, double tolerance);

#endif
