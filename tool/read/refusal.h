/* What the reader will not take, and how it says so. docs/files.md states the limits. */
#ifndef KEEPFIT_TOOL_READ_REFUSAL_H
#define KEEPFIT_TOOL_READ_REFUSAL_H

#include "keepfit.h"

enum {
    MEGABYTE = 1 << 20,
    MOST_COLUMNS = 100000,
    MOST_FIELD_BYTES = MEGABYTE,
    MOST_ROW_BYTES = 16 * MEGABYTE,
    MOST_EXPANSION = 200, /* of gzip data, once it has given ... */
    EXPANSION_GRACE_BYTES = 16 * MEGABYTE,
    TABLE_GRACE_BYTES = 64 * MEGABYTE, /* the same, of the cells of a table that is held whole */
    MOST_LIBSVM_CELLS = 500000000      /* in one table, zeros included */
};

/* Returns from the calling function if `call` fails. */
#define READ_TRY(call)                   \
    do {                                 \
        kf_status tried_status = (call); \
        if (tried_status != KF_OK)       \
            return tried_status;         \
    } while (0)

/* refuse(error, line, format, ...) is KF_BAD_DATA. `line` counts from 1, and 0 is none. */
#define refuse(error, line, ...) (refusal_start((error), (line), __VA_ARGS__), KF_BAD_DATA)

void refusal_start(kf_error *error, size_t line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void refusal_remedy(kf_error *error, const char *remedy, const char *option, const char *value);

/* KF_IO_ERROR, for the errno of a failure to do `action`, such as "read the file". */
kf_status refuse_for_system(kf_error *error, const char *action);

static inline kf_status refuse_for_memory(kf_error *error) {
    refusal_start(error, 0, "out of memory");
    return error->status = KF_NO_MEMORY;
}

/* How many bytes of `text` to show in a message: a few dozen, and whole characters. */
int shown_length(const char *text);

#endif
