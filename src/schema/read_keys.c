/* Model files hold these hashes, so the method must never change. */
#include "base/random.h"
#include "schema/fields.h"

kf_status kf_schema_read_keys(const kf_schema *schema, const kf_table *table, const char *column,
                              kf_arena *arena, kf_job *job, const uint64_t **hashes) {
    const kf_column *cells = kf_schema_locate(schema, table, column);
    uint64_t *hash = cells ? KF_NEW(arena, uint64_t, kf_table_rows(table)) : NULL;
    *hashes = hash;
    kf_spelling spelling;
    KF_TRY(kf_schema_adapt(schema, table, arena, job, &spelling));
    for (size_t row = 0; hash && row < kf_table_rows(table); row++) {
        KF_TRY(kf_poll_at_row(job, row));
        kf_entry cell = kf_entry_at(cells, row, &spelling);
        kf_label_room room;
        kf_span label = kf_entry_label(&cell, &spelling, &room);
        hash[row] = label.length ? kf_hash(label.start, label.length, 0) : 0;
    }
    return kf_arena_check(arena, job->error);
}
