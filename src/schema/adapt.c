/* What a table shows of its own spelling, where that is not the one that the schema remembers.
 *
 * Only cells that leave no doubt count. So a part of a table may be refused where the whole is
 * read, but it is not read in another way. */
#include "schema/fields.h"
#include "schema/survey.h"

void kf_schema_find_date_order(const kf_schema *schema, const kf_table *table,
                               kf_spelling *spelling) {
    for (size_t j = 0; j < schema->names.count && spelling->date_order == KF_DATES_AUTO; j++) {
        if (schema->field[j].kind != KF_COLUMN_DATE)
            continue;
        const kf_column *column = kf_schema_locate(schema, table, schema->names.text[j]);
        if (column)
            spelling->date_order = kf_find_date_order(column, kf_table_rows(table), spelling);
    }
}

/* The columns that the schema reads as numbers, and for `j` past the last, the target. */
static const kf_column *number_column(const kf_schema *schema, const kf_table *table, size_t j) {
    if (j == schema->names.count)
        return schema->classes.count ? NULL : kf_schema_locate(schema, table, schema->target);
    if (schema->field[j].kind != KF_COLUMN_NUMBER)
        return NULL;
    return kf_schema_locate(schema, table, schema->names.text[j]);
}

static bool holds_mark(const kf_column *column, size_t rows, char mark) {
    for (size_t row = 0; column && column->type == KF_TEXT && row < rows; row++) {
        const char *text;
        memcpy((void *)&text, (const char *)column->values + (ptrdiff_t)row * column->stride,
               sizeof text);
        if (text && strchr(text, mark))
            return true;
    }
    return false;
}

static kf_status find_decimal(const kf_schema *schema, const kf_table *table, kf_job *job,
                              kf_spelling *spelling) {
    size_t rows = kf_table_rows(table), points = 0, commas = 0;
    bool has_commas = spelling->decimal == KF_DECIMAL_COMMA, in_question = false;
    for (size_t j = 0; j <= schema->names.count && !in_question; j++)
        in_question = holds_mark(number_column(schema, table, j), rows, has_commas ? '.' : ',');
    for (size_t j = 0; j <= schema->names.count && in_question; j++) {
        const kf_column *column = number_column(schema, table, j);
        kf_survey survey = {0};
        if (column)
            KF_TRY(kf_survey_column(column, rows, spelling, job, &survey));
        points += survey.points;
        commas += survey.commas;
    }
    if ((has_commas ? commas : points) > 0) {
        spelling->thousands = true;
    } else if (points + commas > 0) {
        spelling->decimal = has_commas ? KF_DECIMAL_POINT : KF_DECIMAL_COMMA;
        spelling->thousands = false; /* a part with nothing but 1.234 would be read the old way */
    }
    return KF_OK;
}

kf_status kf_schema_adapt(const kf_schema *schema, const kf_table *table, kf_arena *arena,
                          kf_job *job, kf_spelling *spelling) {
    *spelling = (kf_spelling){0};
    kf_spelling_overlay(spelling, &schema->spelling, arena);
    kf_spelling_overlay(spelling, kf_table_spelling(table), arena);
    spelling->quotes_text = kf_table_spelling(table)->quotes_text;
    KF_TRY(kf_arena_check(arena, job->error));
    kf_schema_find_date_order(schema, table, spelling);
    if (kf_table_spelling(table)->decimal != KF_DECIMAL_AUTO)
        return KF_OK;
    return find_decimal(schema, table, job, spelling);
}
