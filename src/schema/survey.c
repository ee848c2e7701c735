#include "schema/survey.h"

#include <math.h>

#include "base/sizes.h"
#include "cells/dates.h"
#include "cells/numeral.h"

static void count_digit_run(kf_span text, kf_survey *survey) {
    for (size_t i = 0; i < text.length; i++)
        if (!kf_is_digit(text.start[i]))
            return;
    survey->padded += text.length > 2 && text.start[0] == '0';
    survey->most_digits = kf_most(survey->most_digits, text.length);
    survey->fewest_digits =
        survey->digit_runs++ ? kf_least(survey->fewest_digits, text.length) : text.length;
}

/* One padded cell among numbers of many lengths is only a slip. */
bool kf_are_padded_codes(const kf_survey *survey) {
    return survey->padded > 0 && survey->digit_runs == survey->present &&
           (survey->fewest_digits == survey->most_digits || 20 * survey->padded > survey->present);
}

static bool count_number(kf_span text, const kf_spelling *spelling, kf_survey *survey) {
    kf_numeral numeral = kf_read_numeral(text, '.');
    bool has_point = numeral.valid;
    if (!has_point)
        numeral = kf_read_numeral(text, ',');
    if (!numeral.valid)
        return false;
    if (kf_is_missing_number(spelling, numeral.value, false)) {
        survey->present--;
        return true;
    }
    survey->numbers++;
    if (!numeral.marked)
        count_digit_run(text, survey);
    if (numeral.grouped && !numeral.ambiguous)
        survey->grouped += memchr(text.start, has_point ? ',' : '.', text.length) != NULL;
    if (numeral.ambiguous)
        ++*(numeral.grouped ? &survey->unclear_commas : &survey->unclear_points);
    else if (numeral.marked)
        ++*(has_point ? &survey->points : &survey->commas);
    else
        survey->wholes += numeral.value != 0;
    return true;
}

static void count_text(kf_span text, const kf_spelling *spelling, kf_survey *survey) {
    survey->present++;
    if (count_number(text, spelling, survey))
        return;
    survey->truths += kf_is_word(text, "true") || kf_is_word(text, "false");
    if (!strpbrk(text.start, "0123456789"))
        return;
    kf_date date = kf_read_date(text);
    survey->dates += !isnan(date.day_first) || !isnan(date.month_first);
    survey->times += kf_read_clock(text) >= 0;
}

kf_status kf_survey_column(const kf_column *column, size_t rows, const kf_spelling *spelling,
                           kf_job *job, kf_survey *survey) {
    *survey = (kf_survey){0};
    for (size_t row = 0; row < rows; row++) {
        KF_TRY(kf_poll_at_row(job, row));
        kf_entry cell = kf_entry_at(column, row, spelling);
        if (cell.missing)
            continue;
        if (cell.type != KF_TEXT) {
            survey->present = 1;
            *(cell.type == KF_TIME ? &survey->dates : &survey->numbers) = 1;
            break;
        }
        count_text(cell.text, spelling, survey);
    }
    return KF_OK;
}

size_t kf_find_telling_date(const kf_column *column, size_t rows, const kf_spelling *spelling) {
    for (size_t row = 0; row < rows; row++) {
        kf_entry cell = kf_entry_at(column, row, spelling);
        if (cell.type != KF_TEXT)
            break;
        if (cell.missing || strspn(cell.text.start, "0123456789") > 2) /* the year comes first */
            continue;
        kf_date date = kf_read_date(cell.text);
        if (!isnan(date.day_first) != !isnan(date.month_first))
            return row;
    }
    return KF_NOT_FOUND;
}

int kf_find_date_order(const kf_column *column, size_t rows, const kf_spelling *spelling) {
    size_t row = kf_find_telling_date(column, rows, spelling);
    if (row == KF_NOT_FOUND)
        return KF_DATES_AUTO;
    kf_date date = kf_read_date(kf_entry_at(column, row, spelling).text);
    return isnan(date.month_first) ? KF_DATES_DAY_FIRST : KF_DATES_MONTH_FIRST;
}

static bool is_respelled(const char *label, kf_span cell) {
    return !kf_is_digit(label[0]) && !kf_is_digit(cell.start[0]) &&
           strncmp(label, cell.start, cell.length) != 0;
}

static bool is_padded_twin(const kf_dictionary *labels, kf_span label) {
    return label.start[label.length - 1] == '0' && kf_is_fraction(label) &&
           kf_dictionary_match_for(labels, label) == KF_MATCH_EXACT;
}

/* Such as a beside A, 3.10 beside 3.1, or "Yes." beside "Yes". */
static void find_twin(kf_label_counts *counts, kf_arena *arena) {
    kf_dictionary codes = {0};
    for (size_t i = 0; i < counts->labels.count && !counts->twin.text[0]; i++) {
        kf_span label = kf_span_of(counts->labels.text[i]);
        size_t before = codes.count;
        kf_span stem = {label.start, label.length - 1};
        if ((label.length <= 2 &&
             kf_dictionary_add(&codes, label, KF_MATCH_ALIKE, arena) < before) ||
            is_padded_twin(&counts->labels, label) ||
            (stem.length > 0 && strchr(".,;", label.start[stem.length]) &&
             kf_dictionary_find(&counts->labels, stem, KF_MATCH_ALIKE) != KF_NOT_FOUND))
            counts->twin = kf_excerpt_of(label);
    }
}

static bool has_text(const kf_dictionary *labels) {
    for (size_t i = 0; i < labels->count; i++) {
        kf_entry cell = {.type = KF_TEXT, .text = kf_span_of(labels->text[i])};
        double number;
        if (kf_entry_number(&cell, &(kf_spelling){0}, &number) == KF_NOT_A_NUMBER)
            return true;
    }
    return false;
}

/* `written` is the cell with any spaces around it, or NULL if it is no text. */
static void note_spelling(kf_label_counts *counts, const char *written, const char *label,
                          kf_arena *arena) {
    if (written && counts->spellings.count < KF_MOST_SPELLINGS && strcmp(written, label) != 0)
        kf_dictionary_add(&counts->spellings, kf_span_of(written), KF_MATCH_EXACT, arena);
}

static kf_status count_label(kf_label_counts *counts, const char *written, kf_span label,
                             kf_match match, kf_arena *arena, kf_error *error) {
    size_t index = kf_dictionary_add(&counts->labels, label, match, arena);
    if (index == KF_NOT_FOUND)
        return kf_fail_no_memory(error);
    counts->present++;
    note_spelling(counts, written, counts->labels.text[index], arena);
    if (!counts->respelled.text[0] && is_respelled(counts->labels.text[index], label))
        counts->respelled = kf_excerpt_of(label);
    return KF_OK;
}

kf_status kf_count_labels(const kf_column *column, size_t rows, const kf_spelling *spelling,
                          size_t most, kf_arena *arena, kf_job *job, kf_label_counts *counts) {
    *counts = (kf_label_counts){0};
    kf_label_counts quoted = {0};
    for (size_t row = 0; row < rows && counts->labels.count <= most; row++) {
        KF_TRY(kf_poll_at_row(job, row));
        kf_entry cell = kf_entry_at(column, row, spelling);
        kf_label_room room;
        kf_span label = kf_entry_written_label(&cell, spelling, &room);
        kf_match match = cell.missing ? KF_MATCH_EXACT : KF_MATCH_WRITTEN;
        if (label.length > 0)
            KF_TRY(count_label(counts, cell.written, label, match, arena, job->error));
        else if (cell.word == KF_LABEL_AMONG_TEXT)
            KF_TRY(count_label(&quoted, NULL, cell.text, match, arena, job->error));
        else
            note_spelling(counts, cell.written, "", arena);
    }
    if (quoted.present > 0 && has_text(&counts->labels)) {
        for (size_t i = 0; i < quoted.labels.count; i++)
            kf_dictionary_add(&counts->labels, kf_span_of(quoted.labels.text[i]), KF_MATCH_EXACT,
                              arena);
        counts->present += quoted.present;
    }
    find_twin(counts, arena);
    return kf_arena_check(arena, job->error);
}
