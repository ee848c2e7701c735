/* One cell of any type of column, and what it means as a number, a date, a time or a label. A
 * cell's meaning depends on the spelling alone, never on the other cells. */
#ifndef KF_CELLS_CELL_H
#define KF_CELLS_CELL_H

#include <math.h>

#include "base/job.h"
#include "cells/dates.h"
#include "cells/spelling.h"

typedef enum {
    KF_COLUMN_EMPTY, /* it has had no value yet, and has no feature until an update brings some */
    KF_COLUMN_NUMBER,
    KF_COLUMN_CATEGORY,
    KF_COLUMN_DATE,  /* the KF_DATE_FEATURES of dates.h, in a run */
    KF_COLUMN_TIME,  /* of day, as hours since midnight */
    KF_COLUMN_TEXT,  /* it has only the scores of its words */
    KF_COLUMN_ENTITY /* it has only inputs from the past of whom it names */
} kf_column_kind;

/* Whether all its features are derived. */
static inline bool kf_is_indirect(kf_column_kind kind) {
    return kind >= KF_COLUMN_TEXT;
}

/* A usual missing word, such as NA, is never a number or a date. It may yet be a label. */
typedef enum {
    KF_NO_LABEL,
    KF_LABEL_IF_KNOWN,   /* where the model has learned it as one */
    KF_LABEL_AMONG_TEXT, /* in quotes: it is also learned, unless the other labels are numbers */
    KF_LABEL_KEPT        /* at the user's wish */
} kf_word_status;

typedef struct {
    kf_type type; /* KF_FLOAT64, KF_FLOAT32, KF_INT64, KF_TIME or KF_TEXT */
    bool missing;
    kf_word_status word; /* of a missing cell */
    double number;       /* all but KF_TEXT */
    int64_t integer;     /* KF_INT64, which a double may not hold */
    kf_span text;        /* KF_TEXT, trimmed */
    const char *written; /* the same as it came, or NULL */
} kf_entry;

kf_entry kf_entry_at(const kf_column *column, size_t row, const kf_spelling *spelling);
kf_entry kf_entry_of_number(double number, kf_type type, const kf_spelling *spelling);
kf_entry kf_entry_of_text(const char *text, const kf_spelling *spelling);

/* How a number is meant that comes alone, without a typed column: a date is seconds since 1970,
 * unless it spells a day as 20240227 does. */
static inline kf_type kf_type_of_cell(kf_column_kind kind, double number) {
    bool is_compact = kind == KF_COLUMN_DATE && kf_read_compact_date(number) > -KF_FURTHEST_DATE;
    return (kind == KF_COLUMN_DATE || kind == KF_COLUMN_TIME) && !is_compact ? KF_TIME : KF_FLOAT64;
}

/* Cell j of a row that is given as for kf_predict_row. */
static inline kf_entry kf_entry_in_row(const double *numbers, const char *const *texts,
                                       size_t cells, size_t j, kf_column_kind kind,
                                       const kf_spelling *spelling) {
    double number = numbers && j < cells ? numbers[j] : NAN;
    return texts && j < cells && texts[j]
               ? kf_entry_of_text(texts[j], spelling)
               : kf_entry_of_number(number, kf_type_of_cell(kind, number), spelling);
}

/* For a loop over the cells of a column: it polls now and then. */
static inline kf_status kf_poll_at_row(kf_job *job, size_t row) {
    return (row + 1) % 16384 ? KF_OK : kf_poll(job);
}

/* Why a cell cannot be read. */
typedef enum {
    KF_READABLE,
    KF_NOT_A_NUMBER,
    KF_INFINITE,
    KF_OTHER_DECIMAL,
    KF_AMBIGUOUS_NUMBER,
    KF_NOT_A_DATE,
    KF_NUMBER_FOR_DATE,
    KF_OTHER_DATE_ORDER,
    KF_AMBIGUOUS_DATE,
    KF_NOT_A_TIME
} kf_flaw;

/* These give NaN for a missing cell. True and false are the numbers 1 and 0. */
kf_flaw kf_entry_number(const kf_entry *cell, const kf_spelling *spelling, double *number);

/* A number, a date's seconds since 1970, or a time's hours since midnight. */
kf_flaw kf_entry_quantity(const kf_entry *cell, kf_column_kind kind, const kf_spelling *spelling,
                          double *value);

typedef struct {
    char text[40];
} kf_label_room;

/* The cell as a category or a class, or a span of length 0 if it is missing. A number has one label
 * however it is written or held. The label may lie in `room`. */
kf_span kf_entry_label(const kf_entry *cell, const kf_spelling *spelling, kf_label_room *room);

/* The same, but 3.10 keeps its last zero, by which it may differ from another label. */
kf_span kf_entry_written_label(const kf_entry *cell, const kf_spelling *spelling,
                               kf_label_room *room);

kf_excerpt kf_entry_excerpt(const kf_entry *cell);

/* Starts a KF_BAD_DATA error that quotes the cell, ends in `note` and gives the remedy, but not yet
 * the place. */
void kf_explain_flaw(kf_flaw flaw, const kf_entry *cell, const kf_spelling *spelling,
                     const char *note, kf_error *error);

#endif
