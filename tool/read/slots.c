#include "read/slots.h"

#include <stdlib.h>
#include <strings.h>

enum { BYTES_BETWEEN_PACKINGS = 4 * MEGABYTE };

kf_status slots_open(slot_list *list, const field_row *names, kf_error *error) {
    list->slots = calloc(names->count + 1, sizeof *list->slots);
    if (!list->slots)
        return refuse_for_memory(error);
    list->count = names->count;
    const char *name = names->text.bytes;
    for (size_t j = 0; j < names->count; j++, name = field_after(name))
        list->slots[j].name = name;
    return KF_OK;
}

void slots_close(slot_list *list) {
    for (size_t j = 0; j < list->count; j++)
        cells_free(&list->slots[j].cells);
    free(list->slots);
    buffer_free(&list->codes);
}

kf_status slots_add_row(reader *in, slot_list *list, const field_row *row, kf_error *error) {
    const char *field = row->text.bytes;
    for (size_t j = 0; j < list->count; j++) {
        field = j < row->count ? field : "";
        size_t size = strlen(field) + 1;
        if (!list->slots[j].name && size > 1)
            return refuse(error, row->line, "column %zu has a value, but no name in the header",
                          j + 1);
        if (list->slots[j].name && !buffer_add(&list->slots[j].cells.text, field, size))
            return refuse_for_memory(error);
        list->row_bytes += size;
        field += size;
    }
    return reader_add_row(in, row->line) ? KF_OK : refuse_for_memory(error);
}

static bool points_are_decimal(const reader *in) {
    return !in->options.decimal || strcmp(in->options.decimal, "comma") != 0;
}

static kf_status pack_columns(const reader *in, slot_list *list, kf_error *error) {
    for (slot *each = list->slots; each < list->slots + list->count; each++)
        if (each->name && !each->is_category && !cells_pack(&each->cells, points_are_decimal(in)))
            return refuse_for_memory(error);
    return KF_OK;
}

static bool number_rows(buffer *codes, size_t rows) {
    for (size_t row = codes->size / sizeof(int32_t); row < rows; row++)
        if (!buffer_add(codes, &(int32_t){(int32_t)row}, sizeof(int32_t)))
            return false;
    return true;
}

static bool finish_column(reader *in, slot_list *list, slot *each) {
    kf_column column = {.size = sizeof column, .name = each->name};
    if (!cells_finish(&each->cells, points_are_decimal(in), &column))
        return false;
    if (each->is_category) {
        if (!number_rows(&list->codes, in->rows))
            return false;
        column.type = KF_CODES;
        column.labels = (const char *const *)column.values;
        column.label_count = in->rows;
        column.values = list->codes.bytes;
    }
    return reader_add_column(in, &column);
}

/* Packed numbers no longer show their decimal mark, which matters if other cells have commas. */
static kf_status finish_columns(reader *in, slot_list *list, kf_error *error) {
    bool hides_points = false, has_commas = false;
    for (slot *each = list->slots; each < list->slots + list->count; each++) {
        const cell_list *cells = &each->cells;
        if (each->name && !finish_column(in, list, each))
            return refuse_for_memory(error);
        hides_points |= cells->shows_point;
        has_commas |= cells->text.size > 0 && memchr(cells->text.bytes, ',', cells->text.size);
    }
    in->hides_points = hides_points && has_commas;
    return KF_OK;
}

/* A small file may stand for a huge table: by compression, or by leaving cells out. */
static kf_status check_expansion(const reader *in, size_t bytes, kf_error *error) {
    if (bytes <= TABLE_GRACE_BYTES || bytes / MOST_EXPANSION <= source_size(in->lines.source))
        return KF_OK;
    return refuse(error, 0,
                  "the file expands more than %d times, the limit for a table that is held whole. "
                  "If you trust it, convert it to CSV with every field written out",
                  MOST_EXPANSION);
}

kf_status slots_read(reader *in, slot_list *list, row_source *next, size_t most_rows,
                     kf_error *error) {
    for (slot *each = list->slots; each < list->slots + list->count; each++) {
        cells_clear(&each->cells);
        each->cells.stays_text =
            in->options.key && each->name && strcasecmp(each->name, in->options.key) == 0;
    }
    bool ended = false;
    for (size_t bytes = 0, packed = 0; !ended && in->rows < most_rows;) {
        list->row_bytes = 0;
        READ_TRY(next(in, &ended, error));
        bytes += list->row_bytes;
        if (most_rows != READER_ALL_ROWS) {
            if (bytes >= CHUNK_BYTES || in->rows * list->count >= CHUNK_CELLS)
                break;
        } else if (bytes - packed >= BYTES_BETWEEN_PACKINGS) {
            READ_TRY(check_expansion(in, bytes, error));
            READ_TRY(pack_columns(in, list, error));
            packed = bytes;
        }
    }
    return finish_columns(in, list, error);
}
