/* The fast layer on top of an ensemble. */
#ifndef KF_LEARNERS_BOOST_FAST_LAYER_H
#define KF_LEARNERS_BOOST_FAST_LAYER_H

#include "fast/learning.h"
#include "learners/boost/state.h"

bool kf_uses_fast_layer(const kf_boost_settings *settings);

/* Gives the state a layer, which may be NULL, and its correction. */
kf_status kf_adopt_fast_layer(const kf_fast_layer *layer, kf_arena *arena, kf_error *error,
                              kf_boost_state *state);

/* Teaches the additive model the input's rows, but for those marked in `skipped`, if it is given.
 */
kf_status kf_learn_additive(kf_fast_learning *work, const kf_fit_input *input, const bool *skipped,
                            kf_arena *scratch, kf_job *job);

/* The layer of a first fit, in which only the additive model has learned. The outcome's held-back
 * rows decide its weight, and their predictions become those of the blend. */
kf_status kf_fast_layer_start(const kf_boost_state *state, const kf_fit_input *input,
                              kf_arena *arena, kf_job *job, kf_outcome *outcome,
                              kf_fast_layer **layer);

/* The layer of `old`, or a new one, once it has learned the input's rows. They have no new class.
 * Only the filters of `set` learn. The layer lies in `arena`, and is NULL if it must start afresh.
 */
kf_status kf_fast_layer_update(const kf_boost_state *old, const kf_fit_input *input,
                               kf_filter_set set, kf_arena *arena, kf_job *job,
                               kf_fast_layer **layer);

/* Takes out of the filters' offsets what the effects have taken over, where the networks stay. */
void kf_fast_layer_yield(const kf_effects *old, const kf_effects *now, kf_fast_layer *layer);

/* A layer for the networks of `now`, which have just learned the input's rows. `old_layer` served
 * those of `old`, and may be NULL. */
kf_status kf_fast_layer_carry(const kf_boost_state *old, const kf_fast_layer *old_layer,
                              const kf_boost_state *now, const kf_fit_input *input, kf_arena *arena,
                              kf_job *job, kf_fast_layer **layer);

#endif
