/* How a table writes its numbers, dates and missing values. */
#ifndef KF_CELLS_SPELLING_H
#define KF_CELLS_SPELLING_H

#include "cells/dictionary.h"
#include "settings/settings.h"

/* Starts as {0}, and grows in one arena. */
typedef struct {
    int decimal;    /* KF_DECIMAL_AUTO reads as a point */
    bool thousands; /* a lone mark before three digits is known to group them */
    int date_order;
    bool literal;            /* NA and its like are ordinary words */
    int quotes_text;         /* they are missing where bare, and may be labels where in quotes */
    bool format_1_labels;    /* as that format learned them: 3.10 is 3.1, and quotes do not count */
    kf_dictionary kept;      /* usual missing words that are labels here */
    kf_dictionary missing;   /* words beyond the usual ones */
    double *missing_numbers; /* the value of each of those, or NaN */
} kf_spelling;

/* Besides the empty cell. */
enum { KF_USUAL_MISSING_WORDS = 17 };
extern const char kf_usual_missing_words[KF_USUAL_MISSING_WORDS][5];

static inline char kf_decimal_mark(const kf_spelling *spelling) {
    return spelling->decimal == KF_DECIMAL_COMMA ? ',' : '.';
}

void kf_spelling_add_missing(kf_spelling *spelling, const char *const *words, size_t count,
                             kf_arena *arena);

/* A word that is none of the usual missing ones needs no keeping, and is passed over. */
void kf_spelling_keep(kf_spelling *spelling, const char *word, kf_arena *arena);

/* Adds the missing and kept words of `other`, and takes over what it has settled. */
void kf_spelling_overlay(kf_spelling *spelling, const kf_spelling *other, kf_arena *arena);

/* The same, for what the user has set. */
void kf_spelling_apply(kf_spelling *spelling, const kf_settings *settings, kf_arena *arena);

/* Whether it is among the words that the user has named as missing. */
bool kf_is_named_missing(const kf_spelling *spelling, kf_span word);

/* -999.9 still matches once it has been through a float. A whole number that a float rounds does
 * so only with `is_float`. */
bool kf_is_missing_number(const kf_spelling *spelling, double number, bool is_float);

#endif
