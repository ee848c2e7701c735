/* How a numeral is read. numeral.c and every exported C file compile these very lines. */
#ifndef KF_CELLS_NUMERAL_SCANNER_H
#define KF_CELLS_NUMERAL_SCANNER_H

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "cells/numeral.h"

enum {
    MOST_DIGITS = 400, /* enough for any double that is written without an exponent */
    EXACT_DIGITS = 19, /* these fit in 64 bits */
    EXACT_POWERS = 22, /* 1e22 is the last power of ten that a double holds exactly */
    HUGE_EXPONENT = 100000
};

/* The number is `digits` times ten to the `exponent`. */
typedef struct {
    const char *at, *end;
    char *digits;
    size_t count, places; /* of digits: all, and those after the decimal mark */
    uint64_t mantissa;    /* the digits, while there are at most EXACT_DIGITS */
    int exponent;
} scanner;

static inline bool take_char(scanner *in, char c) {
    bool found = in->at < in->end && *in->at == c;
    in->at += found;
    return found;
}

static inline bool take_text(scanner *in, const char *text) {
    size_t length = strlen(text);
    bool found = (size_t)(in->end - in->at) >= length && memcmp(in->at, text, length) == 0;
    in->at += found ? length : 0;
    return found;
}

static inline bool take_space(scanner *in) {
    return take_char(in, ' ') || take_text(in, "\u00A0") || take_text(in, "\u202F");
}

static inline bool take_currency(scanner *in) {
    return take_char(in, '$') || take_text(in, "€") || take_text(in, "£") || take_text(in, "¥") ||
           take_text(in, "₹");
}

/* Whether it took a minus. */
static inline bool take_sign(scanner *in) {
    return !take_char(in, '+') && (take_char(in, '-') || take_text(in, "\u2212"));
}

static inline bool at_digit(const scanner *in) {
    return in->at < in->end && kf_is_digit(*in->at);
}

/* Works on locals, which stay in registers: a store to `digits` could alias `*in`. */
static inline size_t take_digits(scanner *in) {
    const char *at = in->at;
    char *out = in->digits + in->count;
    size_t left = (size_t)(in->end - at), room = MOST_DIGITS - in->count, taken = 0;
    uint64_t mantissa = in->mantissa;
    for (size_t most = left < room ? left : room; taken < most && kf_is_digit(at[taken]); taken++) {
        mantissa = 10 * mantissa + (uint64_t)(at[taken] - '0');
        out[taken] = at[taken];
    }
    in->at += taken;
    in->count += taken;
    in->mantissa = mantissa;
    return taken;
}

/* Takes the groups of 1,234,567 or, as in India, of 12,34,567. Returns how many there were. */
static inline size_t take_groups(scanner *in, char mark, kf_numeral *number) {
    size_t groups = 0, last_length = 3;
    for (;; groups++) {
        const char *before = in->at;
        bool marked = take_char(in, mark);
        bool found = marked || take_space(in) || take_char(in, '\'') || take_text(in, "\u2019");
        if (!found || !at_digit(in)) {
            in->at = before;
            break;
        }
        last_length = take_digits(in);
        number->marked |= marked;
        number->valid &= last_length == 3 || (last_length == 2 && marked && mark == ',');
    }
    number->valid &= last_length == 3;
    return groups;
}

static inline bool take_exponent(scanner *in, kf_numeral *number) {
    if (!take_char(in, 'e') && !take_char(in, 'E'))
        return false;
    bool negative = take_sign(in);
    number->valid &= at_digit(in);
    int exponent = 0;
    for (; at_digit(in); in->at++)
        if (exponent < HUGE_EXPONENT)
            exponent = 10 * exponent + (*in->at - '0');
    in->exponent += negative ? -exponent : exponent;
    return true;
}

static inline void take_magnitude(scanner *in, char decimal, kf_numeral *number) {
    size_t leading = take_digits(in), groups = 0;
    bool may_group = leading >= 1 && leading <= 3 && in->digits[0] != '0';
    if (may_group && in->at < in->end && *in->at != decimal)
        groups = take_groups(in, decimal == '.' ? ',' : '.', number);
    bool has_decimal = take_char(in, decimal);
    if (has_decimal)
        in->places = take_digits(in);
    in->exponent = -(int)in->places;
    bool has_exponent = take_exponent(in, number);

    number->valid &= in->count > 0;
    number->grouped = groups > 0;
    number->marked |= has_decimal;
    number->ambiguous = may_group && number->marked && !has_exponent &&
                        (has_decimal ? groups == 0 && in->places == 3 : groups == 1);
}

static inline void take_unit(scanner *in, kf_numeral *number) {
    const char *before = in->at;
    take_space(in);
    bool percent = take_char(in, '%');
    if (percent || take_currency(in))
        number->decorated = true;
    else
        in->at = before;
    in->exponent -= percent ? 2 : 0;
}

/* When the mantissa and the power of ten are both exact, one operation rounds correctly (Clinger,
 * 1990). The rest goes to strtod, without a decimal mark, so that the locale does not matter. */
static inline double magnitude(const scanner *in) {
    static const double POWER[EXACT_POWERS + 1] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                   1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                                   1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    if (in->count <= EXACT_DIGITS && in->mantissa <= (UINT64_C(1) << 53) &&
        abs(in->exponent) <= EXACT_POWERS)
        return in->exponent < 0 ? (double)in->mantissa / POWER[-in->exponent]
                                : (double)in->mantissa * POWER[in->exponent];
    snprintf(in->digits + in->count, sizeof "e-2147483648", "e%d", in->exponent);
    return strtod(in->digits, NULL);
}

static inline bool at_infinity(const scanner *in) {
    kf_span rest = {in->at, (size_t)(in->end - in->at)};
    return kf_is_word(rest, "inf") || kf_is_word(rest, "infinity");
}

static inline void skip_spaces(scanner *in) {
    while (take_space(in)) {
    }
}

/* Spreadsheets pad the currency sign away from what follows. */
static inline bool take_padded_currency(scanner *in) {
    if (!take_currency(in))
        return false;
    skip_spaces(in);
    return true;
}

/* An accountant's zero is a dash beside a currency sign: "$ -" or "- €". */
static inline bool is_ledger_zero(scanner in) {
    bool has_currency = take_padded_currency(&in);
    if (!take_char(&in, '-') && !take_text(&in, "\u2013") && !take_text(&in, "\u2014"))
        return false;
    skip_spaces(&in);
    return (has_currency || take_currency(&in)) && in.at == in.end;
}

static inline kf_numeral scan_numeral(kf_span text, char decimal) {
    char digits[MOST_DIGITS + sizeof "e-2147483648"];
    scanner in = {.at = text.start, .end = text.start + text.length, .digits = digits};
    kf_numeral number = {.valid = true};
    bool bracketed = false, negative = false;
    if (!at_digit(&in)) {
        if (is_ledger_zero(in))
            return (kf_numeral){.valid = true, .decorated = true};
        bracketed = take_char(&in, '(');
        negative = bracketed || take_sign(&in);
        number.decorated = !at_digit(&in) && take_padded_currency(&in);
        if (number.decorated && !negative) {
            bracketed = take_char(&in, '(');
            negative = bracketed || take_sign(&in);
        }
        if (at_infinity(&in))
            return (kf_numeral){.value = negative ? -INFINITY : INFINITY, .valid = true};
    }
    take_magnitude(&in, decimal, &number);
    if (number.valid && in.at < in.end)
        take_unit(&in, &number);
    if (!negative && take_char(&in, '-')) /* as ledgers write it */
        negative = number.decorated = true;
    if (!number.valid || (bracketed && !take_char(&in, ')')) || in.at < in.end)
        return (kf_numeral){0};
    number.decorated |= bracketed;
    number.value = negative ? -magnitude(&in) : magnitude(&in);
    return number;
}

#endif
