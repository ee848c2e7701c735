/* Reading a table in the light of a schema. */
#include <math.h>
#include <stdalign.h>

#include "table/cell.h"
#include "table/schema_fields.h"

/* A task takes every column of a block of rows, which stays in the cache however the caller's
 * matrix is laid out. */
enum { BLOCK_CELLS = 65536, LEAST_BLOCK_ROWS = 64, NAMES_LISTED = 5 };

/* Where the features of one column come from and go to. */
typedef struct {
    const kf_column *column; /* NULL if there is nothing to read */
    const kf_field *field;
    double *features; /* row after row; NULL if the column serves in place */
} transfer;

typedef struct {
    const kf_schema *schema;
    const kf_table *table;
    kf_reading reading;
    kf_notices *notices;
    bool absent_is_zero;
    kf_spelling spelling;
    transfer *transfers;
    size_t block_rows;
} reading_plan;

static double index_of_label(const kf_dictionary *labels, kf_match match, const kf_entry *cell,
                             const kf_spelling *spelling) {
    kf_label_room room;
    kf_span label = kf_entry_label(cell, spelling, &room);
    if (label.length == 0)
        return NAN;
    size_t index = kf_dictionary_find(labels, label, match);
    return index == KF_ABSENT ? KF_UNSEEN : (double)index;
}

static kf_flaw read_features(const kf_field *field, const kf_entry *cell,
                             const kf_spelling *spelling, double *features) {
    if (field->kind == KF_COLUMN_CATEGORY) {
        *features = index_of_label(&field->categories, KF_MATCH_ALIKE, cell, spelling);
        return KF_READABLE;
    }
    kf_flaw flaw = kf_entry_value(cell, field->kind, spelling, features);
    if (field->kind == KF_COLUMN_DATE)
        kf_date_features(*features, features);
    return flaw;
}

kf_status kf_schema_read_row(const kf_schema *schema, const double *numbers,
                             const char *const *texts, double *features, kf_error *error) {
    const kf_spelling *spelling = &schema->spelling;
    for (size_t j = 0; j < schema->names.count; j++) {
        const kf_field *field = &schema->field[j];
        const char *text = texts ? texts[j] : NULL;
        double number = numbers ? numbers[j] : NAN;
        if (field->kind == KF_COLUMN_EMPTY)
            continue;
        if (field->kind == KF_COLUMN_NUMBER && !text && !isinf(number) &&
            spelling->missing.count == 0) {
            features[field->first_feature] = number;
            continue;
        }
        kf_type type = field->kind >= KF_COLUMN_DATE ? KF_TIME : KF_FLOAT64;
        kf_entry cell =
            text ? kf_entry_of_text(text, spelling) : kf_entry_of_number(number, type, spelling);
        kf_flaw flaw = read_features(field, &cell, spelling, features + field->first_feature);
        if (flaw != KF_READABLE) {
            kf_explain_flaw(flaw, &cell, spelling, "", error);
            kf_error_place(error, NULL, -1, schema->names.text[j]);
            return KF_BAD_DATA;
        }
    }
    return KF_OK;
}

static kf_values in_place(const kf_column *column) {
    return (kf_values){column->values, column->stride, column->type == KF_FLOAT32};
}

static bool can_serve_in_place(const reading_plan *plan, const transfer *t) {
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

static kf_status fail_at(const reading_plan *plan, const kf_column *column, size_t row,
                         kf_flaw flaw, kf_error *error) {
    kf_entry cell = kf_entry_at(column, row, &plan->spelling);
    kf_explain_flaw(flaw, &cell, &plan->spelling, "", error);
    kf_table_blame(plan->table, (int64_t)row, column->name, error);
    return KF_BAD_DATA;
}

/* Reads rows from `*row` up to `end`, and stops at one with a flaw. */
static kf_flaw run_transfer(const reading_plan *plan, const transfer *t, size_t *row, size_t end) {
    size_t at = *row, width = kf_features_of(t->field->kind);
    kf_flaw flaw = KF_READABLE;
    if (!t->features) {
        kf_values values = in_place(t->column);
        while (at < end && !isinf(kf_value(&values, at)))
            at++;
        flaw = at < end ? KF_INFINITE : KF_READABLE;
    }
    while (at < end && flaw == KF_READABLE) {
        kf_entry cell = kf_entry_at(t->column, at, &plan->spelling);
        flaw = read_features(t->field, &cell, &plan->spelling, t->features + at * width);
        at += flaw == KF_READABLE;
    }
    *row = at;
    return flaw;
}

/* Reports the flaw in the earliest row. */
static kf_status read_block(void *context, size_t block, size_t worker, kf_job *job) {
    (void)worker;
    const reading_plan *plan = context;
    size_t first = block * plan->block_rows, end = first + plan->block_rows;
    if (end > kf_table_rows(plan->table))
        end = kf_table_rows(plan->table);
    kf_status status = KF_OK;
    for (size_t j = 0; j < plan->schema->names.count; j++) {
        const transfer *t = &plan->transfers[j];
        size_t row = first;
        kf_flaw flaw = t->column ? run_transfer(plan, t, &row, end) : KF_READABLE;
        if (flaw != KF_READABLE) {
            status = fail_at(plan, t->column, row, flaw, job->error);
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

static kf_status fill_absent(const reading_plan *plan, size_t j, kf_arena *arena, kf_error *error,
                             kf_values *feature) {
    const kf_field *field = &plan->schema->field[j];
    const char *name = plan->schema->names.text[j];
    bool is_zero = plan->absent_is_zero && field->kind < KF_COLUMN_DATE;
    if (!is_zero && plan->reading != KF_READ_BATCH) {
        kf_table_explain_absence(plan->table, name, "which the model reads", error);
        return KF_BAD_DATA;
    }
    if (!is_zero)
        kf_notice(plan->notices, "There is no column \"%s\", so it counts as missing.", name);
    double *values = KF_NEW(arena, double, KF_DATE_FEATURES);
    KF_TRY(kf_arena_check(arena, error));
    kf_entry cell = kf_entry_of_number(is_zero ? 0 : NAN, KF_FLOAT64, &plan->spelling);
    read_features(field, &cell, &plan->spelling, values);
    for (size_t i = 0; i < kf_features_of(field->kind); i++)
        feature[i] = (kf_values){.first = (const char *)(values + i)};
    return KF_OK;
}

static kf_status plan_column(reading_plan *plan, size_t j, kf_arena *arena, kf_error *error,
                             kf_values *feature) {
    transfer *t = &plan->transfers[j];
    t->field = &plan->schema->field[j];
    t->column = kf_schema_locate(plan->schema, plan->table, plan->schema->names.text[j]);
    feature += t->field->first_feature;
    if (!t->column)
        return fill_absent(plan, j, arena, error, feature);
    if (can_serve_in_place(plan, t)) {
        *feature = in_place(t->column);
        return KF_OK;
    }
    size_t width = kf_features_of(t->field->kind);
    t->features = KF_NEW(arena, double, kf_table_rows(plan->table) * width);
    for (size_t i = 0; t->features && i < width; i++)
        feature[i] = (kf_values){.first = (const char *)(t->features + i),
                                 .stride = (ptrdiff_t)(width * sizeof(double))};
    return kf_arena_check(arena, error);
}

static kf_status read_columns(reading_plan *plan, kf_arena *arena, kf_job *job, kf_rows *rows) {
    const kf_schema *schema = plan->schema;
    kf_values *feature = KF_NEW(arena, kf_values, schema->shape.features);
    plan->transfers = KF_NEW(arena, transfer, schema->names.count);
    KF_TRY(kf_arena_check(arena, job->error));
    for (size_t j = 0; j < schema->names.count; j++)
        if (schema->field[j].kind != KF_COLUMN_EMPTY)
            KF_TRY(plan_column(plan, j, arena, job->error, feature));
    KF_TRY(kf_arena_check(arena, job->error));
    *rows = (kf_rows){.count = kf_table_rows(plan->table),
                      .features = schema->shape.features,
                      .feature = feature};
    plan->block_rows = BLOCK_CELLS / schema->names.count + LEAST_BLOCK_ROWS;
    if (rows->count <= plan->block_rows)
        return read_block(plan, 0, 0, job);
    return kf_parallel(job, (rows->count - 1) / plan->block_rows + 1, read_block, plan);
}

static kf_status read_targets(const reading_plan *plan, double *target, kf_error *error) {
    const kf_schema *schema = plan->schema;
    const kf_column *column = kf_schema_locate(schema, plan->table, schema->target);
    if (!column) {
        kf_table_explain_absence(plan->table, schema->target, "the target", error);
        return KF_BAD_DATA;
    }
    bool classifies = schema->classes.count > 0;
    kf_spelling spelling = classifies ? kf_class_spelling(plan->spelling, column) : plan->spelling;
    for (size_t row = 0; row < kf_table_rows(plan->table); row++) {
        kf_entry cell = kf_entry_at(column, row, &spelling);
        kf_flaw flaw = KF_READABLE;
        if (classifies)
            target[row] = index_of_label(&schema->classes, KF_MATCH_LABEL, &cell, &spelling);
        else
            flaw = kf_entry_number(&cell, &spelling, &target[row]);
        if (flaw != KF_READABLE)
            return fail_at(plan, column, row, flaw, error);
    }
    return KF_OK;
}

static kf_status read_weights(const reading_plan *plan, const kf_column *column, double *weight,
                              kf_error *error) {
    kf_spelling spelling = {.decimal = plan->spelling.decimal,
                            .thousands = plan->spelling.thousands};
    for (size_t row = 0; row < kf_table_rows(plan->table); row++) {
        kf_entry cell = kf_entry_at(column, row, &spelling);
        kf_flaw flaw = kf_entry_number(&cell, &spelling, &weight[row]);
        if (flaw == KF_OTHER_DECIMAL || flaw == KF_AMBIGUOUS_NUMBER)
            return fail_at(plan, column, row, flaw, error);
        if (flaw != KF_READABLE || !(weight[row] >= 0)) {
            kf_error_start(error, KF_BAD_DATA,
                           "a weight must be a finite number that is not negative, not \"%s\"",
                           cell.missing ? "NaN" : kf_entry_excerpt(&cell).text);
            kf_table_blame(plan->table, (int64_t)row, column->name, error);
            return KF_BAD_DATA;
        }
    }
    return KF_OK;
}

static void skip_unusable_rows(kf_rows *rows, kf_arena *arena, kf_notices *notices) {
    size_t unlabelled = 0, weightless = 0, kept = 0;
    for (size_t row = 0; row < rows->count; row++) {
        unlabelled += isnan(rows->target[row]) != 0;
        weightless += !isnan(rows->target[row]) && kf_weight(rows, row) == 0;
    }
    if (unlabelled + weightless == 0)
        return;
    uint32_t *picked = KF_NEW(arena, uint32_t, rows->count - unlabelled - weightless);
    for (size_t row = 0; picked && row < rows->count; row++)
        if (!isnan(rows->target[row]) && kf_weight(rows, row) > 0)
            picked[kept++] = (uint32_t)row;
    rows->picked = picked;
    rows->count = kept;
    if (unlabelled > 0)
        kf_notice(notices, "Rows with a missing target are skipped.");
    if (weightless > 0)
        kf_notice(notices, "Rows with a weight of 0 are skipped.");
}

static kf_status read_labels(const reading_plan *plan, kf_arena *arena, kf_notices *notices,
                             kf_error *error, kf_rows *rows) {
    const char *name = plan->schema->weight;
    const kf_column *column = name ? kf_schema_locate(plan->schema, plan->table, name) : NULL;
    double *target = KF_NEW(arena, double, rows->count);
    double *weight = column ? KF_NEW(arena, double, rows->count) : NULL;
    KF_TRY(kf_arena_check(arena, error));
    KF_TRY(read_targets(plan, target, error));
    if (weight)
        KF_TRY(read_weights(plan, column, weight, error));
    else if (name)
        kf_notice(notices, "There is no column \"%s\" of weights, so each row counts once.", name);
    rows->target = target;
    rows->weight = weight;
    skip_unusable_rows(rows, arena, notices);
    return kf_arena_check(arena, error);
}

static void mention_unseen(const reading_plan *plan, const transfer *t, kf_notices *notices) {
    for (size_t row = 0; row < kf_table_rows(plan->table); row++)
        if (t->features[row] == KF_UNSEEN) {
            kf_entry cell = kf_entry_at(t->column, row, &plan->spelling);
            kf_notice(notices, "Column \"%s\" has categories new to the model, such as \"%s\".",
                      t->column->name, kf_entry_excerpt(&cell).text);
            return;
        }
}

static void mention_unknown(const reading_plan *plan, kf_arena *arena, kf_notices *notices) {
    const bool *known = kf_schema_recognise(plan->schema, plan->table, arena);
    size_t count = 0;
    for (size_t j = 0; known && j < kf_table_columns(plan->table); j++)
        if (!known[j] && ++count <= NAMES_LISTED)
            kf_notice(notices, "Column \"%s\" is ignored: the model does not know it.",
                      kf_table_column(plan->table, j)->name);
    if (count > NAMES_LISTED)
        kf_notice(notices, "Further unknown columns are ignored, %zu in all.", count);
    for (size_t j = 0; j < plan->schema->names.count; j++)
        if (plan->transfers[j].features && plan->transfers[j].field->kind == KF_COLUMN_CATEGORY)
            mention_unseen(plan, &plan->transfers[j], notices);
}

kf_status kf_schema_read(const kf_schema *schema, const kf_table *table, kf_reading reading,
                         kf_arena *arena, kf_notices *notices, kf_job *job, kf_rows *rows) {
    reading_plan plan = {schema, table, reading, notices, is_sparse_kin(schema, table)};
    kf_spelling_overlay(&plan.spelling, &schema->spelling, arena);
    kf_spelling_overlay(&plan.spelling, kf_table_spelling(table), arena);
    KF_TRY(kf_arena_check(arena, job->error));
    kf_schema_find_date_order(schema, table, &plan.spelling);
    KF_TRY(read_columns(&plan, arena, job, rows));
    if (notices)
        mention_unknown(&plan, arena, notices);
    if (reading != KF_READ_FEATURES)
        return read_labels(&plan, arena, notices, job->error, rows);
    return kf_arena_check(arena, job->error);
}
