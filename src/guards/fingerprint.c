/* Model files hold these hashes, so the method must never change. */
#include "guards/fingerprint.h"

#include <math.h>
#include <string.h>

#include "base/random.h"
#include "base/sizes.h"

enum { TARGET_SALT = 1, WEIGHT_SALT = 2, ROWS_PER_TASK = 4096 };

/* So many rows, or so many bits of information, do not come again by chance. */
enum { DISTINCTIVE_ROWS = 20, DISTINCTIVE_BITS = 24, BITS_IN_A_NAME = 8 };

static uint64_t hash_text(const char *text, uint64_t salt) {
    return kf_hash(text, strlen(text), salt);
}

static uint64_t hash_number(double value, uint64_t salt) {
    uint64_t bits = 0;
    if (value != 0) /* -0 is 0 */
        memcpy(&bits, &value, sizeof bits);
    return kf_seed_for(salt, bits);
}

static uint64_t hash_cell(const kf_schema *schema, const kf_table *table, const kf_rows *rows,
                          size_t row, size_t feature, uint64_t salt) {
    double cell = kf_cell(rows, row, feature);
    /* Without the late features, a batch from before they came is still known again. */
    if (isnan(cell) || kf_schema_is_late(schema, feature))
        return 0;
    if (!kf_schema_shape(schema)->feature[feature].categorical)
        return hash_number(cell, salt);
    kf_label_room room;
    kf_span label = kf_schema_label(schema, table, kf_row_entry(rows, row), feature, cell, &room);
    return kf_hash(label.start, label.length, salt);
}

/* A text or an entity counts as a category would. Its features change with every batch. */
static void add_texts(const kf_schema *schema, const kf_table *table, const kf_rows *rows,
                      uint64_t *sums) {
    for (size_t j = 0; j < kf_schema_columns(schema); j++) {
        const char *name = kf_schema_column_name(schema, j);
        bool is_text = kf_is_indirect(kf_schema_column_kind(schema, j));
        const kf_column *column = is_text ? kf_schema_locate(schema, table, name) : NULL;
        for (size_t i = 0; column && i < rows->count; i++) {
            kf_label_room room;
            kf_span text = kf_schema_text(schema, column, kf_row_entry(rows, i), &room);
            sums[i] += text.length ? kf_hash(text.start, text.length, hash_text(name, 0)) : 0;
        }
    }
}

static uint64_t hash_target(const kf_schema *schema, double target) {
    if (kf_schema_shape(schema)->classes)
        return hash_text(kf_schema_class(schema, (size_t)target), TARGET_SALT);
    return hash_number(target, TARGET_SALT);
}

typedef struct {
    const kf_schema *schema;
    const kf_table *table;
    const kf_rows *rows;
    const uint64_t *salts;
    uint64_t *hashes;
} hashing;

static kf_status hash_rows(void *context, size_t index, size_t worker, kf_job *job) {
    (void)worker, (void)job;
    const hashing *work = context;
    const kf_rows *rows = work->rows;
    size_t end = kf_least((index + 1) * ROWS_PER_TASK, rows->count);
    for (size_t i = index * ROWS_PER_TASK; i < end; i++) {
        uint64_t cells = work->hashes[i];
        for (size_t j = 0; j < rows->features; j++)
            if (work->salts[j])
                cells += hash_cell(work->schema, work->table, rows, i, j, work->salts[j]);
        uint64_t label = hash_target(work->schema, kf_target(rows, i));
        work->hashes[i] = kf_seed_for(cells, label + hash_number(kf_weight(rows, i), WEIGHT_SALT));
    }
    return KF_OK;
}

/* Sums do not depend on order. Each row's sum is mixed before the rows are summed, so that moving a
 * cell to another row changes the result. */
kf_status kf_fingerprint(const kf_schema *schema, const kf_table *table, const kf_rows *rows,
                         kf_arena *scratch, kf_job *job, uint64_t *fingerprint,
                         const uint64_t **row_hashes) {
    *fingerprint = 0;
    uint64_t *salts = KF_NEW(scratch, uint64_t, rows->features);
    uint64_t *hashes = KF_NEW(scratch, uint64_t, rows->count);
    *row_hashes = hashes;
    if (!salts || !hashes)
        return kf_fail_no_memory(job->error);
    for (size_t j = 0; j < rows->features; j++)
        salts[j] =
            kf_schema_derived(schema, j) ? 0 : hash_text(kf_schema_feature_name(schema, j), 0);
    add_texts(schema, table, rows, hashes);
    KF_TRY(kf_parallel(job, kf_blocks(rows->count, ROWS_PER_TASK), hash_rows,
                       &(hashing){schema, table, rows, salts, hashes}));
    for (size_t i = 0; i < rows->count; i++)
        *fingerprint += hashes[i];
    return KF_OK;
}

/* A number tells as much as the count of steps that the column varies by, where a step is its last
 * decimal place. That of a date is a day or a second. */
static double bits_in_number(const kf_summary *past, double value, bool is_date) {
    double deviation = sqrt(past->variance);
    double step = is_date && fmod(value, 86400) == 0 ? 86400 : 1;
    while (!is_date && step > deviation / 1e6 && fabs(remainder(value / step, 1)) > 1e-6)
        step /= 10;
    return value == 0 ? 0 : log2(1 + deviation / step);
}

static double bits_in(const kf_summary *past, double cell, bool is_date) {
    if (isnan(cell))
        return 0;
    if (past->categories == 0)
        return bits_in_number(past, cell, is_date);
    bool is_known = cell >= 0 && cell < (double)past->categories;
    double count = is_known ? past->counts[(size_t)cell] : 0;
    return fmax(log2((past->present + 1) / (count + 1)), 0);
}

bool kf_is_distinctive(const kf_schema *schema, const kf_profile *past, const kf_rows *rows) {
    if (rows->count >= DISTINCTIVE_ROWS)
        return true;
    double bits = 0;
    for (size_t j = 0; j < kf_schema_columns(schema); j++)
        bits += kf_is_indirect(kf_schema_column_kind(schema, j))
                    ? BITS_IN_A_NAME * (double)rows->count
                    : 0;
    for (size_t i = 0; i < rows->count; i++) {
        bits += bits_in(&past->target, kf_target(rows, i), false);
        for (size_t j = 0; j < past->features; j++) {
            if (kf_schema_derived(schema, j))
                continue;
            size_t column = kf_schema_column_of(schema, j);
            bool is_date = kf_schema_column_kind(schema, column) == KF_COLUMN_DATE;
            if (!is_date || j == kf_schema_first_feature(schema, column))
                bits += bits_in(&past->feature[j], kf_cell(rows, i, j), is_date);
        }
    }
    return bits >= DISTINCTIVE_BITS;
}
