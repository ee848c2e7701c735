/* Recognising a batch that has been learned already. */
#ifndef KF_GUARDS_FINGERPRINT_H
#define KF_GUARDS_FINGERPRINT_H

#include "guards/profile.h"

/* A hash of the labelled rows of a table that depends on neither the order of rows or columns nor
 * the indices that the schema has given to categories and classes. */
kf_status kf_fingerprint(const kf_schema *schema, const kf_table *table, const kf_rows *rows,
                         kf_arena *scratch, kf_job *job, uint64_t *fingerprint,
                         const uint64_t **row_hashes);

/* Whether these rows would hardly come again by chance. A few rows with few possible values may. */
bool kf_is_distinctive(const kf_schema *schema, const kf_profile *past, const kf_rows *rows);

#endif
