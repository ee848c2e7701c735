#include "model/format.h"

#include "intervals/intervals.h"
#include "model/model.h"
#include "settings/table.h"

/* As in PNG, the magic number shows whether a transfer changed line ends or dropped the top bit. */
const kf_file_format kf_model_format = {"model", "\x89KFM\r\n\x1A\n", 3};

static void save_settings(const kf_model *model, bool slim, kf_writer *out) {
    kf_write_u8(out, slim);
    kf_settings_write(model->settings, &kf_general_group, KF_BY_DEFAULT, out);
    kf_settings_write(model->settings, kf_learner_group(model->settings), KF_BY_DEFAULT, out);
    kf_write_u8(out, 0);
}

static kf_status load_settings(kf_reader *in, kf_model *model, kf_error *error) {
    uint8_t slim = kf_read_u8(in);
    size_t size = in->left;
    const char *text = kf_read(in, size);
    if (!kf_expect(in, slim <= 1 && text && size > 0 && text[size - 1] == '\0'))
        return KF_OK;
    model->slim = slim;
    kf_error cause = {.size = sizeof cause};
    kf_status status = kf_settings_parse(model->settings, text, &cause);
    kf_settings_drop_unread(model->settings, NULL);
    kf_settings_migrate(model->settings, in->version);
    if (status == KF_OK)
        return KF_OK;
    if (status == KF_NO_MEMORY)
        return kf_fail_no_memory(error);
    return kf_fail(error, KF_BAD_MODEL, "the file is damaged, or needs a newer keepfit: %s",
                   cause.message);
}

static void save_schema(const kf_model *model, bool slim, kf_writer *out) {
    kf_schema_save(model->schema, slim, out);
}

static kf_status load_schema(kf_reader *in, kf_model *model, kf_error *error) {
    KF_TRY(kf_schema_load(in, &model->arena, error, &model->schema));
    int task = kf_model_shape(model)->classes ? KF_TASK_CLASSIFICATION : KF_TASK_REGRESSION;
    kf_expect(in, model->settings->task == task);
    kf_expect(in, kf_check_metric(kf_metric_of(model->settings), NULL) == KF_OK);
    return KF_OK;
}

static void save_ledger(const kf_model *model, bool slim, kf_writer *out) {
    kf_ledger_save(&model->ledger, slim, out);
}

static kf_status load_ledger(kf_reader *in, kf_model *model, kf_error *error) {
    (void)error;
    kf_ledger_load(in, &model->ledger);
    return KF_OK;
}

static void save_profile(const kf_model *model, bool slim, kf_writer *out) {
    (slim ? kf_profile_save_ranges : kf_profile_save)(&model->profile, out);
}

static kf_status load_profile(kf_reader *in, kf_model *model, kf_error *error) {
    return (model->slim ? kf_profile_load_ranges : kf_profile_load)(
        in, kf_model_shape(model), &model->arena, error, &model->profile);
}

static void save_intervals(const kf_model *model, bool slim, kf_writer *out) {
    (void)slim;
    kf_intervals_save(model->intervals, out);
}

static kf_status load_intervals(kf_reader *in, kf_model *model, kf_error *error) {
    (void)error;
    model->intervals = kf_intervals_load(in, kf_model_shape(model), &model->arena);
    return KF_OK;
}

static void save_learner(const kf_model *model, bool slim, kf_writer *out) {
    kf_learner_of(model->settings)->save(model->state, slim, out);
}

static kf_status load_learner(kf_reader *in, kf_model *model, kf_error *error) {
    const kf_learner *learner = kf_learner_of(model->settings);
    kf_arena *arena = kf_state_arena(model);
    KF_TRY(learner->load(in, kf_model_shape(model), arena, error, &model->state));
    return kf_arena_check(arena, error);
}

static void save_decision(const kf_model *model, bool slim, kf_writer *out) {
    if (kf_model_shape(model)->classes < 2)
        return;
    kf_write_f64(out, model->decision.threshold);
    kf_write_u8(out, model->decision.first_is_positive);
    if (!slim)
        kf_odds_save(&model->odds, out);
}

static kf_status load_decision(kf_reader *in, kf_model *model, kf_error *error) {
    (void)error;
    if (kf_model_shape(model)->classes < 2)
        return KF_OK;
    model->decision.threshold = kf_read_f64(in);
    model->decision.first_is_positive = kf_read_u8(in);
    kf_expect(in, model->decision.threshold >= 0 && model->decision.threshold < 1);
    if (!model->slim)
        kf_odds_load(in, &model->odds);
    return KF_OK;
}

static void save_guards(const kf_model *model, bool slim, kf_writer *out) {
    if (slim)
        return;
    kf_running_save(&model->running, kf_model_shape(model)->classes > 0, out);
    kf_sketch_save(&model->last_batch, out);
    kf_keys_save(model->keys, out);
    kf_suspects_save(&model->suspects, out);
    kf_probation_save(&model->probation, out);
    kf_expectation_save(&model->expectation, out);
}

/* Format 2 could hold the whole model from before a change. The present one has learned every row.
 */
static void skip_fallback(kf_reader *in) {
    kf_read_u64(in);
    kf_read(in, kf_read_count(in, 1));
}

static kf_status load_guards(kf_reader *in, kf_model *model, kf_error *error) {
    (void)error;
    if (model->slim)
        return KF_OK;
    model->running = kf_running_load(in, kf_model_shape(model)->classes > 0);
    model->last_batch = kf_sketch_load(in);
    model->keys = kf_keys_load(in, kf_model_shape(model)->classes, &model->arena);
    if (in->version == 2) {
        skip_fallback(in);
        return KF_OK;
    }
    model->suspects = kf_suspects_load(in);
    model->probation = kf_probation_load(in);
    model->expectation = kf_expectation_load(in, kf_model_outputs(model), &model->arena);
    return KF_OK;
}

static void save_series(const kf_model *model, bool slim, kf_writer *out) {
    kf_forecaster_save(model->forecaster, slim, out);
}

static kf_status load_series(kf_reader *in, kf_model *model, kf_error *error) {
    return kf_forecaster_load(in, kf_table_predictor(model), &model->arena, error,
                              &model->forecaster);
}

static void save_events(const kf_model *model, bool slim, kf_writer *out) {
    kf_events_save(model->events, slim, out);
}

static kf_status load_events(kf_reader *in, kf_model *model, kf_error *error) {
    (void)error;
    model->events = kf_events_load(in, model->schema, &model->arena);
    kf_expect(in, kf_has_events(model->settings) == (model->events != NULL) || model->arena.failed);
    return KF_OK;
}

/* In the order of the file. Loading one may need those before it. */
static const struct section {
    const char *name;
    void (*save)(const kf_model *model, bool slim, kf_writer *out);
    kf_status (*load)(kf_reader *in, kf_model *model, kf_error *error);
    uint32_t since; /* the format version that brought it, if not the first */
} SECTIONS[] = {
    {"settings", save_settings, load_settings},
    {"schema", save_schema, load_schema},
    {"history", save_ledger, load_ledger},
    {"profile", save_profile, load_profile},
    {"intervals", save_intervals, load_intervals},
    {"learner", save_learner, load_learner},
    {"decision", save_decision, load_decision, 2},
    {"guards", save_guards, load_guards, 2},
    {"series", save_series, load_series, 3},
    {"events", save_events, load_events, 3},
    {0},
};

static kf_writer write_sections(const kf_model *model, bool slim) {
    kf_writer out = {0};
    kf_container_start(&out, &kf_model_format);
    for (const struct section *section = SECTIONS; section->name; section++) {
        size_t begun = kf_section_begin(&out, section->name);
        section->save(model, slim || model->slim, &out);
        kf_section_end(&out, begun);
    }
    return out;
}

kf_status kf_model_encode(const kf_model *model, bool slim, void **bytes, size_t *size,
                          kf_error *error) {
    kf_writer out = write_sections(model, slim);
    return kf_container_finish(&out, &kf_model_format, bytes, size, error);
}

kf_status kf_model_file_size(const kf_model *model, size_t *size, kf_error *error) {
    kf_writer out = write_sections(model, false);
    bool failed = out.failed;
    *size = kf_container_length(&out);
    kf_writer_free(&out);
    return failed ? kf_fail_no_memory(error) : KF_OK;
}

kf_status kf_model_to_bytes(const kf_model *model, void **bytes, size_t *size, kf_error *error) {
    return kf_model_encode(model, false, bytes, size, error);
}

static kf_status load_sections(kf_reader *sections, kf_model *model, kf_error *error) {
    for (const struct section *section = SECTIONS; section->name; section++) {
        if (section->since > sections->version)
            continue;
        kf_reader in = kf_section_next(sections, section->name);
        KF_TRY(kf_reader_check(&in, &model->arena, section->name, error));
        KF_TRY(section->load(&in, model, error));
        KF_TRY(kf_section_check(&in, &model->arena, section->name, error));
    }
    if (sections->left > 0)
        return kf_fail(error, KF_BAD_MODEL,
                       "the file is damaged, or needs a newer keepfit: it has an unknown section");
    return KF_OK;
}

kf_status kf_model_from_bytes(const void *bytes, size_t size, kf_model **model, kf_error *error) {
    *model = NULL;
    kf_reader sections;
    kf_model *loaded;
    KF_TRY(kf_container_open(bytes, size, &kf_model_format, &sections, error));
    KF_TRY(kf_model_new(NULL, &loaded, error));
    return kf_model_hand_over(loaded, load_sections(&sections, loaded, error), model);
}

kf_status kf_model_read(const char *path, const char *name, kf_writer *contents, kf_model **model,
                        kf_error *error) {
    *model = NULL;
    kf_status status = kf_container_read(path, &kf_model_format, contents, error);
    if (status == KF_OK)
        status = kf_model_from_bytes(contents->bytes, contents->size, model, error);
    if (status == KF_BAD_MODEL && error) {
        kf_error cause = *error;
        kf_error_start(error, status, "cannot load %s: %s", name, cause.message);
    }
    return status;
}

kf_status kf_model_load(const char *path, kf_model **model, kf_error *error) {
    kf_writer contents = {0};
    kf_status status = kf_model_read(path, path, &contents, model, error);
    kf_writer_free(&contents);
    return status;
}
