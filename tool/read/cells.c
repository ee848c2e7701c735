#include "read/cells.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { EXACT_DIGITS = 15, VALUES_SAMPLED = 4096, MOST_LABELS = 1000 };
enum { MOST_FIXED_LENGTH = 24, UNEVEN = -1 };

typedef enum { PACKED, NOT_PLAIN, NO_MEMORY } packing;

static int by_value(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

static bool has_many_values(const buffer *numbers) {
    const double *values = (const double *)numbers->bytes;
    double sample[VALUES_SAMPLED];
    size_t count = 0, distinct = 0;
    for (size_t i = numbers->size / sizeof *values; i-- > 0 && count < VALUES_SAMPLED;)
        if (!isnan(values[i]))
            sample[count++] = values[i];
    qsort(sample, count, sizeof *sample, by_value);
    for (size_t i = 0; i < count; i++)
        distinct += i == 0 || sample[i] != sample[i - 1];
    return distinct > MOST_LABELS || 2 * distinct > count;
}

/* The count of decimals that the fractions so far and this one have in common, or UNEVEN. */
static int common_decimals(int so_far, const char *fraction, size_t length) {
    const char *point = memchr(fraction, '.', length);
    if (!point || length > MOST_FIXED_LENGTH || strpbrk(point, "eE"))
        return UNEVEN;
    int own = (int)(fraction + length - point - 1);
    return so_far == 0 || so_far == own ? own : UNEVEN;
}

static packing pack_text(cell_list *cells, bool points_are_decimal) {
    bool has_point = false, has_last_zero = cells->is_measurement;
    int decimals = cells->decimals;
    for (size_t at = 0; at < cells->text.size;) {
        const char *text = cells->text.bytes + at;
        size_t length = strlen(text);
        double value;
        kf_plainness plainness = kf_plain_number(text, length, &value);
        if (length > 0 && plainness == KF_NOT_PLAIN)
            return NOT_PLAIN;
        if (!buffer_add(&cells->numbers, &value, sizeof value))
            return NO_MEMORY;
        has_point |= plainness == KF_PLAIN_POINT || plainness == KF_PLAIN_AMBIGUOUS;
        cells->shows_point |= plainness == KF_PLAIN_POINT;
        if (length > 0 && value != floor(value)) {
            has_last_zero |= text[length - 1] == '0' && !strpbrk(text, "eE");
            decimals = decimals == UNEVEN ? UNEVEN : common_decimals(decimals, text, length);
        }
        at += length + 1;
    }
    if (has_last_zero && decimals == UNEVEN)
        return NOT_PLAIN;
    if (has_last_zero && !cells->is_measurement && !has_many_values(&cells->numbers))
        return NOT_PLAIN;
    cells->is_measurement = has_last_zero;
    cells->decimals = decimals;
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
        double number = ((const double *)cells->numbers.bytes)[i];
        spelled_number spelled = cells_spell(number);
        if (cells->is_measurement && number > floor(number))
            snprintf(spelled.text, sizeof spelled.text, "%.*f", cells->decimals, number);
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
    cells->stays_text = cells->is_measurement = cells->shows_point = false;
    cells->decimals = 0;
}

void cells_free(cell_list *cells) {
    buffer_free(&cells->numbers);
    buffer_free(&cells->text);
    buffer_free(&cells->pointers);
}
