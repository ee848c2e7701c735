/* What making a first schema and growing an old one have in common. */
#ifndef KF_SCHEMA_BUILDER_H
#define KF_SCHEMA_BUILDER_H

#include "schema/column_type.h"

typedef enum {
    KF_ROLE_NEW,      /* to be inferred */
    KF_ROLE_PASSED,   /* nothing to do with it */
    KF_ROLE_OMITTED,  /* left out so far, though the user did not ask for that */
    KF_ROLE_IGNORED,  /* to be noted as left out at the user's wish */
    KF_ROLE_LABELLED, /* categories, at the user's wish */
    KF_ROLE_WORDED,   /* text, at the user's wish */
    KF_ROLE_ENTITY,
    KF_ROLE_TARGET,
    KF_ROLE_WEIGHT
} kf_role;

typedef struct {
    kf_inference inference;
    const kf_settings *settings;
    kf_schema *schema;
    kf_arena *arena, scratch;
    bool is_first;

    /* For each column of the table: */
    kf_role *role;
    kf_field **field; /* where the schema has it already, else NULL */
    size_t *omitted;  /* its index among those that were left out, or KF_NOT_FOUND */
    kf_survey *survey;
} kf_builder;

static inline size_t kf_builder_index(const kf_builder *b, const kf_column *column) {
    return (size_t)(column - kf_table_column(b->inference.table, 0));
}

bool kf_builder_names(const kf_builder *b, const kf_column *column, const kf_text_list *names);

/* The steps, in order. Every column starts as KF_ROLE_NEW. */
kf_status kf_builder_start(kf_builder *b);

/* Gives the columns the roles that the settings ask for, and surveys the open ones. A batch of
 * events may have NULL for `target`. */
kf_status kf_builder_survey(kf_builder *b, const kf_column *target);
kf_status kf_builder_learn_classes(kf_builder *b, const kf_column *target);

/* Judges the open columns, adds new categories to the others, and seals the schema. */
kf_status kf_builder_take_columns(kf_builder *b);

#endif
