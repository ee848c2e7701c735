#include "cells/spelling.h"

#include <math.h>

#include "cells/numeral.h"

static double value_under_either_mark(kf_span word) {
    kf_numeral number = kf_read_numeral(word, '.');
    if (!number.valid)
        number = kf_read_numeral(word, ',');
    return number.valid ? number.value : NAN;
}

void kf_spelling_add_missing(kf_spelling *spelling, const char *const *words, size_t count,
                             kf_arena *arena) {
    if (count == 0)
        return;
    double *numbers = KF_NEW(arena, double, spelling->missing.count + count);
    if (!numbers)
        return;
    for (size_t i = 0; i < count; i++)
        kf_dictionary_add(&spelling->missing, kf_trim(words[i]), KF_MATCH_EXACT, arena);
    for (size_t i = 0; i < spelling->missing.count; i++)
        numbers[i] = value_under_either_mark(kf_span_of(spelling->missing.text[i]));
    spelling->missing_numbers = numbers;
}

void kf_spelling_keep(kf_spelling *spelling, const char *word, kf_arena *arena) {
    kf_span trimmed = kf_trim(word);
    if (kf_missing_word(trimmed.start, trimmed.length))
        kf_dictionary_add(&spelling->kept, trimmed, KF_MATCH_EXACT, arena);
}

void kf_spelling_overlay(kf_spelling *spelling, const kf_spelling *other, kf_arena *arena) {
    if (other->decimal != KF_DECIMAL_AUTO) {
        spelling->decimal = other->decimal;
        spelling->thousands = other->thousands;
    }
    if (other->date_order != KF_DATES_AUTO)
        spelling->date_order = other->date_order;
    spelling->format_1_labels |= other->format_1_labels;
    kf_dictionary_add_all(&spelling->kept, &other->kept, NULL, arena);
    kf_spelling_add_missing(spelling, other->missing.text, other->missing.count, arena);
}

void kf_spelling_apply(kf_spelling *spelling, const kf_settings *settings, kf_arena *arena) {
    kf_spelling set = {
        .decimal = settings->decimal, .thousands = true, .date_order = settings->date_order};
    kf_spelling_overlay(spelling, &set, arena);
    kf_spelling_add_missing(spelling, settings->missing.items, settings->missing.count, arena);
    for (size_t i = 0; i < settings->not_missing.count; i++)
        kf_spelling_keep(spelling, settings->not_missing.items[i], arena);
}

/* Letter case counts, since Na is sodium and Nat a name. "None" is too often a real category. */
const char kf_usual_missing_words[KF_USUAL_MISSING_WORDS][5] = {
    "?",    "NA",   "na",   "N/A",  "n/a",  "N/a",  "NaN", "nan", "NAN",
    "-nan", "null", "NULL", "Null", "#N/A", "<NA>", "NaT", "\\N"};

int kf_missing_word(const char *text, size_t length) {
    char padded[sizeof *kf_usual_missing_words] = {0};
    if (length >= sizeof padded)
        return false;
    memcpy(padded, text, length);
    for (size_t i = 0; i < KF_USUAL_MISSING_WORDS; i++)
        if (memcmp(padded, kf_usual_missing_words[i], sizeof padded) == 0)
            return true;
    return false;
}

bool kf_is_named_missing(const kf_spelling *spelling, kf_span word) {
    return spelling->missing.count > 0 &&
           kf_dictionary_find(&spelling->missing, word, KF_MATCH_LABEL) != KF_NOT_FOUND;
}

bool kf_is_missing_number(const kf_spelling *spelling, double number, bool is_float) {
    for (size_t i = 0; i < spelling->missing.count; i++) {
        double missing = spelling->missing_numbers[i];
        if (number == missing ||
            (number == (double)(float)missing && (is_float || missing != floor(missing))))
            return true;
    }
    return isnan(number);
}
