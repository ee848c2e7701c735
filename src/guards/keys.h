/* The keys of the rows that were learned last, as kf_schema_read_keys hashes them. */
#ifndef KF_GUARDS_KEYS_H
#define KF_GUARDS_KEYS_H

#include "schema/schema.h"

enum { KF_MOST_KEYS = 250000 };

/* Starts as {0}. */
typedef struct {
    size_t count;
    const uint64_t *hash; /* oldest first */
} kf_keys;

/* The rows whose keys are neither among `known` nor an earlier row's. Check the arena after these
 * three. */
kf_rows kf_rows_with_new_keys(kf_keys known, const kf_rows *rows, const kf_key *keys,
                              kf_arena *arena);

/* `keys` may be NULL. */
kf_keys kf_keys_of(const kf_rows *rows, const kf_key *keys, kf_arena *arena);

/* The last KF_MOST_KEYS of both. */
kf_keys kf_keys_join(kf_keys older, kf_keys newer, kf_arena *arena);

void kf_keys_save(kf_keys keys, kf_writer *out);

/* Check the reader and the arena afterwards. */
kf_keys kf_keys_load(kf_reader *in, kf_arena *arena);

#endif
