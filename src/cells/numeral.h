/* Numbers as people write them: 1.5e3, 1.234,5, 1 234, $12, (12.50), 12.50-, 12%, $-. */
#ifndef KF_CELLS_NUMERAL_H
#define KF_CELLS_NUMERAL_H

#include "cells/alike.h"

typedef struct {
    double value; /* correctly rounded; may be infinite */
    bool valid;
    bool marked;    /* it holds a point or a comma */
    bool grouped;   /* it has thousands marks */
    bool ambiguous; /* such as 1,234, which is another number under the other decimal mark */
    bool decorated; /* it has a currency sign, a percent sign, or a ledger's minus */
} kf_numeral;

/* Reads the whole of `text`, with '.' or ',' as the `decimal` mark. */
kf_numeral kf_read_numeral(kf_span text, char decimal);

/* The digits of 12, 007 or -12.00, which stay exact however many there are. Else of length 0. */
static inline kf_span kf_whole_digits(kf_span text, char decimal) {
    size_t sign = text.length > 1 && text.start[0] == '-' && text.start[1] != '0', digits = sign;
    while (digits < text.length && kf_is_digit(text.start[digits]))
        digits++;
    bool whole = digits > sign;
    for (size_t i = digits; whole && i < text.length; i++)
        whole = text.start[i] == (i == digits ? decimal : '0');
    return (kf_span){text.start, whole ? digits : 0};
}

/* 12E3 is more likely the code of a room or a part than a way to write 12000. */
static inline bool kf_looks_like_a_code(kf_span text, const kf_numeral *numeral) {
    return !numeral->marked && !memchr(text.start, '-', text.length) &&
           !memchr(text.start, '+', text.length);
}

#endif
