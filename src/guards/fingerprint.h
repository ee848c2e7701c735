/* Recognising a batch that has been learned already. */
#ifndef KF_GUARDS_FINGERPRINT_H
#define KF_GUARDS_FINGERPRINT_H

#include "schema/schema.h"

/* A hash of labelled rows that depends on neither the order of rows or columns nor the indices that
 * the schema has given to categories and classes. It is 0 for a batch so small that it may well
 * recur by chance, and `row_hashes` is then NULL. */
kf_status kf_fingerprint(const kf_schema *schema, const kf_rows *rows, kf_arena *scratch,
                         kf_job *job, uint64_t *fingerprint, const uint64_t **row_hashes);

#endif
