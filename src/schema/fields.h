/* The inside of a schema, for the files that build and use one. */
#ifndef KF_SCHEMA_FIELDS_H
#define KF_SCHEMA_FIELDS_H

#include "base/map.h"
#include "schema/clocks.h"
#include "schema/recurrence.h"
#include "schema/schema.h"
#include "schema/singles.h"
#include "table/table.h"

/* Why a column is left out. These numbers, like those of the kinds, are in the model file.
 * Only models of formats 1 and 2 have left out free text. */
typedef enum {
    KF_USED,
    KF_ASKED,
    KF_ROW_NAMES,
    KF_ID,
    KF_FREE_TEXT,
    KF_REASONS
} kf_omission_reason;

typedef struct {
    kf_column_kind kind;
    size_t first_feature;
    kf_clock clock;

    /* Each lies in an arena of its own, or none if it is empty, which later schemas hold too. */
    kf_dictionary categories;
    kf_singles singles;
    kf_shared_arena *categories_home, *singles_home;
    bool owns_categories; /* so that it may add to them until it is sealed */

    /* It became a category at an update. If it was a number, that stays a feature too, which is all
     * that the past has of it. If it was left out, a table may still lack it. */
    bool is_late, was_number;
    size_t number_feature;

    /* A text has words, and a category may. They get features once they have shown a signal. */
    bool has_words, has_scores;
    kf_lexicon *lexicon; /* or NULL; it lies in an arena of its own too */
    kf_shared_arena *lexicon_home;
    const kf_recurrence *recurrence; /* of a text that may yet turn out a category too, or NULL */
} kf_field;

static inline bool kf_came_late(const kf_field *field) {
    return field->is_late && !field->was_number;
}

static inline bool kf_field_is_optional(const kf_field *field) {
    return kf_came_late(field) || (field->kind == KF_COLUMN_TEXT && !field->has_scores);
}

/* A column that is left out. */
typedef struct {
    kf_omission_reason reason;
    kf_recurrence recurrence;
} kf_omission;

enum { KF_MOST_PAIRS = 16, KF_MOST_PAIR_RATES = 7 };

typedef struct {
    uint32_t first, second;
} kf_column_pair;

/* See schema/pairs.h. */
typedef struct {
    kf_column_pair columns;
    kf_map items;
    double centre[KF_MOST_PAIR_RATES];
} kf_pair;

struct kf_schema {
    kf_spelling spelling;
    const char *target, *weight; /* `weight` may be NULL */
    kf_dictionary classes;       /* none for regression */

    bool names_singles; /* as formats 1 and 2 did, until the model is updated */

    kf_dictionary names; /* of the columns that are used */
    kf_field *field;     /* for each of those */
    kf_dictionary ignored;
    kf_omission *omission; /* for each of those */

    /* The first table's columns but the target and the weight, in its order, if any is left out;
     * and their aliases, if each has one. A caller needs these to name the columns of an array. */
    kf_dictionary inputs, aliases;

    /* Other ways in which cells have spelled a category or a missing value, for ONNX. */
    kf_dictionary spellings;

    /* `shape.features` grows as columns are given their kinds; kf_schema_seal fills in the rest. */
    kf_shape shape;
    uint32_t *column_of;
    const char **feature_name;
    size_t derived_count;
    kf_derived *derived; /* by rising feature */
    size_t pairs;
    kf_pair *pair;
};

static inline size_t kf_features_of(kf_column_kind kind) {
    return kind == KF_COLUMN_DATE ? KF_DATE_FEATURES
                                  : kind != KF_COLUMN_EMPTY && !kf_is_indirect(kind);
}

/* An empty schema with room for `columns` used ones and as many left out, or NULL. */
kf_schema *kf_schema_new(size_t columns, kf_arena *arena);

/* Finds the column of exactly this name, or adds it as empty. NULL if the arena fails. */
kf_field *kf_schema_add_column(kf_schema *schema, const char *name, kf_arena *arena);

/* Gives an empty column its kind, or makes a number or a text a category, with the next features.
 */
void kf_schema_settle(kf_schema *schema, kf_field *field, kf_column_kind kind);

/* The feature that is derived as `like` says, which is appended if it is new. Check the arena. */
size_t kf_schema_derive(kf_schema *schema, kf_derived like, kf_arena *arena);

/* NULL if the arena fails. A column that is also used is no longer left out once it is sealed. */
kf_omission *kf_schema_leave_out(kf_schema *schema, const char *name, kf_omission omission,
                                 kf_arena *arena);

/* As kf_schema_merge, but unsealed and with room for more columns. `maps` may be NULL. */
kf_status kf_schema_unite(const kf_schema *const *parts, size_t count, size_t spare_columns,
                          kf_arena *arena, kf_error *error, kf_schema **united, kf_shape_map *maps);

/* Checks the limits, and completes a schema for use. */
kf_status kf_schema_seal(kf_schema *schema, kf_arena *arena, kf_error *error);

/* For each column of `table`, whether the schema has a name for it. NULL if the arena fails. */
bool *kf_schema_recognise(const kf_schema *schema, const kf_table *table, kf_arena *arena);

/* Settles an open order of day and month, if a date in `table` shows it. */
void kf_schema_find_date_order(const kf_schema *schema, const kf_table *table,
                               kf_spelling *spelling);

/* The spelling in which to read `table`: the schema's, but for what the table says or shows. */
kf_status kf_schema_adapt(const kf_schema *schema, const kf_table *table, kf_arena *arena,
                          kf_job *job, kf_spelling *spelling);

/* Codes name their classes on purpose, so there "NA" is a class like any other. */
static inline kf_spelling kf_class_spelling(kf_spelling spelling, const kf_column *target) {
    spelling.literal = target->type == KF_CODES;
    return spelling;
}

kf_key kf_hash_key(const kf_entry *cell, const kf_spelling *spelling);

/* Warns of each column that all but gives the target away. */
kf_status kf_schema_warn_of_leaks(const kf_schema *schema, const kf_table *table,
                                  kf_notices *notices, kf_job *job);

#endif
