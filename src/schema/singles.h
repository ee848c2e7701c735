/* The labels of a column that have had one row so far.
 *
 * Whatever a model learned of such a label would be that row's own, and an export would give it
 * away. So the label stays unseen until its second row, and meanwhile only a hash remembers it. */
#ifndef KF_SCHEMA_SINGLES_H
#define KF_SCHEMA_SINGLES_H

#include "base/bytes.h"
#include "cells/text.h"

typedef struct {
    uint64_t label;
    uint32_t key; /* a hash of the row's, so that it does not count again; 0 without one */
} kf_single;

/* Starts as {0}. */
typedef struct {
    size_t count;
    const kf_single *single; /* by rising label */
} kf_singles;

/* Equal for the spellings that count as one label. */
uint64_t kf_hash_label(kf_span label);

/* NULL if it is not among them. */
const kf_single *kf_singles_find(kf_singles singles, uint64_t label);

/* Those of `old` but the `gone`, and `count` more, which it sorts. Check the arena afterwards. */
kf_singles kf_singles_change(kf_singles old, const bool *gone, kf_single *more, size_t count,
                             kf_arena *arena);

void kf_singles_save(kf_singles singles, kf_writer *out);

/* Check the reader and the arena afterwards. */
kf_singles kf_singles_load(kf_reader *in, kf_arena *arena);

#endif
