/* The schema of a first table. */
#include "schema/builder.h"
#include "schema/texts.h"

/* The columns of numbers vote. A cell that disagrees with the outcome is refused when it is read.
 */
static void settle_decimal(kf_builder *b) {
    kf_spelling *spelling = &b->schema->spelling;
    kf_survey all = {0};
    const char *unclear = NULL;
    for (size_t j = 0; j < kf_table_columns(b->inference.table); j++) {
        const kf_survey *survey = &b->survey[j];
        if (2 * survey->numbers <= survey->present)
            continue;
        all.points += survey->points;
        all.commas += survey->commas;
        all.grouped += survey->grouped;
        all.unclear_points += survey->unclear_points;
        all.unclear_commas += survey->unclear_commas;
        if (survey->unclear_points > 0 && survey->wholes > 0)
            unclear = kf_table_column(b->inference.table, j)->name;
    }
    bool has_commas = all.commas > all.points;
    spelling->decimal = has_commas ? KF_DECIMAL_COMMA : KF_DECIMAL_POINT;
    spelling->thousands =
        has_commas ? all.unclear_points > 0 : all.points > 0 && all.unclear_commas > 0;
    spelling->thousands |= all.grouped > 0; /* or reading this very table would find so later */
    if (has_commas)
        kf_notice(b->inference.notices, "Numbers are read with decimal commas.");
    else if (all.points == 0 && unclear)
        kf_notice(
            b->inference.notices,
            "Each point in column \"%s\" stands before three digits, and is read as a decimal "
            "point. If it marks thousands, set decimal to comma.",
            unclear);
}

static kf_status fail_in_table(const kf_builder *b, const char *column, const char *message) {
    kf_error_start(b->inference.job->error, KF_BAD_DATA, "%s", message);
    kf_table_blame(b->inference.table, -1, column, b->inference.job->error);
    return KF_BAD_DATA;
}

static kf_status take_target(kf_builder *b, const kf_column *target) {
    const kf_survey *survey = &b->survey[kf_builder_index(b, target)];
    bool classifies = b->settings->task == KF_TASK_CLASSIFICATION;
    if (b->settings->task == KF_TASK_AUTO) {
        classifies = kf_builder_names(b, target, &b->settings->categorical);
        if (!classifies && survey->present > 0)
            KF_TRY(kf_infer_task(&b->inference, target, survey, &b->scratch, &classifies));
    }
    if (classifies)
        KF_TRY(kf_builder_learn_classes(b, target));
    if (classifies ? b->schema->classes.count == 0 : survey->present == 0)
        return fail_in_table(b, target->name, "the target has no values");
    return KF_OK;
}

/* 24/01/02 may even start with its year, so the user is shown how a date was read. */
static void mention_date_order(const kf_builder *b) {
    const kf_schema *schema = b->schema;
    for (size_t j = 0; j < schema->names.count; j++) {
        if (schema->field[j].kind != KF_COLUMN_DATE)
            continue;
        const kf_column *column = kf_table_find(b->inference.table, schema->names.text[j]);
        size_t row =
            kf_find_telling_date(column, kf_table_rows(b->inference.table), b->inference.spelling);
        if (row == KF_NOT_FOUND)
            continue;
        kf_entry cell = kf_entry_at(column, row, b->inference.spelling), read = {.type = KF_TIME};
        if (kf_entry_quantity(&cell, KF_COLUMN_DATE, b->inference.spelling, &read.number) ==
            KF_READABLE)
            kf_notice(b->inference.notices, "In column \"%s\", \"%s\" is read as %s.", column->name,
                      kf_entry_excerpt(&cell).text, kf_entry_excerpt(&read).text);
    }
}

static kf_status note_inputs(kf_builder *b) {
    kf_schema *schema = b->schema;
    size_t inputs = 0;
    for (size_t j = 0; j < kf_table_columns(b->inference.table); j++) {
        const kf_column *column = kf_table_column(b->inference.table, j);
        if (b->role[j] == KF_ROLE_TARGET || b->role[j] == KF_ROLE_WEIGHT)
            continue;
        inputs++;
        if (schema->ignored.count > 0)
            kf_dictionary_add(&schema->inputs, kf_span_of(column->name), KF_MATCH_EXACT, b->arena);
        if (column->alias)
            kf_dictionary_add(&schema->aliases, kf_span_of(column->alias), KF_MATCH_EXACT,
                              b->arena);
    }
    if (schema->aliases.count < inputs)
        schema->aliases = (kf_dictionary){0};
    return kf_arena_check(b->arena, b->inference.job->error);
}

static kf_status infer(kf_builder *b) {
    const kf_column *target;
    b->inference.spelling = &b->schema->spelling;
    KF_TRY(kf_builder_start(b));
    kf_spelling_overlay(&b->schema->spelling, kf_table_spelling(b->inference.table), b->arena);
    b->schema->spelling.quotes_text = kf_table_spelling(b->inference.table)->quotes_text;
    KF_TRY(kf_arena_check(b->arena, b->inference.job->error));
    KF_TRY(kf_table_require(b->inference.table, b->settings->target, "the target",
                            b->inference.job->error, &target));
    if (kf_table_rows(b->inference.table) == 0)
        return fail_in_table(b, NULL, "the table has no rows");
    b->schema->target = kf_copy_text(b->arena, target->name);
    KF_TRY(kf_builder_survey(b, target));
    if (b->schema->spelling.decimal == KF_DECIMAL_AUTO)
        settle_decimal(b);
    KF_TRY(take_target(b, target));
    KF_TRY(kf_builder_take_columns(b));
    if (b->schema->shape.features == 0 && !kf_schema_has_words(b->schema) &&
        !kf_has_events(b->settings))
        return fail_in_table(b, NULL,
                             "there is no column to learn from: all but the target are empty, "
                             "ignored or ids");
    mention_date_order(b);
    b->schema->spelling.quotes_text = false; /* it says nothing of later tables */
    KF_TRY(note_inputs(b));
    return kf_schema_warn_of_leaks(b->schema, b->inference.table, b->inference.notices,
                                   b->inference.job);
}

kf_status kf_schema_infer(const kf_table *table, const kf_settings *settings, kf_arena *arena,
                          kf_notices *notices, kf_job *job, const kf_schema **schema) {
    if (!settings->target)
        return kf_fail(job->error, KF_BAD_ARGUMENT,
                       "the setting target must name the column to predict");
    kf_builder b = {.inference = {.table = table, .notices = notices, .job = job},
                    .settings = settings,
                    .schema = kf_schema_new(kf_table_columns(table), arena),
                    .arena = arena,
                    .is_first = true};
    kf_status status = b.schema ? infer(&b) : kf_fail_no_memory(job->error);
    kf_arena_free(&b.scratch);
    *schema = b.schema;
    return status;
}
