/* Finding the features that a network relies on. Trees pass over a column that says nothing, but a
 * network fits its noise. So the next networks start smaller, and learn slower, on the others. */
#ifndef KF_LEARNERS_BOOST_FIT_FEATURE_SCALE_H
#define KF_LEARNERS_BOOST_FIT_FEATURE_SCALE_H

#include "net/fit.h"

/* `weights` is a network that `fit` has trained, and whose outputs are in its offsets. Fills
 * `feature_scale[features]` with positive numbers whose mean square is 1. */
kf_status kf_find_feature_scale(const kf_fit *fit, const float *weights, kf_error *error,
                                float *feature_scale);

/* Where most features are faint, the typical one is noise, and so many add up. This gives a copy in
 * which those near it are 0, or NULL for any other table. Check the arena afterwards. */
float *kf_prune_feature_scale(const float *feature_scale, size_t features, kf_arena *arena);

#endif
