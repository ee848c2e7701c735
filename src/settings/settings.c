#include <assert.h>
#include <string.h>

#include "settings/value.h"

static_assert(offsetof(kf_settings, source) <= KF_SETTINGS_BYTES, "each field needs a source");

static kf_settings *allocate(const kf_settings *values) {
    kf_arena arena = {0};
    kf_settings *settings = kf_copy(&arena, values, 1, sizeof *values);
    if (settings)
        settings->arena = arena;
    return settings;
}

void kf_settings_free(kf_settings *settings) {
    if (settings)
        kf_arena_free(&settings->arena);
}

kf_status kf_settings_new(kf_settings **settings, kf_error *error) {
    *settings = allocate(&(kf_settings){0});
    if (!*settings)
        return kf_fail_no_memory(error);
    for (const kf_setting_group *const *group = kf_setting_groups; *group; group++)
        for (const kf_setting *row = (*group)->settings; row->name; row++)
            kf_value_reset(*settings, row);
    return KF_OK;
}

static kf_status copy_texts(kf_settings *copy, const kf_settings *settings, const kf_setting *row,
                            kf_error *error) {
    kf_spelling spelling;
    kf_text_list texts = kf_value_texts(settings, row, &spelling);
    kf_value_reset(copy, row);
    for (size_t i = 0; i < texts.count; i++)
        KF_TRY(kf_value_parse(copy, row, texts.items[i], error));
    return KF_OK;
}

kf_status kf_settings_copy(const kf_settings *settings, kf_settings **copy, kf_error *error) {
    if (!settings)
        return kf_settings_new(copy, error);
    *copy = allocate(settings);
    kf_status status = *copy ? KF_OK : kf_fail_no_memory(error);
    for (const kf_setting_group *const *group = kf_setting_groups; *group; group++)
        for (const kf_setting *row = (*group)->settings; row->name; row++)
            if (status == KF_OK && kf_holds_text(row))
                status = copy_texts(*copy, settings, row, error);
    if (status != KF_OK) {
        kf_settings_free(*copy);
        *copy = NULL;
    }
    return status;
}

static kf_status apply_preset_line(void *settings, const char *name, const char *value,
                                   kf_error *error) {
    return kf_settings_apply(settings, name, value, KF_BY_PRESET, error);
}

kf_status kf_settings_apply(kf_settings *settings, const char *name, const char *value,
                            kf_source source, kf_error *error) {
    if (strcmp(name, "preset") == 0) {
        const kf_preset *preset;
        KF_TRY(kf_preset_find(value, &preset, error));
        return kf_settings_each_line(preset->lines, apply_preset_line, settings, error);
    }
    const kf_setting *setting;
    KF_TRY(kf_setting_find(name, &setting, error));
    if (source < kf_setting_source(settings, setting))
        return KF_OK;
    KF_TRY(kf_value_parse(settings, setting, value, error));
    settings->source[setting->field] = (uint8_t)source;
    return KF_OK;
}

kf_status kf_settings_set(kf_settings *settings, const char *name, const char *value,
                          kf_error *error) {
    if (!settings || !name || !value)
        return kf_fail(error, KF_BAD_ARGUMENT, "a setting needs settings, a name and a value");
    return kf_settings_apply(settings, name, value, KF_BY_NAME, error);
}

kf_status kf_settings_get(const kf_settings *settings, const char *name, char **value,
                          kf_error *error) {
    *value = NULL;
    const kf_setting *setting;
    KF_TRY(kf_setting_find(name, &setting, error));
    kf_spelling spelling;
    kf_text_list texts = kf_value_texts(settings, setting, &spelling);
    if (texts.count == 0)
        return KF_OK;
    *value = strdup(texts.items[0]);
    return *value ? KF_OK : kf_fail_no_memory(error);
}

static kf_status apply_line(void *settings, const char *name, const char *value, kf_error *error) {
    return kf_settings_set(settings, name, value, error);
}

kf_status kf_settings_parse(kf_settings *settings, const char *text, kf_error *error) {
    if (!settings || !text)
        return kf_fail(error, KF_BAD_ARGUMENT, "there are no settings, or no text to parse");
    kf_settings before = *settings;
    kf_status status = kf_settings_each_line(text, apply_line, settings, error);
    if (status != KF_OK) {
        before.arena = settings->arena;
        *settings = before;
    }
    return status;
}

static bool contains(kf_text_list list, const char *text) {
    for (size_t i = 0; i < list.count; i++)
        if (strcmp(list.items[i], text) == 0)
            return true;
    return false;
}

static kf_status overlay_one(kf_settings *settings, const kf_settings *changes,
                             const kf_setting *row, kf_error *error) {
    kf_spelling spellings[2];
    kf_text_list old = kf_value_texts(settings, row, &spellings[0]);
    kf_text_list new = kf_value_texts(changes, row, &spellings[1]);
    for (size_t i = 0; i < new.count; i++) {
        bool leaves_it_open = row->fixed && !kf_holds_text(row) && contains(new, "auto");
        if (leaves_it_open || contains(old, new.items[i]))
            continue;
        if (row->fixed)
            return kf_fail(error, KF_BAD_ARGUMENT,
                           "an update cannot change %s from \"%s\" to \"%s\"; train a new model",
                           row->name, old.count ? old.items[0] : "", new.items[i]);
        KF_TRY(kf_settings_apply(settings, row->name, new.items[i], KF_BY_NAME, error));
    }
    return KF_OK;
}

static bool is_read(const kf_settings *settings, const kf_setting_group *group) {
    return group == &kf_general_group || group == kf_learner_group(settings);
}

kf_status kf_settings_overlay(kf_settings *settings, const kf_settings *changes, kf_error *error) {
    for (const kf_setting_group *const *group = kf_setting_groups; changes && *group; group++)
        for (const kf_setting *row = (*group)->settings; row->name; row++) {
            bool binds = is_read(settings, *group) || !row->fixed;
            if (binds && kf_setting_source(changes, row) != KF_BY_DEFAULT)
                KF_TRY(overlay_one(settings, changes, row, error));
        }
    return KF_OK;
}

bool kf_settings_equal(const kf_settings *a, const kf_settings *b) {
    for (const kf_setting_group *const *group = kf_setting_groups; *group; group++)
        for (const kf_setting *row = (*group)->settings; row->name; row++)
            if (!kf_values_equal(a, b, row))
                return false;
    return true;
}

bool kf_keeps_less(const kf_settings *now, const kf_settings *before) {
    return now->boost.keep_rows < before->boost.keep_rows ||
           now->boost.memory_bytes < before->boost.memory_bytes ||
           now->boost.pending_rows < before->boost.pending_rows;
}

static void drop_group(kf_settings *settings, const kf_setting_group *group, kf_notices *notices) {
    kf_settings given = *settings;
    for (const kf_setting *row = group->settings; row->name; row++) {
        if (kf_setting_source(&given, row) == KF_BY_DEFAULT)
            continue;
        kf_value_reset(settings, row);
        settings->source[row->field] = KF_BY_DEFAULT;
        if (kf_setting_source(&given, row) == KF_BY_NAME && !kf_values_equal(&given, settings, row))
            kf_notice(notices, "The setting %s has no effect here: only %s reads it.", row->name,
                      group->name);
    }
}

void kf_settings_drop_unread(kf_settings *settings, kf_notices *notices) {
    for (const kf_setting_group *const *group = kf_setting_groups; *group; group++)
        if (!is_read(settings, *group))
            drop_group(settings, *group, notices);
}
