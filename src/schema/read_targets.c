/* The targets and weights of a table. */
#include <math.h>

#include "schema/reading.h"

/* The first word that was taken as missing, and how to keep it if it may be a class. */
static void mention_unlabelled(const kf_reading_plan *plan, const kf_column *column,
                               const kf_spelling *spelling, const double *target) {
    bool found = false;
    kf_entry cell = {0};
    for (size_t row = 0; row < kf_table_rows(plan->table) && cell.text.length == 0; row++)
        if (isnan(target[row])) {
            found = true;
            cell = kf_entry_at(column, row, spelling);
        }
    if (!found)
        return;
    kf_excerpt word = kf_excerpt_of(cell.text);
    bool can_be_kept = plan->schema->classes.count > 0 &&
                       kf_missing_word(cell.text.start, cell.text.length) &&
                       !kf_is_named_missing(spelling, cell.text);
    if (can_be_kept)
        kf_notice(plan->notices,
                  "Rows with a missing target are skipped. \"%s\" counts as missing: if it is a "
                  "class, set not_missing to %s.",
                  word.text, word.text);
    else if (cell.text.length > 0)
        kf_notice(plan->notices,
                  "Rows with a missing target are skipped. \"%s\" counts as missing.", word.text);
    else
        kf_notice(plan->notices, "Rows with a missing target are skipped.");
}

static kf_status read_targets(const kf_reading_plan *plan, double *target) {
    kf_error *error = plan->job->error;
    const kf_schema *schema = plan->schema;
    const kf_column *column = kf_schema_locate(schema, plan->table, schema->target);
    for (size_t row = 0; !column && row < kf_table_rows(plan->table); row++)
        target[row] = NAN;
    if (!column && plan->observes)
        return KF_OK;
    if (!column) {
        kf_table_explain_absence(plan->table, schema->target, "the target", error);
        return KF_BAD_DATA;
    }
    bool classifies = schema->classes.count > 0;
    kf_spelling spelling = classifies ? kf_class_spelling(plan->spelling, column) : plan->spelling;
    for (size_t row = 0; row < kf_table_rows(plan->table); row++) {
        KF_TRY(kf_poll_at_row(plan->job, row));
        kf_entry cell = kf_entry_at(column, row, &spelling);
        kf_flaw flaw = KF_READABLE;
        if (classifies)
            target[row] = kf_index_of_label(&schema->classes, KF_MATCH_LABEL, &cell, &spelling);
        else
            flaw = kf_entry_number(&cell, &spelling, &target[row]);
        if (flaw != KF_READABLE) {
            kf_blame_cell(plan, column, row, flaw, error);
            return KF_BAD_DATA;
        }
    }
    if (plan->notices && !plan->observes)
        mention_unlabelled(plan, column, &spelling, target);
    return KF_OK;
}

static kf_status read_weights(const kf_reading_plan *plan, const kf_column *column,
                              double *weight) {
    kf_error *error = plan->job->error;
    kf_spelling spelling = {.decimal = plan->spelling.decimal,
                            .thousands = plan->spelling.thousands};
    for (size_t row = 0; row < kf_table_rows(plan->table); row++) {
        KF_TRY(kf_poll_at_row(plan->job, row));
        kf_entry cell = kf_entry_at(column, row, &spelling);
        kf_flaw flaw = kf_entry_number(&cell, &spelling, &weight[row]);
        if (flaw == KF_OTHER_DECIMAL || flaw == KF_AMBIGUOUS_NUMBER) {
            kf_blame_cell(plan, column, row, flaw, error);
            return KF_BAD_DATA;
        }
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
    if (weightless > 0)
        kf_notice(notices, "Rows with a weight of 0 are skipped.");
}

kf_status kf_read_targets(const kf_reading_plan *plan, kf_rows *rows) {
    const char *name = plan->schema->weight;
    const kf_column *column = name ? kf_schema_locate(plan->schema, plan->table, name) : NULL;
    double *target = KF_NEW(plan->arena, double, rows->count);
    double *weight = column ? KF_NEW(plan->arena, double, rows->count) : NULL;
    KF_TRY(kf_arena_check(plan->arena, plan->job->error));
    KF_TRY(read_targets(plan, target));
    if (weight)
        KF_TRY(read_weights(plan, column, weight));
    else if (name)
        kf_notice(plan->notices, "There is no column \"%s\" of weights, so each row counts once.",
                  name);
    rows->target = target;
    rows->weight = weight;
    skip_unusable_rows(rows, plan->arena, plan->notices);
    return kf_arena_check(plan->arena, plan->job->error);
}
