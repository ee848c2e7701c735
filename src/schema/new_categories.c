/* The cells of a table whose category a schema does not know. */
#include "schema/reading.h"

static void describe_column(const kf_field *field, const kf_column *column, size_t rows,
                            const kf_spelling *spelling, kf_json *json) {
    size_t count = 0;
    kf_excerpt example;
    for (size_t row = 0; row < rows; row++) {
        kf_entry cell = kf_entry_at(column, row, spelling);
        double index;
        kf_read_features(field, &cell, spelling, &index);
        if (index == KF_UNSEEN && count++ == 0)
            example = kf_entry_excerpt(&cell);
    }
    if (count == 0)
        return;
    kf_json_object(json, NULL);
    kf_json_text(json, "name", column->name);
    kf_json_number(json, "rows", (double)count);
    kf_json_text(json, "example", example.text);
    kf_json_end_object(json);
}

kf_status kf_schema_describe_new_categories(const kf_schema *schema, const kf_table *table,
                                            kf_arena *arena, kf_job *job, kf_json *json) {
    kf_spelling spelling;
    KF_TRY(kf_schema_adapt(schema, table, arena, job, &spelling));
    kf_json_object(json, NULL);
    kf_json_array(json, "columns");
    for (size_t j = 0; j < schema->names.count; j++) {
        if (schema->field[j].kind != KF_COLUMN_CATEGORY)
            continue;
        const kf_column *column = kf_schema_locate(schema, table, schema->names.text[j]);
        if (column)
            describe_column(&schema->field[j], column, kf_table_rows(table), &spelling, json);
        KF_TRY(kf_poll(job));
    }
    kf_json_end_array(json);
    kf_json_end_object(json);
    return KF_OK;
}
