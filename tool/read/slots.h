/* Gathering rows of text into columns, for the formats that give a row at a time. */
#ifndef KEEPFIT_TOOL_READ_SLOTS_H
#define KEEPFIT_TOOL_READ_SLOTS_H

#include "read/fields.h"
#include "read/format.h"

typedef struct {
    const char *name; /* NULL for a spacer, which is no column */
    bool is_category; /* whatever its cells spell */
    cell_list cells;
} slot;

/* Starts as {0}. */
typedef struct {
    slot *slots;
    size_t count;
    buffer codes;     /* 0, 1, 2 and so on: each cell of a category is a label of its own */
    size_t row_bytes; /* of the row that was added last */
} slot_list;

/* A slot for each of the names, which it borrows. */
kf_status slots_open(slot_list *list, const field_row *names, kf_error *error);
void slots_close(slot_list *list);

/* Adds a row that has no more fields than there are slots. Those that it lacks are empty. */
kf_status slots_add_row(reader *in, slot_list *list, const field_row *row, kf_error *error);

/* Calls slots_add_row at most once, or sets `ended`. */
typedef kf_status row_source(reader *in, bool *ended, kf_error *error);

/* Does the work of a file_format's `read`. */
kf_status slots_read(reader *in, slot_list *list, row_source *next, size_t most_rows,
                     kf_error *error);

#endif
