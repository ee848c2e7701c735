/* Tables, labelled lines and paragraphs on standard output. */
#ifndef KEEPFIT_TOOL_LAYOUT_H
#define KEEPFIT_TOOL_LAYOUT_H

#include "text.h"

/* Cells are added row after row:  grid table = {.columns = 3, .left_columns = 1}; */
typedef struct {
    size_t columns;
    size_t left_columns; /* the first so many are aligned to the left, and the rest to the right */
    char **cells;
    size_t count;
} grid;

void grid_add(grid *table, const char *format, ...) PRINTF_LIKE(2);

/* Prints the table, indented, and frees its cells. */
void grid_print(grid *table);

/* Prints `label`, and the text wrapped into a block that starts at the column `indent`. */
void print_hanging(const char *label, size_t indent, const char *text);

/* The same, at the indent that all summaries share. */
void print_field(const char *label, const char *format, ...) PRINTF_LIKE(2);

/* A line with a blank one above and below. */
void print_heading(const char *format, ...) PRINTF_LIKE(1);

void print_blank_line(void);

#endif
