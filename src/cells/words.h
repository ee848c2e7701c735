/* How text is split into terms. The library and every C file that it exports compile these very
 * lines, and models hold the terms' hashes, so the rule must never change.
 *
 * A word is a run of letters and digits. Any other character but a space is a word by itself: a
 * mark, an emoji, or a character of a script that has no spaces. The terms are the words, each pair
 * of neighbouring words, and each three neighbouring characters. */
#ifndef KF_CELLS_WORDS_H
#define KF_CELLS_WORDS_H

#include <stddef.h>
#include <stdint.h>

typedef enum { KF_WORD, KF_PAIR, KF_TRIGRAM } kf_term_kind;

/* `hash` is never 0. A word comes after its trigrams, and is followed by the pair that it ends.
 * For those two, `start` and `end` are the word's. */
typedef void kf_term_visitor(void *context, kf_term_kind kind, uint32_t hash, const char *start,
                             const char *end);

/* For Latin, Greek and Cyrillic letters. */
static inline uint32_t kf_lower_case(uint32_t c) {
    if (c < 0x80)
        return c >= 'A' && c <= 'Z' ? c + 32 : c;
    if ((c >= 0xC0 && c <= 0xDE && c != 0xD7) || (c >= 0x391 && c <= 0x3AB) ||
        (c >= 0x410 && c <= 0x42F))
        return c + 32;
    if (c == 0x130) /* the Turkish capital with a dot */
        return 'i';
    if ((c >= 0x100 && c <= 0x137) || (c >= 0x14A && c <= 0x177) || (c >= 0x1EA0 && c <= 0x1EFF))
        return c | 1;
    if ((c >= 0x139 && c <= 0x148) || (c >= 0x179 && c <= 0x17E))
        return c + (c & 1);
    if (c >= 0x400 && c <= 0x40F)
        return c + 80;
    return c == 0x3C2 ? 0x3C3 : c; /* the two small sigmas share a capital */
}

/* Takes a character of UTF-8, whatever its case, its width, or its kind of space or quote. */
static inline uint32_t kf_next_character(const char **at, const char *end) {
    uint32_t c = (unsigned char)*(*at)++;
    if (c < 0x80)
        return c <= ' ' ? ' ' : kf_lower_case(c);
    int more = (c >= 0xC0) + (c >= 0xE0) + (c >= 0xF0);
    for (c &= 0x3FU >> more; more > 0 && *at < end; more--)
        c = c << 6 | ((unsigned char)*(*at)++ & 0x3FU);
    if (c <= ' ' || c == 0xA0 || (c >= 0x2000 && c <= 0x200B) || c == 0x202F || c == 0x3000)
        return ' ';
    if (c >= 0x2018 && c <= 0x201F)
        return c < 0x201C ? '\'' : '"';
    return kf_lower_case(c >= 0xFF01 && c <= 0xFF5E ? c - 0xFF01 + '!' : c);
}

/* The scripts from Latin to Sinhala, Georgian, Ethiopic, and Latin and Greek with more accents. */
static inline int kf_is_spaced_letter(uint32_t c) {
    if (c < 0xC0)
        return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9');
    return c < 0xE00 || (c >= 0x10A0 && c < 0x1780) || (c >= 0x1E00 && c < 0x2000);
}

static inline uint32_t kf_term_hash(uint64_t bits, kf_term_kind kind) {
    bits = (bits + (uint64_t)kind) * 0x9E3779B97F4A7C15U;
    uint32_t hash = (uint32_t)((bits ^ bits >> 32) * 0xBF58476D1CE4E5B9U >> 32);
    return hash ? hash : 1;
}

/* `last` holds the last three characters, in 21 bits each. Spaces count once. */
static inline void kf_visit_trigram(uint64_t *last, uint32_t c, kf_term_visitor *visit,
                                    void *context) {
    if (c == ' ' && (*last & 0x1FFFFF) == ' ')
        return;
    *last = (*last << 21 | c) & UINT64_MAX >> 1;
    if (*last >> 42)
        visit(context, KF_TRIGRAM, kf_term_hash(*last, KF_TRIGRAM), NULL, NULL);
}

/* Visits the terms of a text, and returns the number of its words. */
static inline size_t kf_split_text(const char *at, const char *end, kf_term_visitor *visit,
                                   void *context) {
    size_t words = 0;
    uint64_t last = ' ', before = 0;
    while (at < end) {
        const char *start = at;
        uint32_t c = kf_next_character(&at, end);
        if (c == ' ') {
            kf_visit_trigram(&last, c, visit, context);
            continue;
        }
        uint64_t word = c;
        kf_visit_trigram(&last, c, visit, context);
        for (const char *next = at; kf_is_spaced_letter(c) && at < end; at = next) {
            c = kf_next_character(&next, end);
            if (!kf_is_spaced_letter(c))
                break;
            word = word * 0x100000001B3U + c;
            kf_visit_trigram(&last, c, visit, context);
        }
        if (c == ' ' || at == end)
            kf_visit_trigram(&last, ' ', visit, context);
        uint32_t hash = kf_term_hash(word << 2, KF_WORD);
        visit(context, KF_WORD, hash, start, at);
        if (words++ > 0)
            visit(context, KF_PAIR, kf_term_hash(before << 32 | hash, KF_PAIR), start, at);
        before = hash;
    }
    return words;
}

/* Of the name of an entity, whatever its case and width. It is never 0. */
static inline uint64_t kf_hash_name(const char *at, const char *end) {
    uint64_t hash = 1;
    while (at < end) {
        hash = (hash + kf_next_character(&at, end)) * 0x9E3779B97F4A7C15U;
        hash ^= hash >> 32;
    }
    return hash ? hash : 1;
}

#endif
