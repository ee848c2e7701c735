/* What the cells of a column look like, before anything is decided about it. */
#ifndef KF_SCHEMA_SURVEY_H
#define KF_SCHEMA_SURVEY_H

#include "base/job.h"
#include "cells/cell.h"

/* Counts of cells. One cell may count under several heads: 18.01.05 is a date and a time. */
typedef struct {
    size_t present; /* for a numeric type, only whether there is any */
    size_t numbers, truths, dates, times;

    /* Among the numbers: those that show the decimal mark, as 1.5 and 1.234,5 do, those that do
     * not, as 1.234 and 1,234, and the whole ones but 0. */
    size_t points, commas, unclear_points, unclear_commas, wholes;
    size_t grouped; /* those of the first kind in which the other mark sets off thousands */

    /* Those of digits alone, how many of them are like 007, and the range of their lengths. */
    size_t digit_runs, padded, fewest_digits, most_digits;
} kf_survey;

kf_status kf_survey_column(const kf_column *column, size_t rows, const kf_spelling *spelling,
                           kf_job *job, kf_survey *survey);

/* Whether the cells are codes such as 00417. Months, days and hours have too few digits. */
bool kf_are_padded_codes(const kf_survey *survey);

/* The row of the first date that shows its order, as 25/01/2024 does, or KF_NOT_FOUND. */
size_t kf_find_telling_date(const kf_column *column, size_t rows, const kf_spelling *spelling);

/* The order that it shows, or KF_DATES_AUTO. */
int kf_find_date_order(const kf_column *column, size_t rows, const kf_spelling *spelling);

enum { KF_MOST_SPELLINGS = 2048 };

typedef struct {
    kf_dictionary labels;    /* in order of appearance */
    kf_dictionary spellings; /* up to KF_MOST_SPELLINGS cells that are not written as their label */
    size_t present;
    kf_excerpt respelled; /* a cell that is alike its label but not equal, or "" */
    kf_excerpt twin;      /* a label that is kept apart from one very like it, or "" */
} kf_label_counts;

/* Collects the distinct labels, and stops once it has more than `most`. */
kf_status kf_count_labels(const kf_column *column, size_t rows, const kf_spelling *spelling,
                          size_t most, kf_arena *arena, kf_job *job, kf_label_counts *counts);

#endif
