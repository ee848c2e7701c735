/* The cells of one column, on their way into a table.
 *
 * They are kept as text. In a large table, a column of plain numbers is packed into doubles as it
 * grows, which more than halves its memory. Only what the library could read in no other way is
 * packed, so the result does not depend on it. That leaves out 3.10, which as a label need not be
 * 3.1, unless the column has many values and writes all with as many decimals. */
#ifndef KEEPFIT_TOOL_READ_CELLS_H
#define KEEPFIT_TOOL_READ_CELLS_H

#include "keepfit.h"
#include "read/buffer.h"

/* Starts as {0}. A function that gives false has run out of memory. */
typedef struct {
    buffer numbers;  /* the first cells, as doubles */
    buffer text;     /* the rest, each followed by a zero byte */
    buffer pointers; /* to each of those, once the column is complete */
    bool stays_text;
    bool is_measurement; /* fractions are padded with zeros, to `decimals` */
    int decimals;
    bool shows_point; /* a number such as 1.5, whose point cannot be a thousands mark */
} cell_list;

/* Packs the text if all of it is plain numbers, and else turns packed ones back into text. */
bool cells_pack(cell_list *cells, bool points_are_decimal);

/* Completes the list, and fills in the type and values of a column that borrows it. */
bool cells_finish(cell_list *cells, bool points_are_decimal, kf_column *column);

typedef struct {
    char text[32];
} spelled_number;

/* Text that reads back as `number`; empty for NaN. */
spelled_number cells_spell(double number);

/* Keeps the memory. */
void cells_clear(cell_list *cells);
void cells_free(cell_list *cells);

#endif
