/* How a delimited file is written, and turning its lines into the CSV that libcsv reads. */
#ifndef KEEPFIT_TOOL_READ_DIALECT_H
#define KEEPFIT_TOOL_READ_DIALECT_H

#include "read/buffer.h"

typedef struct {
    char separator;
    bool is_aligned;    /* any run of blanks is one separator */
    bool quotes_text;   /* quotes stand around text, even where it needs none, but not numbers */
    bool has_row_names; /* each row starts with a field that the header does not name */
    size_t width;       /* the fields of a row, or 0 while the header is being read */
} dialect;

/* Rewrites `*line` if the dialect calls for it, into `room`. With `in_quotes`, the line goes on
 * with a field that an earlier one opened. False if there is no memory. */
bool dialect_mend(const dialect *how, bool in_quotes, buffer *room, const char **line,
                  size_t *length);

#endif
