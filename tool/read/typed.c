/* What the converter makes of Parquet, Arrow or JSON Lines: the very columns that the Python
 * package would hand to the library, a table at a time.
 *
 * A table starts with a line of JSON. For each column it has the sizes in bytes of three blocks,
 * which follow that line: its `values`, the `labels` that those index if it has text or codes, and
 * its cells as they are to be `shown`. Each text in the last two ends in a zero byte. */
#include <jansson.h>
#include <stdlib.h>

#include "read/format.h"

typedef struct {
    buffer values, labels, shown;
    buffer label_at, shown_at, text_at; /* pointers into those */
    buffer offsets;
} typed_column;

typedef struct {
    buffer unread;
    size_t next; /* in `unread` */
    json_t *head;
    typed_column *column;
    size_t columns, rows_read;
} typed;

static void free_columns(typed *file) {
    for (typed_column *own = file->column; own && own < file->column + file->columns; own++) {
        buffer *all[] = {&own->values,   &own->labels,  &own->shown,  &own->label_at,
                         &own->shown_at, &own->text_at, &own->offsets};
        for (size_t i = 0; i < sizeof all / sizeof(buffer *); i++)
            buffer_free(all[i]);
    }
    free(file->column);
}

static void close_typed(void *state) {
    typed *file = state;
    free_columns(file);
    json_decref(file->head);
    buffer_free(&file->unread);
    free(file);
}

static kf_status open_typed(reader *in, kf_error *error) {
    in->state = calloc(1, sizeof(typed));
    return in->state ? KF_OK : refuse_for_memory(error);
}

static kf_status refuse_garbled(kf_error *error) {
    return refuse(error, 0, "the converter is not of this release: check KEEPFIT_PYTHON");
}

/* Afterwards some bytes are unread, unless the converter has ended. */
static kf_status refill(reader *in, typed *file, kf_error *error) {
    if (file->next < file->unread.size)
        return KF_OK;
    file->next = file->unread.size = 0;
    return source_read(in->lines.source, &file->unread, error);
}

/* Takes so many bytes or, with SIZE_MAX, a line. At the very end it takes nothing. */
static kf_status take(reader *in, typed *file, size_t size, buffer *out, kf_error *error) {
    out->size = 0;
    if (!buffer_reserve(out, size == SIZE_MAX ? 1 : size + 1))
        return refuse_for_memory(error);
    for (const char *line_end = NULL; out->size < size && !line_end;) {
        READ_TRY(refill(in, file, error));
        const char *start = file->unread.bytes + file->next;
        size_t count = file->unread.size - file->next;
        if (count == 0)
            return size == SIZE_MAX && out->size == 0 ? KF_OK : refuse_garbled(error);
        line_end = size == SIZE_MAX ? memchr(start, '\n', count) : NULL;
        count = line_end ? (size_t)(line_end + 1 - start) : count;
        count = count < size - out->size ? count : size - out->size;
        if (!buffer_add(out, start, count))
            return refuse_for_memory(error);
        file->next += count;
    }
    return KF_OK;
}

static size_t size_at(const json_t *object, const char *key) {
    return (size_t)json_integer_value(json_object_get(object, key));
}

static const char *string_at(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

static bool point_to_each(const buffer *texts, buffer *pointers) {
    pointers->size = 0;
    for (const char *at = texts->bytes; at < texts->bytes + texts->size; at += strlen(at) + 1)
        if (!buffer_add(pointers, (const void *)&at, sizeof at))
            return false;
    return true;
}

static bool point_to_labels(typed_column *own, size_t rows) {
    const int32_t *code = (const int32_t *)own->values.bytes;
    const char *const *label = (const char *const *)own->label_at.bytes;
    if (!buffer_reserve(&own->text_at, (rows + 1) * sizeof *label))
        return false;
    for (size_t row = 0; row < rows; row++)
        ((const char **)own->text_at.bytes)[row] = code[row] < 0 ? NULL : label[code[row]];
    return true;
}

static bool copy_offsets(const json_t *offsets, buffer *out) {
    out->size = 0;
    for (size_t i = 0; i < json_array_size(offsets); i++) {
        int32_t offset = (int32_t)json_integer_value(json_array_get(offsets, i));
        if (!buffer_add(out, &offset, sizeof offset))
            return false;
    }
    return true;
}

static kf_status take_column(reader *in, const json_t *entry, typed_column *own, kf_error *error) {
    typed *file = in->state;
    READ_TRY(take(in, file, size_at(entry, "values"), &own->values, error));
    READ_TRY(take(in, file, size_at(entry, "labels"), &own->labels, error));
    READ_TRY(take(in, file, size_at(entry, "shown"), &own->shown, error));
    kf_type type = (kf_type)size_at(entry, "type");
    if (!point_to_each(&own->labels, &own->label_at) ||
        !point_to_each(&own->shown, &own->shown_at) ||
        !copy_offsets(json_object_get(entry, "offsets"), &own->offsets) ||
        (type == KF_TEXT && !point_to_labels(own, in->rows)))
        return refuse_for_memory(error);
    kf_column column = {.size = sizeof column,
                        .name = string_at(entry, "name"),
                        .type = type,
                        .values = type == KF_TEXT ? own->text_at.bytes : own->values.bytes,
                        .labels = (const char *const *)own->label_at.bytes,
                        .label_count = own->label_at.size / sizeof(char *),
                        .time_zone = string_at(entry, "zone"),
                        .utc_offsets = (const int32_t *)own->offsets.bytes,
                        .utc_offset_count = own->offsets.size / sizeof(int32_t)};
    return reader_add_column(in, &column) ? KF_OK : refuse_for_memory(error);
}

/* Leaves `head` NULL after the last table. */
static kf_status take_head(reader *in, typed *file, kf_error *error) {
    buffer line = {0};
    kf_status status = take(in, file, SIZE_MAX, &line, error);
    json_decref(file->head);
    file->head = json_loadb(line.bytes, line.size, 0, NULL);
    bool is_garbled = status == KF_OK && line.size > 0 && !file->head;
    buffer_free(&line);
    return is_garbled ? refuse_garbled(error) : status;
}

static kf_status start_table(reader *in, typed *file, kf_error *error) {
    const json_t *notices = json_object_get(file->head, "notices");
    for (size_t i = 0; i < json_array_size(notices); i++)
        reader_say(in, "%s", json_string_value(json_array_get(notices, i)));
    in->progress = json_number_value(json_object_get(file->head, "progress"));
    if (!file->column) {
        file->columns = json_array_size(json_object_get(file->head, "columns"));
        if (file->columns == 0)
            return refuse(error, 0, "the table has no columns");
        file->column = calloc(file->columns, sizeof *file->column);
    }
    if (!file->column || !reader_add_row(in, file->rows_read + 1))
        return refuse_for_memory(error);
    in->rows = size_at(file->head, "rows"); /* the others follow that first one */
    file->rows_read += in->rows;
    return KF_OK;
}

static const json_t *entry_of(const typed *file, size_t column) {
    return json_array_get(json_object_get(file->head, "columns"), column);
}

static kf_status read_typed(reader *in, size_t most_rows, kf_error *error) {
    typed *file = in->state;
    if (!in->has_started)
        READ_TRY(source_convert(in->lines.source, in->path, &in->options,
                                most_rows == READER_ALL_ROWS ? 0 : most_rows, error));
    READ_TRY(take_head(in, file, error));
    if (!file->head)
        return in->has_started ? KF_OK : refuse_garbled(error);
    READ_TRY(start_table(in, file, error));
    for (size_t j = 0; j < file->columns; j++)
        READ_TRY(take_column(in, entry_of(file, j), &file->column[j], error));
    /* Waiting for the converter to end frees the memory that it holds the whole table in. */
    return most_rows == READER_ALL_ROWS ? refill(in, file, error) : KF_OK;
}

static const char *arrow_type(const void *state, size_t column) {
    return string_at(entry_of(state, column), "arrow_type");
}

static const char *shown_cell(const void *state, size_t row, size_t column) {
    const buffer *cells = &((const typed *)state)->column[column].shown_at;
    return row < cells->size / sizeof(char *) ? ((const char *const *)cells->bytes)[row] : "";
}

const file_format TYPED_FORMAT = {open_typed, read_typed, close_typed, .arrow_type = arrow_type,
                                  .cell = shown_cell};
