/* Uniting schemas. */
#include "schema/categories.h"
#include "schema/pairs.h"
#include "schema/survey.h"
#include "schema/texts.h"

static kf_status absorb_target(kf_schema *schema, const kf_schema *part, kf_arena *arena,
                               kf_error *error) {
    if (!schema->weight && part->weight)
        schema->weight = kf_copy_text(arena, part->weight);
    if (!schema->target) {
        schema->target = kf_copy_text(arena, part->target);
        schema->spelling.decimal = part->spelling.decimal;
        schema->spelling.thousands = part->spelling.thousands;
        schema->spelling.format_1_labels = part->spelling.format_1_labels;
        kf_dictionary_add_all(&schema->inputs, &part->inputs, NULL, arena);
        kf_dictionary_add_all(&schema->aliases, &part->aliases, NULL, arena);
        return kf_arena_check(arena, error);
    }
    if (!kf_alike(kf_span_of(schema->target), kf_span_of(part->target)))
        return kf_fail(error, KF_BAD_ARGUMENT, "one model predicts \"%s\" and another \"%s\"",
                       schema->target, part->target);
    if ((schema->classes.count > 0) != (part->classes.count > 0))
        return kf_fail(error, KF_BAD_ARGUMENT,
                       "\"%s\" is a number in one model and a class in another: train them all "
                       "with the setting task",
                       schema->target);
    return KF_OK;
}

/* A name of `part` joins one that is alike, unless `part` has that one too. */
static kf_field *field_for(kf_schema *schema, const kf_schema *part, size_t column,
                           kf_arena *arena) {
    const char *name = part->names.text[column];
    size_t index = kf_dictionary_find(&schema->names, kf_span_of(name), KF_MATCH_ALIKE);
    if (index != KF_NOT_FOUND &&
        kf_dictionary_find(&part->names, kf_span_of(schema->names.text[index]), KF_MATCH_ALIKE) ==
            column)
        return &schema->field[index];
    return kf_schema_add_column(schema, name, arena);
}

static kf_status fail_conflict(const char *name, kf_column_kind ours, kf_column_kind theirs,
                               kf_error *error) {
    bool has_category = ours == KF_COLUMN_CATEGORY || theirs == KF_COLUMN_CATEGORY;
    return kf_fail(error, KF_BAD_ARGUMENT,
                   "column \"%s\" is a %s in one model and a %s in another: train them all with it "
                   "in the setting %s",
                   name, kf_kind_name(ours), kf_kind_name(theirs),
                   has_category ? "categorical" : "ignore");
}

static kf_status absorb_clock(const char *name, kf_clock *ours, const kf_clock *theirs,
                              kf_arena *arena, kf_error *error) {
    if (ours->zone && theirs->zone && strcmp(ours->zone, theirs->zone) != 0)
        return kf_fail(error, KF_BAD_ARGUMENT,
                       "column \"%s\" has the time zone %s in one model and %s in another: train "
                       "them all in one",
                       name, ours->zone, theirs->zone);
    kf_clock_absorb(ours, theirs, arena);
    return KF_OK;
}

/* Gives our field the kind that `feature` of theirs has, and says which of ours that feature is. */
static kf_status match_feature(kf_schema *schema, kf_field *ours, const kf_field *theirs,
                               size_t feature, const char *name, kf_error *error, uint32_t *match) {
    bool is_old_number = theirs->was_number && feature == theirs->number_feature;
    kf_column_kind kind = is_old_number ? KF_COLUMN_NUMBER : theirs->kind;
    if (ours->kind == KF_COLUMN_EMPTY)
        ours->is_late = kf_came_late(theirs);
    if (ours->kind == KF_COLUMN_EMPTY ||
        (kf_is_indirect(ours->kind) && kind == KF_COLUMN_CATEGORY) ||
        (ours->kind == KF_COLUMN_NUMBER && theirs->was_number && !is_old_number))
        kf_schema_settle(schema, ours, kind);
    if (kind == KF_COLUMN_NUMBER && ours->was_number)
        *match = (uint32_t)ours->number_feature;
    else if (ours->kind == kind)
        *match =
            (uint32_t)(ours->first_feature + (is_old_number ? 0 : feature - theirs->first_feature));
    else
        return fail_conflict(name, ours->kind, kind, error);
    return KF_OK;
}

/* A text has no feature of its own, and gives way to a category. */
static kf_status absorb_words(kf_schema *schema, const kf_schema *part, const uint32_t *class,
                              kf_arena *arena, kf_error *error) {
    for (size_t j = 0; j < part->names.count; j++) {
        const kf_field *theirs = &part->field[j];
        if (!theirs->has_words)
            continue;
        kf_field *ours = field_for(schema, part, j, arena);
        KF_TRY(kf_arena_check(arena, error));
        if (ours->kind == KF_COLUMN_EMPTY) {
            ours->is_late = kf_came_late(theirs);
            kf_schema_settle(schema, ours, KF_COLUMN_TEXT);
            if (theirs->recurrence)
                ours->recurrence = kf_copy(arena, theirs->recurrence, 1, sizeof(kf_recurrence));
        }
        if (ours->kind != KF_COLUMN_TEXT && ours->kind != KF_COLUMN_CATEGORY)
            return fail_conflict(part->names.text[j], ours->kind, KF_COLUMN_TEXT, error);
        kf_absorb_words(ours, theirs, schema->classes.count, class, arena);
    }
    return kf_arena_check(arena, error);
}

static size_t absorb_derived(kf_schema *schema, const kf_schema *part, const kf_derived *theirs,
                             const uint32_t *class, kf_arena *arena) {
    kf_field *ours = field_for(schema, part, theirs->column, arena);
    kf_derived like = *theirs;
    like.column = (uint32_t)(ours - schema->field);
    if (like.source == KF_WORD_SCORE && part->classes.count > 0)
        like.index = class[like.index];
    if (like.source == KF_GAP || like.source == KF_PAIR_INPUT)
        like.other = (uint32_t)(field_for(schema, part, theirs->other, arena) - schema->field);
    if (like.source == KF_ENTITY_INPUT && ours->kind == KF_COLUMN_EMPTY)
        kf_schema_settle(schema, ours, KF_COLUMN_ENTITY);
    return kf_schema_derive(schema, like, arena);
}

/* Goes by features, not by columns, so that the first part keeps its indices. */
static kf_status absorb_features(kf_schema *schema, const kf_schema *part, const uint32_t *class,
                                 uint32_t *feature, const uint32_t **category, kf_arena *arena,
                                 kf_error *error) {
    for (size_t at = 0; at < part->shape.features; at++) {
        size_t column = part->column_of[at];
        const char *name = part->names.text[column];
        const kf_field *theirs = &part->field[column];
        kf_field *ours = field_for(schema, part, column, arena);
        if (!ours)
            return kf_fail_no_memory(error);
        const kf_derived *derived = kf_schema_derived(part, at);
        if (derived) {
            feature[at] = (uint32_t)absorb_derived(schema, part, derived, class, arena);
            continue;
        }
        KF_TRY(match_feature(schema, ours, theirs, at, name, error, &feature[at]));
        KF_TRY(absorb_clock(name, &ours->clock, &theirs->clock, arena, error));
        if (part->shape.feature[at].categorical) {
            uint32_t *indices = category ? KF_NEW(arena, uint32_t, theirs->categories.count) : NULL;
            kf_absorb_categories(ours, theirs, indices, arena);
            if (category)
                category[at] = indices;
        }
    }
    return kf_arena_check(arena, error);
}

static kf_status absorb(kf_schema *schema, const kf_schema *part, kf_arena *arena, kf_error *error,
                        kf_shape_map *map) {
    bool is_first = !schema->target;
    KF_TRY(absorb_target(schema, part, arena, error));
    kf_spelling_add_missing(&schema->spelling, part->spelling.missing.text,
                            part->spelling.missing.count, arena);
    kf_dictionary_add_all(&schema->spelling.kept, &part->spelling.kept, NULL, arena);
    for (size_t i = 0; i < part->spellings.count && schema->spellings.count < KF_MOST_SPELLINGS;
         i++)
        kf_dictionary_add(&schema->spellings, kf_span_of(part->spellings.text[i]), KF_MATCH_EXACT,
                          arena);
    schema->names_singles |= part->names_singles;
    schema->spelling.format_1_labels &= part->spelling.format_1_labels;
    if (schema->spelling.date_order == KF_DATES_AUTO)
        schema->spelling.date_order = part->spelling.date_order;
    uint32_t *class = KF_NEW(arena, uint32_t, part->classes.count);
    uint32_t *feature = KF_NEW(arena, uint32_t, part->shape.features);
    const uint32_t **category = KF_NEW(arena, const uint32_t *, part->shape.features);
    kf_dictionary_add_all(&schema->classes, &part->classes, class, arena);
    uint32_t *column = KF_NEW(arena, uint32_t, part->names.count);
    for (size_t j = 0; column && j < part->names.count; j++) {
        const kf_field *ours = field_for(schema, part, j, arena);
        column[j] = ours ? (uint32_t)(ours - schema->field) : 0;
    }
    KF_TRY(kf_arena_check(arena, error));
    if (map)
        *map = (kf_shape_map){.feature = feature, .category = category, .class = class};
    KF_TRY(absorb_features(schema, part, class, feature, map ? category : NULL, arena, error));
    kf_absorb_pairs(schema, part, column,
                    (kf_shape_map){feature, is_first ? NULL : category, class}, arena);
    return absorb_words(schema, part, class, arena, error);
}

static void keep_ignoring(kf_schema *schema, const kf_schema *part, kf_arena *arena) {
    for (size_t j = 0; j < part->ignored.count; j++)
        kf_schema_leave_out(schema, part->ignored.text[j], part->omission[j], arena);
}

/* Where the parts read dates in different orders, a date in doubt must be asked about. */
static void reconcile_dates(kf_schema *schema, const kf_schema *part) {
    int theirs = part->spelling.date_order;
    if (theirs != KF_DATES_AUTO && theirs != schema->spelling.date_order)
        schema->spelling.date_order = KF_DATES_AUTO;
}

kf_status kf_schema_unite(const kf_schema *const *parts, size_t count, size_t spare_columns,
                          kf_arena *arena, kf_error *error, kf_schema **united,
                          kf_shape_map *maps) {
    size_t columns = spare_columns;
    for (size_t i = 0; i < count; i++)
        columns += parts[i]->names.count + parts[i]->ignored.count;
    kf_schema *schema = *united = kf_schema_new(columns, arena);
    if (!schema)
        return kf_fail_no_memory(error);
    for (size_t i = 0; i < count; i++)
        KF_TRY(absorb(schema, parts[i], arena, error, maps ? &maps[i] : NULL));
    for (size_t i = 0; i < count; i++) {
        keep_ignoring(schema, parts[i], arena);
        reconcile_dates(schema, parts[i]);
    }
    return kf_arena_check(arena, error);
}

kf_status kf_schema_merge(const kf_schema *const *parts, size_t count, kf_arena *arena,
                          kf_error *error, const kf_schema **merged, kf_shape_map *maps) {
    kf_schema *schema;
    KF_TRY(kf_schema_unite(parts, count, 0, arena, error, &schema, maps));
    *merged = schema;
    return kf_schema_seal(schema, arena, error);
}
