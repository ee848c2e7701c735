/* Which file a path names, and the checks that keep an output from destroying an input. */
#ifndef KEEPFIT_TOOL_PATHS_H
#define KEEPFIT_TOOL_PATHS_H

#include "options.h"

/* Ends the program if an output is also an input or another output, or cannot be written. */
void check_paths(const arguments *args);

/* Whether both lead to one regular file, by whatever links. "-" is standard input. */
bool same_file(const char *a, const char *b);

/* "-", or another name for it, such as /dev/stdout. */
bool is_standard_output(const char *path);

/* Something that exists and must not be renamed over: a pipe, a device or a folder. */
bool is_special_file(const char *path);

/* The absolute path, with links followed, of a file that need not exist. The caller frees it.
 * It is NULL, with errno set, if the folder cannot be reached. */
char *full_path(const char *path);

#endif
