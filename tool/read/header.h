/* The start of a delimited file: its dialect and the names of its columns. */
#ifndef KEEPFIT_TOOL_READ_HEADER_H
#define KEEPFIT_TOOL_READ_HEADER_H

#include "read/fields.h"
#include "read/format.h"

/* Takes a line such as sep=; if there is one, and refuses a title above the table. */
kf_status header_find_dialect(reader *in, dialect *how, kf_error *error);

/* Turns the file's first row into names, or makes up names for as many fields. */
kf_status header_take_names(reader *in, const dialect *how, const field_row *first,
                            field_row *names, kf_error *error);

/* Refuses a name that stands twice. */
kf_status header_refuse_repeats(const field_row *row, bool looks_like_data, kf_error *error);

/* Whether the cell reads as a number, with either decimal mark. */
bool looks_numeric(const char *cell);

#endif
