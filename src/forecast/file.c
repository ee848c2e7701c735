/* A forecaster in a model file. docs/format.md specifies it. */
#include "forecast/forecaster.h"

void kf_forecaster_save(const kf_forecaster *forecaster, bool slim, kf_writer *out) {
    if (!forecaster)
        return;
    const kf_history_model *model = &forecaster->model;
    size_t inputs = kf_input_count(&forecaster->history.panel);
    kf_history_save(&forecaster->history, out);
    kf_trust_save(&forecaster->trust, out);
    kf_write_u8(out, model->compresses);
    kf_write_u64(out, model->examples);
    kf_write_u32(out, (uint32_t)(model->shape.features - inputs));
    for (size_t j = inputs; j < model->shape.features; j++)
        kf_write_u32(out, model->shape.feature[j].categories);
    forecaster->table.learner->save(model->state, slim, out);
    kf_intervals_save(forecaster->intervals, out);
}

/* The table model's shape as it was when the history model last learned. */
static kf_shape load_known_shape(kf_reader *in, const kf_shape *table, kf_arena *arena) {
    size_t count = kf_read_u32(in);
    if (!kf_expect(in, count <= table->features))
        return (kf_shape){0};
    kf_feature *feature = kf_copy(arena, table->feature, count, sizeof *feature);
    for (size_t j = 0; feature && j < count; j++) {
        feature[j].categories = kf_read_u32(in);
        kf_expect(in, feature[j].categories <= table->feature[j].categories);
    }
    return (kf_shape){count, feature};
}

static kf_status load_model(kf_reader *in, kf_arena *arena, kf_error *error,
                            kf_forecaster *forecaster) {
    kf_history_model *model = &forecaster->model;
    model->arena = kf_shared_arena_new(arena);
    model->compresses = kf_read_u8(in);
    model->examples = kf_read_u64(in);
    kf_shape known = load_known_shape(in, forecaster->table.shape, arena);
    KF_TRY(kf_reader_check(in, arena, "series", error));
    kf_arena *own = kf_shared_arena_get(model->arena);
    model->shape = kf_history_shape(&forecaster->history.panel, &known, own);
    KF_TRY(kf_arena_check(own, error));
    return forecaster->table.learner->load(in, &model->shape, own, error, &model->state);
}

kf_status kf_forecaster_load(kf_reader *in, kf_predictor table, kf_arena *arena, kf_error *error,
                             const kf_forecaster **loaded) {
    *loaded = NULL;
    if (in->left == 0 || !kf_expect(in, table.shape->classes == 0 && table.learner == &kf_boost))
        return KF_OK;
    kf_forecaster *forecaster = KF_NEW(arena, kf_forecaster, 1);
    KF_TRY(kf_arena_check(arena, error));
    forecaster->table = table;
    forecaster->history = kf_history_load(in, table.shape, arena);
    forecaster->trust = kf_trust_load(in);
    KF_TRY(load_model(in, arena, error, forecaster));
    forecaster->intervals = kf_intervals_load(in, kf_error_shape(), arena);
    *loaded = forecaster;
    return KF_OK;
}
