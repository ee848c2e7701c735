/* What a table may hold. docs/files.md states these. */
#ifndef KF_TABLE_BOUNDS_H
#define KF_TABLE_BOUNDS_H

enum {
    KF_MOST_ROWS = 2000000000,
    KF_MOST_COLUMNS = 100000,
    KF_MOST_CATEGORIES = 1000000, /* in one column */
    KF_MOST_CLASSES = 2000,
    KF_LONGEST_TEXT = 1 << 20 /* bytes in a cell whose words are learned */
};

#endif
