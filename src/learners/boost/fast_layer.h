/* The fast layer on top of an ensemble. */
#ifndef KF_LEARNERS_BOOST_FAST_LAYER_H
#define KF_LEARNERS_BOOST_FAST_LAYER_H

#include "fast/learning.h"
#include "learners/boost/state.h"

bool kf_uses_fast_layer(const kf_boost_settings *settings);

/* The layer of `old`, or a new one, once it has learned the input's rows. They have no new class.
 * Only the filters of `set` learn. The layer lies in `arena`, and is NULL if it must start afresh.
 */
kf_status kf_fast_layer_update(const kf_boost_state *old, const kf_fit_input *input,
                               kf_filter_set set, kf_arena *arena, kf_job *job,
                               kf_fast_layer **layer);

/* A layer for the networks of `now`, which have just learned the input's rows. `old_layer` served
 * those of `old`, and may be NULL. */
kf_status kf_fast_layer_carry(const kf_boost_state *old, const kf_fast_layer *old_layer,
                              const kf_boost_state *now, const kf_fit_input *input, kf_arena *arena,
                              kf_job *job, kf_fast_layer **layer);

#endif
