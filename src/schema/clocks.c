#include "schema/clocks.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    int32_t seconds[KF_MOST_OFFSETS];
    size_t count;
} offset_set;

static void include(offset_set *set, int32_t offset) {
    for (size_t i = 0; i < set->count; i++)
        if (set->seconds[i] == offset)
            return;
    if (set->count < KF_MOST_OFFSETS)
        set->seconds[set->count++] = offset;
}

static offset_set offsets_in(const kf_column *column, size_t rows, const kf_spelling *spelling) {
    offset_set set = {0};
    for (size_t i = 0; i < column->utc_offset_count; i++)
        include(&set, column->utc_offsets[i]);
    for (size_t row = 0; (column->type == KF_TEXT || column->type == KF_CODES) && row < rows;
         row++) {
        kf_entry cell = kf_entry_at(column, row, spelling);
        kf_date date = cell.missing ? (kf_date){0} : kf_read_date(cell.text);
        if (date.has_offset)
            include(&set, date.offset);
    }
    return set;
}

typedef struct {
    char text[24];
} offset_name;

static offset_name name_of(int32_t offset) {
    offset_name name;
    int minutes = abs(offset / 60);
    snprintf(name.text, sizeof name.text, "%c%02d:%02d", offset < 0 ? '-' : '+', minutes / 60,
             minutes % 60);
    return name;
}

static void add_offset(kf_clock *clock, const char *name, kf_arena *arena) {
    if (clock->offsets.count < KF_MOST_OFFSETS)
        kf_dictionary_add(&clock->offsets, kf_span_of(name), KF_MATCH_EXACT, arena);
}

static void add_zone(kf_clock *clock, const char *zone, kf_arena *arena) {
    if (!clock->zone && zone && *zone)
        clock->zone = kf_copy_text(arena, zone);
}

void kf_clock_learn(kf_clock *clock, const kf_column *column, size_t rows,
                    const kf_spelling *spelling, kf_arena *arena) {
    add_zone(clock, column->time_zone, arena);
    offset_set found = offsets_in(column, rows, spelling);
    for (size_t i = 0; i < found.count; i++)
        add_offset(clock, name_of(found.seconds[i]).text, arena);
}

void kf_clock_absorb(kf_clock *clock, const kf_clock *other, kf_arena *arena) {
    add_zone(clock, other->zone, arena);
    for (size_t i = 0; i < other->offsets.count; i++)
        add_offset(clock, other->offsets.text[i], arena);
}

void kf_clock_compare(const kf_clock *clock, const kf_column *column, size_t rows,
                      const kf_spelling *spelling, kf_notices *notices) {
    bool in_zone = clock->zone && column->time_zone && strcmp(clock->zone, column->time_zone) == 0;
    if (in_zone || clock->offsets.count == 0)
        return;
    offset_set found = offsets_in(column, rows, spelling);
    for (size_t i = 0; i < found.count; i++) {
        offset_name name = name_of(found.seconds[i]);
        if (kf_dictionary_find(&clock->offsets, kf_span_of(name.text), KF_MATCH_EXACT) !=
            KF_NOT_FOUND)
            continue;
        kf_notice(
            notices,
            "Column \"%s\" has times at the offset UTC%s, but the model learned from UTC%s%s. "
            "The hour counts as it is written: if the time zone has changed, convert them.",
            column->name, name.text, clock->offsets.text[0],
            clock->offsets.count > 1 ? " and others" : "");
        return;
    }
}
