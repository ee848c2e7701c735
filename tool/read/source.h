/* The bytes of a file or a pipe, unzipped and converted to UTF-8. Those of a foreign format
 * are what the converter makes of it. */
#ifndef KEEPFIT_TOOL_READ_SOURCE_H
#define KEEPFIT_TOOL_READ_SOURCE_H

#include "read/buffer.h"
#include "read/reader.h"
#include "read/refusal.h"

typedef struct source source;

/* Close the source even if this fails. */
kf_status source_open(const char *path, const reader_options *options, source **opened,
                      kf_error *error);

/* Appends the next bytes to `text`, and leaves room for one more. It appends none only at the end.
 */
kf_status source_read(source *in, buffer *text, kf_error *error);

bool source_is_converted(const source *in);

/* A typed source gives nothing until it is told the `rows` of each table, or 0 for all. */
bool source_is_typed(const source *in);
kf_status source_convert(source *in, const char *path, const reader_options *options, size_t rows,
                         kf_error *error);

/* The bytes of the file that have been read. */
size_t source_size(const source *in);

/* The share of the file that has been read, or 0 for a pipe. */
double source_progress(const source *in);
void source_close(source *in);

#endif
