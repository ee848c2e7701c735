/* Showing what a command found: notices on standard error, and the result on standard output. */
#ifndef KEEPFIT_TOOL_RESULT_H
#define KEEPFIT_TOOL_RESULT_H

#include <jansson.h>

#include "options.h"
#include "text.h"

/* Reads --quiet. */
void result_start(const arguments *args);

/* Tells the user at once, unless it has been said, and keeps it for the result's "notices". */
void notice(const char *format, ...) PRINTF_LIKE(1);

/* For what must be said even so, in the place of the notices that --quiet drops. */
void tell_if_quiet(const char *format, ...) PRINTF_LIKE(1);

/* Parses a report of the library and frees the text. The caller releases it with json_decref. */
json_t *parse_report(char *text);

/* Passes each of a report's "notices" to `notice`. */
void tell_notices(const json_t *report);

typedef void summary_printer(const arguments *args, const json_t *report);

/* Tells the notices, writes the page of --report, and prints the JSON or else the summary.
 * `summary` may be NULL. It releases `report`. */
void show_result(const arguments *args, json_t *report, summary_printer *summary);

/* The same for a command whose real result is a file: --quiet drops the summary. */
void show_receipt(const arguments *args, json_t *report, summary_printer *summary);

void print_json(FILE *to, const json_t *value, bool on_screen);

/* Members of an object. One that is absent or null gives "", NaN and an empty list. */
const char *text_at(const json_t *object, const char *key);
double number_at(const json_t *object, const char *key);
size_t length_at(const json_t *object, const char *key);

#endif
