/* Asking a model about a cell, where the file alone leaves its meaning open. */
#ifndef KEEPFIT_TOOL_READ_KNOWN_H
#define KEEPFIT_TOOL_READ_KNOWN_H

#include <stdbool.h>

/* Whether the model has learned `text` as a category of `column`, or as a class if that is its
 * target. It loads the model, so it is for rare doubts. False after any failure. */
bool is_known_label(const char *model_path, const char *column, const char *text);

#endif
