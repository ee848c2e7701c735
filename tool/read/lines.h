/* The lines of a source, however they end, checked to be text. */
#ifndef KEEPFIT_TOOL_READ_LINES_H
#define KEEPFIT_TOOL_READ_LINES_H

#include "read/source.h"

typedef struct {
    source *source;
    buffer text; /* followed by a zero byte */
    size_t next; /* where the unread text starts */
    bool ended;  /* nothing is left in the source */

    /* The line that was read last, without its end, or NULL after the last. */
    char *line;
    size_t length, number;
    bool is_ascii;
} line_reader;

/* Refuses files that are known not to be text. Close the reader even if this fails. */
kf_status lines_open(line_reader *in, const char *path, const reader_options *options,
                     kf_error *error);
kf_status lines_next(line_reader *in, kf_error *error);

/* The unread text: a few dozen lines, the last perhaps in part, unless `ended`. */
kf_status lines_peek(line_reader *in, const char **text, kf_error *error);
void lines_close(line_reader *in);

#endif
