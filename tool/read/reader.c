#include <jansson.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <utf8proc.h>

#include "read/format.h"
#include "read/sniff.h"

typedef struct {
    size_t row, line;
} line_mark;

/* The first line of a converted workbook is a notice, or empty. What follows is CSV, whatever the
 * options. */
static kf_status start_converted(reader *in, kf_error *error) {
    READ_TRY(lines_next(&in->lines, error));
    if (in->lines.length > 0)
        reader_say(in, "%s", in->lines.line);
    in->lines.number = 0;
    in->options.separator = ',';
    in->writes_points = true;
    return KF_OK;
}

static kf_status find_format(reader *in, kf_error *error) {
    const char *text;
    in->format = &TYPED_FORMAT;
    if (source_is_typed(in->lines.source))
        return KF_OK;
    for (size_t i = 0; i < in->options.skip && (i == 0 || in->lines.line); i++)
        READ_TRY(lines_next(&in->lines, error));
    READ_TRY(lines_peek(&in->lines, &text, error));
    in->format = &DELIMITED_FORMAT;
    if (!in->options.separator && sniff_libsvm(text))
        in->format = &LIBSVM_FORMAT;
    else if (!in->options.separator && sniff_arff(text))
        in->format = &ARFF_FORMAT;
    return KF_OK;
}

static kf_status start(reader *in, const char *path, kf_error *error) {
    READ_TRY(lines_open(&in->lines, path, &in->options, error));
    if (source_is_converted(in->lines.source) && !source_is_typed(in->lines.source))
        READ_TRY(start_converted(in, error));
    READ_TRY(find_format(in, error));
    return in->format->open(in, error);
}

kf_status reader_open(const char *path, const reader_options *options, reader **opened,
                      kf_error *error) {
    reader *in = *opened = calloc(1, sizeof *in);
    if (!in)
        return refuse_for_memory(error);
    in->path = path;
    in->options = *options;
    kf_status status = start(in, path, error);
    if (status != KF_OK) {
        reader_close(in);
        *opened = NULL;
    }
    return status;
}

void reader_close(reader *in) {
    if (!in)
        return;
    kf_table_free(in->table);
    if (in->state)
        in->format->close(in->state);
    lines_close(&in->lines);
    buffer_free(&in->columns);
    buffer_free(&in->line_marks);
    buffer_free(&in->notices);
    free(in);
}

static size_t column_count(const reader *in) {
    return in->columns.size / sizeof(kf_column);
}

static const kf_column *column_at(const reader *in, size_t index) {
    return (const kf_column *)in->columns.bytes + index;
}

char *reader_zones(const reader *in) {
    json_t *zones = json_object();
    int failed = 0;
    for (size_t j = 0; j < column_count(in); j++) {
        const kf_column *column = column_at(in, j);
        if (column->time_zone)
            failed |= json_object_set_new(zones, column->name, json_string(column->time_zone));
    }
    char *text = failed ? NULL : json_dumps(zones, 0);
    json_decref(zones);
    return text;
}

bool reader_add_column(reader *in, const kf_column *column) {
    return buffer_add(&in->columns, column, sizeof *column);
}

static kf_status pass_on_spelling(const reader *in, kf_error *error) {
    const reader_options *options = &in->options;
    if (options->decimal || in->writes_points || in->hides_points)
        READ_TRY(kf_table_set(in->table, "decimal", options->decimal ? options->decimal : "point",
                              error));
    if (options->date_order)
        READ_TRY(kf_table_set(in->table, "date_order", options->date_order, error));
    for (size_t i = 0; i < options->missing_count; i++)
        READ_TRY(kf_table_set(in->table, "missing", options->missing[i], error));
    for (size_t i = 0; i < options->not_missing_count; i++)
        READ_TRY(kf_table_set(in->table, "not_missing", options->not_missing[i], error));
    if (in->quotes_text)
        READ_TRY(kf_table_set(in->table, "missing_words", "bare", error));
    return in->format->is_sparse ? kf_table_set(in->table, "absent_columns", "zero", error) : KF_OK;
}

kf_status reader_next(reader *in, size_t most_rows, const kf_table **table, size_t *rows,
                      kf_error *error) {
    kf_table_free(in->table);
    *table = in->table = NULL;
    *rows = in->rows = in->columns.size = in->line_marks.size = 0;
    READ_TRY(in->format->read(in, most_rows, error));
    if (in->rows == 0 && in->has_started)
        return KF_OK;
    in->has_started = true;
    READ_TRY(kf_table_new(in->rows, &in->table, error));
    for (size_t j = 0; j < column_count(in); j++)
        READ_TRY(kf_table_add_column(in->table, column_at(in, j), error));
    READ_TRY(pass_on_spelling(in, error));
    *table = in->table;
    *rows = in->rows;
    return KF_OK;
}

const kf_table *reader_table(const reader *in) {
    return in->table;
}

size_t reader_line(const reader *in, size_t row) {
    const line_mark *marks = (const line_mark *)in->line_marks.bytes;
    size_t count = in->line_marks.size / sizeof *marks;
    while (count > 0 && marks[count - 1].row > row)
        count--;
    return count > 0 ? marks[count - 1].line + row - marks[count - 1].row : 0;
}

bool reader_add_row(reader *in, size_t line) {
    line_mark mark = {in->rows++, line};
    return reader_line(in, mark.row) == line || buffer_add(&in->line_marks, &mark, sizeof mark);
}

/* In lower case and without the spaces around it, or NULL. The caller frees it. */
static char *fold(const char *name) {
    name += strspn(name, " \t");
    size_t length = strlen(name);
    while (length > 0 && strchr(" \t", name[length - 1]))
        length--;
    utf8proc_uint8_t *folded = NULL;
    utf8proc_map((const utf8proc_uint8_t *)name, (utf8proc_ssize_t)length, &folded,
                 UTF8PROC_COMPOSE | UTF8PROC_CASEFOLD);
    return (char *)folded;
}

bool reader_find(const reader *in, const char *name, size_t *column) {
    for (*column = 0; *column < column_count(in); ++*column)
        if (strcmp(column_at(in, *column)->name, name) == 0)
            return true;
    char *wanted = fold(name);
    size_t alike = 0;
    for (size_t j = 0; wanted && j < column_count(in); j++) {
        char *folded = fold(column_at(in, j)->name);
        if (folded && strcmp(folded, wanted) == 0) {
            *column = j;
            alike++;
        }
        free(folded);
    }
    free(wanted);
    return alike == 1;
}

static const char *without_kept_quotes(reader *in, const char *cell) {
    size_t length = in->quotes_text && *cell == '"' ? strlen(cell) : 0;
    if (length < 2 || cell[length - 1] != '"' || !kf_missing_word(cell + 1, length - 2))
        return cell;
    in->cell = (spelled_number){""};
    return memcpy(in->cell.text, cell + 1, length - 2);
}

const char *reader_cell(reader *in, size_t row, size_t column) {
    if (in->format->cell)
        return in->format->cell(in->state, row, column);
    const kf_column *cells = column_at(in, column);
    if (cells->type == KF_TEXT)
        return without_kept_quotes(in, ((const char *const *)cells->values)[row]);
    if (cells->type == KF_CODES)
        return without_kept_quotes(in, cells->labels[row]);
    in->cell = cells_spell(((const double *)cells->values)[row]);
    return in->cell.text;
}

const char *reader_arrow_type(const reader *in, size_t column) {
    return in->format->arrow_type ? in->format->arrow_type(in->state, column) : "string";
}

const char *reader_line_unit(const reader *in) {
    return in && source_is_converted(in->lines.source) ? "row" : "line";
}

const char *reader_target(const reader *in) {
    return in->format->target;
}

void reader_say(reader *in, const char *format, ...) {
    char notice[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(notice, sizeof notice, format, arguments);
    va_end(arguments);
    buffer_add(&in->notices, notice, strlen(notice) + 1);
}

const char *reader_notice(reader *in) {
    if (in->notices_given == in->notices.size)
        return NULL;
    const char *notice = in->notices.bytes + in->notices_given;
    in->notices_given += strlen(notice) + 1;
    return notice;
}

double reader_progress(const reader *in) {
    return in->progress > 0 ? in->progress : source_progress(in->lines.source);
}
