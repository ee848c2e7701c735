/* The keys of the rows that were learned last, as kf_schema_read_keys hashes them. */
#ifndef KF_GUARDS_KEYS_H
#define KF_GUARDS_KEYS_H

#include "schema/schema.h"

enum { KF_MOST_KEYS = 250000 };

/* Starts as {0}. A key that was corrected comes again. */
typedef struct {
    size_t count;
    const uint64_t *hash; /* oldest first */
    const float *label;   /* the target that each was learned with; NaN in format 2 */
} kf_keys;

/* The arrays are by entry, and NULL without keys. */
typedef struct {
    kf_rows rows;   /* one for each key that is new, or that comes with another label */
    kf_rows all;    /* those, and one for each key that comes with the same label again */
    bool *is_known; /* its key had been learned */
    double *former; /* the label that it was learned with, or NaN */
} kf_sifted;

/* Of the rows that share a key, the first counts, or the last that changes the label. Check the
 * arena after these three. */
kf_sifted kf_sift_keys(kf_keys known, const kf_rows *rows, const kf_key *keys, size_t entries,
                       kf_arena *arena);

/* `keys` may be NULL. */
kf_keys kf_keys_of(const kf_rows *rows, const kf_key *keys, kf_arena *arena);

/* The last KF_MOST_KEYS of both. Unless NULL, `class` renumbers the labels of the newer. */
kf_keys kf_keys_join(kf_keys older, kf_keys newer, const uint32_t *class, kf_arena *arena);

void kf_keys_save(kf_keys keys, kf_writer *out);

/* Check the reader and the arena afterwards. */
kf_keys kf_keys_load(kf_reader *in, size_t classes, kf_arena *arena);

#endif
