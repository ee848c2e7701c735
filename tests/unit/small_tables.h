/* Small tables and their schemas, for the tests of src/table. */
#ifndef KF_TESTS_SMALL_TABLES_H
#define KF_TESTS_SMALL_TABLES_H

#include "schema/schema.h"
#include "support/support.h"
#include "table/table_fields.h"

/* All that a test makes lives here, until `tidy_up`. */
static kf_arena arena;
static kf_notices notices;
static kf_table *tables[128];
static size_t table_count;

static inline int tidy_up(void **state) {
    (void)state;
    while (table_count > 0)
        kf_table_free(tables[--table_count]);
    kf_notices_free(&notices);
    kf_arena_free(&arena);
    return 0;
}

static inline kf_table *empty_table(size_t rows) {
    assert_true(table_count < sizeof tables / sizeof *tables);
    assert_ok(kf_table_new(rows, &tables[table_count], &last_error));
    return tables[table_count++];
}

static inline size_t count_of(char mark, const char *text) {
    size_t count = 0;
    for (; *text; text++)
        count += *text == mark;
    return count;
}

/* Text columns from "y|a; 1|2; 3|4", where the first row has the names. */
static inline kf_table *table_of(const char *text) {
    size_t rows = count_of(';', text), columns = count_of('|', text) / (rows + 1) + 1;
    const char **cells = KF_NEW(&arena, const char *, (rows + 1) * columns);
    char *rest = kf_copy_text(&arena, text);
    for (size_t i = 0; i < (rows + 1) * columns; i++) {
        cells[i] = rest;
        rest += strcspn(rest, "|;");
        *rest++ = '\0';
    }
    kf_table *table = empty_table(rows);
    for (size_t j = 0; j < columns; j++) {
        kf_column column = {sizeof column, cells[j], KF_TEXT, (const void *)(cells + columns + j),
                            (ptrdiff_t)(columns * sizeof *cells)};
        assert_ok(kf_table_add_column(table, &column, &last_error));
    }
    return table;
}

/* Adds a text column whose row i is `prefix` and then (i * step) % period. */
static inline void add_series(kf_table *table, const char *name, const char *prefix, size_t step,
                              size_t period) {
    enum { CELL_BYTES = 48 };
    char *text = KF_NEW(&arena, char, table->rows *CELL_BYTES);
    const char **cells = KF_NEW(&arena, const char *, table->rows);
    for (size_t i = 0; i < table->rows; i++) {
        cells[i] = text + i * CELL_BYTES;
        snprintf(text + i * CELL_BYTES, CELL_BYTES, "%s%zu", prefix, i * step % period);
    }
    add_texts(table, name, cells);
}

/* With `old`, it grows that schema. The target is y. */
static inline kf_status try_schema(const kf_schema *old, const kf_table *table, const char *lines,
                                   const kf_schema **schema) {
    kf_settings *settings = settings_of(lines);
    assert_ok(kf_settings_set(settings, "target", "y", &last_error));
    kf_job job = kf_job_start(NULL, &last_error);
    kf_status status = old ? kf_schema_grow(old, table, settings, &arena, &notices, &job, schema)
                           : kf_schema_infer(table, settings, &arena, &notices, &job, schema);
    kf_settings_free(settings);
    return status;
}

static inline const kf_schema *grown(const kf_schema *old, const kf_table *table,
                                     const char *lines) {
    const kf_schema *schema = NULL;
    assert_ok(try_schema(old, table, lines, &schema));
    return schema;
}

static inline const kf_schema *inferred(const kf_table *table, const char *lines) {
    return grown(NULL, table, lines);
}

/* Of the table with each row twice, in which every label becomes a category. */
static inline const kf_schema *grown_twice(const kf_schema *old, const char *text,
                                           const char *lines) {
    size_t size = 2 * strlen(text) + 1;
    char *twice = KF_NEW(&arena, char, size);
    snprintf(twice, size, "%s%s", text, strchr(text, ';'));
    return grown(old, table_of(twice), lines);
}

static inline kf_status try_reading(const kf_schema *schema, const kf_table *table, kf_rows *rows) {
    kf_job job = kf_job_start(NULL, &last_error);
    return kf_schema_read(schema, table, KF_READ_LABELLED, &arena, &notices, &job, rows);
}

static inline kf_rows rows_of(const kf_schema *schema, const kf_table *table) {
    kf_rows rows = {0};
    assert_ok(try_reading(schema, table, &rows));
    return rows;
}

/* The features, written as `table_of` takes cells but without names and spaces. */
static inline const char *features_of(const kf_schema *schema, const kf_table *table) {
    kf_rows rows = rows_of(schema, table);
    enum { CAPACITY = 1024 };
    char *text = KF_NEW(&arena, char, CAPACITY);
    for (size_t i = 0; i < rows.count; i++)
        for (size_t j = 0; j < rows.features; j++)
            snprintf(text + strlen(text), CAPACITY - strlen(text), "%s%.12g",
                     j   ? "|"
                     : i ? ";"
                         : "",
                     kf_cell(&rows, i, j));
    return text;
}

/* The description, and then the notices so far. */
static inline const char *report_of(const kf_schema *schema) {
    kf_json json = {0};
    kf_schema_describe(schema, &json);
    kf_notices_write(&notices, &json);
    const char *text = kf_copy_text(&arena, (const char *)json.out.bytes);
    kf_writer_free(&json.out);
    kf_notices_free(&notices);
    return text;
}

#endif
