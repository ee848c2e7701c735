/* What a model knows about its columns, and reading tables in that light.
 *
 * A column is what the user hands over; a feature is what a learner sees. A number or a category is
 * one feature, and a date is several. Further features are derived from what has been learned, such
 * as the scores of a text. A schema never changes, and lives in the arena it was given. */
#ifndef KF_SCHEMA_SCHEMA_H
#define KF_SCHEMA_SCHEMA_H

#include "base/job.h"
#include "base/notices.h"
#include "cells/cell.h"
#include "cells/dates.h"
#include "cells/spelling.h"
#include "settings/settings.h"
#include "table/rows.h"
#include "text/lexicon.h"

typedef struct kf_schema kf_schema;

/* Decides the task, the classes and what each column means. */
kf_status kf_schema_infer(const kf_table *table, const kf_settings *settings, kf_arena *arena,
                          kf_notices *notices, kf_job *job, const kf_schema **schema);

/* A copy of `old`, which may outlive it, with the new categories and classes of `batch`
 * appended, and its extra columns if the settings ask for that. */
kf_status kf_schema_grow(const kf_schema *old, const kf_table *batch, const kf_settings *settings,
                         kf_arena *arena, kf_notices *notices, kf_job *job,
                         const kf_schema **grown);

/* A copy of `old` that spells as the settings say, and where `old` lies in it. */
kf_status kf_schema_respell(const kf_schema *old, const kf_settings *settings, kf_arena *arena,
                            kf_error *error, const kf_schema **respelled, kf_shape_map *map);

/* Whether it comes from a format that made a category of every label, even of a single row. */
bool kf_schema_names_singles(const kf_schema *schema);

/* Replaces `schema`, which has grown from such an `old` one, by a copy in which those categories
 * have no names. `rows_of` has the rows of each category of each feature. */
kf_status kf_schema_unname_singles(const kf_schema *old, const double *const *rows_of,
                                   kf_arena *arena, kf_error *error, const kf_schema **schema);

/* The union of `count` schemas of one target, and where each lies in it. The first keeps its
 * indices. */
kf_status kf_schema_merge(const kf_schema *const *parts, size_t count, kf_arena *arena,
                          kf_error *error, const kf_schema **merged, kf_shape_map *maps);

typedef enum {
    KF_READ_FEATURES,   /* every row; the target is not needed */
    KF_READ_TO_PREDICT, /* the same, but an infinite cell is taken, and notices are few */
    KF_READ_LABELLED,   /* without rows that lack a target or weigh 0; a new class is KF_UNSEEN */
    KF_READ_BATCH, /* the same, but a column that the table lacks is missing in every row, and the
                     schema has seen it */
    KF_READ_EVENTS /* the same, but that may be the target too */
} kf_reading;

/* The rows borrow from `table` and `arena`. Entry i of their arrays is row i of the table. There
 * may be none. */
kf_status kf_schema_read(const kf_schema *schema, const kf_table *table, kf_reading reading,
                         kf_arena *arena, kf_notices *notices, kf_job *job, kf_rows *rows);

/* Hashes of a row's key, or 0 if it has none. Format 2 hashed it as a label, in which 1.10 is 1.1
 * and a time has no fraction of a second, and a model from then still holds such hashes. */
typedef struct {
    uint64_t exact, in_format_2;
} kf_key;

/* The key in `column` of each row, by entry. It is NULL if the table lacks the column. */
kf_status kf_schema_read_keys(const kf_schema *schema, const kf_table *table, const char *column,
                              kf_arena *arena, kf_job *job, const kf_key **keys);

/* The features of one row, given as for kf_predict_row. It allocates nothing. */
kf_status kf_schema_read_row(const kf_schema *schema, const double *numbers,
                             const char *const *texts, size_t cells, double *features,
                             kf_error *error);

const kf_shape *kf_schema_shape(const kf_schema *schema);
const char *kf_schema_target(const kf_schema *schema);
const char *kf_schema_class(const kf_schema *schema, size_t index);

/* Finds a class however it is spelled: 1.0 is 1. */
bool kf_schema_find_class(const kf_schema *schema, const char *text, size_t *index);

/* The columns that features come from: neither the target nor those left out. */
size_t kf_schema_columns(const kf_schema *schema);
const char *kf_schema_column_name(const kf_schema *schema, size_t column);
size_t kf_schema_column_of(const kf_schema *schema, size_t feature);

/* Finds a name as a table does, or gives KF_NOT_FOUND. */
size_t kf_schema_find_column(const kf_schema *schema, const char *name);

/* "number", "category" and so on. */
const char *kf_kind_name(kf_column_kind kind);

kf_column_kind kf_schema_column_kind(const kf_schema *schema, size_t column);
size_t kf_schema_first_feature(const kf_schema *schema, size_t column);

/* These numbers are in the model file. */
typedef enum {
    KF_WORD_SCORE,
    KF_ENTITY_INPUT,
    KF_GAP,
    KF_PAIR_INPUT,
    KF_DERIVATIONS
} kf_derivation;

typedef struct {
    uint32_t feature, column;
    kf_derivation source;
    uint32_t index; /* the output that is scored, or which of its inputs this is */
    uint32_t other; /* the second column of a gap or a pair; else 0 */
} kf_derived;

bool kf_schema_derives(const kf_schema *schema);

/* NULL for a feature that a cell gives by itself. */
const kf_derived *kf_schema_derived(const kf_schema *schema, size_t feature);

/* Replaces `schema` by a copy that has these too. Their `feature` is ignored. */
kf_status kf_schema_with_derived(const kf_derived *more, size_t count, kf_arena *arena,
                                 kf_error *error, const kf_schema **schema);

/* Whether one of `names` is that of the column. */
bool kf_schema_names(const kf_schema *schema, const kf_text_list *names, size_t column);

/* NULL unless the column's words have been learned. */
const kf_lexicon *kf_schema_lexicon(const kf_schema *schema, size_t column);

/* Whether they have features yet. */
bool kf_schema_scores_words(const kf_schema *schema, size_t column);

/* The cell of a column with words. It is empty if that is missing, and may lie in `room`. */
kf_span kf_schema_text(const kf_schema *schema, const kf_column *column, size_t row,
                       kf_label_room *room);

/* The column of `table` for one of the schema's names, or NULL. With columns t and T, neither
 * stands in for the other. */
const kf_column *kf_schema_locate(const kf_schema *schema, const kf_table *table, const char *name);

/* Whether a table or a row may lack it: it was left out at first, or has told nothing yet. */
bool kf_schema_is_optional(const kf_schema *schema, size_t column);

/* Whether it is the category of a column that became one at an update. */
bool kf_schema_is_late(const kf_schema *schema, size_t feature);

/* The label of a category: trimmed, and for a number, without marks or an idle fraction. */
const char *kf_schema_category(const kf_schema *schema, size_t column, size_t index);

const kf_dictionary *kf_schema_categories(const kf_schema *schema, size_t column);

/* The index of the category that a cell of text stands for, KF_UNSEEN, or NaN if it is missing. */
double kf_schema_category_of(const kf_schema *schema, size_t column, const char *text);

/* Other spellings that categories and missing values have come in, in any column. */
const kf_dictionary *kf_schema_spellings(const kf_schema *schema);

/* The label that a row of `table` has for a categorical feature, where that was read as `cell`. One
 * that is unseen has no category, and may lie in `room`. */
kf_span kf_schema_label(const kf_schema *schema, const kf_table *table, size_t row, size_t feature,
                        double cell, kf_label_room *room);

/* Its column's name, followed for a date by " (month)", " (weekday)" or " (hour)". */
const char *kf_schema_feature_name(const kf_schema *schema, size_t feature);

/* The words and numbers that stand for a missing value, beyond the usual ones. */
const kf_spelling *kf_schema_spelling(const kf_schema *schema);

/* Adds the keys "task", "target", "classes", "columns" and "ignored_columns" to an open object. */
void kf_schema_describe(const kf_schema *schema, kf_json *json);

/* Adds "input_columns", "aliases" and "format_1_labels": what a front end needs to hand over later
 * tables as it did the first. */
void kf_schema_describe_origin(const kf_schema *schema, kf_json *json);

/* Writes the report of kf_new_categories. */
kf_status kf_schema_describe_new_categories(const kf_schema *schema, const kf_table *table,
                                            kf_arena *arena, kf_job *job, kf_json *json);

/* `slim` leaves out the hashes of rows and labels. */
void kf_schema_save(const kf_schema *schema, bool slim, kf_writer *out);
kf_status kf_schema_load(kf_reader *in, kf_arena *arena, kf_error *error, const kf_schema **schema);

#endif
