/* Cutting lines into rows of fields. This is the one place that uses libcsv. */
#ifndef KEEPFIT_TOOL_READ_FIELDS_H
#define KEEPFIT_TOOL_READ_FIELDS_H

#include "read/dialect.h"
#include "read/lines.h"

/* Starts as {0}. */
typedef struct {
    buffer text;   /* each field in normal form C, and a zero byte */
    size_t count;  /* 0 after the last row */
    size_t extent; /* the count, less the empty fields at the end */
    size_t line, last_line;
} field_row;

typedef struct field_reader field_reader;

/* NULL if there is no memory. It borrows both, and follows changes to `how` but for its separator.
 */
field_reader *fields_open(line_reader *lines, const dialect *how);

/* The next row that has any text. */
kf_status fields_next(field_reader *in, field_row *row, kf_error *error);

void fields_close(field_reader *in);

/* Appends `field` in normal form C, and a zero byte. False if there is no memory. */
bool add_composed(buffer *text, const char *field);

static inline const char *field_after(const char *field) {
    return field + strlen(field) + 1;
}

#endif
