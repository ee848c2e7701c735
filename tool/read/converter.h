/* The process that reads and writes foreign formats for the tool, with Python's libraries.
 * python/keepfit/_convert/ is its other end, and KEEPFIT_PYTHON names the interpreter. */
#ifndef KEEPFIT_TOOL_READ_CONVERTER_H
#define KEEPFIT_TOOL_READ_CONVERTER_H

#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

#include "read/reader.h"
#include "read/refusal.h"

typedef struct {
    const char *name;    /* as the converter knows it */
    const char *without; /* what to say if there is no converter */
    bool is_typed;       /* it becomes columns, as typed.c reads them, and not CSV */
} foreign_format;

extern const foreign_format PARQUET_FOLDER, JSON_LINES, PARQUET_OUTPUT, ONNX_OUTPUT;

enum { SIGNATURE_BYTES = 16 };

/* The format that a file with these first bytes has, or NULL if it is none of the converter's. */
const foreign_format *foreign_format_of(const unsigned char *start, size_t size);

/* Starts as {0}. */
typedef struct {
    pid_t process;
    FILE *complaints; /* its standard error */
} converter;

typedef struct {
    const foreign_format *format;
    const reader_options *options;
    const char *path; /* of what is read, or NULL */
    size_t rows;      /* in each table of a typed format, or 0 for all */
} conversion;

/* Has the converter turn `file` into what comes out of `pipe_end`. */
kf_status converter_read(converter *child, const conversion *task, int file, int *pipe_end,
                         kf_error *error);

/* Has it turn the text that goes into `pipe_end` into `file`. */
kf_status converter_write(converter *child, const conversion *task, int file, int *pipe_end,
                          kf_error *error);

/* Waits for it, and refuses in its words if it failed. Only then is its output known to be whole.
 */
kf_status converter_finish(converter *child, kf_error *error);

/* Ends it if it still runs. */
void converter_close(converter *child);

#endif
