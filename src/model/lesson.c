#include "model/lesson.h"

#include "base/random.h"
#include "base/sizes.h"
#include "metrics/diagnostics.h"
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

kf_status kf_lesson_prepare(const kf_model *model, const kf_rows *rows, const kf_rows *valid,
                            kf_arena *scratch, kf_notices *notices, kf_error *error,
                            kf_lesson *lesson) {
    const kf_shape *shape = kf_model_shape(model);
    const char **names = KF_NEW(scratch, const char *, shape->classes);
    if (!names)
        return kf_fail_no_memory(error);
    for (size_t c = 0; c < shape->classes; c++)
        names[c] = kf_model_class(model, c);
    *lesson = (kf_lesson){
        .settings = model->settings,
        .shape = shape,
        .seed = kf_seed_for((uint64_t)model->settings->seed, model->history.batches_seen),
        .class_names = names,
        .notices = notices};
    KF_TRY(weigh(model, rows, scratch, notices, error, &lesson->rows));
    return weigh(model, valid, scratch, NULL, error, &lesson->valid);
}

kf_status kf_held_answers(const kf_model *model, const kf_outcome *outcome, const kf_rows *source,
                          kf_arena *scratch, kf_error *error, kf_answers *answers) {
    *answers = (kf_answers){kf_rows_pick(source, outcome->held_rows, outcome->held_count, scratch),
                            outcome->held_predictions, kf_model_outputs(model)};
    return kf_arena_check(scratch, error);
}

kf_split kf_split_rows(const kf_rows *rows, size_t most, double held_share, uint64_t seed,
                       kf_arena *arena) {
    uint32_t *order = KF_NEW(arena, uint32_t, rows->count);
    if (!order)
        return (kf_split){0};
    kf_permutation(&(kf_random){seed}, order, rows->count);
    size_t drawn = kf_least(rows->count, most);
    size_t held = (size_t)(held_share * (double)drawn);
    return (kf_split){.learned = kf_rows_pick(rows, order + held, drawn - held, arena),
                      .held = kf_rows_pick(rows, order, held, arena)};
}

void kf_curves_write(const kf_outcome *outcome, kf_json *json) {
    size_t length = outcome->curve_length;
    kf_json_object(json, "curves");
    kf_json_numbers(json, "train", outcome->train_curve, outcome->train_curve ? length : 0);
    kf_json_numbers(json, "valid", outcome->valid_curve, outcome->valid_curve ? length : 0);
    kf_json_end_object(json);
}
