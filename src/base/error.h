/* Filling the caller's kf_error. Every function here accepts NULL for it. */
#ifndef KF_BASE_ERROR_H
#define KF_BASE_ERROR_H

#include "keepfit.h"
#include "system/system.h"

#define KF_PRINTF(format_index) \
    __attribute__((format(KF_PRINTF_STYLE, format_index, (format_index) + 1)))

/* Returns from the calling function if `call` fails. */
#define KF_TRY(call)                     \
    do {                                 \
        kf_status tried_status = (call); \
        if (tried_status != KF_OK)       \
            return tried_status;         \
    } while (0)

/* kf_fail(error, status, format, ...) starts a new error and has the value `status`. It is a macro
 * so that static analysis sees that a failure is never KF_OK. */
#define kf_fail(error, status, ...) (kf_error_start((error), (status), __VA_ARGS__), (status))

void kf_error_start(kf_error *error, kf_status status, const char *format, ...) KF_PRINTF(3);

static inline kf_status kf_fail_no_memory(kf_error *error) {
    return kf_fail(error, KF_NO_MEMORY, "out of memory");
}

/* Adds the place to an error that has been started. `row` may be -1 and `column` NULL. */
void kf_error_place(kf_error *error, const kf_table *table, int64_t row, const char *column);

/* Adds the way out: "<remedy>, set <name> to <value>". */
void kf_error_remedy(kf_error *error, const char *remedy, const char *name, const char *value);

/* Copies all but the size. */
void kf_error_copy(kf_error *to, const kf_error *from);

/* Copies the caller's struct, which starts with its size and may be NULL, over zeros. A program
 * built against an older header thus gets the defaults of newer fields. */
void kf_read_struct(void *ours, size_t our_size, const void *theirs);

#endif
