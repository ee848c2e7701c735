/* CSV and its kin: a header, then rows of as many fields. */
#include <stdio.h>
#include <stdlib.h>

#include "read/header.h"
#include "read/slots.h"
#include "read/totals.h"

typedef struct {
    dialect how;
    field_reader *fields;
    field_row names;
    field_row before, row, ahead; /* the last is to know the last row when it comes */
    slot_list columns;
    size_t rows_read;
    totals_seen totals;
    bool has_seen_run_on, has_seen_gap, has_seen_short_row;
} delimited;

static void close_delimited(void *state) {
    delimited *file = state;
    slots_close(&file->columns);
    fields_close(file->fields);
    buffer_free(&file->names.text);
    buffer_free(&file->before.text);
    buffer_free(&file->row.text);
    buffer_free(&file->ahead.text);
    free(file);
}

static kf_status open_delimited(reader *in, kf_error *error) {
    delimited *file = in->state = calloc(1, sizeof *file);
    if (!file)
        return refuse_for_memory(error);
    READ_TRY(header_find_dialect(in, &file->how, error));
    in->quotes_text = file->how.quotes_text;
    file->fields = fields_open(&in->lines, &file->how);
    if (!file->fields)
        return refuse_for_memory(error);
    READ_TRY(fields_next(file->fields, &file->ahead, error));
    if (file->ahead.count == 0)
        return refuse(error, 0, "the file is empty%s", in->options.skip ? " after the skip" : "");
    READ_TRY(header_take_names(in, &file->how, &file->ahead, &file->names, error));
    READ_TRY(slots_open(&file->columns, &file->names, error));
    for (size_t j = 1; j < file->names.count; j++) /* the first, of row names, may have no name */
        if (!*file->columns.slots[j].name)
            file->columns.slots[j].name = NULL;
    file->how.width = file->ahead.count + file->how.has_row_names;
    return in->options.no_header ? KF_OK : fields_next(file->fields, &file->ahead, error);
}

static kf_status refuse_ragged(const reader *in, const delimited *file, kf_error *error) {
    const field_row *row = &file->row;
    bool is_long = row->count > file->names.count;
    size_t count = is_long ? row->extent : row->count;
    const char *advice;
    if (file->rows_read == 0 && count == file->names.count + 1)
        advice = ". If rows start with a row name, put a separator before the first name";
    else if (is_long)
        advice = ". Name every column, and put quotes around a value that holds the separator";
    else if (file->ahead.count == 0 && count == 1)
        advice = ". If the file is cut short or ends in a note, remove this line";
    else
        advice = ". Between spaces, write a missing value as NA";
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

/* Two stray quotes make valid CSV of the rows between them. */
static void mention_run_on(reader *in, delimited *file) {
    const field_row *row = &file->row;
    size_t separators = 0, breaks = row->last_line - row->line;
    if (breaks == 0 || file->has_seen_run_on)
        return;
    for (size_t at = 0; at < row->text.size; at++)
        separators += row->text.bytes[at] == file->how.separator;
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

/* Between aligned fields a gap may be anywhere, and a lone last field is more likely a note. */
static bool may_be_short(const delimited *file) {
    bool is_note = file->ahead.count == 0 && file->row.count == 1 && !file->has_seen_short_row &&
                   !looks_numeric(file->row.text.bytes);
    return !file->how.is_aligned && !is_note;
}

static void mention_short_row(reader *in, delimited *file) {
    bool is_news = !file->has_seen_short_row && !source_is_converted(in->lines.source);
    file->has_seen_short_row = true;
    if (is_news)
        reader_say(
            in,
            "Line %zu has only %zu of %zu fields. In such rows the rest count as empty: check "
            "that the file was not cut short.",
            file->row.line, file->row.count, file->names.count);
}

static kf_status take_row(reader *in, delimited *file, kf_error *error) {
    const field_row *row = &file->row;
    bool is_last = file->ahead.count == 0 && file->rows_read >= 2;
    if (is_row_of_totals(in, &file->columns, &file->before, row, is_last, &file->totals))
        return KF_OK;
    bool is_short = row->count < file->names.count;
    if (row->extent > file->names.count || (is_short && !may_be_short(file)))
        return refuse_ragged(in, file, error);
    if (is_short)
        mention_short_row(in, file);
    mention_run_on(in, file);
    mention_gap(in, file);
    file->rows_read++;
    return slots_add_row(in, &file->columns, row, error);
}

static kf_status next_row(reader *in, bool *ended, kf_error *error) {
    delimited *file = in->state;
    *ended = file->ahead.count == 0;
    if (*ended)
        return KF_OK;
    field_row spare = file->before;
    file->before = file->row;
    file->row = file->ahead;
    file->ahead = spare;
    READ_TRY(fields_next(file->fields, &file->ahead, error));
    return take_row(in, file, error);
}

static kf_status read_delimited(reader *in, size_t most_rows, kf_error *error) {
    return slots_read(in, &((delimited *)in->state)->columns, next_row, most_rows, error);
}

const file_format DELIMITED_FORMAT = {open_delimited, read_delimited, close_delimited};
