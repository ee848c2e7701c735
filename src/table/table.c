#include <stdio.h>

#include "base/bytes.h"
#include "table/bounds.h"
#include "table/table_fields.h"

enum { NAMES_SUGGESTED = 12 };

kf_status kf_table_new(size_t rows, kf_table **table, kf_error *error) {
    if (!table)
        return kf_fail(error, KF_BAD_ARGUMENT, "there is nowhere to put the table");
    *table = NULL;
    if (rows > KF_MOST_ROWS)
        return kf_fail(error, KF_BAD_DATA, "a table may have at most %d rows", KF_MOST_ROWS);
    kf_arena arena = {0};
    *table = KF_NEW(&arena, kf_table, 1);
    if (!*table)
        return kf_fail_no_memory(error);
    **table = (kf_table){.arena = arena, .rows = rows};
    return KF_OK;
}

void kf_table_free(kf_table *table) {
    if (table)
        kf_arena_free(&table->arena);
}

size_t kf_type_size(kf_type type) {
    static const size_t SIZE[] = {
        [KF_FLOAT64] = sizeof(double), [KF_FLOAT32] = sizeof(float), [KF_INT64] = sizeof(int64_t),
        [KF_INT32] = sizeof(int32_t),  [KF_UINT8] = sizeof(uint8_t), [KF_TEXT] = sizeof(char *),
        [KF_CODES] = sizeof(int32_t),  [KF_TIME] = sizeof(double)};
    return (size_t)type < sizeof SIZE / sizeof *SIZE ? SIZE[type] : 0;
}

static bool make_room(kf_table *table) {
    size_t count = table->names.count, capacity = 2 * count + 16;
    if (count < table->capacity)
        return true;
    kf_column *wider = KF_NEW(&table->arena, kf_column, capacity);
    if (!wider)
        return false;
    for (size_t j = 0; j < count; j++)
        wider[j] = table->column[j];
    table->column = wider;
    table->capacity = capacity;
    return true;
}

void kf_table_append(kf_table *table, kf_column column) {
    if (!make_room(table))
        return;
    size_t index =
        kf_dictionary_add(&table->names, kf_trim(column.name), KF_MATCH_EXACT, &table->arena);
    if (index == KF_NOT_FOUND)
        return;
    column.name = table->names.text[index];
    if (column.stride == 0)
        column.stride = (ptrdiff_t)kf_type_size(column.type);
    table->column[index] = column;
}

static kf_status check_codes(const kf_table *table, const kf_column *column, kf_error *error) {
    if (column->label_count > 0 && !column->labels)
        return kf_fail(error, KF_BAD_ARGUMENT, "column \"%s\" has no labels", column->name);
    ptrdiff_t stride = column->stride ? column->stride : (ptrdiff_t)sizeof(int32_t);
    for (size_t row = 0; row < table->rows; row++) {
        int32_t code;
        memcpy(&code, (const char *)column->values + (ptrdiff_t)row * stride, sizeof code);
        if (code >= 0 && (size_t)code >= column->label_count) {
            kf_error_start(error, KF_BAD_ARGUMENT, "the code %d has no label", code);
            kf_error_place(error, table, (int64_t)row, column->name);
            return KF_BAD_ARGUMENT;
        }
    }
    return KF_OK;
}

static kf_status check_name(const kf_table *table, const char *name, kf_error *error) {
    if (table->names.count == KF_MOST_COLUMNS)
        return kf_fail(error, KF_BAD_DATA, "a table may have at most %d columns", KF_MOST_COLUMNS);
    if (kf_dictionary_find(&table->names, kf_trim(name), KF_MATCH_EXACT) != KF_NOT_FOUND)
        return kf_fail(error, KF_BAD_DATA, "two columns are named \"%s\": rename one of them",
                       kf_excerpt_of(kf_trim(name)).text);
    return KF_OK;
}

/* A failed call leaves the table sound, so the next one starts afresh. */
static kf_status take_failure(kf_table *table, kf_error *error) {
    kf_status status = kf_arena_check(&table->arena, error);
    table->arena.failed = false;
    return status;
}

kf_status kf_table_add_column(kf_table *table, const kf_column *column, kf_error *error) {
    kf_column ours;
    kf_read_struct(&ours, sizeof ours, column);
    if (!table || !ours.name)
        return kf_fail(error, KF_BAD_ARGUMENT, "a column needs a table, its size and a name");
    if (kf_type_size(ours.type) == 0 || (table->rows > 0 && !ours.values))
        return kf_fail(error, KF_BAD_ARGUMENT, "column \"%s\" needs a known type and values",
                       ours.name);
    if (ours.utc_offset_count > 0 && !ours.utc_offsets)
        return kf_fail(error, KF_BAD_ARGUMENT, "column \"%s\" has no offsets", ours.name);
    KF_TRY(check_name(table, ours.name, error));
    if (ours.type == KF_CODES)
        KF_TRY(check_codes(table, &ours, error));
    kf_table_append(table, ours);
    return take_failure(table, error);
}

kf_status kf_table_add_matrix(kf_table *table, kf_type type, const void *values, size_t columns,
                              ptrdiff_t row_stride, ptrdiff_t column_stride,
                              const char *const *names, kf_error *error) {
    if ((size_t)type > KF_UINT8)
        return kf_fail(error, KF_BAD_ARGUMENT, "a matrix needs a numeric type");
    if (column_stride == 0)
        column_stride = (ptrdiff_t)kf_type_size(type);
    if (row_stride == 0)
        row_stride = (ptrdiff_t)columns * column_stride;
    for (size_t j = 0; j < columns; j++) {
        char numbered[24];
        if (!names)
            snprintf(numbered, sizeof numbered, "x%zu", j);
        const char *first = values ? (const char *)values + (ptrdiff_t)j * column_stride : NULL;
        kf_column column = {sizeof column, names ? names[j] : numbered, type, first, row_stride};
        KF_TRY(kf_table_add_column(table, &column, error));
    }
    return KF_OK;
}

/* Choice 0 is the default. */
static kf_status choose(const char *name, const char *value, const char *const choices[3],
                        int *chosen, kf_error *error) {
    for (int i = 0; i < 3 && choices[i]; i++)
        if (strcmp(value, choices[i]) == 0) {
            *chosen = i;
            return KF_OK;
        }
    return kf_fail(error, KF_BAD_ARGUMENT, "%s must be %s%s%s or %s, not \"%s\"", name, choices[0],
                   choices[2] ? ", " : "", choices[2] ? choices[2] : "", choices[1], value);
}

kf_status kf_table_set(kf_table *table, const char *name, const char *value, kf_error *error) {
    static const char *const DECIMAL[3] = {"auto", "point", "comma"};
    static const char *const DATE_ORDER[3] = {"auto", "day_first", "month_first"};
    static const char *const ABSENT[3] = {"error", "zero"};
    static const char *const MISSING_WORDS[3] = {"any", "bare"};
    if (!table || !name || !value)
        return kf_fail(error, KF_BAD_ARGUMENT, "a table, a name and a value are needed");
    if (strcmp(name, "decimal") == 0) {
        table->spelling.thousands = true;
        return choose(name, value, DECIMAL, &table->spelling.decimal, error);
    }
    if (strcmp(name, "date_order") == 0)
        return choose(name, value, DATE_ORDER, &table->spelling.date_order, error);
    if (strcmp(name, "absent_columns") == 0)
        return choose(name, value, ABSENT, &table->sparse, error);
    if (strcmp(name, "missing_words") == 0)
        return choose(name, value, MISSING_WORDS, &table->spelling.quotes_text, error);
    if (strcmp(name, "missing") == 0)
        kf_spelling_add_missing(&table->spelling, &value, 1, &table->arena);
    else if (strcmp(name, "not_missing") == 0)
        kf_spelling_keep(&table->spelling, value, &table->arena);
    else
        return kf_fail(error, KF_BAD_ARGUMENT, "a table has no setting \"%s\"", name);
    return take_failure(table, error);
}

size_t kf_table_rows(const kf_table *table) {
    return table->rows;
}

size_t kf_table_columns(const kf_table *table) {
    return table->names.count;
}

const kf_column *kf_table_column(const kf_table *table, size_t index) {
    return &table->column[index];
}

const kf_spelling *kf_table_spelling(const kf_table *table) {
    return &table->spelling;
}

bool kf_table_is_sparse(const kf_table *table) {
    return table->sparse;
}

const kf_column *kf_table_find(const kf_table *table, const char *name) {
    size_t index = kf_dictionary_find(&table->names, kf_trim(name), KF_MATCH_ALIKE);
    return index == KF_NOT_FOUND ? NULL : &table->column[index];
}

void kf_table_explain_absence(const kf_table *table, const char *name, const char *role,
                              kf_error *error) {
    kf_writer list = {0};
    size_t count = table->names.count;
    for (size_t j = 0; j < count && j < NAMES_SUGGESTED; j++)
        kf_print(&list, "%s\"%s\"", j ? ", " : "; it has ",
                 kf_excerpt_of(kf_span_of(table->names.text[j])).text);
    if (count > NAMES_SUGGESTED)
        kf_print(&list, " and %zu more", count - NAMES_SUGGESTED);
    kf_error_start(error, KF_BAD_DATA, "the table has no column \"%s\" (%s)%s",
                   kf_excerpt_of(kf_span_of(name)).text, role,
                   list.bytes ? (const char *)list.bytes : "");
    kf_table_blame(table, -1, NULL, error);
    kf_writer_free(&list);
}

kf_status kf_table_require(const kf_table *table, const char *name, const char *role,
                           kf_error *error, const kf_column **column) {
    *column = kf_table_find(table, name);
    if (*column)
        return KF_OK;
    kf_table_explain_absence(table, name, role, error);
    return KF_BAD_DATA;
}
