/* What the reader asks of a file format, and what it offers in return. */
#ifndef KEEPFIT_TOOL_READ_FORMAT_H
#define KEEPFIT_TOOL_READ_FORMAT_H

#include "read/cells.h"
#include "read/lines.h"
#include "read/reader.h"

/* A chunk ends early once it has this many cells or bytes. */
enum { CHUNK_CELLS = 2000000, CHUNK_BYTES = 32 * MEGABYTE };

typedef struct {
    kf_status (*open)(reader *in, kf_error *error);

    /* Reads rows with reader_add_row, then describes them with reader_add_column. */
    kf_status (*read)(reader *in, size_t most_rows, kf_error *error);
    void (*close)(void *state);
    const char *target; /* the column that the format itself makes the target, or NULL */
    bool is_sparse;

    /* These two are NULL unless the format has types of its own. */
    const char *(*arrow_type)(const void *state, size_t column);
    const char *(*cell)(const void *state, size_t row, size_t column);
} file_format;

extern const file_format DELIMITED_FORMAT, LIBSVM_FORMAT, ARFF_FORMAT, TYPED_FORMAT;

struct reader {
    const char *path;
    reader_options options;
    line_reader lines;
    const file_format *format;
    void *state;        /* the format's */
    bool writes_points; /* in any file of the format, numbers have decimal points */
    bool hides_points;  /* these did, in cells that are handed over as numbers */
    bool quotes_text;   /* a missing word has kept its quotes, if it had any */

    kf_table *table;
    bool has_started;
    size_t rows;
    buffer columns;    /* kf_column */
    buffer line_marks; /* for each row that is not on the line after the one before */
    buffer notices;    /* each followed by a zero byte */
    size_t notices_given;
    spelled_number cell;
    double progress; /* if the source cannot tell it */
};

/* These give false if there is no memory. The column's name and values are borrowed. */
bool reader_add_row(reader *in, size_t line);
bool reader_add_column(reader *in, const kf_column *column);

void reader_say(reader *in, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
