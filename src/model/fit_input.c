#include "model/fit_input.h"

#include "metrics/diagnostics.h"
#include "model/class_weight.h"
#include "model/constraints.h"
#include "table/table.h"

kf_status kf_require_rows(const kf_table *table, const kf_rows *rows, kf_error *error) {
    if (rows->count > 0)
        return KF_OK;
    kf_error_start(error, KF_BAD_DATA, "%s",
                   kf_table_rows(table) ? "every row lacks a target or has a weight of 0"
                                        : "the table has no rows");
    kf_table_blame(table, -1, NULL, error);
    return KF_BAD_DATA;
}

static kf_status weigh(const kf_model *model, const kf_rows *rows, kf_arena *scratch,
                       kf_notices *notices, kf_error *error, const kf_rows **weighted) {
    *weighted = NULL;
    if (!rows)
        return KF_OK;
    kf_rows *copy = kf_copy(scratch, rows, 1, sizeof *rows);
    *weighted = copy;
    return copy ? kf_weigh_classes(model, scratch, notices, error, copy) : kf_fail_no_memory(error);
}

kf_status kf_fit_input_prepare(const kf_model *model, const kf_rows *rows, const kf_rows *valid,
                               kf_arena *scratch, kf_notices *notices, kf_error *error,
                               kf_fit_input *input) {
    const kf_shape *shape = kf_model_shape(model);
    const char **names = KF_NEW(scratch, const char *, shape->classes);
    if (!names)
        return kf_fail_no_memory(error);
    for (size_t c = 0; c < shape->classes; c++)
        names[c] = kf_model_class(model, c);
    *input = (kf_fit_input){.settings = model->settings,
                            .shape = shape,
                            .seed = kf_model_seed(model),
                            .class_names = names,
                            .notices = notices};
    KF_TRY(kf_find_directions(model, scratch, error, &input->direction));
    KF_TRY(weigh(model, rows, scratch, notices, error, &input->rows));
    return weigh(model, valid, scratch, NULL, error, &input->valid);
}

kf_status kf_held_answers(const kf_model *model, const kf_outcome *outcome, const kf_rows *source,
                          kf_arena *scratch, kf_error *error, kf_answers *answers) {
    kf_keep_within(kf_target_bounds(&model->profile), outcome->held_predictions,
                   outcome->held_count);
    *answers = (kf_answers){kf_rows_pick(source, outcome->held_rows, outcome->held_count, scratch),
                            outcome->held_predictions, kf_model_outputs(model)};
    return kf_arena_check(scratch, error);
}

void kf_curves_write(const kf_outcome *outcome, kf_json *json) {
    size_t length = outcome->curve_length;
    kf_json_object(json, "curves");
    kf_json_numbers(json, "train", outcome->train_curve, outcome->train_curve ? length : 0);
    kf_json_numbers(json, "valid", outcome->valid_curve, outcome->valid_curve ? length : 0);
    kf_json_end_object(json);
}
