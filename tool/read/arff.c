/* Weka's ARFF: a line "@attribute NAME TYPE" for each column, then "@data" and the rows. A row is
 * values between commas or, if sparse, {INDEX VALUE, ...}. */
#include <stdlib.h>
#include <strings.h>

#include "read/date_pattern.h"
#include "read/header.h"
#include "read/slots.h"

static const char BLANKS[] = " \t";

typedef enum { NUMERIC, NOMINAL, TEXT } attribute_type;

typedef struct {
    attribute_type type;
    size_t omitted; /* where in `omitted` the value lies that a sparse row leaves out */
    date_pattern dates;
} attribute;

typedef struct {
    field_row names, row;
    buffer attributes, omitted;
    buffer token; /* the one that was read last, and a zero byte */
    bool is_quoted;
    slot_list columns;
} arff;

static void close_arff(void *state) {
    arff *file = state;
    slots_close(&file->columns);
    buffer_free(&file->names.text);
    buffer_free(&file->row.text);
    buffer_free(&file->attributes);
    buffer_free(&file->omitted);
    buffer_free(&file->token);
    free(file);
}

static const attribute *attribute_at(const arff *file, size_t index) {
    return (const attribute *)file->attributes.bytes + index;
}

static bool take_mark(const char **at, char mark) {
    *at += strspn(*at, BLANKS);
    bool found = **at == mark;
    *at += found;
    return found;
}

static bool take_keyword(const char **at, const char *keyword) {
    *at += strspn(*at, BLANKS);
    bool found = strncasecmp(*at, keyword, strlen(keyword)) == 0;
    *at += found ? strlen(keyword) : 0;
    return found;
}

static bool is_at_end(const char *at) {
    return strchr("%", at[strspn(at, BLANKS)]) != NULL;
}

/* The next line that is no comment, or NULL. */
static kf_status next_line(reader *in, const char **line, kf_error *error) {
    do
        READ_TRY(lines_next(&in->lines, error));
    while (in->lines.line && is_at_end(in->lines.line));
    *line = in->lines.line;
    return KF_OK;
}

/* Gives the length, or SIZE_MAX if the quote is not closed. */
static size_t unquote(const char **at, char *out) {
    static const char ESCAPES[] = "nrt", ESCAPED[] = "\n\r\t";
    char quote = *(*at)++;
    size_t length = 0;
    for (; **at && **at != quote; ++*at) {
        bool is_escaped = **at == '\\' && (*at)[1];
        *at += is_escaped;
        const char *escape = is_escaped ? strchr(ESCAPES, **at) : NULL;
        out[length++] = *(escape ? &ESCAPED[escape - ESCAPES] : *at);
    }
    return take_mark(at, quote) ? length : SIZE_MAX;
}

/* Reads a quoted token, or a bare one up to any of `ends`. */
static kf_status take_token(const reader *in, arff *file, const char **at, const char *ends,
                            kf_error *error) {
    if (!buffer_reserve(&file->token, in->lines.length + 1))
        return refuse_for_memory(error);
    char *out = file->token.bytes;
    *at += strspn(*at, BLANKS);
    file->is_quoted = **at == '\'' || **at == '"';
    size_t length = file->is_quoted ? unquote(at, out) : strcspn(*at, ends);
    if (length == SIZE_MAX)
        return refuse(error, in->lines.number, "a quote is not closed");
    if (length > MOST_FIELD_BYTES)
        return refuse(error, in->lines.number, "a field is longer than %d MB, the limit",
                      MOST_FIELD_BYTES / MEGABYTE);
    if (!file->is_quoted) {
        const char *comment = memmem(*at, length, " %", 2);
        length = comment ? (size_t)(comment - *at) : length;
        memcpy(out, *at, length);
        *at += length;
        while (length > 0 && out[length - 1] == ' ')
            length--;
    }
    out[length] = '\0';
    return KF_OK;
}

/* Only a bare ? is missing. Any other such word is text, which the library sees by its quotes. */
static bool add_value(const reader *in, const arff *file, attribute_type type, buffer *text) {
    const char *token = file->token.bytes;
    size_t length = strlen(token);
    if (!file->is_quoted && strcmp(token, "?") == 0)
        return buffer_add(text, "", 1);
    if (type != NUMERIC && kf_missing_word(token, length))
        return buffer_add(text, "\"", 1) && buffer_add(text, token, length) &&
               buffer_add(text, "\"", 2);
    return in->lines.is_ascii ? buffer_add(text, token, length + 1) : add_composed(text, token);
}

static kf_status take_date_pattern(const reader *in, arff *file, const char *at,
                                   date_pattern *pattern, kf_error *error) {
    READ_TRY(take_token(in, file, &at, "%", error));
    if (date_pattern_of(file->token.bytes, pattern))
        return KF_OK;
    return refuse(error, in->lines.number, "the date format \"%.*s\" is not supported",
                  shown_length(file->token.bytes), file->token.bytes);
}

/* Leaves the value that a sparse row omits as the token: 0, or the first of the nominal ones. */
static kf_status take_type(const reader *in, arff *file, const char *at, attribute *found,
                           kf_error *error) {
    const char *omitted = "?";
    if (take_mark(&at, '{')) {
        found->type = NOMINAL;
        omitted = at;
    } else if (take_keyword(&at, "numeric") || take_keyword(&at, "real") ||
               take_keyword(&at, "integer")) {
        found->type = NUMERIC;
        omitted = "0";
    } else if (take_keyword(&at, "string")) {
        found->type = TEXT;
    } else if (take_keyword(&at, "date")) {
        found->type = TEXT;
        READ_TRY(take_date_pattern(in, file, at, &found->dates, error));
    } else {
        return refuse(error, in->lines.number,
                      "the type \"%.*s\" is not supported: only numeric, nominal, string and date",
                      shown_length(at), at);
    }
    return take_token(in, file, &omitted, ",}", error);
}

static kf_status take_attribute(const reader *in, arff *file, const char *at, kf_error *error) {
    if (file->names.count == MOST_COLUMNS)
        return refuse(error, in->lines.number, "there are more than %d columns, the limit",
                      MOST_COLUMNS);
    READ_TRY(take_token(in, file, &at, " \t{", error));
    if (!add_composed(&file->names.text, file->token.bytes))
        return refuse_for_memory(error);
    file->names.extent = ++file->names.count;
    attribute found = {.omitted = file->omitted.size};
    READ_TRY(take_type(in, file, at, &found, error));
    if (file->names.text.size + file->omitted.size > MOST_ROW_BYTES)
        return refuse(error, in->lines.number, "the header is longer than %d MB, the limit",
                      MOST_ROW_BYTES / MEGABYTE);
    return add_value(in, file, found.type, &file->omitted) &&
                   buffer_add(&file->attributes, &found, sizeof found)
               ? KF_OK
               : refuse_for_memory(error);
}

static kf_status read_header(reader *in, arff *file, kf_error *error) {
    for (;;) {
        const char *at;
        READ_TRY(next_line(in, &at, error));
        if (!at)
            return refuse(error, 0, "this looks like ARFF, but has no line @data");
        if (take_keyword(&at, "@data"))
            return file->names.count ? KF_OK : refuse(error, 0, "there is no @attribute");
        if (take_keyword(&at, "@attribute"))
            READ_TRY(take_attribute(in, file, at, error));
        else if (!take_keyword(&at, "@relation"))
            return refuse(error, in->lines.number, "ARFF needs @attribute or @data here");
    }
}

static kf_status open_arff(reader *in, kf_error *error) {
    arff *file = in->state = calloc(1, sizeof *file);
    if (!file)
        return refuse_for_memory(error);
    in->quotes_text = in->writes_points = true;
    READ_TRY(read_header(in, file, error));
    READ_TRY(header_refuse_repeats(&file->names, false, error));
    READ_TRY(slots_open(&file->columns, &file->names, error));
    for (size_t j = 0; j < file->columns.count; j++)
        file->columns.slots[j].is_category = attribute_at(file, j)->type == NOMINAL;
    return KF_OK;
}

static kf_status take_value(const reader *in, arff *file, const char **at, const char *ends,
                            kf_error *error) {
    READ_TRY(take_token(in, file, at, ends, error));
    const attribute *own = attribute_at(file, file->row.count++);
    const char *token = file->token.bytes;
    if (!*own->dates.format || !*token || strcmp(token, "?") == 0)
        return add_value(in, file, own->type, &file->row.text) ? KF_OK : refuse_for_memory(error);
    iso_date date;
    if (!date_pattern_read(&own->dates, token, &date))
        return refuse(error, in->lines.number,
                      "\"%.*s\" does not follow its attribute's date format", shown_length(token),
                      token);
    return buffer_add(&file->row.text, date.text, strlen(date.text) + 1) ? KF_OK
                                                                         : refuse_for_memory(error);
}

static kf_status take_dense_row(const reader *in, arff *file, const char **at, kf_error *error) {
    while (file->row.count < file->names.count) {
        if (file->row.count > 0 && !take_mark(at, ',') && is_at_end(*at))
            return refuse(error, in->lines.number, "the row has %zu of the %zu values",
                          file->row.count, file->names.count);
        READ_TRY(take_value(in, file, at, ",\t", error));
    }
    take_mark(at, ',');
    return KF_OK;
}

static kf_status omit_until(arff *file, size_t index, kf_error *error) {
    for (; file->row.count < index; file->row.count++) {
        const char *value = file->omitted.bytes + attribute_at(file, file->row.count)->omitted;
        if (!buffer_add(&file->row.text, value, strlen(value) + 1))
            return refuse_for_memory(error);
    }
    return KF_OK;
}

static kf_status take_sparse_row(const reader *in, arff *file, const char **at, kf_error *error) {
    while (!take_mark(at, '}')) {
        char *end;
        size_t index = strtoul(*at, &end, 10);
        if (end == *at || index < file->row.count || index >= file->names.count)
            return refuse(error, in->lines.number,
                          "a sparse row needs {INDEX VALUE, ...}, with rising indices below %zu",
                          file->names.count);
        *at = end;
        READ_TRY(omit_until(file, index, error));
        READ_TRY(take_value(in, file, at, ",}", error));
        take_mark(at, ',');
    }
    return omit_until(file, file->names.count, error);
}

static kf_status next_row(reader *in, bool *ended, kf_error *error) {
    arff *file = in->state;
    const char *at;
    READ_TRY(next_line(in, &at, error));
    *ended = !at;
    if (!at)
        return KF_OK;
    file->row.text.size = file->row.count = 0;
    file->row.line = in->lines.number;
    READ_TRY((take_mark(&at, '{') ? take_sparse_row : take_dense_row)(in, file, &at, error));
    if (!is_at_end(at))
        return refuse(
            error, in->lines.number, "the row has more than its %zu values%s", file->names.count,
            strchr(at, '{') ? ". Give a weight a column, and name that as the weight" : "");
    return slots_add_row(in, &file->columns, &file->row, error);
}

static kf_status read_arff(reader *in, size_t most_rows, kf_error *error) {
    return slots_read(in, &((arff *)in->state)->columns, next_row, most_rows, error);
}

const file_format ARFF_FORMAT = {open_arff, read_arff, close_arff};
