/* How the labels of a column become its categories: each at its second row. */
#ifndef KF_SCHEMA_CATEGORIES_H
#define KF_SCHEMA_CATEGORIES_H

#include "schema/column_type.h"

/* A column of a table, and the others that say which of its rows count. */
typedef struct {
    const kf_inference *inference;
    const kf_column *column, *target;
    const kf_column *weight, *key; /* either may be NULL */
    bool names_every_label;        /* even at its first row */
} kf_category_source;

/* The labels that a table has brought for the first time. */
typedef struct {
    size_t count, unnamed; /* the latter have had one row */
    const char *example;
} kf_new_labels;

/* Takes in `found`, the labels of that column. `arena` holds the field's schema. */
kf_status kf_learn_categories(const kf_category_source *source, const kf_dictionary *found,
                              kf_field *field, kf_arena *arena, kf_new_labels *news);

/* Adds the categories and singles of another schema's field, and notes in `map`, if given, where
 * each category went. Check the arena after these two. */
void kf_absorb_categories(kf_field *field, const kf_field *other, uint32_t *map, kf_arena *arena);

/* The arena for a change to the field's categories, which may be shared until then; or NULL. */
kf_arena *kf_own_categories(kf_field *field, kf_arena *arena);

/* Keeps those of the `met` texts that are other spellings of the field's categories, or of a
 * missing value, while there is room. Check the arena afterwards. */
void kf_remember_spellings(kf_schema *schema, const kf_field *field, const kf_dictionary *met,
                           kf_arena *arena);

#endif
