#include "model/screening.h"

#include <math.h>

#include "base/number.h"
#include "base/sizes.h"
#include "guards/fingerprint.h"

enum { MOST_LISTED = 100 };
static const double LEAST_OVERLAP = 0.25;

static void tell_outliers(const kf_model *model, const kf_outliers *outliers, bool weights,
                          kf_notices *notices) {
    size_t count = 0;
    double example = 0;
    for (const kf_outlier *each = outliers->outlier; each < outliers->outlier + outliers->count;
         each++)
        if (each->is_weight == weights && count++ == 0)
            example = each->value;
    if (count > 0)
        kf_notice(notices,
                  "Column \"%s\" has %zu %s far beyond all others%s %s, which %s %s. To learn such "
                  "values, set outliers to learn.",
                  weights ? model->settings->weight : kf_schema_target(model->schema), count,
                  count == 1 ? "value" : "values", count == 1 ? "," : ", such as",
                  kf_format_rounded(example, 6).text, count == 1 ? "is" : "are",
                  weights ? "capped" : "left out");
}

static kf_status skip_known_keys(kf_keys known, const kf_model *model, const kf_table *table,
                                 kf_rows *rows, kf_arena *scratch, kf_notices *notices, kf_job *job,
                                 const uint64_t **hashes) {
    const char *column = model->settings->key;
    KF_TRY(kf_schema_read_keys(model->schema, table, column, scratch, job, hashes));
    size_t count = rows->count;
    if (*hashes)
        *rows = kf_rows_with_new_keys(known, rows, *hashes, scratch);
    else
        kf_notice(notices, "There is no column \"%s\" of keys, so no row is skipped.", column);
    if (rows->count < count)
        kf_notice(notices, "Rows whose \"%s\" was learned before: %zu, skipped.", column,
                  count - rows->count);
    return kf_arena_check(scratch, job->error);
}

/* `overlap` is the share of the last batch's rows that seem to be here again. */
static kf_status take_fingerprint(const kf_model *old, kf_model *model, const kf_rows *rows,
                                  kf_arena *scratch, kf_job *job, uint64_t *fingerprint,
                                  double *overlap) {
    const uint64_t *hashes;
    KF_TRY(kf_fingerprint(model->schema, rows, scratch, job, fingerprint, &hashes));
    model->last_batch = kf_sketch_of(hashes, rows->count);
    if (old && model->last_batch.count > 0 && !kf_ledger_has(&old->ledger, *fingerprint))
        *overlap = kf_share_repeated(&old->last_batch, hashes, rows->count);
    return KF_OK;
}

static void tell_overlap(const kf_model *model, double overlap, kf_notices *notices) {
    kf_notice(notices,
              "About %ld%% of the last batch's rows are in this one again, and count twice. %s",
              10 * lround(10 * overlap),
              model->settings->key ? "Their keys are not the same as then."
                                   : "To skip them, set key to the column that identifies a row.");
}

kf_status kf_screen(const kf_model *old, kf_model *model, const kf_table *table, kf_rows *rows,
                    kf_arena *scratch, kf_notices *notices, kf_job *job, kf_screening *found) {
    double overlap = 0;
    if (!model->throwaway)
        KF_TRY(take_fingerprint(old, model, rows, scratch, job, &found->fingerprint, &overlap));
    kf_keys known = old ? old->keys : (kf_keys){0};
    const uint64_t *hashes = NULL;
    size_t count = rows->count;
    if (model->settings->key)
        KF_TRY(skip_known_keys(known, model, table, rows, scratch, notices, job, &hashes));
    found->repeated = count - rows->count;
    if (overlap >= LEAST_OVERLAP && found->repeated == 0)
        tell_overlap(model, overlap, notices);
    if (model->settings->outliers == KF_OUTLIERS_GUARD) {
        KF_TRY(kf_remove_outliers(old ? &old->profile : NULL, kf_model_shape(model)->classes > 0,
                                  rows, scratch, job->error, &found->outliers));
        tell_outliers(model, &found->outliers, false, notices);
        tell_outliers(model, &found->outliers, true, notices);
    }
    model->keys = kf_keys_join(known, kf_keys_of(rows, hashes, scratch), &model->arena);
    KF_TRY(kf_arena_check(scratch, job->error));
    return kf_arena_check(&model->arena, job->error);
}

void kf_outliers_write(const kf_model *model, const kf_outliers *outliers, kf_json *json) {
    kf_json_array(json, "outliers");
    for (size_t i = 0; i < kf_least(outliers->count, MOST_LISTED); i++) {
        const kf_outlier *outlier = &outliers->outlier[i];
        kf_json_object(json, NULL);
        kf_json_number(json, "row", (double)outlier->entry);
        kf_json_text(json, "column",
                     outlier->is_weight ? model->settings->weight
                                        : kf_schema_target(model->schema));
        kf_json_number(json, "value", outlier->value);
        kf_json_end_object(json);
    }
    kf_json_end_array(json);
}
