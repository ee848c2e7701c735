#include "learners/learner.h"

const kf_learner *kf_learner_of(const kf_settings *settings) {
    static const kf_learner *const LEARNERS[] = {[KF_LEARNER_BOOST] = &kf_boost,
                                                 [KF_LEARNER_DUAL] = &kf_dual,
                                                 [KF_LEARNER_LEARNPP] = &kf_learnpp};
    return LEARNERS[settings->learner];
}
