/* Model files hold these hashes, so neither method may ever change. */
#include <math.h>
#include <stdio.h>

#include "base/random.h"
#include "cells/numeral.h"
#include "schema/fields.h"

enum { MICROSECONDS = 1000000 };

/* pandas writes 12 as 12.0 once a column has a gap. */
static kf_span key_of_text(kf_span text) {
    size_t digits = text.start[0] == '-';
    while (digits < text.length && kf_is_digit(text.start[digits]))
        digits++;
    bool has_idle_zero = digits + 2 == text.length && memcmp(text.start + digits, ".0", 2) == 0;
    return (kf_span){text.start, has_idle_zero ? digits : text.length};
}

/* To the microsecond, which is as fine as a double is for dates of this century. */
static kf_span key_of_time(double time, kf_label_room *room) {
    double seconds = floor(time);
    long fraction = lround((time - seconds) * MICROSECONDS);
    kf_format_date(seconds + (fraction == MICROSECONDS), room->text, sizeof room->text);
    size_t length = strlen(room->text);
    if (fraction % MICROSECONDS == 0)
        return (kf_span){room->text, length};
    const char *clock = strchr(room->text, ' ') ? "" : " 00:00:00";
    length += (size_t)snprintf(room->text + length, sizeof room->text - length, "%s.%06ld", clock,
                               fraction);
    while (room->text[length - 1] == '0')
        length--;
    return (kf_span){room->text, length};
}

kf_key kf_hash_key(const kf_entry *cell, const kf_spelling *spelling) {
    kf_label_room room;
    kf_span label = kf_entry_label(cell, spelling, &room);
    if (label.length == 0)
        return (kf_key){0};
    kf_key key = {.in_format_2 = kf_hash(label.start, label.length, 0)};
    if (cell->type == KF_TEXT && !kf_read_numeral(cell->text, kf_decimal_mark(spelling)).grouped)
        label = key_of_text(cell->text);
    else if (cell->type == KF_TIME && fabs(cell->number) <= KF_FURTHEST_DATE)
        label = key_of_time(cell->number, &room);
    /* Mixed again, so that it never matches a hash of the other method. */
    key.exact = kf_seed_for(kf_hash(label.start, label.length, 0), 1);
    return key;
}

kf_status kf_schema_read_keys(const kf_schema *schema, const kf_table *table, const char *column,
                              kf_arena *arena, kf_job *job, const kf_key **keys) {
    const kf_column *cells = kf_schema_locate(schema, table, column);
    kf_key *key = cells ? KF_NEW(arena, kf_key, kf_table_rows(table)) : NULL;
    *keys = key;
    kf_spelling spelling;
    KF_TRY(kf_schema_adapt(schema, table, arena, job, &spelling));
    for (size_t row = 0; key && row < kf_table_rows(table); row++) {
        KF_TRY(kf_poll_at_row(job, row));
        kf_entry cell = kf_entry_at(cells, row, &spelling);
        key[row] = kf_hash_key(&cell, &spelling);
    }
    return kf_arena_check(arena, job->error);
}
