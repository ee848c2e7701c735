#include "layout.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "fail.h"

enum { PAGE_WIDTH = 80, FIELD_INDENT = 15 };

void grid_add(grid *table, const char *format, ...) {
    va_list values;
    va_start(values, format);
    char *text = format_text_from(format, values);
    va_end(values);
    table->cells = need(realloc(table->cells, (table->count + 1) * sizeof *table->cells));
    table->cells[table->count++] = visible_text(text);
    free(text);
}

static size_t *column_widths(const grid *table) {
    size_t *widths = need(calloc(table->columns, sizeof *widths));
    for (size_t i = 0; i < table->count; i++) {
        size_t width = text_width(table->cells[i]);
        if (width > widths[i % table->columns])
            widths[i % table->columns] = width;
    }
    return widths;
}

static void print_row(const grid *table, char *const *cells, const size_t *widths) {
    size_t owed = 0; /* spaces are printed only before text, so that none ends a line */
    for (size_t column = 0; column < table->columns; column++) {
        size_t padding = widths[column] - text_width(cells[column]);
        bool left = column < table->left_columns;
        owed += 2 + (left ? 0 : padding);
        if (*cells[column]) {
            printf("%*s%s", (int)owed, "", cells[column]);
            owed = 0;
        }
        owed += left ? padding : 0;
    }
    putchar('\n');
}

void grid_print(grid *table) {
    size_t *widths = column_widths(table);
    for (size_t first = 0; first + table->columns <= table->count; first += table->columns)
        print_row(table, table->cells + first, widths);
    for (size_t i = 0; i < table->count; i++)
        free(table->cells[i]);
    free(table->cells);
    free(widths);
}

void print_hanging(const char *label, size_t indent, const char *text) {
    char *words = visible_text(text), *rest = words;
    size_t column = (size_t)printf("%s", label);
    bool full = column + 1 >= indent;
    for (char *word; *text && (word = strsep(&rest, " "));) {
        size_t width = text_width(word);
        if (full || (column > indent && column + 1 + width > PAGE_WIDTH)) {
            putchar('\n');
            column = 0;
            full = false;
        }
        size_t gap = column < indent ? indent - column : 1;
        printf("%*s%s", (int)gap, "", word);
        column += gap + width;
    }
    putchar('\n');
    free(words);
}

void print_field(const char *label, const char *format, ...) {
    va_list values;
    va_start(values, format);
    char *text = format_text_from(format, values), *indented = format_text("  %s", label);
    va_end(values);
    print_hanging(indented, FIELD_INDENT, text);
    free(indented);
    free(text);
}

void print_heading(const char *format, ...) {
    va_list values;
    va_start(values, format);
    print_line_from(stdout, "\n", format, values);
    va_end(values);
    print_blank_line();
}

void print_blank_line(void) {
    putchar('\n');
}
