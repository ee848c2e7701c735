#include "cells/cell.h"

#include <math.h>

#include "base/number.h"
#include "cells/dates.h"
#include "cells/numeral.h"

kf_entry kf_entry_of_number(double number, kf_type type, const kf_spelling *spelling) {
    return (kf_entry){.type = type,
                      .missing = kf_is_missing_number(spelling, number, type == KF_FLOAT32),
                      .number = number};
}

static kf_word_status status_of_word(kf_span word, bool is_quoted, const kf_spelling *spelling) {
    if (kf_dictionary_find(&spelling->kept, word, KF_MATCH_EXACT) != KF_NOT_FOUND)
        return KF_LABEL_KEPT;
    if (is_quoted)
        return spelling->format_1_labels ? KF_LABEL_IF_KNOWN : KF_LABEL_AMONG_TEXT;
    return spelling->quotes_text ? KF_NO_LABEL : KF_LABEL_IF_KNOWN;
}

static bool is_quoted_missing_word(kf_span text) {
    return text.length > 2 && text.start[0] == '"' && text.start[text.length - 1] == '"' &&
           kf_missing_word(text.start + 1, text.length - 2);
}

kf_entry kf_entry_of_text(const char *text, const kf_spelling *spelling) {
    kf_entry cell = {.type = KF_TEXT, .text = kf_trim(text ? text : ""), .written = text};
    bool is_quoted = spelling->quotes_text && is_quoted_missing_word(cell.text);
    if (is_quoted)
        cell.text = (kf_span){cell.text.start + 1, cell.text.length - 2};
    cell.missing = cell.text.length == 0 || kf_is_named_missing(spelling, cell.text);
    if (!cell.missing && !spelling->literal && kf_missing_word(cell.text.start, cell.text.length)) {
        cell.missing = true;
        cell.word = status_of_word(cell.text, is_quoted, spelling);
    }
    return cell;
}

static kf_entry entry_of_integer(int64_t integer, const kf_spelling *spelling) {
    kf_entry cell = kf_entry_of_number((double)integer, KF_INT64, spelling);
    cell.integer = integer;
    return cell;
}

/* The fields of a packed record need not be aligned. */
#define LOAD(type, at) (*(type *)memcpy(&(type){0}, (at), sizeof(type)))

kf_entry kf_entry_at(const kf_column *column, size_t row, const kf_spelling *spelling) {
    const char *at = (const char *)column->values + (ptrdiff_t)row * column->stride;
    switch (column->type) {
    case KF_FLOAT32:
        return kf_entry_of_number(LOAD(float, at), KF_FLOAT32, spelling);
    case KF_INT64:
        return entry_of_integer(LOAD(int64_t, at), spelling);
    case KF_INT32:
        return entry_of_integer(LOAD(int32_t, at), spelling);
    case KF_UINT8:
        return entry_of_integer(LOAD(uint8_t, at), spelling);
    case KF_TEXT:
        return kf_entry_of_text(LOAD(const char *, at), spelling);
    case KF_CODES: {
        int32_t code = LOAD(int32_t, at);
        return kf_entry_of_text(code < 0 ? NULL : column->labels[code], spelling);
    }
    default:
        return kf_entry_of_number(LOAD(double, at), column->type, spelling);
    }
}

static bool is_in_doubt(const kf_numeral *numeral, const kf_spelling *spelling) {
    return numeral->ambiguous && numeral->grouped && !spelling->thousands;
}

static kf_flaw number_of_text(kf_span text, const kf_spelling *spelling, double *number) {
    char mark = kf_decimal_mark(spelling);
    kf_numeral numeral = kf_read_numeral(text, mark);
    if (numeral.valid) {
        *number = kf_is_missing_number(spelling, numeral.value, false) ? NAN : numeral.value;
        return is_in_doubt(&numeral, spelling) ? KF_AMBIGUOUS_NUMBER : KF_READABLE;
    }
    *number = kf_is_word(text, "true");
    if (*number == 1 || kf_is_word(text, "false"))
        return KF_READABLE;
    return kf_read_numeral(text, mark == '.' ? ',' : '.').valid ? KF_OTHER_DECIMAL
                                                                : KF_NOT_A_NUMBER;
}

kf_flaw kf_entry_number(const kf_entry *cell, const kf_spelling *spelling, double *number) {
    *number = cell->missing ? NAN : cell->number;
    kf_flaw flaw = cell->type == KF_TEXT && !cell->missing
                       ? number_of_text(cell->text, spelling, number)
                       : KF_READABLE;
    return isinf(*number) ? KF_INFINITE : flaw;
}

static bool is_timestamp(const kf_entry *cell) {
    return cell->type == KF_TIME && fabs(cell->number) <= KF_FURTHEST_DATE;
}

static kf_flaw read_number_as_date(double number, double *seconds) {
    *seconds = kf_read_compact_date(number);
    return isnan(*seconds) && !isnan(number) ? KF_NUMBER_FOR_DATE : KF_READABLE;
}

static kf_flaw read_date(const kf_entry *cell, const kf_spelling *spelling, double *seconds) {
    *seconds = is_timestamp(cell) && !cell->missing ? cell->number : NAN;
    if (cell->missing || is_timestamp(cell))
        return KF_READABLE;
    if (cell->type != KF_TEXT)
        return cell->type == KF_TIME ? KF_NOT_A_DATE : read_number_as_date(cell->number, seconds);
    kf_date date = kf_read_date(cell->text);
    double earlier = fmin(date.day_first, date.month_first);
    if (isnan(earlier)) {
        double number;
        if (kf_entry_number(cell, spelling, &number) == KF_NOT_A_NUMBER)
            return KF_NOT_A_DATE;
        return read_number_as_date(number, seconds);
    }
    if (spelling->date_order == KF_DATES_AUTO) {
        *seconds = earlier;
        return earlier == fmax(date.day_first, date.month_first) ? KF_READABLE : KF_AMBIGUOUS_DATE;
    }
    *seconds = spelling->date_order == KF_DATES_DAY_FIRST ? date.day_first : date.month_first;
    return isnan(*seconds) ? KF_OTHER_DATE_ORDER : KF_READABLE;
}

static kf_flaw read_hour(const kf_entry *cell, double *hour) {
    *hour = NAN;
    if (cell->missing)
        return KF_READABLE;
    if (cell->type == KF_TEXT)
        *hour = kf_read_clock(cell->text) / 3600;
    else if (is_timestamp(cell))
        *hour = (cell->number - 86400 * floor(cell->number / 86400)) / 3600;
    return isnan(*hour) ? KF_NOT_A_TIME : KF_READABLE;
}

kf_flaw kf_entry_quantity(const kf_entry *cell, kf_column_kind kind, const kf_spelling *spelling,
                          double *value) {
    if (kind == KF_COLUMN_DATE)
        return read_date(cell, spelling, value);
    return kind == KF_COLUMN_TIME ? read_hour(cell, value) : kf_entry_number(cell, spelling, value);
}

static kf_span label_of_integer(int64_t integer, kf_label_room *room) {
    char *end = room->text + sizeof room->text, *start = end;
    uint64_t rest = integer < 0 ? -(uint64_t)integer : (uint64_t)integer;
    do {
        *--start = (char)('0' + rest % 10);
        rest /= 10;
    } while (rest > 0);
    if (integer < 0)
        *--start = '-';
    return (kf_span){start, (size_t)(end - start)};
}

/* The double that the float's shortest spelling stands for: 0.1, not 0.10000000149. */
static double as_it_was_written(float number) {
    double written = number;
    for (int digits = 6; digits <= 9; digits++)
        if (kf_parse_double(kf_format_rounded(number, digits).text, &written) &&
            (float)written == number)
            break;
    return written;
}

static kf_span label_of_number(double number, bool is_float, kf_label_room *room) {
    if (number == floor(number) && fabs(number) < 0x1p63)
        return label_of_integer((int64_t)number, room);
    kf_number_text digits = kf_format(is_float ? as_it_was_written((float)number) : number);
    return kf_span_of(memcpy(room->text, digits.text, strlen(digits.text) + 1));
}

static kf_span label_of_text(kf_span text, const kf_spelling *spelling, kf_label_room *room) {
    kf_numeral numeral = kf_read_numeral(text, kf_decimal_mark(spelling));
    if (!numeral.valid || numeral.decorated || is_in_doubt(&numeral, spelling))
        return text;
    if (kf_is_missing_number(spelling, numeral.value, false))
        return kf_span_of("");
    kf_span digits = kf_whole_digits(text, kf_decimal_mark(spelling));
    if (digits.length > 0)
        return digits;
    if (isinf(numeral.value) || kf_looks_like_a_code(text, &numeral))
        return text;
    return label_of_number(numeral.value, false, room);
}

kf_span kf_entry_label(const kf_entry *cell, const kf_spelling *spelling, kf_label_room *room) {
    if (cell->missing)
        return cell->word == KF_LABEL_KEPT ? cell->text : kf_span_of("");
    if (cell->type == KF_TEXT)
        return label_of_text(cell->text, spelling, room);
    if (cell->type == KF_INT64)
        return label_of_integer(cell->integer, room);
    if (!is_timestamp(cell))
        return label_of_number(cell->number, cell->type == KF_FLOAT32, room);
    kf_format_date(cell->number, room->text, sizeof room->text);
    return kf_span_of(room->text);
}

kf_span kf_entry_written_label(const kf_entry *cell, const kf_spelling *spelling,
                               kf_label_room *room) {
    kf_span label = kf_entry_label(cell, spelling, room), text = cell->text;
    if (cell->type != KF_TEXT || spelling->format_1_labels || label.start != room->text ||
        !kf_is_fraction(label))
        return label;
    size_t digits = 0, zeros = 0;
    for (; digits < text.length && kf_is_digit(text.start[text.length - 1 - digits]); digits++)
        zeros += zeros == digits && text.start[text.length - 1 - digits] == '0';
    bool are_places =
        digits < text.length && text.start[text.length - 1 - digits] == kf_decimal_mark(spelling);
    if (!are_places || label.length + zeros > sizeof room->text)
        return label;
    memset(room->text + label.length, '0', zeros);
    return (kf_span){label.start, label.length + zeros};
}

kf_excerpt kf_entry_excerpt(const kf_entry *cell) {
    kf_label_room room;
    return kf_excerpt_of(cell->type == KF_TEXT ? cell->text
                                               : kf_entry_label(cell, &(kf_spelling){0}, &room));
}

static const char *const COMPLAINT[] = {
    [KF_NOT_A_NUMBER] = "is not a number",
    [KF_INFINITE] = "is not a finite number",
    [KF_OTHER_DECIMAL] = "does not have the decimal mark that was expected",
    [KF_AMBIGUOUS_NUMBER] = "is ambiguous until decimal is set, to point or to comma",
    [KF_NOT_A_DATE] = "is not a date",
    [KF_NUMBER_FOR_DATE] = "is a number where the model has dates, such as 2024-01-31",
    [KF_OTHER_DATE_ORDER] = "does not have the order of day and month that was expected",
    [KF_AMBIGUOUS_DATE] = "is ambiguous until date_order is set, to day_first or to month_first",
    [KF_NOT_A_TIME] = "is not a time of day"};

void kf_explain_flaw(kf_flaw flaw, const kf_entry *cell, const kf_spelling *spelling,
                     const char *note, kf_error *error) {
    kf_excerpt shown = kf_entry_excerpt(cell);
    kf_error_start(error, KF_BAD_DATA, "\"%s\" %s%s", shown.text, COMPLAINT[flaw], note);
    bool has_commas = spelling->decimal == KF_DECIMAL_COMMA;
    if (flaw == KF_OTHER_DECIMAL)
        kf_error_remedy(error, "If the whole table has that mark", "decimal",
                        has_commas ? "point" : "comma");
    else if (flaw == KF_AMBIGUOUS_NUMBER)
        kf_error_remedy(error, "If its mark sets off thousands", "decimal",
                        has_commas ? "comma" : "point");
    else if (flaw == KF_OTHER_DATE_ORDER && spelling->date_order == KF_DATES_DAY_FIRST)
        kf_error_remedy(error, "If the month comes first", "date_order", "month_first");
    else if (flaw == KF_OTHER_DATE_ORDER || flaw == KF_AMBIGUOUS_DATE)
        kf_error_remedy(error, "If the day comes first", "date_order", "day_first");
    else if (flaw != KF_NUMBER_FOR_DATE && cell->text.length < sizeof shown.text) /* not cut */
        kf_error_remedy(error, "If it stands for a missing value", "missing", shown.text);
}
