#include "read/refusal.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { MOST_SHOWN_BYTES = 60 };

void refusal_start(kf_error *error, size_t line, const char *format, ...) {
    *error = (kf_error){.size = error->size, .status = KF_BAD_DATA, .row = (int64_t)line - 1};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}

void refusal_remedy(kf_error *error, const char *remedy, const char *option, const char *value) {
    snprintf(error->remedy, sizeof error->remedy, "%s", remedy);
    snprintf(error->remedy_name, sizeof error->remedy_name, "%s", option);
    snprintf(error->remedy_value, sizeof error->remedy_value, "%s", value);
}

kf_status refuse_for_system(kf_error *error, const char *action) {
    int cause = errno;
    refusal_start(error, 0, "cannot %s: %s", action, strerror(cause));
    error->system_error = cause;
    return error->status = KF_IO_ERROR;
}

int shown_length(const char *text) {
    size_t length = strnlen(text, MOST_SHOWN_BYTES);
    while (length > 0 && (text[length] & 0xC0) == 0x80)
        length--;
    return (int)length;
}
