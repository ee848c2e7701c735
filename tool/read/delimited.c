/* CSV and its kin: a header, then rows of as many fields. */
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "read/header.h"

enum { BYTES_BETWEEN_PACKINGS = 4 * MEGABYTE };

typedef struct {
    const char *name; /* NULL for a blank one: a spacer, which must stay empty */
    cell_list cells;
} slot;

typedef struct {
    char separator;
    field_reader *fields;
    field_row names;
    field_row row, ahead; /* to know the last row when it comes */
    slot *slots;          /* for each name */
    size_t rows_read;
    bool has_seen_total, has_seen_run_on, has_seen_gap;
} delimited;

static void close_delimited(void *state) {
    delimited *file = state;
    for (size_t j = 0; file->slots && j < file->names.count; j++)
        cells_free(&file->slots[j].cells);
    free(file->slots);
    fields_close(file->fields);
    buffer_free(&file->names.text);
    buffer_free(&file->row.text);
    buffer_free(&file->ahead.text);
    free(file);
}

static kf_status open_delimited(reader *in, kf_error *error) {
    delimited *file = in->state = calloc(1, sizeof *file);
    if (!file)
        return refuse_for_memory(error);
    READ_TRY(header_find_separator(in, &file->separator, error));
    file->fields = fields_open(&in->lines, file->separator);
    if (!file->fields)
        return refuse_for_memory(error);
    READ_TRY(fields_next(file->fields, &file->ahead, error));
    if (file->ahead.count == 0)
        return refuse(error, 0, "the file is empty%s", in->options.skip ? " after the skip" : "");
    READ_TRY(header_take_names(in, &file->ahead, &file->names, error));
    file->slots = calloc(file->names.count, sizeof *file->slots);
    if (!file->slots)
        return refuse_for_memory(error);
    const char *name = file->names.text.bytes;
    for (size_t j = 0; j < file->names.count; j++, name = field_after(name))
        file->slots[j].name = *name || j == 0 ? name : NULL; /* row names go without one */
    return in->options.no_header ? KF_OK : fields_next(file->fields, &file->ahead, error);
}

static kf_status refuse_ragged(const reader *in, const delimited *file, kf_error *error) {
    const field_row *row = &file->row;
    bool is_long = row->count > file->names.count;
    size_t count = is_long ? row->extent : row->count;
    const char *advice = "";
    if (file->rows_read == 0 && count == file->names.count + 1)
        advice = ". If rows start with a row name, put a separator before the first name";
    else if (is_long)
        advice = ". Name every column, and put quotes around a value that holds the separator";
    else if (file->ahead.count == 0)
        advice = ". If the file is cut short or ends in a note, remove this line";
    refusal_start(error, row->line, "the row has %zu field%s, but %s has %zu%s", count,
                  count == 1 ? "" : "s", in->options.no_header ? "the first row" : "the header",
                  file->names.count, advice);
    if (file->rows_read == 0 && is_long) {
        char skip[24];
        snprintf(skip, sizeof skip, "%zu", row->line - 1);
        refusal_remedy(error, "If this line is the header", "skip", skip);
    }
    return KF_BAD_DATA;
}

static bool starts_as_total(const field_row *row) {
    static const char *const WORDS[] = {"total", "totals", "grand total", "subtotal", "sum"};
    const char *field = row->text.bytes;
    while (*field == '\0')
        field++;
    if (*field < 'A')
        return false;
    size_t length = strcspn(field, ":");
    for (size_t i = 0; i < sizeof WORDS / sizeof *WORDS; i++)
        if (length == strlen(WORDS[i]) && strncasecmp(field, WORDS[i], length) == 0)
            return true;
    return false;
}

/* Only a lone one at the very end is sure to be no data. */
static bool is_total(reader *in, delimited *file) {
    if (file->has_seen_total || !starts_as_total(&file->row))
        return false;
    file->has_seen_total = true;
    bool is_last = file->ahead.count == 0 && file->rows_read >= 2;
    reader_say(in,
               is_last ? "Line %zu is left out: it is a row of totals."
                       : "Line %zu looks like a row of totals, but is read as data. If it sums "
                         "other rows, remove it.",
               file->row.line);
    return is_last;
}

/* Two stray quotes make valid CSV of the rows between them. */
static void mention_run_on(reader *in, delimited *file) {
    const field_row *row = &file->row;
    size_t separators = 0, breaks = row->last_line - row->line;
    if (breaks == 0 || file->has_seen_run_on)
        return;
    for (size_t at = 0; at < row->text.size; at++)
        separators += row->text.bytes[at] == file->separator;
    file->has_seen_run_on = separators > 0 && separators == breaks * (file->names.count - 1);
    if (file->has_seen_run_on)
        reader_say(in,
                   "Lines %zu to %zu are read as one row, since a quote spans them. If they are "
                   "separate rows, that quote is not closed.",
                   row->line, row->last_line);
}

/* Predictions after an empty row no longer line up with the file. */
static void mention_gap(reader *in, delimited *file) {
    size_t next_line = file->row.last_line + 1;
    if (file->has_seen_gap || file->ahead.count == 0 || file->ahead.line == next_line)
        return;
    file->has_seen_gap = true;
    reader_say(in, "Empty rows are skipped, such as line %zu.", next_line);
}

static kf_status take_row(reader *in, delimited *file, kf_error *error) {
    const field_row *row = &file->row;
    if (is_total(in, file))
        return KF_OK;
    if (row->count < file->names.count || row->extent > file->names.count)
        return refuse_ragged(in, file, error);
    mention_run_on(in, file);
    mention_gap(in, file);
    const char *field = row->text.bytes;
    for (size_t j = 0; j < file->names.count; j++) {
        size_t size = strlen(field) + 1;
        if (!file->slots[j].name && size > 1)
            return refuse(error, row->line, "column %zu has a value, but no name on line %zu",
                          j + 1, file->names.line);
        if (file->slots[j].name && !buffer_add(&file->slots[j].cells.text, field, size))
            return refuse_for_memory(error);
        field += size;
    }
    file->rows_read++;
    return reader_add_row(in, row->line) ? KF_OK : refuse_for_memory(error);
}

static kf_status advance(delimited *file, kf_error *error) {
    field_row spare = file->row;
    file->row = file->ahead;
    file->ahead = spare;
    return fields_next(file->fields, &file->ahead, error);
}

static bool points_are_decimal(const reader *in) {
    return !in->options.decimal || strcmp(in->options.decimal, "comma") != 0;
}

static kf_status pack_columns(const reader *in, delimited *file, kf_error *error) {
    for (size_t j = 0; j < file->names.count; j++)
        if (file->slots[j].name && !cells_pack(&file->slots[j].cells, points_are_decimal(in)))
            return refuse_for_memory(error);
    return KF_OK;
}

/* Packed numbers no longer show their decimal mark, which matters if other cells have commas. */
static kf_status finish_columns(reader *in, delimited *file, kf_error *error) {
    bool hides_points = false, has_commas = false;
    for (size_t j = 0; j < file->names.count; j++) {
        cell_list *cells = &file->slots[j].cells;
        kf_column column = {.size = sizeof column, .name = file->slots[j].name};
        if (column.name && !(cells_finish(cells, points_are_decimal(in), &column) &&
                             reader_add_column(in, &column)))
            return refuse_for_memory(error);
        hides_points |= cells->shows_point;
        has_commas |= cells->text.size > 0 && memchr(cells->text.bytes, ',', cells->text.size);
    }
    in->has_decimal_points = hides_points && has_commas;
    return KF_OK;
}

static kf_status read_delimited(reader *in, size_t most_rows, kf_error *error) {
    delimited *file = in->state;
    for (size_t j = 0; j < file->names.count; j++)
        cells_clear(&file->slots[j].cells);
    for (size_t bytes = 0; file->ahead.count > 0 && in->rows < most_rows;) {
        READ_TRY(advance(file, error));
        READ_TRY(take_row(in, file, error));
        bytes += file->row.text.size;
        if (most_rows != READER_ALL_ROWS) {
            if (bytes >= CHUNK_BYTES || in->rows * file->names.count >= CHUNK_CELLS)
                break;
        } else if (bytes >= BYTES_BETWEEN_PACKINGS) {
            READ_TRY(pack_columns(in, file, error));
            bytes = 0;
        }
    }
    return finish_columns(in, file, error);
}

const file_format DELIMITED_FORMAT = {open_delimited, read_delimited, close_delimited};
