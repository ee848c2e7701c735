/* Finding the format of a file from its first lines. */
#ifndef KEEPFIT_TOOL_READ_SNIFF_H
#define KEEPFIT_TOOL_READ_SNIFF_H

#include "read/dialect.h"

bool sniff_libsvm(const char *text);
bool sniff_arff(const char *text);

/* With a `separator` of 0 it finds the tab, semicolon, bar, comma or space that gives the most rows
 * one width. */
dialect sniff_dialect(const char *text, char separator, bool has_header);

/* The lines before the first row that is anywhere near as wide as the table; 0 if that is the
 * first row. */
size_t sniff_title_lines(const char *text, const dialect *how);

#endif
