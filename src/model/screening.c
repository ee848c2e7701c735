#include "model/screening.h"

#include <math.h>

#include "base/number.h"
#include "base/sizes.h"
#include "guards/fingerprint.h"
#include "table/table.h"

enum { MOST_LISTED = 100, FEWEST_TO_OVERLAP = 20, FEWEST_TO_REVISE = 10 };
static const double LEAST_OVERLAP = 0.25, REVISED_SHARE = 0.05;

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
    const kf_key *keys;   /* or NULL */
    const bool *is_known; /* by entry, or NULL */
    double overlap;       /* the share of the last batch's rows that seem to be here again */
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

/* A few corrections are learned like new rows. Many show that what was learned is wrong: many
 * beside the past's rows of their class, or beside those that come again with them. */
static bool revises(const kf_summary *past, const kf_sifted *sifted) {
    size_t corrected = 0, again = 0, of_class = 0;
    double rarest = NAN, rows = past->present;
    for (size_t i = 0; i < sifted->rows.count; i++) {
        if (isnan(sifted->former[kf_row_entry(&sifted->rows, i)]))
            continue;
        double label = kf_target(&sifted->rows, i);
        double own = label < (double)past->categories
                         ? past->present * kf_class_share(past, (size_t)label)
                         : 0;
        rarest = past->categories && own <= rows ? label : rarest;
        rows = past->categories ? fmin(rows, own) : rows;
        corrected++;
    }
    for (size_t i = 0; i < sifted->all.count; i++)
        if (sifted->former[kf_row_entry(&sifted->all, i)] == kf_target(&sifted->all, i)) {
            again++;
            of_class += isnan(rarest) || kf_target(&sifted->all, i) == rarest;
        }
    return corrected >= FEWEST_TO_REVISE &&
           ((double)corrected > REVISED_SHARE * rows || (again > 0 && 3 * corrected > of_class));
}

static kf_status skip_known_keys(screen *work, kf_keys known) {
    const char *column = work->model->settings->key;
    size_t count = work->rows->count;
    if (work->keys) {
        kf_sifted sifted =
            kf_sift_keys(known, work->rows, work->keys, kf_table_rows(work->table), work->scratch);
        KF_TRY(kf_arena_check(work->scratch, work->job->error));
        work->found->revises = work->old && revises(&work->old->profile.target, &sifted);
        *work->rows = work->found->revises ? sifted.all : sifted.rows;
        work->is_known = sifted.is_known;
        work->found->former = sifted.former;
    }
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
    return KF_OK;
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

static void count_corrections(screen *work) {
    kf_screening *found = work->found;
    for (size_t i = 0; found->former && i < work->rows->count; i++) {
        double former = found->former[kf_row_entry(work->rows, i)];
        found->relearned += isnan(former) == 0;
        found->corrected += !isnan(former) && former != kf_target(work->rows, i);
    }
    if (found->relearned == 0)
        return;
    found->likeness = KF_NEW_BATCH;
    kf_notice(work->notices, "Rows whose \"%s\" was learned with another label: %zu, corrected.",
              work->model->settings->key, found->corrected);
}

static kf_status hold_back_early_labels(screen *work, kf_events *events) {
    kf_model *model = work->model;
    kf_intake *intake = &work->found->intake;
    model->events = events;
    KF_TRY(kf_intake_start(events, &model->arena, model->schema, work->table, work->keys,
                           work->scratch, work->job, work->rows, intake));
    if (intake->early > 0)
        kf_notice(work->notices,
                  "Labels within %s of the latest row: %zu. They are learned if they come again "
                  "later.%s",
                  model->settings->label_delay, intake->early,
                  work->keys ? "" : " Set key if a row may come again once it has been learned.");
    return KF_OK;
}

/* The final rows of a duplicate batch have been observed too. */
static kf_status observe(screen *work, const kf_rows *final, bool is_duplicate) {
    bool *known = KF_NEW(work->scratch, bool, kf_table_rows(work->table));
    KF_TRY(kf_arena_check(work->scratch, work->job->error));
    for (size_t i = 0; i < final->count; i++) {
        size_t entry = kf_row_entry(final, i);
        known[entry] = is_duplicate || (work->is_known && work->is_known[entry]);
    }
    kf_rows learned = *work->rows;
    learned.count = is_duplicate ? 0 : learned.count;
    KF_TRY(
        kf_intake_observe(&work->found->intake, known, work->found->former, work->job, &learned));
    if (!is_duplicate)
        *work->rows = learned;
    return KF_OK;
}

kf_status kf_screen(const kf_model *old, kf_model *model, kf_events *events, const kf_table *table,
                    bool force, kf_rows *rows, kf_arena *scratch, kf_notices *notices, kf_job *job,
                    kf_screening *found) {
    screen work = {old, model, table, rows, scratch, notices, job, found};
    kf_keys known = old ? old->keys : (kf_keys){0};
    KF_TRY(read_keys(&work));
    if (events)
        KF_TRY(hold_back_early_labels(&work, events));
    kf_rows final = *rows;
    if (!model->throwaway)
        KF_TRY(take_fingerprint(&work));
    KF_TRY(skip_known_keys(&work, known));
    if (model->settings->outliers == KF_OUTLIERS_GUARD)
        KF_TRY(remove_outliers(&work));
    count_corrections(&work);
    if (force)
        found->likeness = KF_NEW_BATCH;
    if (events)
        KF_TRY(observe(&work, &final, found->likeness == KF_DUPLICATE_BATCH));
    model->keys = kf_keys_join(known, kf_keys_of(rows, work.keys, scratch), NULL, &model->arena);
    KF_TRY(kf_arena_check(scratch, job->error));
    return kf_arena_check(&model->arena, job->error);
}

kf_status kf_note_predictions(kf_predictor predictor, kf_screening *found, kf_job *job) {
    kf_intake *intake = &found->intake;
    if (intake->waiting.count == 0 || predictor.shape->classes > 2)
        return KF_OK;
    kf_answers answers;
    KF_TRY(kf_answer(predictor, &intake->waiting, intake->walk.scratch, job, &answers));
    if (predictor.shape->classes != 1)
        kf_intake_note(intake, answers.predictions, answers.outputs);
    return kf_arena_check(intake->walk.arena, job->error);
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
