/* Building a schema from a table: a first one, or an old one grown by a batch. */
#include "table/bounds.h"
#include "table/judge.h"

typedef enum {
    NEW,      /* to be judged */
    PASSED,   /* nothing to do with it */
    IGNORED,  /* to be noted as left out at the user's wish */
    LABELLED, /* categories, at the user's wish */
    TARGET,
    WEIGHT
} column_role;

typedef struct {
    kf_hearing hearing;
    const kf_settings *settings;
    kf_schema *schema;
    kf_arena *arena, scratch;
    bool is_first;
    kf_spelling batch_spelling; /* what a batch says of itself is not remembered */

    /* For each column of the table: */
    column_role *role;
    kf_field **field; /* where the schema has it already, else NULL */
    kf_survey *survey;
} builder;

static size_t index_of(const builder *b, const kf_column *column) {
    return (size_t)(column - kf_table_column(b->hearing.table, 0));
}

static kf_status start(builder *b) {
    size_t columns = kf_table_columns(b->hearing.table);
    b->role = KF_NEW(&b->scratch, column_role, columns);
    b->field = KF_NEW(&b->scratch, kf_field *, columns);
    b->survey = KF_NEW(&b->scratch, kf_survey, columns);
    kf_spelling_apply(&b->schema->spelling, b->settings, b->arena);
    kf_spelling_overlay(&b->batch_spelling, &b->schema->spelling, &b->scratch);
    kf_spelling *spelling = b->is_first ? &b->schema->spelling : &b->batch_spelling;
    kf_spelling_overlay(spelling, kf_table_spelling(b->hearing.table),
                        b->is_first ? b->arena : &b->scratch);
    b->hearing.spelling = spelling;
    KF_TRY(kf_arena_check(&b->scratch, b->hearing.job->error));
    return kf_arena_check(b->arena, b->hearing.job->error);
}

/* A first table must have every column that the settings name; a batch need not. */
static kf_status assign_role(builder *b, const char *name, column_role role, const char *setting) {
    const kf_column *column = kf_table_find(b->hearing.table, name);
    kf_error *error = b->hearing.job->error;
    if (!column && !b->is_first)
        return KF_OK;
    KF_TRY(kf_table_require(b->hearing.table, name, setting, error, &column));
    size_t j = index_of(b, column);
    bool is_taken = b->role[j] == TARGET || b->role[j] == WEIGHT || (role == WEIGHT && b->field[j]);
    if (is_taken && !(b->role[j] == TARGET && role == LABELLED))
        return kf_fail(error, KF_BAD_ARGUMENT, "column \"%s\" is %s, so it cannot be %s", name,
                       b->role[j] == TARGET   ? "the target"
                       : b->role[j] == WEIGHT ? "the weight"
                                              : "one that the model learns from",
                       setting);
    if (role == WEIGHT || (b->role[j] == NEW && !(role == IGNORED && b->field[j])))
        b->role[j] = role;
    return KF_OK;
}

static kf_status assign_roles(builder *b) {
    const kf_settings *settings = b->settings;
    if (settings->weight) {
        KF_TRY(assign_role(b, settings->weight, WEIGHT, "the weight"));
        b->schema->weight = kf_copy_text(b->arena, settings->weight);
    }
    for (size_t i = 0; i < settings->ignore.count; i++)
        KF_TRY(assign_role(b, settings->ignore.items[i], IGNORED, "named to be ignored"));
    for (size_t i = 0; i < settings->categorical.count; i++)
        KF_TRY(assign_role(b, settings->categorical.items[i], LABELLED, "named as categorical"));
    return KF_OK;
}

static kf_status survey_column(void *context, size_t j, size_t worker, kf_job *job) {
    (void)worker;
    builder *b = context;
    bool is_open = b->role[j] == NEW || (b->is_first && b->role[j] >= TARGET);
    if (!is_open)
        return KF_OK;
    return kf_survey_column(kf_table_column(b->hearing.table, j), kf_table_rows(b->hearing.table),
                            b->hearing.spelling, job, &b->survey[j]);
}

static kf_status survey_columns(builder *b) {
    enum { CELLS_WORTH_THREADS = 50000 };
    size_t columns = kf_table_columns(b->hearing.table);
    kf_job job = *b->hearing.job;
    if (columns * kf_table_rows(b->hearing.table) < CELLS_WORTH_THREADS)
        job.run.threads = 1;
    return kf_parallel(&job, columns, survey_column, b);
}

/* The columns of numbers vote. A cell that disagrees with the outcome is refused when it is read.
 */
static void settle_decimal(builder *b) {
    kf_spelling *spelling = &b->schema->spelling;
    kf_survey all = {0};
    const char *unclear = NULL;
    for (size_t j = 0; j < kf_table_columns(b->hearing.table); j++) {
        const kf_survey *survey = &b->survey[j];
        if (2 * survey->numbers <= survey->present)
            continue;
        all.points += survey->points;
        all.commas += survey->commas;
        all.unclear_points += survey->unclear_points;
        all.unclear_commas += survey->unclear_commas;
        if (survey->unclear_points > 0 && survey->wholes > 0)
            unclear = kf_table_column(b->hearing.table, j)->name;
    }
    bool has_commas = all.commas > all.points;
    spelling->decimal = has_commas ? KF_DECIMAL_COMMA : KF_DECIMAL_POINT;
    spelling->thousands =
        has_commas ? all.unclear_points > 0 : all.points > 0 && all.unclear_commas > 0;
    if (has_commas)
        kf_notice(b->hearing.notices, "Numbers are read with decimal commas.");
    else if (all.points == 0 && unclear)
        kf_notice(
            b->hearing.notices,
            "Each point in column \"%s\" stands before three digits, and is read as a decimal "
            "point. If it marks thousands, set decimal to comma.",
            unclear);
}

static void mention_spellings(const builder *b, const char *name, const kf_tally *tally) {
    if (tally->respelled.text[0])
        kf_notice(b->hearing.notices,
                  "In column \"%s\", labels that differ only in letter case count as one, such as "
                  "\"%s\".",
                  name, tally->respelled.text);
    if (tally->twin.text[0])
        kf_notice(b->hearing.notices,
                  "In column \"%s\", short codes that differ only in letter case are kept apart, "
                  "such as \"%s\".",
                  name, tally->twin.text);
}

/* Appends the labels of `column` that `known` lacks. Past `most`, sealing the schema fails. */
static kf_status learn_labels(builder *b, const kf_column *column, const kf_spelling *spelling,
                              size_t most, kf_dictionary *known) {
    kf_arena scratch = {0};
    kf_tally tally;
    kf_status status = kf_tally_labels(column, kf_table_rows(b->hearing.table), spelling, most,
                                       &scratch, b->hearing.job, &tally);
    if (status == KF_OK) {
        mention_spellings(b, column->name, &tally);
        kf_dictionary_add_sorted(known, &tally.labels, b->arena);
    }
    kf_arena_free(&scratch);
    return status;
}

static kf_status learn_classes(builder *b, const kf_column *target) {
    kf_spelling spelling = kf_class_spelling(*b->hearing.spelling, target);
    KF_TRY(learn_labels(b, target, &spelling, KF_MOST_CLASSES, &b->schema->classes));
    return kf_arena_check(b->arena, b->hearing.job->error);
}

static kf_status learn_categories(builder *b, const kf_column *column, kf_field *field) {
    size_t before = field->categories.count;
    KF_TRY(learn_labels(b, column, b->hearing.spelling, KF_MOST_CATEGORIES, &field->categories));
    size_t added = field->categories.count - before;
    if (before > 0 && added > 0)
        kf_notice(b->hearing.notices, "Column \"%s\" has %zu new %s \"%s\".", column->name, added,
                  added == 1 ? "category:" : "categories, such as",
                  kf_excerpt_of(kf_span_of(field->categories.text[before])).text);
    return KF_OK;
}

static void leave_out(builder *b, const kf_column *column, kf_reason reason) {
    static const char *const WHY[KF_REASONS] = {[KF_ROW_NAMES] = "it holds row names",
                                                [KF_ID] =
                                                    "like an id, it differs in nearly every row",
                                                [KF_FREE_TEXT] = "it holds free text"};
    if (!b->field[index_of(b, column)])
        kf_schema_leave_out(b->schema, column->name, reason, b->arena);
    if (reason != KF_ASKED)
        kf_notice(b->hearing.notices, "Column \"%s\" is left out: %s.%s", column->name, WHY[reason],
                  reason == KF_ROW_NAMES ? "" : " To keep it, name it as categorical.");
}

static kf_status admit(builder *b, const kf_column *column, const kf_verdict *verdict) {
    kf_field *field = b->field[index_of(b, column)];
    if (!field)
        field = kf_schema_add_column(b->schema, column->name, b->arena);
    if (!field)
        return kf_fail_no_memory(b->hearing.job->error);
    if (verdict->kind == KF_COLUMN_EMPTY) {
        if (b->is_first)
            kf_notice(b->hearing.notices,
                      "Column \"%s\" has no values. An update that brings some will learn it.",
                      column->name);
        return KF_OK;
    }
    kf_schema_settle(b->schema, field, verdict->kind);
    mention_spellings(b, column->name, &verdict->tally);
    kf_dictionary_add_sorted(&field->categories, &verdict->tally.labels, b->arena);
    if (!b->is_first)
        kf_notice(b->hearing.notices, "Column \"%s\" is learned from now on, as a %s.",
                  column->name, kf_kind_name(verdict->kind));
    return KF_OK;
}

static kf_status take_new_column(builder *b, size_t j, kf_arena *scratch) {
    const kf_column *column = kf_table_column(b->hearing.table, j);
    kf_verdict verdict = {.kind = KF_COLUMN_CATEGORY};
    if (b->role[j] == IGNORED)
        verdict.reason = KF_ASKED;
    else if (b->role[j] == LABELLED)
        KF_TRY(kf_tally_labels(column, kf_table_rows(b->hearing.table), b->hearing.spelling,
                               KF_MOST_CATEGORIES, scratch, b->hearing.job, &verdict.tally));
    else
        KF_TRY(kf_judge_column(&b->hearing, column, &b->survey[j], scratch, &verdict));
    if (verdict.kind == KF_COLUMN_CATEGORY && verdict.tally.labels.count == 0)
        verdict.kind = KF_COLUMN_EMPTY;
    if (verdict.reason == KF_USED)
        return admit(b, column, &verdict);
    leave_out(b, column, verdict.reason);
    return KF_OK;
}

static kf_status take_columns(builder *b) {
    kf_status status = KF_OK;
    for (size_t j = 0; j < kf_table_columns(b->hearing.table) && status == KF_OK; j++) {
        kf_arena scratch = {0};
        if (b->role[j] == NEW || b->role[j] == IGNORED || b->role[j] == LABELLED)
            status = take_new_column(b, j, &scratch);
        else if (b->field[j] && b->field[j]->kind == KF_COLUMN_CATEGORY)
            status = learn_categories(b, kf_table_column(b->hearing.table, j), b->field[j]);
        kf_arena_free(&scratch);
    }
    KF_TRY(status);
    KF_TRY(kf_arena_check(b->arena, b->hearing.job->error));
    kf_schema_find_date_order(b->schema, b->hearing.table, &b->schema->spelling);
    return kf_schema_seal(b->schema, b->arena, b->hearing.job->error);
}

static kf_status fail_in_table(const builder *b, const char *column, const char *message) {
    kf_error_start(b->hearing.job->error, KF_BAD_DATA, "%s", message);
    kf_table_blame(b->hearing.table, -1, column, b->hearing.job->error);
    return KF_BAD_DATA;
}

static bool is_named_in(const builder *b, const kf_column *column, const kf_text_list *names) {
    for (size_t i = 0; i < names->count; i++)
        if (kf_table_find(b->hearing.table, names->items[i]) == column)
            return true;
    return false;
}

static kf_status take_target(builder *b, const kf_column *target) {
    const kf_survey *survey = &b->survey[index_of(b, target)];
    bool classifies = b->settings->task == KF_TASK_CLASSIFICATION;
    if (b->settings->task == KF_TASK_AUTO) {
        classifies = is_named_in(b, target, &b->settings->categorical);
        if (!classifies && survey->present > 0)
            KF_TRY(kf_judge_task(&b->hearing, target, survey, &b->scratch, &classifies));
    }
    if (classifies)
        KF_TRY(learn_classes(b, target));
    if (classifies ? b->schema->classes.count == 0 : survey->present == 0)
        return fail_in_table(b, target->name, "the target has no values");
    return KF_OK;
}

static kf_status infer(builder *b) {
    const kf_column *target;
    KF_TRY(start(b));
    KF_TRY(kf_table_require(b->hearing.table, b->settings->target, "the target",
                            b->hearing.job->error, &target));
    if (kf_table_rows(b->hearing.table) == 0)
        return fail_in_table(b, NULL, "the table has no rows");
    b->role[index_of(b, target)] = TARGET;
    b->schema->target = kf_copy_text(b->arena, target->name);
    KF_TRY(assign_roles(b));
    KF_TRY(survey_columns(b));
    if (b->schema->spelling.decimal == KF_DECIMAL_AUTO)
        settle_decimal(b);
    KF_TRY(take_target(b, target));
    KF_TRY(take_columns(b));
    if (b->schema->shape.features == 0)
        return fail_in_table(b, NULL,
                             "there is no column to learn from: all but the target are empty, "
                             "ignored, ids or free text");
    return kf_schema_warn_of_leaks(b->schema, b->hearing.table, b->hearing.notices, b->hearing.job);
}

kf_status kf_schema_infer(const kf_table *table, const kf_settings *settings, kf_arena *arena,
                          kf_notices *notices, kf_job *job, const kf_schema **schema) {
    if (!settings->target)
        return kf_fail(job->error, KF_BAD_ARGUMENT,
                       "the setting target must name the column to predict");
    builder b = {.hearing = {.table = table, .notices = notices, .job = job},
                 .settings = settings,
                 .schema = kf_schema_new(kf_table_columns(table), arena),
                 .arena = arena,
                 .is_first = true};
    kf_status status = b.schema ? infer(&b) : kf_fail_no_memory(job->error);
    kf_arena_free(&b.scratch);
    *schema = b.schema;
    return status;
}

/* Leaves open the columns that have been empty so far and, on request, the unknown ones. */
static kf_status match_columns(builder *b) {
    const kf_schema *schema = b->schema;
    const bool *known = kf_schema_recognise(schema, b->hearing.table, &b->scratch);
    if (!known)
        return kf_fail_no_memory(b->hearing.job->error);
    for (size_t j = 0; j < kf_table_columns(b->hearing.table); j++)
        b->role[j] = !known[j] && b->settings->extra_columns == KF_EXTRA_LEARN ? NEW : PASSED;
    for (size_t i = 0; i < schema->names.count; i++) {
        const kf_column *column = kf_schema_locate(schema, b->hearing.table, schema->names.text[i]);
        if (column) {
            b->field[index_of(b, column)] = &schema->field[i];
            b->role[index_of(b, column)] = schema->field[i].kind == KF_COLUMN_EMPTY ? NEW : PASSED;
        }
    }
    return KF_OK;
}

static kf_status grow(builder *b) {
    KF_TRY(start(b));
    KF_TRY(match_columns(b));
    const kf_column *target = kf_schema_locate(b->schema, b->hearing.table, b->schema->target);
    if (!target) {
        kf_table_explain_absence(b->hearing.table, b->schema->target, "the target",
                                 b->hearing.job->error);
        return KF_BAD_DATA;
    }
    b->role[index_of(b, target)] = TARGET;
    KF_TRY(assign_roles(b));
    KF_TRY(survey_columns(b));
    if (b->schema->classes.count > 0)
        KF_TRY(learn_classes(b, target));
    return take_columns(b);
}

kf_status kf_schema_grow(const kf_schema *old, const kf_table *batch, const kf_settings *settings,
                         kf_arena *arena, kf_notices *notices, kf_job *job,
                         const kf_schema **grown) {
    builder b = {.hearing = {.table = batch, .notices = notices, .job = job},
                 .settings = settings,
                 .arena = arena};
    KF_TRY(kf_schema_unite(&old, 1, kf_table_columns(batch), arena, job->error, &b.schema, NULL));
    kf_status status = grow(&b);
    kf_arena_free(&b.scratch);
    *grown = b.schema;
    return status;
}
