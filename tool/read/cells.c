#include "read/cells.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { EXACT_DIGITS = 15 };

typedef struct {
    const char *end;
    uint64_t digits; /* their value, if there are few */
    size_t whole, places;
    bool has_exponent;
} decimal;

static size_t take_digits(decimal *number) {
    const char *start = number->end;
    for (; *number->end >= '0' && *number->end <= '9'; number->end++)
        number->digits = 10 * number->digits + (uint64_t)(*number->end - '0');
    return (size_t)(number->end - start);
}

/* Plain are -12, 0.5 and 1.5e-3. Not plain are 007, 12E3 and long integers, which may be labels. */
static bool scan_plain(const char *text, decimal *number) {
    const char *first = text + (*text == '-');
    *number = (decimal){.end = first};
    number->whole = take_digits(number);
    if (number->whole == 0 || number->whole > EXACT_DIGITS || (*first == '0' && number->whole > 1))
        return false;
    if (*number->end == '.') {
        number->end++;
        number->places = take_digits(number);
        if (number->places == 0)
            return false;
    }
    number->has_exponent = *number->end == 'e' || *number->end == 'E';
    if (!number->has_exponent)
        return *number->end == '\0';
    bool is_signed = number->end[1] == '-' || number->end[1] == '+';
    number->end += 1 + is_signed;
    return take_digits(number) > 0 && *number->end == '\0' && (is_signed || number->places > 0);
}

/* Few digits over a power of ten round correctly in one division. */
static double value_of(const char *text, const decimal *number) {
    static const double POWER[EXACT_DIGITS] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6, 1e7,
                                               1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14};
    if (number->has_exponent || number->whole + number->places > EXACT_DIGITS)
        return strtod(text, NULL);
    double size = (double)number->digits / POWER[number->places];
    return *text == '-' ? -size : size;
}

typedef enum { PACKED, NOT_PLAIN, NO_MEMORY } packing;

static packing pack_text(cell_list *cells, bool points_are_decimal) {
    bool has_point = false;
    for (size_t at = 0; at < cells->text.size;) {
        const char *text = cells->text.bytes + at;
        decimal number = {.end = text};
        if (*text && !scan_plain(text, &number))
            return NOT_PLAIN;
        double value = *text ? value_of(text, &number) : NAN;
        if (isinf(value))
            return NOT_PLAIN;
        if (!buffer_add(&cells->numbers, &value, sizeof value))
            return NO_MEMORY;
        has_point |= number.places > 0;
        cells->shows_point |= number.places > 0 && (number.places != 3 || number.whole > 3 ||
                                                    number.has_exponent || fabs(value) < 1);
        at += (size_t)(number.end - text) + 1;
    }
    return !has_point || (points_are_decimal && cells->shows_point) ? PACKED : NOT_PLAIN;
}

spelled_number cells_spell(double number) {
    spelled_number spelled = {""};
    for (int digits = EXACT_DIGITS; digits <= 17 && !isnan(number); digits++) {
        snprintf(spelled.text, sizeof spelled.text, "%.*g", digits, number);
        if (strtod(spelled.text, NULL) == number)
            break;
    }
    return spelled;
}

static bool unpack(cell_list *cells, size_t count) {
    buffer text = {0};
    bool sound = true;
    for (size_t i = 0; i < count && sound; i++) {
        spelled_number spelled = cells_spell(((const double *)cells->numbers.bytes)[i]);
        sound = buffer_add(&text, spelled.text, strlen(spelled.text) + 1);
    }
    sound = sound && buffer_add(&text, cells->text.bytes, cells->text.size);
    cells_free(cells);
    *cells = (cell_list){.text = text, .stays_text = true};
    return sound;
}

bool cells_pack(cell_list *cells, bool points_are_decimal) {
    if (cells->stays_text)
        return true;
    size_t packed = cells->numbers.size / sizeof(double);
    packing result = pack_text(cells, points_are_decimal);
    if (result == PACKED)
        cells->text.size = 0;
    return result == NOT_PLAIN ? unpack(cells, packed) : result == PACKED;
}

bool cells_finish(cell_list *cells, bool points_are_decimal, kf_column *column) {
    if (cells->numbers.size > 0 && !cells_pack(cells, points_are_decimal))
        return false;
    for (size_t at = 0; at < cells->text.size;) {
        const char *cell = cells->text.bytes + at;
        if (!buffer_add(&cells->pointers, (const void *)&cell, sizeof cell))
            return false;
        at += strlen(cell) + 1;
    }
    bool is_packed = cells->numbers.size > 0;
    if (is_packed)
        buffer_free(&cells->text);
    column->type = is_packed ? KF_FLOAT64 : KF_TEXT;
    column->values = is_packed ? cells->numbers.bytes : cells->pointers.bytes;
    return true;
}

void cells_clear(cell_list *cells) {
    cells->numbers.size = cells->text.size = cells->pointers.size = 0;
    cells->stays_text = cells->shows_point = false;
}

void cells_free(cell_list *cells) {
    buffer_free(&cells->numbers);
    buffer_free(&cells->text);
    buffer_free(&cells->pointers);
}
