/* Reads a file of any format in docs/files.md into tables. It finds where the cells are and
 * hands them over in UTF-8; what they mean is for the library to decide.
 *
 * In an error of the reader's own, `table` is NULL and `row` is the line of the file, from 0, or
 * -1. The message does not name the file. `remedy_name` is an option without its dashes, such as
 * "separator" or "no-header", and `remedy_value` is "" if it takes none. */
#ifndef KEEPFIT_TOOL_READER_H
#define KEEPFIT_TOOL_READER_H

#include <stdbool.h>

#include "keepfit.h"

typedef struct reader reader;

/* Zero is the default of each field. The reader borrows the text until it is closed. */
typedef struct {
    char separator;         /* 0: found from the first lines */
    const char *encoding;   /* a name that iconv knows; NULL: UTF-8 */
    bool no_header;         /* the columns are then called x0, x1 and so on */
    size_t skip;            /* lines to drop before the header */
    const char *sheet;      /* of a workbook; NULL: the first */
    const char *model_path; /* of the model that the table is for, or NULL */
    const char *zones;      /* from reader_zones of a table that is to be learned, or NULL */
    const char *key;        /* a column that stays text, since 1.10 and 1.1 differ there; or NULL */

    /* The columns that reader_cell will be asked for, or with `shows_all` any. */
    const char *const *shown;
    size_t shown_count;
    bool shows_all;

    /* Values of the settings of these names, for this file, whatever a model remembers. */
    const char *decimal, *date_order;
    const char *const *missing, *const *not_missing;
    size_t missing_count, not_missing_count;
} reader_options;

#define READER_ALL_ROWS SIZE_MAX

/* `path` may be "-". It is borrowed too. */
kf_status reader_open(const char *path, const reader_options *options, reader **opened,
                      kf_error *error);

/* The next rows, at most `most_rows` of them, and fewer if they are very wide. After the last row
 * `table` is NULL, but the first call always gives a table, which may have no rows. The table is
 * the reader's, and lasts until the next call. Every call must have the same `most_rows`. */
kf_status reader_next(reader *in, size_t most_rows, const kf_table **table, size_t *rows,
                      kf_error *error);

/* The time zones of the last table's columns, as JSON for the caller to free. NULL: no memory. */
char *reader_zones(const reader *in);

/* The table that reader_next gave last, to be compared with that of an error. */
const kf_table *reader_table(const reader *in);

/* The line, from 1, on which a row of that table starts. */
size_t reader_line(const reader *in, size_t row);

/* Finds a column as the library would: whatever its letter case and the spaces around it. */
bool reader_find(const reader *in, const char *name, size_t *column);

/* A cell of that table as it was written, less its quotes. It lasts until the next call of any
 * reader function. With READER_ALL_ROWS, a number may come back spelled another way. */
const char *reader_cell(reader *in, size_t row, size_t column);

/* Arrow's name for the type that the file gives a column, or "string" if it gives none. */
const char *reader_arrow_type(const reader *in, size_t column);

/* What reader_line counts: "line", or "row" in a file that has no lines. Accepts NULL. */
const char *reader_line_unit(const reader *in);

/* "label" for a LIBSVM file, whose format says which column is the target; else NULL. */
const char *reader_target(const reader *in);

/* Each call gives the next thing that the user should be told, or NULL. */
const char *reader_notice(reader *in);

/* The share of the file that has been read, or 0 for a pipe. */
double reader_progress(const reader *in);

/* Accepts NULL. */
void reader_close(reader *in);

#endif
