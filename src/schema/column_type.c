#include "schema/column_type.h"

#include <math.h>
#include <stdio.h>

#include "cells/numeral.h"
#include "cells/words.h"
#include "table/bounds.h"

enum {
    ROWS_TO_SHOW_AN_ID = 20, /* in fewer, anything may differ in every row */
    ROWS_TO_SHOW_A_NEAR_ID = 100,
    LONGEST_TITLE = 100, /* bytes, on average */
    MANY_TITLES = 100,
    FEW_WORDS = 5,
    MANY_NUMBERS = 10
};

static bool is_capital(char c) {
    return c >= 'A' && c <= 'Z';
}

static bool is_small(char c) {
    return (c >= 'a' && c <= 'z') || (c & 0x80);
}

bool kf_name_ends_in(const char *name, const char *const *words) {
    const char *end = name + strlen(name), *start = end;
    while (start > name && is_small(start[-1]))
        start--;
    bool all_capitals = start == end;
    while (start > name && is_capital(start[-1]) && (all_capitals || !is_capital(*start)))
        start--;
    for (; *words; words++)
        if (kf_is_word((kf_span){start, (size_t)(end - start)}, *words))
            return true;
    return false;
}

/* As R and pandas write them. */
static bool is_named_as_row_names(const char *name) {
    return !name[0] || strncmp(name, "Unnamed: 0", strlen("Unnamed: 0")) == 0 ||
           kf_is_word(kf_span_of(name), "rownames") || kf_is_word(kf_span_of(name), "row.names");
}

/* As pandas and Dask store an index that has no name. */
static bool is_named_as_index(const char *name) {
    return strncmp(name, "__index_level_", strlen("__index_level_")) == 0 ||
           strcmp(name, "__null_dask_index__") == 0;
}

static bool is_named_as_id(const char *name) {
    static const char *const WORDS[] = {"id", "uuid", "guid", "rowid", "userid", NULL};
    return kf_name_ends_in(name, WORDS);
}

/* An index or a number may also be a measurement, so these must count the rows as well. */
static bool is_named_as_counter(const char *name) {
    static const char *const WORDS[] = {"index", "idx", "row", "no", "nr", "number", NULL};
    return strcmp(name, "#") == 0 || kf_name_ends_in(name, WORDS);
}

/* Whether every cell is a whole number and, if `counting`, one more than the one before. */
static bool holds_whole_numbers(const kf_inference *inference, const kf_column *column,
                                bool counting) {
    double previous = NAN;
    for (size_t row = 0; row < kf_table_rows(inference->table); row++) {
        kf_entry cell = kf_entry_at(column, row, inference->spelling);
        double number;
        if (kf_entry_number(&cell, inference->spelling, &number) != KF_READABLE ||
            number != floor(number) || (counting && row > 0 && number != previous + 1))
            return false;
        previous = number;
    }
    return true;
}

bool kf_counts_rows(const kf_inference *inference, const kf_column *column) {
    return (is_named_as_counter(column->name) || kf_is_word(kf_span_of(column->name), "id")) &&
           holds_whole_numbers(inference, column, true);
}

/* Such as 20240227. A float cannot hold those, and two amounts may look so by chance. */
static bool holds_compact_dates(const kf_inference *inference, const kf_column *column) {
    size_t dates = 0;
    for (size_t row = 0; row < kf_table_rows(inference->table); row++) {
        kf_entry cell = kf_entry_at(column, row, inference->spelling);
        double seconds;
        if (kf_entry_quantity(&cell, KF_COLUMN_DATE, inference->spelling, &seconds) != KF_READABLE)
            return false;
        dates += isnan(seconds) == 0;
    }
    return dates > 2 && column->type != KF_FLOAT32 && !is_named_as_id(column->name);
}

/* Distinct numbers may well be timestamps or measurements, so only a name can make them an id. */
static kf_status infer_numbers(const kf_inference *inference, const kf_column *column,
                               kf_arena *scratch, kf_inferred_type *inferred) {
    size_t rows = kf_table_rows(inference->table);
    bool row_names = is_named_as_row_names(column->name), id = is_named_as_id(column->name);
    bool suspect =
        row_names || (rows >= ROWS_TO_SHOW_AN_ID && (id || is_named_as_counter(column->name)));
    inferred->kind = KF_COLUMN_NUMBER;
    if (!suspect || !holds_whole_numbers(inference, column, !row_names && !id))
        return KF_OK;
    kf_label_counts counts;
    KF_TRY(kf_count_labels(column, rows, inference->spelling, KF_MOST_CATEGORIES, scratch,
                           inference->job, &counts));
    if (counts.labels.count == counts.present)
        *inferred = (kf_inferred_type){KF_COLUMN_NUMBER, row_names ? KF_ROW_NAMES : KF_ID,
                                       .counts = counts};
    return KF_OK;
}

/* Fails at the first cell that is not of the kind. */
static kf_status check_cells(const kf_inference *inference, const kf_column *column,
                             kf_column_kind kind, const char *setting) {
    kf_spelling spelling = *inference->spelling;
    kf_error *error = inference->job->error;
    for (size_t row = 0; row < kf_table_rows(inference->table); row++) {
        KF_TRY(kf_poll_at_row(inference->job, row));
        kf_entry cell = kf_entry_at(column, row, &spelling);
        double value;
        kf_flaw flaw = kf_entry_quantity(&cell, kind, &spelling, &value);
        if (flaw == KF_READABLE || flaw == KF_AMBIGUOUS_DATE)
            continue;
        char note[160];
        snprintf(note, sizeof note,
                 ", unlike most of the column. %sTo take its values as labels, use the setting %s",
                 row == 0 ? "If this row holds units, remove it. " : "", setting);
        kf_explain_flaw(flaw, &cell, &spelling, note, error);
        kf_table_blame(inference->table, (int64_t)row, column->name, error);
        return KF_BAD_DATA;
    }
    return KF_OK;
}

/* All but one cell in twenty, or all but one. */
static bool is_nearly_all(size_t count, size_t present) {
    return 20 * (present - count) <= present || (count >= 3 && present - count == 1);
}

static size_t count_numeric_labels(const kf_dictionary *labels) {
    size_t count = 0;
    for (size_t i = 0; i < labels->count; i++)
        count += kf_read_numeral(kf_span_of(labels->text[i]), '.').valid ||
                 kf_read_numeral(kf_span_of(labels->text[i]), ',').valid;
    return count;
}

kf_status kf_refuse_stray_words(const kf_inference *inference, const kf_column *column,
                                const kf_survey *survey, const kf_label_counts *counts,
                                const char *setting) {
    if (survey->numbers == 0)
        return KF_OK;
    size_t numbers = count_numeric_labels(&counts->labels), words = counts->labels.count - numbers;
    bool is_measurement = numbers > MANY_NUMBERS && words <= FEW_WORDS;
    size_t fractions = survey->points + survey->commas + survey->unclear_points;
    is_measurement |= 4 * fractions > survey->present && 2 * counts->labels.count > counts->present;
    if (is_measurement || is_nearly_all(survey->numbers, survey->present))
        return check_cells(inference, column, KF_COLUMN_NUMBER, setting);
    return KF_OK;
}

/* Two words and a half on average. Where a script has no spaces, two characters make a word. */
static bool are_phrases(const kf_dictionary *labels) {
    size_t halves = 0;
    for (size_t i = 0; i < labels->count; i++) {
        const char *at = labels->text[i], *end = at + strlen(at);
        for (bool in_word = false; at < end;) {
            uint32_t c = kf_next_character(&at, end);
            bool is_unspaced = c >= 0xE00 && !kf_is_spaced_letter(c);
            halves += is_unspaced ? 1 : kf_is_spaced_letter(c) && !in_word ? 2 : 0;
            in_word = c != ' ' && !is_unspaced && (in_word || kf_is_spaced_letter(c));
        }
    }
    return halves >= 5 * labels->count;
}

bool kf_are_titles(const kf_dictionary *labels) {
    size_t bytes = 0;
    for (size_t i = 0; i < labels->count; i++)
        bytes += strlen(labels->text[i]);
    return bytes <= LONGEST_TITLE * labels->count;
}

kf_column_kind kf_kind_of_text(const kf_label_counts *counts) {
    bool repeat = 2 * counts->labels.count <= counts->present;
    return repeat && kf_are_titles(&counts->labels) ? KF_COLUMN_CATEGORY : KF_COLUMN_TEXT;
}

/* A few categories that each have many rows can learn nothing from each other's words. */
static bool have_words_to_share(const kf_label_counts *counts) {
    size_t distinct = counts->labels.count;
    return distinct >= MANY_TITLES || 2 * distinct > counts->present ||
           (distinct >= ROWS_TO_SHOW_AN_ID && 5 * distinct >= counts->present);
}

/* Nothing can be learned from a label that does not come again. */
static kf_omission_reason reason_to_leave_out(const char *name, const kf_label_counts *counts,
                                              size_t rows) {
    size_t distinct = counts->labels.count, present = counts->present;
    if (distinct == rows && is_named_as_row_names(name))
        return KF_ROW_NAMES;
    if (present < ROWS_TO_SHOW_AN_ID)
        return KF_USED;
    bool near_id = rows >= ROWS_TO_SHOW_A_NEAR_ID && 4 * distinct >= 3 * rows;
    return near_id || is_nearly_all(distinct, present) ? KF_ID : KF_USED;
}

/* "12 kg", "<5" or "10-20". */
static bool look_like_quantities(const kf_dictionary *labels) {
    size_t count = 0;
    for (size_t i = 0; i < labels->count; i++)
        count += kf_is_digit(labels->text[i][strspn(labels->text[i], "<>=~+- ")]);
    return labels->count > 2 * (size_t)MANY_NUMBERS && is_nearly_all(count, labels->count);
}

static kf_status infer_labels(const kf_inference *inference, const kf_column *column,
                              const kf_survey *survey, kf_arena *scratch,
                              kf_inferred_type *inferred) {
    size_t rows = kf_table_rows(inference->table);
    inferred->kind = KF_COLUMN_CATEGORY;
    KF_TRY(kf_count_labels(column, rows, inference->spelling, KF_MOST_CATEGORIES, scratch,
                           inference->job, &inferred->counts));
    const kf_label_counts *counts = &inferred->counts;
    inferred->reason = reason_to_leave_out(column->name, counts, rows);
    if (inferred->reason == KF_ROW_NAMES ||
        (inferred->reason == KF_ID && is_named_as_id(column->name)))
        return KF_OK;
    if (are_phrases(&counts->labels) && have_words_to_share(counts) &&
        3 * (survey->numbers + survey->dates) < survey->present) {
        *inferred = (kf_inferred_type){kf_kind_of_text(counts), KF_USED, true, *counts};
        return KF_OK;
    }
    if (column->type == KF_CODES)
        return KF_OK;
    if (kf_are_padded_codes(survey)) {
        if (inferred->reason == KF_USED)
            kf_notice(inference->notices,
                      "Column \"%s\" is read as categories, since it has leading zeros, as codes "
                      "do. If it holds quantities, write them without.",
                      column->name);
        return KF_OK;
    }
    KF_TRY(kf_refuse_stray_words(inference, column, survey, counts, "categorical"));
    if (inferred->reason == KF_USED &&
        (3 * survey->numbers >= survey->present || 3 * survey->dates >= survey->present ||
         look_like_quantities(&counts->labels)))
        kf_notice(inference->notices,
                  "Column \"%s\" is read as %zu categories, since not all of it is plain %s.",
                  column->name, counts->labels.count,
                  survey->dates > survey->numbers ? "dates" : "numbers");
    return KF_OK;
}

static kf_column_kind plain_kind(const kf_column *column, const kf_survey *survey) {
    if (survey->present == 0)
        return KF_COLUMN_EMPTY;
    if (column->type == KF_CODES || kf_are_padded_codes(survey))
        return KF_COLUMN_CATEGORY;
    if (survey->numbers + survey->truths == survey->present)
        return KF_COLUMN_NUMBER;
    if (survey->dates >= survey->times && is_nearly_all(survey->dates, survey->present))
        return KF_COLUMN_DATE;
    return is_nearly_all(survey->times, survey->present) ? KF_COLUMN_TIME : KF_COLUMN_CATEGORY;
}

kf_status kf_infer_column(const kf_inference *inference, const kf_column *column,
                          const kf_survey *survey, kf_arena *scratch, kf_inferred_type *inferred) {
    *inferred = (kf_inferred_type){.kind = plain_kind(column, survey)};
    if (is_named_as_index(column->name)) {
        *inferred = (kf_inferred_type){KF_COLUMN_NUMBER, KF_ROW_NAMES};
        return KF_OK;
    }
    bool has_commas = inference->spelling->decimal == KF_DECIMAL_COMMA;
    switch (inferred->kind) {
    case KF_COLUMN_CATEGORY:
        return infer_labels(inference, column, survey, scratch, inferred);
    case KF_COLUMN_NUMBER:
        if ((has_commas ? survey->points : survey->commas) > 0)
            return check_cells(inference, column, KF_COLUMN_NUMBER, "categorical");
        if (!holds_compact_dates(inference, column))
            return infer_numbers(inference, column, scratch, inferred);
        inferred->kind = KF_COLUMN_DATE;
        return KF_OK;
    default:
        if (survey->dates == survey->present || survey->times == survey->present)
            return KF_OK;
        return check_cells(inference, column, inferred->kind, "categorical");
    }
}
