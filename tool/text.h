/* Text for people. Names and values come from users' files, so what is printed here shows its
 * control codes as escapes, and a terminal never acts on them. */
#ifndef KEEPFIT_TOOL_TEXT_H
#define KEEPFIT_TOOL_TEXT_H

#include <stdarg.h>
#include <stdio.h>

#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))

/* Prints one line, and its end. */
void print_line(FILE *to, const char *format, ...) PRINTF_LIKE(2);
void print_line_from(FILE *to, const char *prefix, const char *format, va_list values);

/* The caller frees the text that these give. */
char *format_text(const char *format, ...) PRINTF_LIKE(1);
char *format_text_from(const char *format, va_list values);
char *visible_text(const char *text);
char *shell_word(const char *text);

/* `text` came from format_text, and may move. */
void append_text(char **text, const char *format, ...) PRINTF_LIKE(2);

/* "." unless the sentence has its end already. */
const char *full_stop_for(const char *sentence);

/* The columns that visible text takes on a terminal. */
size_t text_width(const char *text);

#endif
