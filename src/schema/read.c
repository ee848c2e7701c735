/* The features of a table, and what in it is new to a schema. */
#include <math.h>
#include <stdalign.h>
#include <stdatomic.h>

#include "base/sizes.h"
#include "schema/pairs.h"
#include "schema/texts.h"

/* A task takes every column of a block of rows, which stays in the cache however the caller's
 * matrix is laid out. */
enum { BLOCK_CELLS = 65536, LEAST_BLOCK_ROWS = 64, NAMES_LISTED = 5 };

/* Where the features of one column come from and go to. */
typedef struct {
    const kf_column *column; /* NULL if there is nothing to read */
    const kf_field *field;
    double *features; /* row after row; NULL if the column serves in place */
    double *numbers;  /* of a category that was a number, or NULL */
    bool takes_infinity;
    atomic_bool has_infinity;
} transfer;

typedef struct {
    kf_reading_plan plan;
    bool absent_is_zero, absent_is_missing, takes_infinity;
    transfer *transfers; /* for each column of the schema */
    size_t block_rows;
} conversion;

void kf_blame_cell(const kf_reading_plan *plan, const kf_column *column, size_t row, kf_flaw flaw,
                   kf_error *error) {
    kf_entry cell = kf_entry_at(column, row, &plan->spelling);
    kf_explain_flaw(flaw, &cell, &plan->spelling, "", error);
    kf_table_blame(plan->table, (int64_t)row, column->name, error);
}

static kf_values in_place(const kf_column *column) {
    return (kf_values){column->values, column->stride, column->type == KF_FLOAT32};
}

static bool can_serve_in_place(const kf_reading_plan *plan, const transfer *t) {
    const kf_column *column = t->column;
    size_t alignment = column->type == KF_FLOAT32 ? alignof(float) : alignof(double);
    if (t->field->kind != KF_COLUMN_NUMBER || column->type > KF_FLOAT32 ||
        ((uintptr_t)column->values | (uintptr_t)column->stride) % alignment != 0)
        return false;
    for (size_t row = 0; plan->spelling.missing.count && row < kf_table_rows(plan->table); row++) {
        kf_entry cell = kf_entry_at(column, row, &plan->spelling);
        if (cell.missing && !isnan(cell.number))
            return false;
    }
    return true;
}

static bool is_refused(transfer *t, kf_flaw flaw) {
    if (flaw != KF_INFINITE || !t->takes_infinity)
        return flaw != KF_READABLE;
    t->has_infinity = true;
    return false;
}

/* These two give the first row that is refused, or `end`. */
static size_t check_in_place(transfer *t, size_t row, size_t end, kf_flaw *flaw) {
    kf_values values = in_place(t->column);
    while (row < end && !isinf(kf_value(&values, row)))
        row++;
    *flaw = KF_INFINITE;
    return row < end && is_refused(t, *flaw) ? row : end;
}

static size_t convert(transfer *t, const kf_spelling *spelling, size_t row, size_t end,
                      kf_flaw *flaw) {
    size_t width = kf_features_of(t->field->kind);
    for (; row < end; row++) {
        kf_entry cell = kf_entry_at(t->column, row, spelling);
        *flaw = kf_read_features(t->field, &cell, spelling, t->features + row * width);
        if (t->numbers)
            t->numbers[row] = kf_number_in_label(&cell, spelling);
        if (is_refused(t, *flaw))
            break;
    }
    return row;
}

/* Reports the flaw in the earliest row. */
static kf_status read_block(void *context, size_t block, size_t worker, kf_job *job) {
    (void)worker;
    const conversion *c = context;
    size_t first = block * c->block_rows;
    size_t end = kf_least(first + c->block_rows, kf_table_rows(c->plan.table));
    kf_status status = KF_OK;
    for (size_t j = 0; j < c->plan.schema->names.count; j++) {
        transfer *t = &c->transfers[j];
        if (!t->column)
            continue;
        kf_flaw flaw = KF_READABLE;
        size_t row = t->features ? convert(t, &c->plan.spelling, first, end, &flaw)
                                 : check_in_place(t, first, end, &flaw);
        if (row < end) {
            kf_blame_cell(&c->plan, t->column, row, flaw, job->error);
            status = KF_BAD_DATA;
            end = row;
        }
    }
    return status;
}

/* Zeros make sense only if the table is of the model's kind at all. */
static bool is_sparse_kin(const kf_schema *schema, const kf_table *table) {
    for (size_t j = 0; kf_table_is_sparse(table) && j < schema->names.count; j++)
        if (kf_schema_locate(schema, table, schema->names.text[j]))
            return true;
    return false;
}

static kf_status fill_absent(const conversion *c, size_t j, kf_values *feature) {
    const kf_reading_plan *plan = &c->plan;
    const kf_field *field = &plan->schema->field[j];
    const char *name = plan->schema->names.text[j];
    bool is_zero = c->absent_is_zero && field->kind < KF_COLUMN_DATE;
    if (!is_zero && !c->absent_is_missing && !kf_field_is_optional(field)) {
        kf_table_explain_absence(plan->table, name, "which the model reads", plan->job->error);
        return KF_BAD_DATA;
    }
    if (!is_zero && (field->kind != KF_COLUMN_TEXT || field->has_scores || c->absent_is_missing))
        kf_notice(plan->notices, "There is no column \"%s\", so it counts as missing.", name);
    if (kf_is_indirect(field->kind))
        return KF_OK;
    double *values = KF_NEW(plan->arena, double, KF_DATE_FEATURES);
    KF_TRY(kf_arena_check(plan->arena, plan->job->error));
    kf_entry cell = kf_entry_of_number(is_zero ? 0 : NAN, KF_FLOAT64, &plan->spelling);
    kf_read_features(field, &cell, &plan->spelling, values);
    for (size_t i = 0; i < kf_features_of(field->kind); i++)
        feature[i] = (kf_values){.first = (const char *)(values + i)};
    return KF_OK;
}

static kf_status make_room(const kf_reading_plan *plan, transfer *t, kf_values *feature) {
    size_t width = kf_features_of(t->field->kind);
    t->features = KF_NEW(plan->arena, double, kf_table_rows(plan->table) * width);
    for (size_t i = 0; t->features && i < width; i++)
        feature[i] = (kf_values){.first = (const char *)(t->features + i),
                                 .stride = (ptrdiff_t)(width * sizeof(double))};
    return kf_arena_check(plan->arena, plan->job->error);
}

static kf_status plan_numbers(const conversion *c, transfer *t, kf_values *feature) {
    size_t rows = kf_table_rows(c->plan.table);
    t->numbers = KF_NEW(c->plan.arena, double, rows);
    for (size_t row = 0; t->numbers && !c->absent_is_zero && row < rows; row++)
        t->numbers[row] = NAN;
    *feature = (kf_values){(const char *)t->numbers, sizeof(double)};
    return kf_arena_check(c->plan.arena, c->plan.job->error);
}

static kf_status plan_transfer(conversion *c, size_t j, kf_values *feature) {
    const kf_reading_plan *plan = &c->plan;
    transfer *t = &c->transfers[j];
    t->field = &plan->schema->field[j];
    t->column = kf_schema_locate(plan->schema, plan->table, plan->schema->names.text[j]);
    t->takes_infinity = c->takes_infinity;
    if (t->field->was_number)
        KF_TRY(plan_numbers(c, t, &feature[t->field->number_feature]));
    feature += t->field->first_feature;
    if (!t->column)
        return fill_absent(c, j, feature);
    if (kf_is_indirect(t->field->kind)) {
        t->column = NULL;
        return KF_OK;
    }
    if (!can_serve_in_place(plan, t))
        return make_room(plan, t, feature);
    *feature = in_place(t->column);
    return KF_OK;
}

/* Learners see only finite values, so a column that was to serve in place is copied after all. */
static kf_status bound_infinities(const kf_reading_plan *plan, transfer *t, kf_values *feature) {
    kf_notice(plan->notices,
              "Column \"%s\" has infinite values, which predict as its most extreme ones do.",
              t->column->name);
    if (t->features)
        return KF_OK;
    kf_flaw flaw;
    KF_TRY(make_room(plan, t, feature + t->field->first_feature));
    convert(t, &plan->spelling, 0, kf_table_rows(plan->table), &flaw);
    return KF_OK;
}

static kf_status read_columns(conversion *c, kf_rows *rows) {
    const kf_schema *schema = c->plan.schema;
    kf_job *job = c->plan.job;
    kf_values *feature = KF_NEW(c->plan.arena, kf_values, schema->shape.features);
    c->transfers = KF_NEW(c->plan.arena, transfer, schema->names.count);
    KF_TRY(kf_arena_check(c->plan.arena, job->error));
    for (size_t j = 0; j < schema->names.count; j++)
        if (schema->field[j].kind != KF_COLUMN_EMPTY)
            KF_TRY(plan_transfer(c, j, feature));
    *rows = (kf_rows){.count = kf_table_rows(c->plan.table),
                      .features = schema->shape.features,
                      .feature = feature};
    c->block_rows = BLOCK_CELLS / kf_most(schema->names.count, 1) + LEAST_BLOCK_ROWS;
    size_t blocks = kf_blocks(rows->count, c->block_rows);
    KF_TRY(blocks == 1 ? read_block(c, 0, 0, job) : kf_parallel(job, blocks, read_block, c));
    for (size_t j = 0; j < schema->names.count; j++)
        if (c->transfers[j].has_infinity)
            KF_TRY(bound_infinities(&c->plan, &c->transfers[j], feature));
    KF_TRY(kf_score_texts(&c->plan, feature));
    return kf_derive_columns(schema, rows, feature, c->plan.arena, job);
}

/* Counts the cells of a converted column whose category is new, and gives the first as `example`.
 */
static size_t count_new_categories(const kf_reading_plan *plan, const transfer *t,
                                   kf_excerpt *example) {
    if (!t->features || t->field->kind != KF_COLUMN_CATEGORY)
        return 0;
    size_t count = 0, rows = kf_table_rows(plan->table);
    for (size_t row = 0; row < rows; row++)
        if (t->features[row] == KF_UNSEEN && count++ == 0) {
            kf_entry cell = kf_entry_at(t->column, row, &plan->spelling);
            *example = kf_entry_excerpt(&cell);
        }
    return count;
}

static void mention_new_categories(const kf_reading_plan *plan, const transfer *t) {
    kf_excerpt example;
    if (count_new_categories(plan, t, &example) > 0)
        kf_notice(plan->notices, "Column \"%s\" has categories new to the model, such as \"%s\".",
                  t->column->name, example.text);
}

static void mention_unknown_columns(const kf_reading_plan *plan) {
    const bool *known = kf_schema_recognise(plan->schema, plan->table, plan->arena);
    size_t count = 0;
    for (size_t j = 0; known && j < kf_table_columns(plan->table); j++)
        if (!known[j] && ++count <= NAMES_LISTED)
            kf_notice(plan->notices, "Column \"%s\" is ignored: the model does not know it.",
                      kf_table_column(plan->table, j)->name);
    if (count > NAMES_LISTED)
        kf_notice(plan->notices, "Further unknown columns are ignored, %zu in all.", count);
}

static void mention_clocks(const conversion *c) {
    for (size_t j = 0; j < c->plan.schema->names.count; j++) {
        const transfer *t = &c->transfers[j];
        if (t->column)
            kf_clock_compare(&t->field->clock, t->column, kf_table_rows(c->plan.table),
                             &c->plan.spelling, c->plan.notices);
    }
}

kf_status kf_schema_read(const kf_schema *schema, const kf_table *table, kf_reading reading,
                         kf_arena *arena, kf_notices *notices, kf_job *job, kf_rows *rows) {
    conversion c = {.plan = {schema, table, .arena = arena, .notices = notices, .job = job,
                             .observes = reading == KF_READ_EVENTS},
                    .absent_is_zero = is_sparse_kin(schema, table),
                    .absent_is_missing = reading >= KF_READ_BATCH,
                    .takes_infinity = reading == KF_READ_TO_PREDICT};
    KF_TRY(kf_schema_adapt(schema, table, arena, job, &c.plan.spelling));
    KF_TRY(read_columns(&c, rows));
    if (notices)
        mention_clocks(&c);
    if (notices && reading != KF_READ_TO_PREDICT) {
        mention_unknown_columns(&c.plan);
        for (size_t j = 0; reading < KF_READ_BATCH && j < schema->names.count; j++)
            mention_new_categories(&c.plan, &c.transfers[j]);
    }
    KF_TRY(kf_arena_check(arena, job->error));
    return reading < KF_READ_LABELLED ? KF_OK : kf_read_targets(&c.plan, rows);
}

static void describe_new_categories(const kf_reading_plan *plan, transfer *t, kf_json *json) {
    kf_flaw flaw; /* a category has none */
    convert(t, &plan->spelling, 0, kf_table_rows(plan->table), &flaw);
    kf_excerpt example;
    size_t count = count_new_categories(plan, t, &example);
    if (count == 0)
        return;
    kf_json_object(json, NULL);
    kf_json_text(json, "name", t->column->name);
    kf_json_number(json, "rows", (double)count);
    kf_json_text(json, "example", example.text);
    kf_json_end_object(json);
}

kf_status kf_schema_describe_new_categories(const kf_schema *schema, const kf_table *table,
                                            kf_arena *arena, kf_job *job, kf_json *json) {
    kf_reading_plan plan = {schema, table, .arena = arena, .job = job};
    KF_TRY(kf_schema_adapt(schema, table, arena, job, &plan.spelling));
    transfer t = {.features = KF_NEW(arena, double, kf_table_rows(table))};
    KF_TRY(kf_arena_check(arena, job->error));
    kf_json_object(json, NULL);
    kf_json_array(json, "columns");
    for (size_t j = 0; j < schema->names.count; j++) {
        t.field = &schema->field[j];
        if (t.field->kind != KF_COLUMN_CATEGORY)
            continue;
        t.column = kf_schema_locate(schema, table, schema->names.text[j]);
        if (t.column)
            describe_new_categories(&plan, &t, json);
        KF_TRY(kf_poll(job));
    }
    kf_json_end_array(json);
    kf_json_end_object(json);
    return KF_OK;
}
