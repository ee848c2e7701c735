/* The settings of an evolution. No model depends on them. */
#ifndef KF_SETTINGS_EVOLVE_H
#define KF_SETTINGS_EVOLVE_H

#include <stdint.h>

enum { KF_EVOLVE_QUICK, KF_EVOLVE_PAPER };
enum { KF_FITNESS_ERROR, KF_FITNESS_LOG_LOSS };
enum { KF_BATCHES_GIVEN, KF_BATCHES_SHUFFLED };

typedef struct {
    int method, fitness, batches;
    int64_t population;
    double mutation, validation_share;
} kf_evolve_settings;

#endif
