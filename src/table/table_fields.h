/* The inside of a table, for the files that build one. */
#ifndef KF_TABLE_TABLE_FIELDS_H
#define KF_TABLE_TABLE_FIELDS_H

#include "table/table.h"

struct kf_table {
    kf_arena arena;
    size_t rows;
    kf_dictionary names; /* of the columns, in order */
    kf_column *column;
    size_t capacity;
    kf_spelling spelling;
    int sparse; /* a column that it lacks holds zeros */

    /* A view: its row i is row `origin_row[i]` of the caller's table. */
    const kf_table *origin;
    const uint32_t *origin_row;
};

size_t kf_type_size(kf_type type);

/* Adds a column that is known to be sound. Check the table's arena afterwards. */
void kf_table_append(kf_table *table, kf_column column);

#endif
