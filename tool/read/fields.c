#include "read/fields.h"

#include <csv.h>
#include <stdlib.h>
#include <utf8proc.h>

enum { PARSER_GROWTH = 1 << 16 };

struct field_reader {
    line_reader *lines;
    const dialect *how;
    struct csv_parser parser;
    buffer mended;

    /* Of the row being read: */
    field_row *row;
    bool is_complete, is_ascii, has_stray_quote, has_long_field, lacks_memory;
};

field_reader *fields_open(line_reader *lines, const dialect *how) {
    field_reader *in = calloc(1, sizeof *in);
    if (!in)
        return NULL;
    in->lines = lines;
    in->how = how;
    csv_init(&in->parser, 0);
    csv_set_delim(&in->parser, (unsigned char)how->separator);
    csv_set_blk_size(&in->parser, PARSER_GROWTH);
    return in;
}

void fields_close(field_reader *in) {
    if (!in)
        return;
    csv_free(&in->parser);
    buffer_free(&in->mended);
    free(in);
}

bool add_composed(buffer *text, const char *field) {
    char *composed = (char *)utf8proc_NFC((const utf8proc_uint8_t *)field);
    bool added = composed && buffer_add(text, composed, strlen(composed) + 1);
    free(composed);
    return added;
}

static void take_field(void *bytes, size_t size, void *context) {
    field_reader *in = context;
    field_row *row = in->row;
    const char *field = bytes;
    in->has_long_field |= size > MOST_FIELD_BYTES;
    row->count++;
    if (size > 0 && (field[0] != ' ' || strspn(field, " ") < size))
        row->extent = row->count;
    in->lacks_memory |=
        !(in->is_ascii ? buffer_add(&row->text, field, size + 1) : add_composed(&row->text, field));
}

static void take_row_end(int terminator, void *context) {
    (void)terminator;
    ((field_reader *)context)->is_complete = true;
}

static size_t feed(field_reader *in, const char *text, size_t size, int strictness) {
    csv_set_opts(&in->parser, (unsigned char)(strictness | CSV_APPEND_NULL | CSV_REPALL_NL));
    return csv_parse(&in->parser, text, size, take_field, take_row_end, in);
}

/* Strict parsing stops at each quote that is out of place, and lenient parsing takes that one byte
 * as text. That is right for 5" pipe. Inside a quoted field it may also mean that the field was
 * never closed, and has run into the next one's quote: the caller tells the two apart. */
static void parse_line(field_reader *in) {
    const char *at = in->lines->line;
    size_t length = in->lines->length;
    in->lacks_memory |= !dialect_mend(in->how, in->parser.quoted != 0, &in->mended, &at, &length);
    const char *end = at + length;
    in->is_ascii &= in->lines->is_ascii;
    while (at < end && !in->lacks_memory) {
        at += feed(in, at, (size_t)(end - at), CSV_STRICT);
        if (at < end) {
            in->has_stray_quote |= in->parser.quoted != 0;
            in->lacks_memory |= csv_error(&in->parser) != CSV_EPARSE || feed(in, at++, 1, 0) != 1;
        }
    }
    in->lacks_memory |= feed(in, "\n", 1, CSV_STRICT) != 1;
}

static kf_status refuse_open_quote(const field_row *row, kf_error *error) {
    return refuse(error, row->line,
                  "the quote that opens field %zu is not closed. Close it, and write a quote "
                  "inside a quoted field as two",
                  row->count + 1);
}

static kf_status check_row(const field_reader *in, kf_error *error) {
    const field_row *row = in->row;
    if (in->lacks_memory)
        return refuse_for_memory(error);
    if (in->has_stray_quote && (!in->is_complete || row->last_line > row->line))
        return refuse(error, row->line,
                      "a quote is not closed, or is not doubled inside a quoted field");
    if (in->has_long_field || in->parser.entry_pos > MOST_FIELD_BYTES)
        return refuse(error, row->line, "a field is longer than %d MB, the limit%s",
                      MOST_FIELD_BYTES / MEGABYTE,
                      in->is_complete ? "" : ", or its quote is not closed");
    if (row->text.size > MOST_ROW_BYTES + 1)
        return refuse(error, row->line, "the row is longer than %d MB, the limit",
                      MOST_ROW_BYTES / MEGABYTE);
    if (row->count > MOST_COLUMNS)
        return refuse(error, row->line, "there are more than %d columns, the limit", MOST_COLUMNS);
    return KF_OK;
}

static kf_status fields_next_any(field_reader *in, field_row *row, kf_error *error) {
    row->text.size = row->count = row->extent = 0;
    row->line = in->lines->number + 1;
    in->row = row;
    in->is_complete = in->has_stray_quote = false;
    in->is_ascii = true;
    while (!in->is_complete) {
        READ_TRY(lines_next(in->lines, error));
        if (!in->lines->line)
            return in->lines->number < row->line ? KF_OK : refuse_open_quote(row, error);
        row->last_line = in->lines->number;
        parse_line(in);
        READ_TRY(check_row(in, error));
    }
    if (source_is_converted(in->lines->source)) /* its user knows rows, and no lines */
        row->last_line = in->lines->number = row->line;
    return KF_OK;
}

kf_status fields_next(field_reader *in, field_row *row, kf_error *error) {
    do
        READ_TRY(fields_next_any(in, row, error));
    while (row->extent == 0 && in->lines->line);
    return KF_OK;
}
