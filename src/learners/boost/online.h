/* How the boost learner drives its head through updates. */
#ifndef KF_LEARNERS_BOOST_ONLINE_H
#define KF_LEARNERS_BOOST_ONLINE_H

#include "learners/boost/state.h"

/* Without the fast layer, a head has only the levels of wide columns, and learns them at full
 * updates. */
bool kf_uses_fast_layer(const kf_boost_settings *settings);

/* A copy of the old head that has learned `batch`, if the settings allow that. */
kf_status kf_head_after(const kf_boost_state *old, const kf_fit_input *input,
                        const kf_scored_rows *batch, kf_arena *arena, kf_job *job, kf_head **head);

/* Finds the context's `left_out`, for rows that its head has learned. */
kf_status kf_leave_levels_out(kf_fit_context *context, const kf_scored_rows *scored, kf_job *job);

/* For a head that has not followed the state's networks before. If it `learns_levels`, they take up
 * what those networks leave of the input's rows. */
kf_status kf_settle_new_head(kf_fit_context *context, bool learns_levels, kf_job *job);

/* Carries the context's head from the old networks, which gave `scored`, to the state's. `past` is
 * the memory without those rows. */
kf_status kf_follow_networks(kf_fit_context *context, const kf_boost_state *old,
                             const kf_scored_rows *scored, const kf_memory *past, kf_job *job);

#endif
