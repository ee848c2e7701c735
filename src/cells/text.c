#include "cells/text.h"

#include "base/random.h"
#include "cells/numeral.h"
#include "cells/words.h"

enum { NO_BREAK_SPACE_BYTES = 2 };

static bool is_space(char c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static bool is_no_break_space(const char *at) {
    return at[0] == '\xC2' && at[1] == '\xA0';
}

static const char *skip_spaces(const char *at, const char *end) {
    for (;;) {
        if (at < end && is_space(*at))
            at++;
        else if (end - at >= NO_BREAK_SPACE_BYTES && is_no_break_space(at))
            at += NO_BREAK_SPACE_BYTES;
        else
            return at;
    }
}

kf_span kf_trim(const char *text) {
    const char *end = text + strlen(text);
    const char *start = skip_spaces(text, end);
    for (;;) {
        if (start < end && is_space(end[-1]))
            end--;
        else if (end - start >= NO_BREAK_SPACE_BYTES &&
                 is_no_break_space(end - NO_BREAK_SPACE_BYTES))
            end -= NO_BREAK_SPACE_BYTES;
        else
            return (kf_span){start, (size_t)(end - start)};
    }
}

bool kf_is_word(kf_span text, const char *word) {
    for (size_t i = 0; i < text.length; i++)
        if (kf_lower_case((unsigned char)text.start[i]) != (unsigned char)word[i])
            return false;
    return word[text.length] == '\0';
}

/* The ASCII character of which this is the full-width form, U+FF01 to U+FF5E, or 0. */
static uint32_t narrowed(const unsigned char *bytes, ptrdiff_t left) {
    if (bytes[0] != 0xEF || left < 3)
        return 0;
    uint32_t c = 0xF000U | (bytes[1] & 0x3FU) << 6 | (bytes[2] & 0x3FU);
    return c >= 0xFF01 && c <= 0xFF5E ? c - 0xFF01 + '!' : 0;
}

/* pandas spells one bin as (0, 1] or as (0.0, 1.0], if its column has a gap. */
static bool is_idle_place(const char *at, const char *end) {
    return at[0] == '.' && end - at > 2 && at[1] == '0' && strchr(",])", at[2]);
}

/* Takes one letter or one run of spaces. All cased letters that we know have one or two bytes, so
 * longer characters pass byte by byte. */
static uint32_t next_folded(const char **at, const char *end) {
    *at += is_idle_place(*at, end) ? 2 : 0;
    const unsigned char *bytes = (const unsigned char *)*at;
    const char *after_spaces = bytes[0] > ' ' && bytes[0] < 0x80 ? *at : skip_spaces(*at, end);
    if (after_spaces != *at) {
        *at = after_spaces;
        return ' ';
    }
    if ((bytes[0] & 0xE0) == 0xC0 && end - *at >= 2) {
        *at += 2;
        return kf_lower_case((bytes[0] & 0x1FU) << 6 | (bytes[1] & 0x3FU));
    }
    uint32_t narrow = narrowed(bytes, end - *at);
    *at += narrow ? 3 : 1;
    if (narrow)
        return kf_lower_case(narrow);
    return bytes[0] < 0x80 ? kf_lower_case(bytes[0]) : 0x1000U + bytes[0];
}

static size_t count_digits(kf_span text) {
    size_t digits = 0;
    while (digits < text.length && kf_is_digit(text.start[digits]))
        digits++;
    return digits;
}

static kf_span without_leading_zeros(kf_span digits) {
    while (digits.length > 1 && digits.start[0] == '0')
        digits = (kf_span){digits.start + 1, digits.length - 1};
    return digits;
}

bool kf_is_fraction(kf_span text) {
    size_t sign = text.length > 0 && text.start[0] == '-';
    size_t point = sign + count_digits((kf_span){text.start + sign, text.length - sign});
    if (point == sign || point + 1 >= text.length || text.start[point] != '.')
        return false;
    kf_span places = {text.start + point + 1, text.length - point - 1};
    return count_digits(places) == places.length;
}

static kf_span without_idle_zeros(kf_span text) {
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

static kf_span essence(kf_span text) {
    if (kf_is_word(text, "true"))
        return kf_span_of("1");
    if (kf_is_word(text, "false"))
        return kf_span_of("0");
    return count_digits(text) == text.length ? without_leading_zeros(text)
                                             : without_idle_zeros(text);
}

bool kf_alike(kf_span a, kf_span b) {
    a = essence(a);
    b = essence(b);
    const char *a_end = a.start + a.length, *b_end = b.start + b.length;
    while (a.start < a_end && b.start < b_end)
        if (next_folded(&a.start, a_end) != next_folded(&b.start, b_end))
            return false;
    return a.start == a_end && b.start == b_end;
}

uint64_t kf_hash_alike(kf_span text) {
    text = essence(text);
    kf_random mixer = {0xCBF29CE484222325U};
    for (const char *end = text.start + text.length; text.start < end;)
        mixer.state = (mixer.state ^ next_folded(&text.start, end)) * 0x100000001B3U; /* FNV-1a */
    return kf_random_bits(&mixer);
}

static kf_span take_digits(const char **at) {
    kf_span digits = {*at, strspn(*at, "0123456789")};
    *at += digits.length;
    return without_leading_zeros(digits);
}

static int compare_digits(kf_span a, kf_span b) {
    if (a.length != b.length)
        return a.length < b.length ? -1 : 1;
    return memcmp(a.start, b.start, a.length);
}

static int compare_words(const char *a, const char *b) {
    int order = 0;
    while (order == 0 && (*a || *b)) {
        if (kf_is_digit(*a) && kf_is_digit(*b))
            order = compare_digits(take_digits(&a), take_digits(&b));
        else
            order =
                (int)kf_lower_case((unsigned char)*a++) - (int)kf_lower_case((unsigned char)*b++);
    }
    return order;
}

int kf_compare_naturally(const char *a, const char *b) {
    kf_numeral x = kf_read_numeral(essence(kf_span_of(a)), '.');
    kf_numeral y = kf_read_numeral(essence(kf_span_of(b)), '.');
    if (x.valid != y.valid)
        return x.valid ? -1 : 1;
    if (x.valid && x.value != y.value)
        return x.value < y.value ? -1 : 1;
    int order = compare_words(a, b);
    return order ? order : strcmp(a, b);
}

kf_excerpt kf_excerpt_of(kf_span text) {
    kf_excerpt excerpt = {{0}};
    size_t length = text.length;
    if (length >= sizeof excerpt.text) {
        length = sizeof excerpt.text - sizeof "...";
        while (length > 0 && (text.start[length] & 0xC0) == 0x80)
            length--;
        memcpy(excerpt.text + length, "...", sizeof "...");
    }
    if (length > 0) /* an empty span may have no start */
        memcpy(excerpt.text, text.start, length);
    return excerpt;
}
