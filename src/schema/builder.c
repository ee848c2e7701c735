#include "schema/builder.h"

#include "schema/categories.h"
#include "schema/labels.h"
#include "table/bounds.h"

enum { CELLS_WORTH_THREADS = 50000 };

/* A column becomes a category once this share of a sample of its labels has come again. A text
 * loses little by waiting, and common phrases come again by chance. */
static const double RECURRING_IDS = 0.25, RECURRING_TEXTS = 0.75;

kf_status kf_builder_start(kf_builder *b) {
    size_t columns = kf_table_columns(b->inference.table);
    b->role = KF_NEW(&b->scratch, kf_role, columns);
    b->field = KF_NEW(&b->scratch, kf_field *, columns);
    b->omitted = KF_NEW(&b->scratch, size_t, columns);
    for (size_t j = 0; b->omitted && j < columns; j++)
        b->omitted[j] = KF_NOT_FOUND;
    b->survey = KF_NEW(&b->scratch, kf_survey, columns);
    kf_spelling_apply(&b->schema->spelling, b->settings, b->arena);
    KF_TRY(kf_arena_check(&b->scratch, b->inference.job->error));
    return kf_arena_check(b->arena, b->inference.job->error);
}

bool kf_builder_names(const kf_builder *b, const kf_column *column, const kf_text_list *names) {
    for (size_t i = 0; i < names->count; i++)
        if (kf_table_find(b->inference.table, names->items[i]) == column)
            return true;
    return false;
}

static const char *duty_of(const kf_builder *b, size_t j) {
    if (b->role[j] == KF_ROLE_TARGET)
        return "the target";
    if (b->role[j] == KF_ROLE_WEIGHT)
        return "the weight";
    return b->field[j] && b->field[j]->kind != KF_COLUMN_EMPTY ? "one that the model learns from"
                                                               : NULL;
}

/* A first table must have every column that the settings name; a batch need not. */
static kf_status assign_role(kf_builder *b, const char *name, kf_role role, const char *setting) {
    const kf_column *column = kf_table_find(b->inference.table, name);
    kf_error *error = b->inference.job->error;
    if (!column && !b->is_first)
        return KF_OK;
    KF_TRY(kf_table_require(b->inference.table, name, setting, error, &column));
    size_t j = kf_builder_index(b, column);
    if (b->role[j] == KF_ROLE_TARGET && role == KF_ROLE_LABELLED)
        return KF_OK;
    const char *duty = duty_of(b, j);
    kf_column_kind kind = b->field[j] ? b->field[j]->kind : KF_COLUMN_EMPTY;
    if (duty && role == KF_ROLE_WORDED && b->field[j] && kind != KF_COLUMN_CATEGORY &&
        kind != KF_COLUMN_TEXT)
        return kf_fail(error, KF_BAD_ARGUMENT, "column \"%s\" is a %s, so it cannot be %s", name,
                       kf_kind_name(kind), setting);
    if (duty && (role == KF_ROLE_WEIGHT || !b->field[j]))
        return kf_fail(error, KF_BAD_ARGUMENT, "column \"%s\" is %s, so it cannot be %s", name,
                       duty, setting);
    if (duty && role == KF_ROLE_IGNORED)
        kf_notice(b->inference.notices, "Column \"%s\" cannot be ignored: it is %s.", name, duty);
    bool converts = role == KF_ROLE_LABELLED && (kind == KF_COLUMN_NUMBER || kf_is_indirect(kind));
    if (role == KF_ROLE_WEIGHT || converts || b->role[j] == KF_ROLE_NEW ||
        b->role[j] == KF_ROLE_OMITTED)
        b->role[j] = role;
    return KF_OK;
}

static kf_status assign_entity(kf_builder *b, const char *name) {
    KF_TRY(assign_role(b, name, KF_ROLE_ENTITY, "named as an entity"));
    if (b->role[kf_builder_index(b, kf_table_find(b->inference.table, name))] != KF_ROLE_IGNORED)
        return KF_OK;
    return kf_fail(b->inference.job->error, KF_BAD_ARGUMENT,
                   "column \"%s\" is the key or is ignored, so it cannot be named as an entity",
                   name);
}

static kf_status assign_roles(kf_builder *b) {
    const kf_settings *settings = b->settings;
    if (settings->weight) {
        KF_TRY(assign_role(b, settings->weight, KF_ROLE_WEIGHT, "the weight"));
        b->schema->weight = kf_copy_text(b->arena, settings->weight);
    }
    if (settings->key)
        KF_TRY(assign_role(b, settings->key, KF_ROLE_IGNORED, "the key"));
    for (size_t i = 0; i < settings->ignore.count; i++)
        KF_TRY(assign_role(b, settings->ignore.items[i], KF_ROLE_IGNORED, "named to be ignored"));
    for (size_t i = 0; i < settings->categorical.count; i++)
        KF_TRY(assign_role(b, settings->categorical.items[i], KF_ROLE_LABELLED,
                           "named as categorical"));
    for (size_t i = 0; b->is_first && !kf_series_are_off(settings) && i < settings->series.count;
         i++)
        KF_TRY(assign_role(b, settings->series.items[i], KF_ROLE_LABELLED, "named in series"));
    for (size_t i = 0; b->is_first && i < settings->entity.count; i++)
        KF_TRY(assign_entity(b, settings->entity.items[i]));
    for (size_t i = 0; i < settings->text.count; i++)
        KF_TRY(assign_role(b, settings->text.items[i], KF_ROLE_WORDED, "named as text"));
    return KF_OK;
}

static kf_status survey_column(void *context, size_t j, size_t worker, kf_job *job) {
    (void)worker;
    kf_builder *b = context;
    bool is_open = b->role[j] == KF_ROLE_NEW || (b->is_first && b->role[j] >= KF_ROLE_TARGET);
    if (!is_open)
        return KF_OK;
    return kf_survey_column(kf_table_column(b->inference.table, j),
                            kf_table_rows(b->inference.table), b->inference.spelling, job,
                            &b->survey[j]);
}

kf_status kf_builder_survey(kf_builder *b, const kf_column *target) {
    if (target)
        b->role[kf_builder_index(b, target)] = KF_ROLE_TARGET;
    KF_TRY(assign_roles(b));
    size_t columns = kf_table_columns(b->inference.table);
    kf_job job = *b->inference.job;
    if (columns * kf_table_rows(b->inference.table) < CELLS_WORTH_THREADS)
        job.run.threads = 1;
    return kf_parallel(&job, columns, survey_column, b);
}

static void mention_spellings(const kf_builder *b, const char *name,
                              const kf_label_counts *counts) {
    if (counts->respelled.text[0])
        kf_notice(b->inference.notices,
                  "In column \"%s\", labels that differ only in letter case, kind of space or "
                  "character width count as one, such as \"%s\".",
                  name, counts->respelled.text);
    if (counts->twin.text[0])
        kf_notice(b->inference.notices,
                  "In column \"%s\", \"%s\" is kept apart from a label that differs only in letter "
                  "case, a last mark or a last zero.",
                  name, counts->twin.text);
}

/* Past the limit, sealing the schema fails. */
kf_status kf_builder_learn_classes(kf_builder *b, const kf_column *target) {
    kf_spelling spelling = kf_class_spelling(*b->inference.spelling, target);
    kf_label_counts counts;
    KF_TRY(kf_count_labels(target, kf_table_rows(b->inference.table), &spelling, KF_MOST_CLASSES,
                           &b->scratch, b->inference.job, &counts));
    mention_spellings(b, target->name, &counts);
    const kf_dictionary *found = &counts.labels;
    const char **fresh = KF_NEW(&b->scratch, const char *, found->count);
    KF_TRY(kf_arena_check(&b->scratch, b->inference.job->error));
    size_t count = 0;
    for (size_t i = 0; i < found->count; i++)
        if (!kf_knows_label(&b->schema->classes, found, kf_span_of(found->text[i]), &spelling))
            fresh[count++] = found->text[i];
    kf_append_labels(&b->schema->classes, fresh, count, b->arena);
    return kf_arena_check(b->arena, b->inference.job->error);
}

static const kf_column *column_named(const kf_builder *b, const char *name) {
    return name ? kf_schema_locate(b->schema, b->inference.table, name) : NULL;
}

/* A series is forecast from its first value on. Past the limit, sealing the schema is to fail. */
static bool names_every_label(const kf_builder *b, const kf_column *column,
                              const kf_label_counts *counts) {
    for (size_t i = 0; !kf_series_are_off(b->settings) && i < b->settings->series.count; i++)
        if (column_named(b, b->settings->series.items[i]) == column)
            return true;
    return counts->labels.count > KF_MOST_CATEGORIES;
}

static kf_status take_labels(kf_builder *b, const kf_column *column, const kf_label_counts *counts,
                             kf_field *field, kf_new_labels *news) {
    KF_TRY(kf_arena_check(b->arena, b->inference.job->error));
    kf_category_source source = {&b->inference,
                                 column,
                                 column_named(b, b->schema->target),
                                 column_named(b, b->settings->weight),
                                 column_named(b, b->settings->key),
                                 names_every_label(b, column, counts)};
    mention_spellings(b, column->name, counts);
    KF_TRY(kf_learn_categories(&source, &counts->labels, field, b->arena, news));
    kf_remember_spellings(b->schema, field, &counts->labels, b->arena);
    kf_remember_spellings(b->schema, field, &counts->spellings, b->arena);
    return kf_arena_check(b->arena, b->inference.job->error);
}

static kf_status learn_categories(kf_builder *b, const kf_column *column, kf_field *field,
                                  kf_arena *scratch) {
    size_t before = field->categories.count, rows = kf_table_rows(b->inference.table);
    /* Nobody asked for a late column, so it must not make an update fail at the limit. */
    if (kf_came_late(field) && before + rows > KF_MOST_CATEGORIES &&
        before > KF_MOST_CATEGORIES / 2)
        return KF_OK;
    kf_label_counts counts;
    kf_new_labels news;
    KF_TRY(kf_count_labels(column, rows, b->inference.spelling, KF_MOST_CATEGORIES, scratch,
                           b->inference.job, &counts));
    KF_TRY(take_labels(b, column, &counts, field, &news));
    if (news.count > 0)
        kf_notice(b->inference.notices, "Column \"%s\" has %zu new %s \"%s\".", column->name,
                  news.count, news.count == 1 ? "category:" : "categories, such as",
                  kf_excerpt_of(kf_span_of(news.example)).text);
    return KF_OK;
}

static void learn_clock(kf_builder *b, const kf_column *column, kf_field *field) {
    if (field->kind == KF_COLUMN_TEXT)
        return;
    size_t rows = field->kind == KF_COLUMN_DATE ? kf_table_rows(b->inference.table) : 0;
    kf_clock_learn(&field->clock, column, rows, b->inference.spelling, b->arena);
}

static kf_status follow_text(kf_builder *b, const kf_column *column, kf_field *field) {
    kf_recurrence *recurrence =
        kf_copy(b->arena, field->recurrence ? field->recurrence : &(kf_recurrence){0}, 1,
                sizeof *recurrence);
    KF_TRY(kf_arena_check(b->arena, b->inference.job->error));
    field->recurrence = recurrence;
    kf_label_source source = {b->inference.table, column, b->inference.spelling};
    KF_TRY(kf_recurrence_follow(recurrence, source, b->inference.job));
    if (kf_recurred_share(recurrence) >= RECURRING_TEXTS) {
        kf_schema_settle(b->schema, field, KF_COLUMN_CATEGORY);
        kf_notice(b->inference.notices,
                  "The texts of column \"%s\" recur, so they are categories too from now on.",
                  column->name);
    }
    return KF_OK;
}

/* A column that was learned without a zone stays without: its hours may have been any zone's. */
static kf_status extend_column(kf_builder *b, const kf_column *column, kf_field *field,
                               kf_arena *scratch) {
    if (field->recurrence)
        KF_TRY(follow_text(b, column, field));
    if (field->kind == KF_COLUMN_CATEGORY && kf_builder_names(b, column, &b->settings->text))
        field->has_words = true;
    if (field->kind == KF_COLUMN_CATEGORY)
        return learn_categories(b, column, field, scratch);
    if (field->clock.offsets.count > 0) {
        kf_column unnamed = *column;
        unnamed.time_zone = NULL;
        kf_clock_compare(&field->clock, column, kf_table_rows(b->inference.table),
                         b->inference.spelling, b->inference.notices);
        learn_clock(b, &unnamed, field);
    }
    return KF_OK;
}

/* As the schema has it, if it was left out before. */
static const char *name_of(const kf_builder *b, const kf_column *column) {
    size_t omitted = b->omitted[kf_builder_index(b, column)];
    return omitted == KF_NOT_FOUND ? column->name : b->schema->ignored.text[omitted];
}

static kf_status follow_labels(kf_builder *b, const kf_column *column, kf_omission *omission) {
    if (!omission || omission->reason < KF_ID || kf_counts_rows(&b->inference, column))
        return KF_OK;
    kf_label_source source = {b->inference.table, column, b->inference.spelling};
    return kf_recurrence_follow(&omission->recurrence, source, b->inference.job);
}

static kf_status leave_out(kf_builder *b, const kf_column *column,
                           const kf_inferred_type *inferred) {
    if (!b->field[kf_builder_index(b, column)])
        KF_TRY(follow_labels(b, column,
                             kf_schema_leave_out(b->schema, name_of(b, column),
                                                 (kf_omission){inferred->reason}, b->arena)));
    if (inferred->reason == KF_ROW_NAMES)
        kf_notice(b->inference.notices, "Column \"%s\" is left out: it holds row names.",
                  column->name);
    else if (inferred->reason != KF_ASKED)
        kf_notice(b->inference.notices,
                  "Column \"%s\" is left out: it holds ids or other labels that hardly repeat, "
                  "such as \"%s\". It will be learned if its values recur. To keep it now, name "
                  "it as categorical, or as text.",
                  column->name, kf_excerpt_of(kf_span_of(inferred->counts.labels.text[0])).text);
    return KF_OK;
}

static kf_status admit(kf_builder *b, const kf_column *column, const kf_inferred_type *inferred) {
    kf_field *field = b->field[kf_builder_index(b, column)];
    if (!field)
        field = kf_schema_add_column(b->schema, name_of(b, column), b->arena);
    if (!field)
        return kf_fail_no_memory(b->inference.job->error);
    field->is_late |= b->omitted[kf_builder_index(b, column)] != KF_NOT_FOUND;
    if (inferred->kind == KF_COLUMN_EMPTY) {
        if (b->is_first)
            kf_notice(b->inference.notices,
                      "Column \"%s\" has no values. An update that brings some will learn it.",
                      column->name);
        return KF_OK;
    }
    kf_schema_settle(b->schema, field, inferred->kind);
    field->has_words |= inferred->has_words || kf_builder_names(b, column, &b->settings->text);
    if (inferred->kind == KF_COLUMN_TEXT && kf_are_titles(&inferred->counts.labels))
        KF_TRY(follow_text(b, column, field));
    kf_new_labels news = {0};
    if (inferred->kind == KF_COLUMN_CATEGORY)
        KF_TRY(take_labels(b, column, &inferred->counts, field, &news));
    if (news.unnamed > 0)
        kf_notice(b->inference.notices,
                  "Column \"%s\" has %zu label%s of a single row. A label is learned from its "
                  "second row on.",
                  column->name, news.unnamed, news.unnamed == 1 ? "" : "s");
    learn_clock(b, column, field);
    if (!b->is_first)
        kf_notice(b->inference.notices, "Column \"%s\" is learned from now on, as a %s.",
                  column->name, kf_kind_name(inferred->kind));
    else if (field->has_words && !kf_builder_names(b, column, &b->settings->text))
        kf_notice(b->inference.notices, "Column \"%s\" is read as %s.", column->name,
                  field->kind == KF_COLUMN_TEXT ? "text" : "categories, and also as text");
    return KF_OK;
}

static kf_status take_new_column(kf_builder *b, size_t j, kf_arena *scratch) {
    const kf_column *column = kf_table_column(b->inference.table, j);
    kf_inferred_type inferred = {.kind = KF_COLUMN_CATEGORY};
    if (b->role[j] == KF_ROLE_IGNORED)
        inferred.reason = KF_ASKED;
    else if (b->role[j] == KF_ROLE_ENTITY)
        inferred.kind = KF_COLUMN_ENTITY;
    else if (b->role[j] != KF_ROLE_NEW)
        KF_TRY(kf_count_labels(column, kf_table_rows(b->inference.table), b->inference.spelling,
                               KF_MOST_CATEGORIES, scratch, b->inference.job, &inferred.counts));
    else
        KF_TRY(kf_infer_column(&b->inference, column, &b->survey[j], scratch, &inferred));
    if (inferred.kind == KF_COLUMN_CATEGORY && inferred.counts.labels.count == 0)
        inferred.kind = KF_COLUMN_EMPTY;
    else if (b->role[j] == KF_ROLE_WORDED)
        inferred.kind = kf_kind_of_text(&inferred.counts);
    if (inferred.kind == KF_COLUMN_EMPTY && b->field[j] && kf_is_indirect(b->field[j]->kind))
        return KF_OK;
    if (inferred.kind == KF_COLUMN_EMPTY && inferred.reason == KF_USED &&
        b->omitted[j] != KF_NOT_FOUND)
        return KF_OK;
    return inferred.reason == KF_USED ? admit(b, column, &inferred)
                                      : leave_out(b, column, &inferred);
}

static kf_status reconsider_column(kf_builder *b, size_t j, kf_arena *scratch) {
    kf_omission *omission = &b->schema->omission[b->omitted[j]];
    KF_TRY(follow_labels(b, kf_table_column(b->inference.table, j), omission));
    if (kf_recurred_share(&omission->recurrence) < RECURRING_IDS)
        return KF_OK;
    b->role[j] = KF_ROLE_LABELLED;
    return take_new_column(b, j, scratch);
}

kf_status kf_builder_take_columns(kf_builder *b) {
    kf_status status = KF_OK;
    for (size_t j = 0; j < kf_table_columns(b->inference.table) && status == KF_OK; j++) {
        kf_arena scratch = {0};
        if (b->role[j] == KF_ROLE_NEW ||
            (b->role[j] >= KF_ROLE_IGNORED && b->role[j] <= KF_ROLE_ENTITY))
            status = take_new_column(b, j, &scratch);
        else if (b->role[j] == KF_ROLE_OMITTED)
            status = reconsider_column(b, j, &scratch);
        else if (b->field[j])
            status =
                extend_column(b, kf_table_column(b->inference.table, j), b->field[j], &scratch);
        kf_arena_free(&scratch);
    }
    KF_TRY(status);
    KF_TRY(kf_arena_check(b->arena, b->inference.job->error));
    kf_schema_find_date_order(b->schema, b->inference.table, &b->schema->spelling);
    return kf_schema_seal(b->schema, b->arena, b->inference.job->error);
}
