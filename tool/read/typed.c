/* What the converter makes of a Parquet or Arrow file. A line "@columns N" is followed by a row of
 * CSV for each column, and then by the table's rows, of which an empty one counts too. A column's
 * row has its name, "category" or nothing, its time zone or nothing, and Arrow's name of its type.
 */
#include <stdlib.h>

#include "read/header.h"
#include "read/slots.h"

enum { FIELDS_OF_A_COLUMN = 4 };

const char TYPED_SIGNATURE[] = "@columns ";
static const dialect PLAIN_CSV = {','};

typedef struct {
    field_reader *fields;
    field_row names, row;
    buffer declarations; /* the other fields of each column's row */
    slot_list columns;
} typed;

static void close_typed(void *state) {
    typed *file = state;
    slots_close(&file->columns);
    fields_close(file->fields);
    buffer_free(&file->names.text);
    buffer_free(&file->row.text);
    buffer_free(&file->declarations);
    free(file);
}

static kf_status read_declaration(typed *file, kf_error *error) {
    READ_TRY(fields_next(file->fields, &file->row, error));
    if (file->row.count != FIELDS_OF_A_COLUMN)
        return refuse(error, 0, "a column is not declared as it should be");
    const buffer *row = &file->row.text;
    size_t name_size = strlen(row->bytes) + 1;
    file->names.extent = ++file->names.count;
    return buffer_add(&file->names.text, row->bytes, name_size) &&
                   buffer_add(&file->declarations, row->bytes + name_size, row->size - name_size)
               ? KF_OK
               : refuse_for_memory(error);
}

static void apply_declarations(typed *file) {
    const char *kind = file->declarations.bytes;
    for (size_t j = 0; j < file->columns.count; j++) {
        slot *column = &file->columns.slots[j];
        column->is_category = strcmp(kind, "category") == 0;
        column->time_zone = field_after(kind);
        column->arrow_type = field_after(column->time_zone);
        kind = field_after(column->arrow_type);
    }
}

static kf_status open_typed(reader *in, kf_error *error) {
    typed *file = in->state = calloc(1, sizeof *file);
    if (!file || !(file->fields = fields_open(&in->lines, &PLAIN_CSV)))
        return refuse_for_memory(error);
    READ_TRY(lines_next(&in->lines, error));
    size_t count = strtoul(in->lines.line + strlen(TYPED_SIGNATURE), NULL, 10);
    if (count == 0)
        return refuse(error, 0, "the table has no columns");
    if (count > MOST_COLUMNS)
        return refuse(error, 0, "there are more than %d columns, the limit", MOST_COLUMNS);
    while (file->names.count < count)
        READ_TRY(read_declaration(file, error));
    READ_TRY(header_refuse_repeats(&file->names, false, error));
    READ_TRY(slots_open(&file->columns, &file->names, error));
    apply_declarations(file);
    in->lines.number = 0;
    return KF_OK;
}

static kf_status next_row(reader *in, bool *ended, kf_error *error) {
    typed *file = in->state;
    READ_TRY(fields_next_any(file->fields, &file->row, error));
    *ended = !in->lines.line;
    if (file->row.count > file->columns.count)
        return refuse(error, file->row.line, "the row has more fields than there are columns");
    return *ended ? KF_OK : slots_add_row(in, &file->columns, &file->row, error);
}

static kf_status read_typed(reader *in, size_t most_rows, kf_error *error) {
    return slots_read(in, &((typed *)in->state)->columns, next_row, most_rows, error);
}

static const char *arrow_type(const void *state, size_t column) {
    return ((const typed *)state)->columns.slots[column].arrow_type;
}

const file_format TYPED_FORMAT = {open_typed, read_typed, close_typed, .arrow_type = arrow_type};
