#include <stdio.h>

#include "cells/cell.h"
#include "schema/fields.h"
#include "table/bounds.h"

const char *kf_kind_name(kf_column_kind kind) {
    static const char *const NAME[] = {"empty", "number", "category", "date",
                                       "time",  "text",   "entity"};
    return NAME[kind];
}

kf_schema *kf_schema_new(size_t columns, kf_arena *arena) {
    kf_schema *schema = KF_NEW(arena, kf_schema, 1);
    kf_field *field = KF_NEW(arena, kf_field, columns);
    kf_omission *omission = KF_NEW(arena, kf_omission, columns);
    if (!schema || !field || !omission)
        return NULL;
    *schema = (kf_schema){.field = field, .omission = omission};
    return schema;
}

kf_field *kf_schema_add_column(kf_schema *schema, const char *name, kf_arena *arena) {
    size_t index = kf_dictionary_add(&schema->names, kf_span_of(name), KF_MATCH_EXACT, arena);
    return index == KF_NOT_FOUND ? NULL : &schema->field[index];
}

void kf_schema_settle(kf_schema *schema, kf_field *field, kf_column_kind kind) {
    if (field->kind == KF_COLUMN_NUMBER) {
        field->is_late = field->was_number = true;
        field->number_feature = field->first_feature;
    }
    field->kind = kind;
    field->has_words |= kind == KF_COLUMN_TEXT;
    field->recurrence = NULL;
    field->first_feature = schema->shape.features;
    schema->shape.features += kf_features_of(kind);
}

size_t kf_schema_derive(kf_schema *schema, kf_derived like, kf_arena *arena) {
    size_t count = schema->derived_count;
    for (const kf_derived *each = schema->derived; count && each < schema->derived + count; each++)
        if (each->column == like.column && each->source == like.source &&
            each->index == like.index && each->other == like.other)
            return each->feature;
    if ((count & (count - 1)) == 0) { /* full */
        kf_derived *more = KF_NEW(arena, kf_derived, count ? 2 * count : 1);
        if (!more)
            return 0;
        schema->derived = count ? memcpy(more, schema->derived, count * sizeof *more) : more;
    }
    like.feature = (uint32_t)schema->shape.features++;
    schema->derived[schema->derived_count++] = like;
    schema->field[like.column].has_scores |= like.source == KF_WORD_SCORE;
    return like.feature;
}

kf_omission *kf_schema_leave_out(kf_schema *schema, const char *name, kf_omission omission,
                                 kf_arena *arena) {
    size_t index = kf_dictionary_add(&schema->ignored, kf_span_of(name), KF_MATCH_EXACT, arena);
    if (index == KF_NOT_FOUND)
        return NULL;
    schema->omission[index] = omission;
    return &schema->omission[index];
}

static void drop_omissions_in_use(kf_schema *schema, kf_arena *arena) {
    kf_dictionary all = schema->ignored;
    schema->ignored = (kf_dictionary){0};
    for (size_t j = 0; j < all.count; j++)
        if (kf_dictionary_find(&schema->names, kf_span_of(all.text[j]), KF_MATCH_EXACT) ==
            KF_NOT_FOUND)
            kf_schema_leave_out(schema, all.text[j], schema->omission[j], arena);
}

static kf_status check_bounds(const kf_schema *schema, kf_error *error) {
    if (schema->names.count > KF_MOST_COLUMNS)
        return kf_fail(error, KF_BAD_DATA, "a model may have at most %d columns", KF_MOST_COLUMNS);
    if (schema->classes.count > KF_MOST_CLASSES)
        return kf_fail(error, KF_BAD_DATA, "the target \"%s\" has more than %d classes, the limit",
                       schema->target, KF_MOST_CLASSES);
    for (size_t j = 0; j < schema->names.count; j++)
        if (schema->field[j].categories.count > KF_MOST_CATEGORIES)
            return kf_fail(error, KF_BAD_DATA,
                           "column \"%s\" has more than %d categories, the limit",
                           schema->names.text[j], KF_MOST_CATEGORIES);
    return KF_OK;
}

static const char *name_feature(const char *column, size_t part, kf_arena *arena) {
    static const char *const PART[KF_DATE_FEATURES] = {"", "month", "weekday", "hour"};
    if (part == 0)
        return column;
    size_t size = strlen(column) + sizeof " (weekday)";
    char *name = KF_NEW(arena, char, size);
    if (name)
        snprintf(name, size, "%s (%s)", column, PART[part]);
    return name;
}

static void describe_features(kf_schema *schema, size_t column, kf_feature *feature,
                              kf_arena *arena) {
    const kf_field *field = &schema->field[column];
    for (size_t part = 0; part < kf_features_of(field->kind); part++) {
        size_t at = field->first_feature + part;
        feature[at] =
            (kf_feature){.categorical = field->kind == KF_COLUMN_CATEGORY,
                         .categories = (uint32_t)field->categories.count,
                         .is_month = field->kind == KF_COLUMN_DATE && part == KF_DATE_MONTH};
        schema->column_of[at] = (uint32_t)column;
        schema->feature_name[at] = name_feature(schema->names.text[column], part, arena);
    }
    if (field->was_number) {
        schema->column_of[field->number_feature] = (uint32_t)column;
        schema->feature_name[field->number_feature] = schema->names.text[column];
    }
}

kf_status kf_schema_seal(kf_schema *schema, kf_arena *arena, kf_error *error) {
    kf_feature *feature = KF_NEW(arena, kf_feature, schema->shape.features);
    schema->column_of = KF_NEW(arena, uint32_t, schema->shape.features);
    schema->feature_name = KF_NEW(arena, const char *, schema->shape.features);
    KF_TRY(kf_arena_check(arena, error));
    KF_TRY(check_bounds(schema, error));
    drop_omissions_in_use(schema, arena);
    for (size_t j = 0; j < schema->names.count; j++)
        describe_features(schema, j, feature, arena);
    for (size_t i = 0; i < schema->derived_count; i++) {
        const kf_derived *each = &schema->derived[i];
        if (each->source == KF_WORD_SCORE && schema->classes.count > 0)
            feature[each->feature] = (kf_feature){.scorer = 1 + each->column, .class = each->index};
        schema->column_of[each->feature] = each->column;
        schema->feature_name[each->feature] = schema->names.text[each->column];
    }
    schema->shape.feature = feature;
    schema->shape.classes = schema->classes.count;
    return kf_arena_check(arena, error);
}

static bool has_name(const kf_schema *schema, const char *name) {
    return strcmp(name, schema->target) == 0 ||
           kf_dictionary_find(&schema->names, kf_span_of(name), KF_MATCH_EXACT) != KF_NOT_FOUND ||
           kf_dictionary_find(&schema->ignored, kf_span_of(name), KF_MATCH_EXACT) != KF_NOT_FOUND;
}

const kf_column *kf_schema_locate(const kf_schema *schema, const kf_table *table,
                                  const char *name) {
    const kf_column *column = kf_table_find(table, name);
    bool is_another = column && strcmp(column->name, name) != 0 && has_name(schema, column->name);
    return is_another ? NULL : column;
}

static void mark(const kf_schema *schema, const kf_table *table, const char *name, bool *known) {
    const kf_column *column = name ? kf_schema_locate(schema, table, name) : NULL;
    if (column)
        known[column - kf_table_column(table, 0)] = true;
}

bool *kf_schema_recognise(const kf_schema *schema, const kf_table *table, kf_arena *arena) {
    bool *known = KF_NEW(arena, bool, kf_table_columns(table));
    if (!known)
        return NULL;
    mark(schema, table, schema->target, known);
    mark(schema, table, schema->weight, known);
    for (size_t j = 0; j < schema->names.count; j++)
        mark(schema, table, schema->names.text[j], known);
    for (size_t j = 0; j < schema->ignored.count; j++)
        mark(schema, table, schema->ignored.text[j], known);
    return known;
}

const kf_shape *kf_schema_shape(const kf_schema *schema) {
    return &schema->shape;
}

const kf_spelling *kf_schema_spelling(const kf_schema *schema) {
    return &schema->spelling;
}

const char *kf_schema_target(const kf_schema *schema) {
    return schema->target;
}

const char *kf_schema_class(const kf_schema *schema, size_t index) {
    return index < schema->classes.count ? schema->classes.text[index] : NULL;
}

bool kf_schema_find_class(const kf_schema *schema, const char *text, size_t *index) {
    kf_spelling as_typed = {.literal = true};
    kf_entry cell = kf_entry_of_text(text, &as_typed);
    kf_label_room room;
    kf_span label = kf_entry_written_label(&cell, &as_typed, &room);
    *index = kf_dictionary_find(&schema->classes, label, KF_MATCH_LABEL);
    return *index != KF_NOT_FOUND;
}

size_t kf_schema_columns(const kf_schema *schema) {
    return schema->names.count;
}

const char *kf_schema_column_name(const kf_schema *schema, size_t column) {
    return schema->names.text[column];
}

size_t kf_schema_find_column(const kf_schema *schema, const char *name) {
    return kf_dictionary_find(&schema->names, kf_span_of(name), KF_MATCH_ALIKE);
}

kf_column_kind kf_schema_column_kind(const kf_schema *schema, size_t column) {
    return schema->field[column].kind;
}

size_t kf_schema_first_feature(const kf_schema *schema, size_t column) {
    return schema->field[column].first_feature;
}

bool kf_schema_derives(const kf_schema *schema) {
    return schema->derived_count > 0;
}

const kf_derived *kf_schema_derived(const kf_schema *schema, size_t feature) {
    for (size_t i = 0; i < schema->derived_count; i++)
        if (schema->derived[i].feature == feature)
            return &schema->derived[i];
    return NULL;
}

bool kf_schema_names(const kf_schema *schema, const kf_text_list *names, size_t column) {
    for (size_t i = 0; i < names->count; i++)
        if (kf_schema_find_column(schema, names->items[i]) == column)
            return true;
    return false;
}

const kf_lexicon *kf_schema_lexicon(const kf_schema *schema, size_t column) {
    return schema->field[column].lexicon;
}

bool kf_schema_scores_words(const kf_schema *schema, size_t column) {
    return schema->field[column].has_scores;
}

bool kf_schema_is_optional(const kf_schema *schema, size_t column) {
    return kf_field_is_optional(&schema->field[column]);
}

bool kf_schema_is_late(const kf_schema *schema, size_t feature) {
    const kf_field *field = &schema->field[schema->column_of[feature]];
    return field->is_late && field->kind == KF_COLUMN_CATEGORY && feature == field->first_feature;
}

const char *kf_schema_category(const kf_schema *schema, size_t column, size_t index) {
    return schema->field[column].categories.text[index];
}

kf_span kf_schema_label(const kf_schema *schema, const kf_table *table, size_t row, size_t feature,
                        double cell, kf_label_room *room) {
    size_t column = schema->column_of[feature];
    if (cell >= 0)
        return kf_span_of(kf_schema_category(schema, column, (size_t)cell));
    const kf_column *cells = kf_schema_locate(schema, table, schema->names.text[column]);
    if (!cells) /* a sparse table leaves out its zeros */
        return kf_span_of("0");
    kf_entry entry = kf_entry_at(cells, row, &schema->spelling);
    return kf_entry_written_label(&entry, &schema->spelling, room);
}

bool kf_schema_names_singles(const kf_schema *schema) {
    return schema->names_singles;
}

size_t kf_schema_column_of(const kf_schema *schema, size_t feature) {
    return schema->column_of[feature];
}

const char *kf_schema_feature_name(const kf_schema *schema, size_t feature) {
    return schema->feature_name[feature];
}

static void describe_texts(const char *key, const kf_dictionary *texts, kf_json *json) {
    kf_json_array(json, key);
    for (size_t i = 0; i < texts->count; i++)
        kf_json_text(json, NULL, texts->text[i]);
    kf_json_end_array(json);
}

static void describe_columns(const kf_schema *schema, kf_json *json) {
    kf_json_array(json, "columns");
    for (size_t j = 0; j < schema->names.count; j++) {
        const kf_field *field = &schema->field[j];
        kf_json_object(json, NULL);
        kf_json_text(json, "name", schema->names.text[j]);
        kf_json_text(json, "type", kf_kind_name(field->kind));
        if (field->kind == KF_COLUMN_CATEGORY)
            kf_json_number(json, "categories", (double)field->categories.count);
        if (field->has_words)
            kf_json_bool(json, "words", true);
        if (kf_field_is_optional(field))
            kf_json_bool(json, "optional", true);
        if (field->clock.zone)
            kf_json_text(json, "time_zone", field->clock.zone);
        if (field->clock.offsets.count > 0)
            describe_texts("utc_offsets", &field->clock.offsets, json);
        kf_json_end_object(json);
    }
    kf_json_end_array(json);
}

static void describe_ignored(const kf_schema *schema, kf_json *json) {
    static const char *const REASON[KF_REASONS] = {[KF_ASKED] = "asked",
                                                   [KF_ROW_NAMES] = "row_names",
                                                   [KF_ID] = "id",
                                                   [KF_FREE_TEXT] = "text"};
    kf_json_array(json, "ignored_columns");
    for (size_t j = 0; j < schema->ignored.count; j++) {
        kf_json_object(json, NULL);
        kf_json_text(json, "name", schema->ignored.text[j]);
        kf_json_text(json, "reason", REASON[schema->omission[j].reason]);
        kf_json_end_object(json);
    }
    kf_json_end_array(json);
}

void kf_schema_describe(const kf_schema *schema, kf_json *json) {
    kf_json_text(json, "task", schema->classes.count ? "classification" : "regression");
    kf_json_text(json, "target", schema->target);
    describe_texts("classes", &schema->classes, json);
    describe_columns(schema, json);
    describe_ignored(schema, json);
    kf_json_array(json, "pairs");
    for (size_t p = 0; p < schema->pairs; p++) {
        kf_json_array(json, NULL);
        kf_json_text(json, NULL, schema->names.text[schema->pair[p].columns.first]);
        kf_json_text(json, NULL, schema->names.text[schema->pair[p].columns.second]);
        kf_json_end_array(json);
    }
    kf_json_end_array(json);
}

void kf_schema_describe_origin(const kf_schema *schema, kf_json *json) {
    describe_texts("input_columns", &schema->inputs, json);
    describe_texts("aliases", &schema->aliases, json);
    kf_json_bool(json, "format_1_labels", schema->spelling.format_1_labels);
}
