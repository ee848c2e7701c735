#include "model/model.h"

kf_status kf_model_new(const kf_settings *settings, kf_model **model, kf_error *error) {
    *model = NULL;
    kf_arena arena = {0};
    kf_model *empty = KF_NEW(&arena, kf_model, 1);
    if (!empty)
        return kf_fail_no_memory(error);
    empty->arena = arena;
    empty->state_arena = kf_shared_arena_new(&empty->arena);
    kf_status status = empty->state_arena ? kf_settings_copy(settings, &empty->settings, error)
                                          : kf_fail_no_memory(error);
    return kf_model_hand_over(empty, status, model);
}

void kf_model_free(kf_model *model) {
    if (!model)
        return;
    kf_settings_free(model->settings);
    kf_arena_free(&model->arena);
}

kf_status kf_model_hand_over(kf_model *model, kf_status status, kf_model **result) {
    *result = status == KF_OK ? model : NULL;
    if (status != KF_OK)
        kf_model_free(model);
    return status;
}

kf_predictor kf_table_predictor(const kf_model *model) {
    return (kf_predictor){kf_learner_of(model->settings), model->state, kf_model_shape(model),
                          kf_target_bounds(&model->profile)};
}

kf_predictor kf_model_predictor(const kf_model *model) {
    return model->forecaster ? kf_forecaster_predictor(model->forecaster)
                             : kf_table_predictor(model);
}

kf_status kf_model_require_whole(const kf_model *model, const char *what, kf_error *error) {
    if (!model->slim)
        return KF_OK;
    return kf_fail(error, KF_UNSUPPORTED,
                   "a slim model has no memory of past rows, so it cannot be %s; "
                   "use the model that it was exported from",
                   what);
}

kf_status kf_model_check_cells(const kf_model *model, size_t cells, kf_error *error) {
    size_t needed = kf_schema_columns(model->schema);
    while (needed > cells && kf_schema_is_optional(model->schema, needed - 1))
        needed--;
    if (cells == needed)
        return KF_OK;
    return kf_fail(error, KF_BAD_ARGUMENT, "the row has %zu cells, but the model reads %zu", cells,
                   kf_schema_columns(model->schema));
}

size_t kf_model_outputs(const kf_model *model) {
    return kf_shape_outputs(kf_model_shape(model));
}

const char *kf_model_class(const kf_model *model, size_t output) {
    return output < kf_model_shape(model)->classes ? kf_schema_class(model->schema, output) : NULL;
}
