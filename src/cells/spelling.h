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

/* Adds the missing words of `other`, and takes over what it has settled. */
void kf_spelling_overlay(kf_spelling *spelling, const kf_spelling *other, kf_arena *arena);

/* The same, for what the user has set. */
void kf_spelling_apply(kf_spelling *spelling, const kf_settings *settings, kf_arena *arena);

bool kf_is_missing_word(const kf_spelling *spelling, kf_span word);

/* With `is_float`, the number has been through a float, and -999.9 must still match. */
bool kf_is_missing_number(const kf_spelling *spelling, double number, bool is_float);

#endif
