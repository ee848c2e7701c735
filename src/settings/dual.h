/* The settings of the `dual` learner: the genes of Bullinaria 2009, section 4. */
#ifndef KF_SETTINGS_DUAL_H
#define KF_SETTINGS_DUAL_H

#include <stdint.h>

enum { KF_INPUTS_STANDARDISED, KF_INPUTS_RAW };
enum { KF_FAST_WEIGHTS_DROP, KF_FAST_WEIGHTS_KEEP };

/* One of a network's four components. Its first weights are uniform from -below to above. */
typedef struct {
    double rate, below, above;
} kf_component_settings;

typedef struct {
    int inputs;
    int64_t units, epochs; /* `epochs` may be KF_AUTO */
    double input_connectivity, output_connectivity;
    kf_component_settings input, hidden_bias, output, output_bias;
    double prime_offset, decay;
    double output_tolerance, batch_tolerance;
    double fast_scale, fast_decay;
    int fast_weights;
} kf_dual_settings;

#endif
