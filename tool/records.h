/* Rows of results, streamed to --output or standard output: as CSV, as Parquet if the file's
 * name ends so, or with --json, as
 * {"KEY": [{"COLUMN": VALUE, ...}, ...]}. Name every column, then give the cells row after row. */
#ifndef KEEPFIT_TOOL_RECORDS_H
#define KEEPFIT_TOOL_RECORDS_H

#include "data.h"
#include "text.h"

typedef struct records records;

/* `path` may be NULL. A `key` of NULL means CSV or Parquet. */
records *records_open(const char *path, const char *key);

/* The types of columns, as Arrow names them. */
#define TEXTS "string"
#define NUMBERS "double"

void records_column(records *out, const char *type, const char *format, ...) PRINTF_LIKE(3);
void records_text(records *out, const char *text);
void records_number(records *out, double value);

/* Adds the columns of `source` that --keep names, and later their cells in one of its rows. */
void records_keep_columns(records *out, const arguments *args, const data *source);
void records_keep_cells(records *out, const data *source, size_t row);

/* Whether the rows go to a terminal, where a progress bar would be in their way. */
bool records_are_on_screen(const records *out);

/* Puts the file in its place, and frees `out`. */
void records_finish(records *out);

#endif
