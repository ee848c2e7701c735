#include "cells/text.h"

#include "base/random.h"
#include "cells/numeral.h"

uint64_t kf_hash_alike(kf_span text) {
    return kf_random_bits(&(kf_random){kf_folded_hash(text)});
}

static kf_span take_digits(const char **at) {
    kf_span digits = {*at, strspn(*at, "0123456789")};
    *at += digits.length;
    return kf_without_leading_zeros(digits);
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
    kf_numeral x = kf_read_numeral(kf_essence(kf_span_of(a)), '.');
    kf_numeral y = kf_read_numeral(kf_essence(kf_span_of(b)), '.');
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
