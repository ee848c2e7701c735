/* Rehearsing classes that a batch lacks, where features are the scores of classes.
 *
 * A text's scores are relative, so they all change when a class comes, and the memory's are out of
 * date. Networks that saw a new class's score rise only in that class's rows would take any rise
 * for that class. But confusion is mutual. So a rehearsed row takes the scores of a row of the
 * batch, with the two rows' classes exchanged. */
#ifndef KF_LEARNERS_BOOST_UPDATE_STALE_SCORES_H
#define KF_LEARNERS_BOOST_UPDATE_STALE_SCORES_H

#include "learners/boost/fit/training_set.h"
#include "memory/memory.h"

/* Check the scratch afterwards. */
void kf_refresh_scores(const kf_fit_input *input, const kf_memory *past, kf_rehearsal *rehearsal,
                       kf_arena *scratch);

#endif
