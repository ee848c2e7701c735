/* Which spellings are one label. The library and every C file that it exports compile these very
 * lines. */
#ifndef KF_CELLS_ALIKE_H
#define KF_CELLS_ALIKE_H

#include <stdbool.h>
#include <string.h>

#include "cells/words.h"

/* Text that need not end in a zero byte. */
typedef struct {
    const char *start;
    size_t length;
} kf_span;

static inline kf_span kf_span_of(const char *text) {
    return (kf_span){text, strlen(text)};
}

static inline bool kf_is_digit(char c) {
    return c >= '0' && c <= '9';
}

enum { KF_NO_BREAK_SPACE_BYTES = 2 };

/* In Turkish, I is the capital of a letter without a dot. So it matches either small one, though
 * those two differ. */
enum { KF_DOTLESS_I = 0x131 };

static inline bool kf_is_space(char c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static inline bool kf_is_no_break_space(const char *at) {
    return at[0] == '\xC2' && at[1] == '\xA0';
}

static inline const char *kf_skip_spaces(const char *at, const char *end) {
    for (;;) {
        if (at < end && kf_is_space(*at))
            at++;
        else if (end - at >= KF_NO_BREAK_SPACE_BYTES && kf_is_no_break_space(at))
            at += KF_NO_BREAK_SPACE_BYTES;
        else
            return at;
    }
}

/* Without the spaces around it, no-break ones included. */
static inline kf_span kf_trim(const char *text) {
    const char *end = text + strlen(text);
    const char *start = kf_skip_spaces(text, end);
    for (;;) {
        if (start < end && kf_is_space(end[-1]))
            end--;
        else if (end - start >= KF_NO_BREAK_SPACE_BYTES &&
                 kf_is_no_break_space(end - KF_NO_BREAK_SPACE_BYTES))
            end -= KF_NO_BREAK_SPACE_BYTES;
        else
            return (kf_span){start, (size_t)(end - start)};
    }
}

/* Whether `text` is the lower-case ASCII `word`, in any letter case. */
static inline bool kf_is_word(kf_span text, const char *word) {
    for (size_t i = 0; i < text.length; i++)
        if (kf_lower_case((unsigned char)text.start[i]) != (unsigned char)word[i])
            return false;
    return word[text.length] == '\0';
}

/* The ASCII character of which this is the full-width form, U+FF01 to U+FF5E, or 0. */
static inline uint32_t kf_narrowed(const unsigned char *bytes, ptrdiff_t left) {
    if (bytes[0] != 0xEF || left < 3)
        return 0;
    uint32_t c = 0xF000U | (bytes[1] & 0x3FU) << 6 | (bytes[2] & 0x3FU);
    return c >= 0xFF01 && c <= 0xFF5E ? c - 0xFF01 + '!' : 0;
}

/* pandas spells one bin as (0, 1] or as (0.0, 1.0], if its column has a gap. */
static inline bool kf_is_idle_place(const char *at, const char *end) {
    return at[0] == '.' && end - at > 2 && at[1] == '0' && strchr(",])", at[2]);
}

/* Takes one letter or one run of spaces. All cased letters that we know have one or two bytes, so
 * longer characters pass byte by byte. */
static inline uint32_t kf_next_folded(const char **at, const char *end) {
    *at += kf_is_idle_place(*at, end) ? 2 : 0;
    const unsigned char *bytes = (const unsigned char *)*at;
    const char *after_spaces = bytes[0] > ' ' && bytes[0] < 0x80 ? *at : kf_skip_spaces(*at, end);
    if (after_spaces != *at) {
        *at = after_spaces;
        return ' ';
    }
    if (end - *at >= 3 && memcmp(*at, "i\xCC\x87", 3) == 0) { /* as Unicode lowers a dotted I */
        *at += 3;
        return 'i';
    }
    if ((bytes[0] & 0xE0) == 0xC0 && end - *at >= 2) {
        *at += 2;
        return kf_lower_case((bytes[0] & 0x1FU) << 6 | (bytes[1] & 0x3FU));
    }
    uint32_t narrow = kf_narrowed(bytes, end - *at);
    *at += narrow ? 3 : 1;
    if (narrow)
        return kf_lower_case(narrow);
    if (bytes[0] == 'I')
        return 'I';
    return bytes[0] < 0x80 ? kf_lower_case(bytes[0]) : 0x1000U + bytes[0];
}

static inline uint32_t kf_any_i_as_one(uint32_t folded) {
    return folded == 'I' || folded == KF_DOTLESS_I ? 'i' : folded;
}

static inline bool kf_are_one_letter(uint32_t a, uint32_t b) {
    return a == b || ((a == 'I' || b == 'I') && kf_any_i_as_one(a) == kf_any_i_as_one(b));
}

static inline size_t kf_count_digits(kf_span text) {
    size_t digits = 0;
    while (digits < text.length && kf_is_digit(text.start[digits]))
        digits++;
    return digits;
}

static inline kf_span kf_without_leading_zeros(kf_span digits) {
    while (digits.length > 1 && digits.start[0] == '0')
        digits = (kf_span){digits.start + 1, digits.length - 1};
    return digits;
}

/* Digits, a point and digits, perhaps after a minus. */
static inline bool kf_is_fraction(kf_span text) {
    size_t sign = text.length > 0 && text.start[0] == '-';
    size_t point = sign + kf_count_digits((kf_span){text.start + sign, text.length - sign});
    if (point == sign || point + 1 >= text.length || text.start[point] != '.')
        return false;
    kf_span places = {text.start + point + 1, text.length - point - 1};
    return kf_count_digits(places) == places.length;
}

static inline kf_span kf_without_idle_zeros(kf_span text) {
    const kf_span midnight = kf_span_of(" 00:00:00");
    if (text.length < 2 || text.start[text.length - 1] != '0')
        return text;
    if (text.length > midnight.length &&
        memcmp(text.start + text.length - midnight.length, midnight.start, midnight.length) == 0)
        return (kf_span){text.start, text.length - midnight.length};
    if (kf_is_fraction(text))
        while (text.start[text.length - 1] == '0' && text.start[text.length - 2] != '.')
            text.length--;
    return text;
}

static inline kf_span kf_essence(kf_span text) {
    if (kf_is_word(text, "true"))
        return kf_span_of("1");
    if (kf_is_word(text, "false"))
        return kf_span_of("0");
    return kf_count_digits(text) == text.length ? kf_without_leading_zeros(text)
                                                : kf_without_idle_zeros(text);
}

/* Whether they differ at most in the case of Latin, Greek or Cyrillic letters, in the width of
 * spaces or of ASCII characters, in the zeros before a whole number or after a fraction, in a time
 * of 00:00:00 at the end, or as true and false do from 1 and 0. */
static inline bool kf_alike(kf_span a, kf_span b) {
    a = kf_essence(a);
    b = kf_essence(b);
    const char *a_end = a.start + a.length, *b_end = b.start + b.length;
    while (a.start < a_end && b.start < b_end)
        if (!kf_are_one_letter(kf_next_folded(&a.start, a_end), kf_next_folded(&b.start, b_end)))
            return false;
    return a.start == a_end && b.start == b_end;
}

/* Equal for texts that are alike (FNV-1a). */
static inline uint64_t kf_folded_hash(kf_span text) {
    uint64_t hash = 0xCBF29CE484222325U;
    text = kf_essence(text);
    for (const char *end = text.start + text.length; text.start < end;)
        hash = (hash ^ kf_any_i_as_one(kf_next_folded(&text.start, end))) * 0x100000001B3U;
    return hash;
}

/* Genotypes AA and Aa, or the letters a and A, are different things; Yes and yes are not. */
static inline bool kf_is_short_code(kf_span text) {
    return text.length <= 2 && !kf_is_digit(text.start[0]) && !kf_is_word(text, "no") &&
           !kf_is_word(text, "ok");
}

#endif
