/* Deciding what a column is. docs/files.md states the rules. */
#ifndef KF_SCHEMA_COLUMN_TYPE_H
#define KF_SCHEMA_COLUMN_TYPE_H

#include "schema/fields.h"
#include "schema/survey.h"

/* What every decision about one table rests on. */
typedef struct {
    const kf_table *table;
    const kf_spelling *spelling;
    kf_notices *notices;
    kf_job *job;
} kf_inference;

typedef struct {
    kf_column_kind kind;
    kf_omission_reason reason;
    bool has_words;
    kf_label_counts counts; /* of a category, or of a column that is left out */
} kf_inferred_type;

/* The inferred type's labels lie in `scratch`. */
kf_status kf_infer_column(const kf_inference *inference, const kf_column *column,
                          const kf_survey *survey, kf_arena *scratch, kf_inferred_type *inferred);

/* Whether the labels are short enough to be kept as categories. */
bool kf_are_titles(const kf_dictionary *labels);

/* For a column with words: titles that repeat are a category, and all else is only text. */
kf_column_kind kf_kind_of_text(const kf_label_counts *counts);

/* Decides whether the target holds classes, when the user has not said. */
kf_status kf_infer_task(const kf_inference *inference, const kf_column *target,
                        const kf_survey *survey, kf_arena *scratch, bool *classifies);

/* Fails if text is numbers but for a few stray words, and says which `setting` would accept it. */
kf_status kf_refuse_stray_words(const kf_inference *inference, const kf_column *column,
                                const kf_survey *survey, const kf_label_counts *counts,
                                const char *setting);

/* Whether it numbers the rows, under a name such as "id" or "row no". Each file may start again. */
bool kf_counts_rows(const kf_inference *inference, const kf_column *column);

/* Whether the last word of a name such as "user_id" or "UserID" is one of the lower-case `words`,
 * which end in NULL. */
bool kf_name_ends_in(const char *name, const char *const *words);

#endif
