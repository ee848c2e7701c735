/* From cells to features. */
#include <float.h>
#include <math.h>

#include "schema/pairs.h"
#include "schema/texts.h"

kf_flaw kf_read_features(const kf_field *field, const kf_entry *cell, const kf_spelling *spelling,
                         double *features) {
    if (field->kind == KF_COLUMN_CATEGORY) {
        *features = kf_index_of_label(&field->categories, KF_MATCH_ALIKE, cell, spelling);
        return KF_READABLE;
    }
    kf_flaw flaw = kf_entry_quantity(cell, field->kind, spelling, features);
    if (field->kind == KF_COLUMN_DATE)
        kf_date_features(*features, features);
    if (flaw == KF_INFINITE)
        *features = copysign(DBL_MAX, *features);
    return flaw;
}

double kf_number_in_label(const kf_entry *cell, const kf_spelling *spelling) {
    double number;
    return kf_entry_number(cell, spelling, &number) == KF_READABLE ? number : NAN;
}

kf_status kf_schema_read_row(const kf_schema *schema, const double *numbers,
                             const char *const *texts, size_t cells, double *features,
                             kf_error *error) {
    const kf_spelling *spelling = &schema->spelling;
    for (size_t j = 0; j < schema->names.count; j++) {
        const kf_field *field = &schema->field[j];
        const char *text = texts && j < cells ? texts[j] : NULL;
        double number = numbers && j < cells ? numbers[j] : NAN;
        if (field->kind == KF_COLUMN_EMPTY)
            continue;
        if (field->kind == KF_COLUMN_NUMBER && !text && !isinf(number) &&
            spelling->missing.count == 0) {
            features[field->first_feature] = number;
            continue;
        }
        kf_entry cell = kf_entry_in_row(numbers, texts, cells, j, field->kind, spelling);
        if (field->has_scores)
            KF_TRY(kf_score_cell(schema, j, &cell, features, error));
        if (kf_is_indirect(field->kind))
            continue;
        kf_flaw flaw = kf_read_features(field, &cell, spelling, features + field->first_feature);
        if (field->was_number)
            features[field->number_feature] = kf_number_in_label(&cell, spelling);
        if (flaw != KF_READABLE && flaw != KF_INFINITE) {
            kf_explain_flaw(flaw, &cell, spelling, "", error);
            kf_error_place(error, NULL, -1, schema->names.text[j]);
            return KF_BAD_DATA;
        }
    }
    kf_derive_cells(schema, features);
    return KF_OK;
}
