/* Rows that were given more than once. A model that has learned one copy knows the others, so they
 * must stay on one side of whatever is held back from it. */
#ifndef KF_TABLE_COPIES_H
#define KF_TABLE_COPIES_H

#include "table/rows.h"

/* For each row, the first row that it is a copy of, or else itself. Rows that are equal by chance,
 * as they are where columns have few values, are no copies. NULL if the arena fails. */
const uint32_t *kf_find_originals(const kf_rows *rows, kf_arena *arena);

/* The rows that are no copies, in order, and their `count`. NULL and 0 if the arena fails. */
const uint32_t *kf_list_originals(const kf_rows *rows, kf_arena *arena, size_t *count);

/* For each row, a key in (0, 1) that it shares with its copies. The keys are spread evenly, in
 * random order. NULL if the arena fails. */
float *kf_draw_row_keys(const uint32_t *original, size_t count, uint64_t seed, kf_arena *arena);

#endif
