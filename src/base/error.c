#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Text that was cut to fit must not end inside a UTF-8 sequence. */
static void drop_cut_character(char *text, size_t capacity) {
    size_t end = capacity - 1;
    while (end > 0 && ((unsigned char)text[end - 1] & 0xC0) == 0x80)
        end--;
    if (end > 0 && (unsigned char)text[end - 1] >= 0xC0)
        text[end - 1] = '\0';
}

static void copy_text(char *to, size_t capacity, const char *text) {
    if ((size_t)snprintf(to, capacity, "%s", text ? text : "") >= capacity)
        drop_cut_character(to, capacity);
}

void kf_error_start(kf_error *error, kf_status status, const char *format, ...) {
    if (!error)
        return;
    *error = (kf_error){.size = error->size, .status = status, .row = -1};
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    if ((size_t)length >= sizeof error->message)
        drop_cut_character(error->message, sizeof error->message);
}

void kf_error_place(kf_error *error, const kf_table *table, int64_t row, const char *column) {
    if (!error)
        return;
    error->table = table;
    error->row = row;
    copy_text(error->column, sizeof error->column, column);
}

void kf_error_remedy(kf_error *error, const char *remedy, const char *name, const char *value) {
    if (!error)
        return;
    copy_text(error->remedy, sizeof error->remedy, remedy);
    copy_text(error->remedy_name, sizeof error->remedy_name, name);
    copy_text(error->remedy_value, sizeof error->remedy_value, value);
}

void kf_error_copy(kf_error *to, const kf_error *from) {
    if (!to)
        return;
    size_t size = to->size;
    *to = *from;
    to->size = size;
}

void kf_read_struct(void *ours, size_t our_size, const void *theirs) {
    memset(ours, 0, our_size);
    if (!theirs)
        return;
    size_t their_size = *(const size_t *)theirs;
    memcpy(ours, theirs, their_size < our_size ? their_size : our_size);
}
