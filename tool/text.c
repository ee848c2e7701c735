#include "text.h"

#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "fail.h"
#include "progress.h"

char *format_text_from(const char *format, va_list values) {
    char *text;
    return need(vasprintf(&text, format, values) < 0 ? NULL : text);
}

char *format_text(const char *format, ...) {
    va_list values;
    va_start(values, format);
    char *text = format_text_from(format, values);
    va_end(values);
    return text;
}

void append_text(char **text, const char *format, ...) {
    va_list values;
    va_start(values, format);
    char *head = *text, *tail = format_text_from(format, values);
    va_end(values);
    *text = format_text("%s%s", head, tail);
    free(head);
    free(tail);
}

/* Returns the length of the first character. A byte that is not UTF-8 has the code -1. */
static size_t next_character(const char *text, int32_t *code) {
    utf8proc_ssize_t length = utf8proc_iterate((const utf8proc_uint8_t *)text, -1, code);
    return length > 0 ? (size_t)length : 1;
}

/* Control codes, Unicode's line breaks, and the marks that reorder the rest of a line. */
static bool steers_terminal(int32_t code) {
    return code < 0x20 || (code >= 0x7F && code <= 0x9F) || (code >= 0x2028 && code <= 0x202E) ||
           (code >= 0x2066 && code <= 0x2069);
}

char *visible_text(const char *text) {
    char *visible = need(calloc(strlen(text) + 1, sizeof "\\x00")), *end = visible;
    for (size_t length; *text; text += length) {
        int32_t code;
        length = next_character(text, &code);
        if (!steers_terminal(code))
            end = (char *)memcpy(end, text, length) + length;
        else if (length == 1)
            end += sprintf(end, "\\x%02x", (unsigned char)*text);
        else
            end += sprintf(end, "\\u%04x", (unsigned)code);
    }
    return visible;
}

size_t text_width(const char *text) {
    size_t width = 0;
    while (*text) {
        int32_t code;
        text += next_character(text, &code);
        width += (size_t)utf8proc_charwidth(code);
    }
    return width;
}

char *shell_word(const char *text) {
    static const char PLAIN[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";
    if (*text && !text[strspn(text, PLAIN)])
        return format_text("%s", text);
    char *word = format_text("'");
    for (const char *quote; (quote = strchr(text, '\'')); text = quote + 1)
        append_text(&word, "%.*s'\\''", (int)(quote - text), text);
    append_text(&word, "%s'", text);
    return word;
}

const char *full_stop_for(const char *sentence) {
    return *sentence && strchr(".?", sentence[strlen(sentence) - 1]) ? "" : ".";
}

void print_line_from(FILE *to, const char *prefix, const char *format, va_list values) {
    char *text = format_text_from(format, values);
    char *visible = visible_text(text);
    progress_clear();
    fprintf(to, "%s%s\n", prefix, visible);
    free(visible);
    free(text);
}

void print_line(FILE *to, const char *format, ...) {
    va_list values;
    va_start(values, format);
    print_line_from(to, "", format, values);
    va_end(values);
}
