/* Comparing names and labels as people mean them. */
#ifndef KF_CELLS_TEXT_H
#define KF_CELLS_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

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

/* Without the spaces around it, no-break ones included. */
kf_span kf_trim(const char *text);

/* Whether `text` is the lower-case ASCII `word`, in any letter case. */
bool kf_is_word(kf_span text, const char *word);

/* Digits, a point and digits, perhaps after a minus. */
bool kf_is_fraction(kf_span text);

/* Whether they differ at most in the case of Latin, Greek or Cyrillic letters, in the width of
 * spaces or of ASCII characters, in the zeros before a whole number or after a fraction, in a time
 * of 00:00:00 at the end, or as true and false do from 1 and 0. */
bool kf_alike(kf_span a, kf_span b);

/* Equal for texts that are alike. Model files hold some of these. */
uint64_t kf_hash_alike(kf_span text);

/* Numbers by size, then other text, in which runs of digits count by size. 0 only if equal. */
int kf_compare_naturally(const char *a, const char *b);

/* The start of a cell, short enough for a message. */
typedef struct {
    char text[84];
} kf_excerpt;

kf_excerpt kf_excerpt_of(kf_span text);

#endif
