/* Ending the program with one message and a status. Unfinished output is removed on the way. */
#ifndef KEEPFIT_TOOL_FAIL_H
#define KEEPFIT_TOOL_FAIL_H

#include "command.h"
#include "keepfit.h"
#include "text.h"

enum { EXIT_BAD_DATA = 1, EXIT_BAD_USAGE = 2, EXIT_REFUSED = 3, EXIT_ALERT = 4 };

/* The error that every call of the library fills:  check(kf_model_load(path, &model, &failure)); */
extern kf_error failure;

/* Messages give their remedies in the options of this command. */
void fail_in_terms_of(const command *running);

_Noreturn void die(const char *format, ...) PRINTF_LIKE(1);
_Noreturn void die_usage(const char *format, ...) PRINTF_LIKE(1);

/* Tells of `failure`. `file` may be NULL, and `line` 0. */
_Noreturn void die_of_failure(const char *file, size_t line);

/* Returns only for KF_OK. An error in a table is traced to its file and line. */
void check(kf_status status);

/* Returns what an allocation gave, unless that is NULL. */
void *need(void *allocated) __attribute__((returns_nonnull));

#endif
