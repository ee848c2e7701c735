/* The settings of the `learnpp` learner. */
#ifndef KF_SETTINGS_LEARNPP_H
#define KF_SETTINGS_LEARNPP_H

#include <stdint.h>

enum { KF_VOTING_PLAIN, KF_VOTING_MT };

typedef struct {
    int voting;
    int64_t networks, units, epochs;
    double rate, sample_share, tolerance;
} kf_learnpp_settings;

#endif
