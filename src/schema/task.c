/* Whether a target holds classes or quantities. */
#include <math.h>

#include "schema/column_type.h"
#include "table/bounds.h"

enum { MOST_CODES = 100, LEAST_ROWS_A_CODE = 5, ROWS_TO_SHOW_TWO_VALUES = 4 };

/* The rows of each of the whole numbers from -1 to MOST_CODES. */
typedef struct {
    size_t rows[MOST_CODES + 2];
    size_t total, distinct, lowest, highest; /* the last two index `rows` */
} code_counts;

/* False if some value is no such number. */
static bool count_codes(const kf_inference *inference, const kf_column *target,
                        code_counts *codes) {
    *codes = (code_counts){.lowest = SIZE_MAX};
    for (size_t row = 0; row < kf_table_rows(inference->table); row++) {
        kf_entry cell = kf_entry_at(target, row, inference->spelling);
        double number;
        if (kf_entry_number(&cell, inference->spelling, &number) != KF_READABLE || isnan(number))
            continue;
        if (number != floor(number) || number < -1 || number > MOST_CODES)
            return false;
        size_t at = (size_t)(number + 1);
        codes->distinct += codes->rows[at]++ == 0;
        codes->total++;
        codes->lowest = at < codes->lowest ? at : codes->lowest;
        codes->highest = at > codes->highest ? at : codes->highest;
    }
    return codes->total > 0;
}

/* Grades and counts pile up in the middle or at one end; numbered classes are often even. */
static bool are_even(const code_counts *codes) {
    size_t fewest = SIZE_MAX, most = 0;
    for (size_t at = codes->lowest; at <= codes->highest; at++) {
        fewest = codes->rows[at] < fewest ? codes->rows[at] : fewest;
        most = codes->rows[at] > most ? codes->rows[at] : most;
    }
    return fewest >= LEAST_ROWS_A_CODE && 2 * fewest >= most;
}

/* Why whole numbers that start at -1, 0 or 1 are taken for classes, or NULL if they are not. */
static const char *reason_for_codes(const char *name, const code_counts *codes) {
    static const char *const WORDS[] = {"class",   "label",   "category", "type",
                                        "species", "cluster", "digit",    NULL};
    if (codes->lowest > 2)
        return NULL;
    if (codes->highest <= 2 && codes->distinct <= 2)
        return "holds nothing but yes and no, as numbers";
    if (kf_name_ends_in(name, WORDS) && codes->total >= 2 * codes->distinct)
        return "holds small whole numbers and is named like a class";
    return are_even(codes) ? "holds small whole numbers, each about as often" : NULL;
}

static kf_status reason_for_classes(const kf_inference *inference, const kf_column *target,
                                    const kf_survey *survey, kf_arena *scratch,
                                    const char **reason) {
    bool is_text =
        target->type == KF_CODES || (target->type == KF_TEXT && survey->numbers < survey->present);
    kf_label_counts counts;
    KF_TRY(kf_count_labels(target, kf_table_rows(inference->table), inference->spelling,
                           is_text ? KF_MOST_CLASSES : 2, scratch, inference->job, &counts));
    code_counts codes;
    if (is_text)
        *reason = "holds labels";
    else if (kf_are_padded_codes(survey))
        *reason = "has leading zeros, as codes do";
    else if (counts.labels.count == 2 && counts.present >= ROWS_TO_SHOW_TWO_VALUES)
        *reason = "has two values";
    else if (count_codes(inference, target, &codes))
        *reason = reason_for_codes(target->name, &codes);
    return is_text && target->type == KF_TEXT
               ? kf_refuse_stray_words(inference, target, survey, &counts, "task")
               : KF_OK;
}

kf_status kf_infer_task(const kf_inference *inference, const kf_column *target,
                        const kf_survey *survey, kf_arena *scratch, bool *classifies) {
    const char *reason = NULL;
    KF_TRY(reason_for_classes(inference, target, survey, scratch, &reason));
    *classifies = reason != NULL;
    if (!reason)
        kf_notice(inference->notices,
                  "The task is regression, since \"%s\" holds numbers. If they stand for classes, "
                  "set task to classification.",
                  target->name);
    else
        kf_notice(inference->notices, "The task is classification, since \"%s\" %s.%s",
                  target->name, reason,
                  survey->numbers == survey->present
                      ? " If they are quantities, set task to regression."
                      : "");
    return KF_OK;
}
