/* A DATA argument, read as the options say. Any error ends the program. */
#ifndef KEEPFIT_TOOL_DATA_H
#define KEEPFIT_TOOL_DATA_H

#include <jansson.h>

#include "options.h"
#include "read/reader.h"

typedef struct data {
    const char *name; /* for messages */
    reader *in;
    const kf_table *table; /* the rows read last */
    size_t rows;
    const char **missing, **not_missing, **kept;
    char *zones;
    struct data *next;
} data;

/* Enough to keep the threads busy, and few enough to stay in cache. */
enum { STREAM_ROWS = 8192 };

/* Files that are opened from now on keep this column as it is written. NULL changes nothing. */
void data_name_key(const char *column);

data *data_open(const arguments *args, const char *path);

/* Replaces `table` with the next rows, and returns false after the last. */
bool data_next(data *source, size_t most_rows);

/* The first data_next, where that takes long enough to be announced. */
void data_start(data *source, size_t most_rows);

/* Opens a file and reads all of it. A `path` of NULL gives NULL. */
data *data_load(const arguments *args, const char *path);

/* The same for rows that judge a new model of `learned`. Their times are converted to its zones. */
data *data_load_beside(const data *learned, const arguments *args, const char *path);

/* These two accept NULL. */
const kf_table *data_table(const data *source);
void data_close(data *source);

/* Tells what a report has left out of the rows read last, and the line of each outlier. */
void data_tell_omissions(const data *source, const json_t *report);

/* The open file that an error is about, or NULL, and the line if it names a row. */
const char *data_at_fault(const kf_error *error, size_t *line);

/* What the places in the file of this name are called: "line" or "row". */
const char *data_line_unit(const char *name);

/* --decimal and --date-order, as values of the settings that they stand for; NULL if not given. */
const char *decimal_option(const arguments *args);
const char *date_order_option(const arguments *args);

#endif
