/* Reads any bytes as a file and infers a schema from it. Besides not crashing, the schema must
 * survive being saved, must learn nothing new from the same table, and must read the file in small
 * chunks just as it reads the whole. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "read/reader.h"
#include "schema/schema.h"
#include "table/table.h"

enum { CHUNK_ROWS = 7, MOST_CELLS = 200000 };

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

typedef struct {
    char path[32];
    reader_options options;
    kf_error error;
    kf_job job;
    kf_arena arena;
    kf_notices notices;
} trial;

static void require(bool holds) {
    if (!holds)
        abort();
}

static void store(const uint8_t *bytes, size_t size, trial *t) {
    static FILE *file;
    file = file ? file : tmpfile();
    require(file && ftruncate(fileno(file), 0) == 0);
    require(pwrite(fileno(file), bytes, size, 0) == (ssize_t)size);
    snprintf(t->path, sizeof t->path, "/dev/fd/%d", fileno(file));
}

/* The size picks the options, so that the seeds stay ordinary files. */
static reader_options options_for(size_t size) {
    static const char *const MISSING[] = {"-200", "none"};
    return (reader_options){.no_header = size % 7 == 3,
                            .skip = size % 11 == 5,
                            .encoding = size % 13 == 6   ? "windows-1252"
                                        : size % 13 == 7 ? "UTF-16"
                                                         : NULL,
                            .decimal = size % 17 == 8 ? "comma" : NULL,
                            .missing = MISSING,
                            .missing_count = size % 3};
}

static bool same_bytes(const kf_writer *a, const kf_writer *b) {
    return a->size == b->size && memcmp(a->bytes, b->bytes, a->size) == 0;
}

static const kf_schema *grow(trial *t, const kf_schema *schema, const kf_table *table,
                             const kf_settings *settings) {
    const kf_schema *grown;
    require(kf_schema_grow(schema, table, settings, &t->arena, NULL, &t->job, &grown) == KF_OK);
    return grown;
}

/* A label counts from its second row on, so the schema settles at its second table. */
static void check_stable(trial *t, const kf_schema *schema, const kf_table *table,
                         const kf_settings *settings) {
    kf_writer first = {0}, settled = {0}, again = {0};
    kf_schema_save(schema, false, &first);
    kf_reader in = {first.bytes, first.size, .version = 3};
    const kf_schema *loaded;
    require(kf_schema_load(&in, &t->arena, NULL, &loaded) == KF_OK && in.left == 0);
    kf_schema_save(grow(t, schema, table, settings), false, &settled);
    kf_schema_save(grow(t, grow(t, loaded, table, settings), table, settings), false, &again);
    require(same_bytes(&settled, &again));
    kf_writer_free(&first);
    kf_writer_free(&settled);
    kf_writer_free(&again);
}

static void check_alike(const kf_rows *part, const kf_rows *whole, size_t first) {
    require(first + part->count <= whole->count);
    for (size_t i = 0; i < part->count; i++)
        for (size_t j = 0; j < part->features; j++) {
            double ours = kf_cell(part, i, j), theirs = kf_cell(whole, first + i, j);
            require(!isinf(ours) && (ours == theirs || (isnan(ours) && isnan(theirs))));
        }
}

static void check_chunks(trial *t, const kf_schema *schema, const kf_rows *whole) {
    reader *in;
    require(reader_open(t->path, &t->options, &in, &t->error) == KF_OK);
    size_t first = 0;
    for (;;) {
        const kf_table *chunk;
        size_t count;
        require(reader_next(in, CHUNK_ROWS, &chunk, &count, &t->error) == KF_OK);
        if (!chunk)
            break;
        kf_rows part;
        kf_arena arena = {0};
        require(kf_schema_read(schema, chunk, KF_READ_LABELLED, &arena, NULL, &t->job, &part) ==
                KF_OK);
        check_alike(&part, whole, first);
        first += part.count;
        kf_arena_free(&arena);
    }
    require(first == whole->count);
    reader_close(in);
}

static void learn(trial *t, const kf_table *table, const char *target) {
    kf_settings settings = {.target = target ? target : kf_table_column(table, 0)->name};
    const kf_schema *schema;
    kf_rows rows;
    kf_groups groups;
    for (kf_period period = KF_NO_PERIOD; period <= KF_MONTH; period++)
        kf_table_group(table, kf_table_column(table, 0), period, &settings, &t->arena, &t->error,
                       &groups);
    if (kf_schema_infer(table, &settings, &t->arena, &t->notices, &t->job, &schema) != KF_OK ||
        kf_schema_read(schema, table, KF_READ_LABELLED, &t->arena, &t->notices, &t->job, &rows) !=
            KF_OK)
        return;
    if (rows.features > 0) /* a table of text alone has none until its words are learned */
        check_stable(t, schema, table, &settings);
    check_chunks(t, schema, &rows);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    trial t = {.options = options_for(size), .error = {.size = sizeof t.error}};
    t.job = kf_job_start(&(kf_run){sizeof(kf_run), .threads = 1}, &t.error);
    store(bytes, size, &t);
    reader *in;
    const kf_table *table;
    size_t rows;
    if (reader_open(t.path, &t.options, &in, &t.error) == KF_OK &&
        reader_next(in, READER_ALL_ROWS, &table, &rows, &t.error) == KF_OK &&
        rows * kf_table_columns(table) <= MOST_CELLS)
        learn(&t, table, reader_target(in));
    reader_close(in);
    kf_notices_free(&t.notices);
    kf_arena_free(&t.arena);
    return 0;
}
