/* Tables made of some rows of another. */
#include "table/table_fields.h"

static bool is_consecutive(const uint32_t *chosen, size_t count) {
    for (size_t i = 1; chosen && i < count; i++)
        if (chosen[i] != chosen[0] + i)
            return false;
    return true;
}

static kf_column starting_at(kf_column column, size_t row) {
    if (row > 0)
        column.values = (const char *)column.values + (ptrdiff_t)row * column.stride;
    return column;
}

static kf_column gathered(kf_column column, const uint32_t *chosen, size_t count, kf_arena *arena) {
    size_t size = kf_type_size(column.type);
    char *values = kf_alloc(arena, count, size);
    for (size_t i = 0; values && i < count; i++)
        memcpy(values + i * size, starting_at(column, chosen[i]).values, size);
    column.values = values;
    column.stride = (ptrdiff_t)size;
    return column;
}

static size_t origin_row(const kf_table *table, size_t row) {
    return table->origin ? table->origin_row[row] : row;
}

kf_status kf_table_view(const kf_table *table, const uint32_t *chosen, size_t count,
                        const kf_column *dropped, kf_arena *arena, kf_error *error,
                        const kf_table **view) {
    kf_table *part = KF_NEW(arena, kf_table, 1);
    uint32_t *rows = KF_NEW(arena, uint32_t, count);
    if (!part || !rows)
        return kf_fail_no_memory(error);
    for (size_t i = 0; i < count; i++)
        rows[i] = (uint32_t)origin_row(table, chosen ? chosen[i] : i);
    *part = (kf_table){.rows = count,
                       .spelling = table->spelling,
                       .sparse = table->sparse,
                       .origin = table->origin ? table->origin : table,
                       .origin_row = rows};
    bool in_place = is_consecutive(chosen, count);
    size_t first = chosen && count > 0 ? chosen[0] : 0;
    for (size_t j = 0; j < table->names.count && !part->arena.failed; j++)
        if (&table->column[j] != dropped)
            kf_table_append(part, in_place
                                      ? starting_at(table->column[j], first)
                                      : gathered(table->column[j], chosen, count, &part->arena));
    kf_arena_adopt(arena, &part->arena);
    *view = part;
    return kf_arena_check(arena, error);
}

void kf_table_blame(const kf_table *table, int64_t row, const char *column, kf_error *error) {
    kf_error_place(error, table->origin ? table->origin : table,
                   row < 0 ? row : (int64_t)origin_row(table, (size_t)row), column);
}
