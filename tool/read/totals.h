/* Rows of totals and subtotals, which spreadsheets put among the data. */
#ifndef KEEPFIT_TOOL_READ_TOTALS_H
#define KEEPFIT_TOOL_READ_TOTALS_H

#include "read/slots.h"

/* Starts as {0}. */
typedef struct {
    unsigned asked, known; /* a bit for each word: whether it is a label of the model's */
    bool has_doubted, has_left_out;
} totals_seen;

/* Whether `row` is sure to be no data. It says so, and also if the row only looks like a total.
 * `before` is the row above it, with a count of 0 if there is none. */
bool is_row_of_totals(reader *in, const slot_list *columns, const field_row *before,
                      const field_row *row, bool is_last, totals_seen *seen);

#endif
