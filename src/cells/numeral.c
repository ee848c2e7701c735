#include "cells/numeral_scanner.h"
#include "keepfit.h"

enum { PLAIN_DIGITS = 15 }; /* a longer integer may be a label, which a double would round */

kf_numeral kf_read_numeral(kf_span text, char decimal) {
    return scan_numeral(text, decimal);
}

/* Whether a magnitude without groups, just scanned from `first`, has the shape of a plain number.
 */
static bool is_plain(const scanner *in, const char *first) {
    size_t whole = in->count - in->places;
    if (whole == 0 || whole > PLAIN_DIGITS || (*first == '0' && whole > 1))
        return false;
    const char *rest = first + in->count + (in->places > 0);
    if (rest == in->end)
        return true;
    return rest[1] == '-' || rest[1] == '+' || (in->places > 0 && kf_is_digit(rest[1]));
}

kf_plainness kf_plain_number(const char *text, size_t length, double *value) {
    char digits[MOST_DIGITS + sizeof "e-2147483648"];
    scanner in = {.at = text, .end = text + length, .digits = digits};
    kf_numeral number = {.valid = true};
    bool negative = take_char(&in, '-');
    take_magnitude(&in, '.', &number);
    *value = NAN;
    if (!number.valid || number.grouped || in.at < in.end || !is_plain(&in, text + negative))
        return KF_NOT_PLAIN;
    double size = magnitude(&in);
    if (isinf(size))
        return KF_NOT_PLAIN;
    *value = negative ? -size : size;
    if (!number.marked)
        return KF_PLAIN_NO_POINT;
    return number.ambiguous ? KF_PLAIN_AMBIGUOUS : KF_PLAIN_POINT;
}
