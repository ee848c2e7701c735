/* The caller's table, from the inside: finding columns, and views of some of its rows. */
#ifndef KF_TABLE_TABLE_H
#define KF_TABLE_TABLE_H

#include "base/arena.h"
#include "cells/dates.h"
#include "cells/spelling.h"

size_t kf_table_rows(const kf_table *table);
size_t kf_table_columns(const kf_table *table);

/* Its stride is resolved: never 0. */
const kf_column *kf_table_column(const kf_table *table, size_t index);

/* The column of exactly this name, or else the one that differs from it only in letter case and
 * spaces, or else NULL. */
const kf_column *kf_table_find(const kf_table *table, const char *name);

/* The same, but without such a column it fails and suggests some. `role` is "the target", say. */
kf_status kf_table_require(const kf_table *table, const char *name, const char *role,
                           kf_error *error, const kf_column **column);

/* Starts that error. */
void kf_table_explain_absence(const kf_table *table, const char *name, const char *role,
                              kf_error *error);

/* What kf_table_set has said of it. */
const kf_spelling *kf_table_spelling(const kf_table *table);
bool kf_table_is_sparse(const kf_table *table);

/* A table of the `chosen` rows (NULL: the first `count`), without the column `dropped` (or NULL).
 * It lives in `arena` and borrows from `table`. Errors in it name the caller's own table and row.
 * Chosen rows are copied, unless they are consecutive. */
kf_status kf_table_view(const kf_table *table, const uint32_t *chosen, size_t count,
                        const kf_column *dropped, kf_arena *arena, kf_error *error,
                        const kf_table **view);

/* kf_error_place, for a table that may be a view. */
void kf_table_blame(const kf_table *table, int64_t row, const char *column, kf_error *error);

/* Group g is rows[start[g]] up to rows[start[g + 1]], in the table's order. */
typedef struct {
    size_t count;
    const char *const *label;
    const size_t *start;
    const uint32_t *rows;
} kf_groups;

/* Groups the rows by their value in `column`, in natural order: numbers by size, dates by time, and
 * "week 2" before "week 10". With a `period` the values are dates, and those of one period are a
 * group. A missing value is an error. */
kf_status kf_table_group(const kf_table *table, const kf_column *column, kf_period period,
                         const kf_settings *settings, kf_arena *arena, kf_error *error,
                         kf_groups *groups);

#endif
