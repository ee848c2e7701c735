/* Model files hold these hashes, so the method must never change. */
#include "guards/fingerprint.h"

#include <math.h>
#include <string.h>

#include "base/random.h"

enum { FEWEST_ROWS = 20, TARGET_SALT = 1, WEIGHT_SALT = 2, ROWS_PER_POLL = 1024 };

static uint64_t hash_text(const char *text, uint64_t salt) {
    return kf_hash(text, strlen(text), salt);
}

static uint64_t hash_number(double value, uint64_t salt) {
    uint64_t bits = 0;
    if (value != 0) /* -0 is 0 */
        memcpy(&bits, &value, sizeof bits);
    return kf_seed_for(salt, bits);
}

static uint64_t hash_cell(const kf_schema *schema, size_t feature, double cell, uint64_t salt) {
    /* Without the late features, a batch from before they came is still known again. */
    if (isnan(cell) || kf_schema_is_late(schema, feature))
        return 0;
    if (!kf_schema_shape(schema)->feature[feature].categorical || cell == KF_UNSEEN)
        return hash_number(cell, salt);
    size_t column = kf_schema_column_of(schema, feature);
    return hash_text(kf_schema_category(schema, column, (size_t)cell), salt);
}

static uint64_t hash_target(const kf_schema *schema, double target) {
    if (kf_schema_shape(schema)->classes)
        return hash_text(kf_schema_class(schema, (size_t)target), TARGET_SALT);
    return hash_number(target, TARGET_SALT);
}

/* Sums do not depend on order. Each row's sum is mixed before the rows are summed, so that moving a
 * cell to another row changes the result. */
kf_status kf_fingerprint(const kf_schema *schema, const kf_rows *rows, kf_arena *scratch,
                         kf_job *job, uint64_t *fingerprint, const uint64_t **row_hashes) {
    *fingerprint = 0;
    *row_hashes = NULL;
    if (rows->count < FEWEST_ROWS)
        return KF_OK;
    uint64_t *salts = KF_NEW(scratch, uint64_t, rows->features);
    uint64_t *hashes = KF_NEW(scratch, uint64_t, rows->count);
    *row_hashes = hashes;
    if (!salts || !hashes)
        return kf_fail_no_memory(job->error);
    for (size_t j = 0; j < rows->features; j++)
        salts[j] = hash_text(kf_schema_feature_name(schema, j), 0);
    for (size_t i = 0; i < rows->count; i++) {
        uint64_t cells = 0;
        for (size_t j = 0; j < rows->features; j++)
            cells += hash_cell(schema, j, kf_cell(rows, i, j), salts[j]);
        uint64_t label = hash_target(schema, kf_target(rows, i));
        hashes[i] = kf_seed_for(cells, label + hash_number(kf_weight(rows, i), WEIGHT_SALT));
        *fingerprint += hashes[i];
        if (i % ROWS_PER_POLL == 0)
            KF_TRY(kf_poll(job));
    }
    return KF_OK;
}
