/* Finding the format of a file from its first lines. */
#ifndef KEEPFIT_TOOL_READ_SNIFF_H
#define KEEPFIT_TOOL_READ_SNIFF_H

#include <stdbool.h>
#include <stddef.h>

bool sniff_libsvm(const char *text);

/* The tab, semicolon, bar or comma that gives the most rows one width. */
char sniff_separator(const char *text);

/* The lines before the first row that is anywhere near as wide as the table; 0 if that is the
 * first row. */
size_t sniff_title_lines(const char *text, char separator);

#endif
