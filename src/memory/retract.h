/* Taking rows back that were learned with a wrong label. */
#ifndef KF_MEMORY_RETRACT_H
#define KF_MEMORY_RETRACT_H

#include "memory/memory.h"

/* Leaves out of both `rows` and `wrong` each pair that is one row, among the first `searched` of
 * `rows`. It returns how many there are. Check the arena afterwards. */
size_t kf_cancel_rows(kf_rows *rows, size_t searched, kf_rows *wrong, kf_arena *arena);

/* Takes the weight of each of `rows` from the nearest clusters that have its target. */
kf_status kf_memory_retract(kf_memory *memory, const kf_rows *rows, kf_embedder embedder,
                            kf_job *job);

#endif
