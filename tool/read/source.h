/* The bytes of a file or a pipe, unzipped and converted to UTF-8. */
#ifndef KEEPFIT_TOOL_READ_SOURCE_H
#define KEEPFIT_TOOL_READ_SOURCE_H

#include "read/buffer.h"
#include "read/refusal.h"

typedef struct source source;

/* `encoding` may be NULL. Close the source even if this fails. */
kf_status source_open(const char *path, const char *encoding, source **opened, kf_error *error);

/* Appends the next bytes to `text`, and leaves room for one more. It appends none only at the end.
 */
kf_status source_read(source *in, buffer *text, kf_error *error);

/* The share of the file that has been read, or 0 for a pipe. */
double source_progress(const source *in);
void source_close(source *in);

#endif
