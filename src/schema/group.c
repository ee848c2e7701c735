/* Grouping rows by the value of one column. */
#include <math.h>
#include <stdlib.h>

#include "schema/survey.h"
#include "table/table.h"

typedef struct {
    const char *label;
    double time; /* NaN unless the column holds dates */
    size_t index;
} group;

static int in_order(const void *a, const void *b) {
    const group *x = a, *y = b;
    if (x->time < y->time || x->time > y->time)
        return x->time < y->time ? -1 : 1;
    return kf_compare_naturally(x->label, y->label);
}

static kf_status fail_as_missing(kf_error *error) {
    return kf_fail(error, KF_BAD_DATA, "the value is missing, so the row is in no batch");
}

static kf_status label_cell(const kf_entry *cell, kf_period period, const kf_spelling *spelling,
                            kf_label_room *room, kf_error *error, kf_span *label) {
    *label = kf_entry_written_label(cell, spelling, room);
    if (cell->word == KF_LABEL_AMONG_TEXT)
        *label = cell->text;
    if (label->length == 0)
        return fail_as_missing(error);
    if (period == KF_NO_PERIOD)
        return KF_OK;
    double seconds;
    kf_flaw flaw = kf_entry_quantity(cell, KF_COLUMN_DATE, spelling, &seconds);
    if (flaw != KF_READABLE) {
        kf_explain_flaw(flaw, cell, spelling, "", error);
        return KF_BAD_DATA;
    }
    if (isnan(seconds))
        return fail_as_missing(error);
    kf_format_period(seconds, period, room->text, sizeof room->text);
    *label = kf_span_of(room->text);
    return KF_OK;
}

static kf_status label_rows(const kf_table *table, const kf_column *column, kf_period period,
                            const kf_spelling *spelling, kf_arena *arena, kf_error *error,
                            kf_dictionary *labels, uint32_t *label_of) {
    for (size_t row = 0; row < kf_table_rows(table); row++) {
        kf_entry cell = kf_entry_at(column, row, spelling);
        kf_label_room room;
        kf_span label;
        if (label_cell(&cell, period, spelling, &room, error, &label) != KF_OK) {
            kf_table_blame(table, (int64_t)row, column->name, error);
            return KF_BAD_DATA;
        }
        label_of[row] = (uint32_t)kf_dictionary_add(labels, label, KF_MATCH_WRITTEN, arena);
        KF_TRY(kf_arena_check(arena, error));
    }
    return KF_OK;
}

/* Gives each group its time if every label is a date, or the name of a month. */
static kf_status time_groups(const kf_table *table, const kf_column *column,
                             const kf_spelling *spelling, group *groups, size_t count,
                             kf_error *error) {
    bool all_dates = true;
    const char *unclear = NULL;
    for (size_t g = 0; g < count && all_dates; g++) {
        kf_entry cell = kf_entry_of_text(groups[g].label, spelling);
        kf_flaw flaw = kf_entry_quantity(&cell, KF_COLUMN_DATE, spelling, &groups[g].time);
        if (flaw == KF_NOT_A_DATE || flaw == KF_NUMBER_FOR_DATE) {
            groups[g].time = kf_read_month(cell.text);
            all_dates = groups[g].time > 0;
        } else if (flaw != KF_READABLE && !unclear) {
            unclear = groups[g].label;
        }
    }
    for (size_t g = 0; g < count && !all_dates; g++)
        groups[g].time = NAN;
    if (!all_dates || !unclear)
        return KF_OK;
    kf_entry cell = kf_entry_of_text(unclear, spelling);
    double time;
    kf_explain_flaw(kf_entry_quantity(&cell, KF_COLUMN_DATE, spelling, &time), &cell, spelling, "",
                    error);
    kf_table_blame(table, -1, column->name, error);
    return KF_BAD_DATA;
}

/* A counting sort. */
static kf_groups deal_rows(const group *sorted, size_t count, const uint32_t *label_of, size_t rows,
                           kf_arena *arena) {
    const char **label = KF_NEW(arena, const char *, count);
    size_t *start = KF_NEW(arena, size_t, count + 1), *next = KF_NEW(arena, size_t, count);
    uint32_t *dealt = KF_NEW(arena, uint32_t, rows);
    if (!label || !start || !next || !dealt)
        return (kf_groups){0};
    for (size_t row = 0; row < rows; row++)
        next[label_of[row]]++;
    for (size_t g = 0; g < count; g++) {
        label[g] = sorted[g].label;
        start[g + 1] = start[g] + next[sorted[g].index];
        next[sorted[g].index] = start[g];
    }
    for (size_t row = 0; row < rows; row++)
        dealt[next[label_of[row]]++] = (uint32_t)row;
    return (kf_groups){count, label, start, dealt};
}

kf_status kf_table_group(const kf_table *table, const kf_column *column, kf_period period,
                         const kf_settings *settings, kf_arena *arena, kf_error *error,
                         kf_groups *groups) {
    size_t rows = kf_table_rows(table);
    kf_spelling spelling = {0};
    kf_spelling_apply(&spelling, settings, arena);
    kf_spelling_overlay(&spelling, kf_table_spelling(table), arena);
    spelling.quotes_text = kf_table_spelling(table)->quotes_text;
    uint32_t *label_of = KF_NEW(arena, uint32_t, rows);
    KF_TRY(kf_arena_check(arena, error));
    if (spelling.date_order == KF_DATES_AUTO)
        spelling.date_order = kf_find_date_order(column, rows, &spelling);

    kf_dictionary labels = {0};
    KF_TRY(label_rows(table, column, period, &spelling, arena, error, &labels, label_of));
    group *sorted = KF_NEW(arena, group, labels.count);
    KF_TRY(kf_arena_check(arena, error));
    for (size_t g = 0; g < labels.count; g++)
        sorted[g] = (group){.label = labels.text[g], .index = g};
    KF_TRY(time_groups(table, column, &spelling, sorted, labels.count, error));
    qsort(sorted, labels.count, sizeof *sorted, in_order);
    *groups = deal_rows(sorted, labels.count, label_of, rows, arena);
    return kf_arena_check(arena, error);
}
