/* The lexicons of a model, as part of an exported C file. */
#ifndef KF_EXPORT_WORDS_H
#define KF_EXPORT_WORDS_H

#include "schema/schema.h"

/* The first column whose words count, or KF_NOT_FOUND. */
size_t kf_first_scored_text(const kf_schema *schema);

/* For a schema with such a column. `body` gets the statements of `derive` that use them. Check the
 * last three afterwards. */
void kf_write_c_words(const kf_schema *schema, kf_arena *scratch, kf_writer *out, kf_writer *body);

#endif
