/* The columns of a schema that have words. */
#ifndef KF_SCHEMA_TEXTS_H
#define KF_SCHEMA_TEXTS_H

#include "schema/reading.h"

bool kf_schema_has_words(const kf_schema *schema);

typedef struct {
    const kf_table *table;
    const kf_settings *settings;
    uint64_t seed;
    kf_notices *notices;
    /* Features that tell series apart. A forecast knows those only as categories. */
    const uint32_t *label;
    size_t labels;
} kf_word_lesson;

/* Replaces `schema` by one that has learned the words of `rows`, and may have more features. The
 * rows then have scores from before they were learned, which lie in `scratch`. */
kf_status kf_learn_words(const kf_word_lesson *lesson, kf_arena *arena, kf_arena *scratch,
                         kf_job *job, const kf_schema **schema, kf_rows *rows);

/* As kf_lexicon_forget, for a schema that kf_learn_words has just made. */
kf_status kf_forget_words(const kf_schema *schema, double kept, kf_error *error);

/* ---- For the other files of this folder ----------------------------------------------------- */

/* These two fill in the features that are scores: of a table, and of one cell. */
kf_status kf_score_texts(const kf_reading_plan *plan, kf_values *feature);
kf_status kf_score_cell(const kf_schema *schema, size_t column, const kf_entry *cell,
                        double *features, kf_error *error);

/* Check the arena, and then the reader too, after these two. */
void kf_absorb_words(kf_field *field, const kf_field *other, size_t classes, const uint32_t *class,
                     kf_arena *arena);
void kf_load_words(kf_reader *in, kf_schema *schema, kf_arena *arena);

void kf_save_words(const kf_schema *schema, bool slim, kf_writer *out);

#endif
