/* Rows that stand in for the past: drawn from a memory, and labelled by the model of that past. */
#ifndef KF_LEARNERS_BOOST_REHEARSAL_H
#define KF_LEARNERS_BOOST_REHEARSAL_H

#include "learners/boost/ensemble.h"
#include "memory/memory.h"

/* How many rows to draw from a memory. */
size_t kf_rehearsal_size(const kf_boost_settings *settings, const kf_memory *memory);

/* `outputs` may be more than the teacher's, when classes are new. */
kf_status kf_rehearse(const kf_memory *memory, const kf_ensemble *teacher, size_t count,
                      size_t outputs, uint64_t seed, kf_arena *arena, kf_job *job,
                      kf_rehearsal *rehearsal);

#endif
