#include "model/screening.h"

#include <math.h>

#include "base/number.h"
#include "base/sizes.h"
#include "guards/fingerprint.h"

enum { MOST_LISTED = 100, FEWEST_TO_OVERLAP = 20 };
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

typedef struct {
    const kf_model *old;
    kf_model *model;
    const kf_table *table;
    kf_rows *rows;
    kf_arena *scratch;
    kf_notices *notices;
    kf_job *job;
    kf_screening *found;
    const kf_key *keys; /* or NULL */
    double overlap;     /* the share of the last batch's rows that seem to be here again */
} screen;

static kf_status read_keys(screen *work) {
    const char *column = work->model->settings->key;
    if (!column)
        return KF_OK;
    KF_TRY(kf_schema_read_keys(work->model->schema, work->table, column, work->scratch, work->job,
                               &work->keys));
    if (!work->keys)
        kf_notice(work->notices, "There is no column \"%s\" of keys, so no row is skipped.",
                  column);
    return KF_OK;
}

/* Equal rows under other keys are other rows, so the keys are part of the fingerprint. The batch
 * may also have been learned before there was a key. */
static kf_status take_fingerprint(screen *work) {
    const kf_model *old = work->old;
    const kf_rows *rows = work->rows;
    kf_screening *found = work->found;
    uint64_t of_cells;
    const uint64_t *hashes;
    KF_TRY(kf_fingerprint(work->model->schema, work->table, rows, work->scratch, work->job,
                          &of_cells, &hashes));
    found->fingerprint = of_cells;
    for (size_t i = 0; work->keys && i < rows->count; i++)
        found->fingerprint += work->keys[kf_row_entry(rows, i)].exact;
    bool can_overlap = rows->count >= FEWEST_TO_OVERLAP;
    work->model->last_batch = kf_sketch_of(can_overlap ? hashes : NULL, rows->count);
    if (!old)
        return KF_OK;
    if (kf_ledger_has(&old->ledger, found->fingerprint) || kf_ledger_has(&old->ledger, of_cells))
        found->likeness = kf_is_distinctive(work->model->schema, &old->profile, rows)
                              ? KF_DUPLICATE_BATCH
                              : KF_EQUAL_BATCH;
    else if (work->model->last_batch.count > 0)
        work->overlap = kf_share_repeated(&old->last_batch, hashes, rows->count);
    return KF_OK;
}

static void skip_known_keys(screen *work, kf_keys known) {
    const char *column = work->model->settings->key;
    size_t count = work->rows->count;
    if (work->keys)
        *work->rows = kf_rows_with_new_keys(known, work->rows, work->keys, work->scratch);
    work->found->repeated = count - work->rows->count;
    if (work->found->repeated > 0)
        kf_notice(work->notices, "Rows whose \"%s\" was learned before: %zu, skipped.", column,
                  work->found->repeated);
    else if (work->overlap >= LEAST_OVERLAP)
        kf_notice(work->notices,
                  "About %ld%% of the last batch's rows are in this one again, and count twice. %s",
                  10 * lround(10 * work->overlap),
                  column ? "Their keys are not the same as then."
                         : "To skip them, set key to the column that identifies a row.");
}

static kf_status remove_outliers(screen *work) {
    kf_model *model = work->model;
    kf_outliers *outliers = &work->found->outliers;
    KF_TRY(kf_remove_outliers(model->schema, work->table, work->old ? &work->old->profile : NULL,
                              work->rows, &model->suspects, work->scratch, work->job->error,
                              outliers));
    tell_outliers(model, outliers, false, work->notices);
    tell_outliers(model, outliers, true, work->notices);
    return KF_OK;
}

kf_status kf_screen(const kf_model *old, kf_model *model, const kf_table *table, kf_rows *rows,
                    kf_arena *scratch, kf_notices *notices, kf_job *job, kf_screening *found) {
    screen work = {old, model, table, rows, scratch, notices, job, found};
    kf_keys known = old ? old->keys : (kf_keys){0};
    KF_TRY(read_keys(&work));
    if (!model->throwaway)
        KF_TRY(take_fingerprint(&work));
    skip_known_keys(&work, known);
    KF_TRY(kf_arena_check(scratch, job->error));
    if (model->settings->outliers == KF_OUTLIERS_GUARD)
        KF_TRY(remove_outliers(&work));
    model->keys = kf_keys_join(known, kf_keys_of(rows, work.keys, scratch), &model->arena);
    KF_TRY(kf_arena_check(scratch, job->error));
    return kf_arena_check(&model->arena, job->error);
}

void kf_outliers_write(const kf_model *model, const kf_outliers *outliers, bool with_values,
                       kf_json *json) {
    kf_json_array(json, "outliers");
    for (size_t i = 0; i < kf_least(outliers->count, MOST_LISTED); i++) {
        const kf_outlier *outlier = &outliers->outlier[i];
        kf_json_object(json, NULL);
        kf_json_number(json, "row", (double)outlier->entry);
        kf_json_text(json, "column",
                     outlier->is_weight ? model->settings->weight
                                        : kf_schema_target(model->schema));
        kf_json_number(json, "value", with_values ? outlier->value : NAN);
        kf_json_end_object(json);
    }
    kf_json_end_array(json);
}
