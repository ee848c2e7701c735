#include <string.h>

#include "settings/value.h"

static void write_value(const kf_settings *settings, const kf_setting *row, const char *key,
                        kf_json *json) {
    kf_spelling spelling;
    kf_text_list texts = kf_value_texts(settings, row, &spelling);
    if (row->type == KF_SETTING_LIST) {
        kf_json_array(json, key);
        for (size_t i = 0; i < texts.count; i++)
            kf_json_text(json, NULL, texts.items[i]);
        kf_json_end_array(json);
    } else if (row->type == KF_SETTING_TEXT || row->type == KF_SETTING_CHOICE ||
               strcmp(texts.items[0], "auto") == 0) {
        kf_json_text(json, key, texts.items[0]);
    } else {
        kf_json_raw(json, key, texts.items[0]);
    }
}

void kf_settings_write_json(const kf_settings *settings, kf_json *json) {
    const kf_setting_group *groups[] = {&kf_general_group, kf_learner_group(settings)};
    kf_json_object(json, "settings");
    for (size_t i = 0; i < 2; i++)
        for (const kf_setting *row = groups[i]->settings; row->name; row++)
            write_value(settings, row, row->name, json);
    kf_json_end_object(json);
}

static void write_range(const kf_setting *row, kf_json *json) {
    if (row->type == KF_SETTING_REAL || row->type == KF_SETTING_INTEGER) {
        kf_json_number(json, "low", row->low);
        kf_json_number(json, "high", row->high);
    } else if (row->type == KF_SETTING_CHOICE) {
        kf_json_array(json, "choices");
        for (const char *const *choice = row->choices; *choice; choice++)
            kf_json_text(json, NULL, *choice);
        kf_json_end_array(json);
    }
}

static void write_rows(const kf_settings *defaults, const kf_setting_group *group, kf_json *json) {
    static const char *const TYPES[] = {"real", "integer", "switch", "choice", "text", "list"};
    for (const kf_setting *row = group->settings; row->name; row++) {
        kf_json_object(json, NULL);
        kf_json_text(json, "name", row->name);
        kf_json_text(json, "group", group->name);
        kf_json_text(json, "type", TYPES[row->type]);
        write_value(defaults, row, "default", json);
        write_range(row, json);
        kf_json_bool(json, "fixed", row->fixed);
        kf_json_bool(json, "gene", row->gene.scale != KF_NO_GENE);
        kf_json_text(json, "help", row->help);
        kf_json_end_object(json);
    }
}

static kf_status write_line(void *json, const char *name, const char *value, kf_error *error) {
    (void)error;
    kf_json_text(json, name, value);
    return KF_OK;
}

static kf_status write_presets(const kf_setting_group *group, kf_json *json, kf_error *error) {
    for (const kf_preset *preset = group->presets; preset && preset->name; preset++) {
        kf_json_object(json, NULL);
        kf_json_text(json, "name", preset->name);
        kf_json_text(json, "group", group->name);
        kf_json_text(json, "help", preset->help);
        kf_json_object(json, "settings");
        KF_TRY(kf_settings_each_line(preset->lines, write_line, json, error));
        kf_json_end_object(json);
        kf_json_end_object(json);
    }
    return KF_OK;
}

/* `learner` is NULL to take every learner. */
static bool concerns(const kf_setting_group *group, const kf_setting_group *learner) {
    return !learner || group == learner || group == &kf_general_group || group == &kf_evolve_group;
}

static kf_status write_table(const char *learner, kf_settings *defaults, kf_json *json,
                             kf_error *error) {
    const kf_setting_group *chosen = NULL;
    if (learner) {
        KF_TRY(kf_settings_set(defaults, "learner", learner, error));
        chosen = kf_learner_group(defaults);
        defaults->learner = KF_LEARNER_BOOST;
    }
    kf_json_object(json, NULL);
    kf_json_array(json, "settings");
    for (const kf_setting_group *const *group = kf_setting_groups; *group; group++)
        if (concerns(*group, chosen))
            write_rows(defaults, *group, json);
    kf_json_end_array(json);
    kf_json_array(json, "presets");
    for (const kf_setting_group *const *group = kf_setting_groups; *group; group++)
        if (concerns(*group, chosen))
            KF_TRY(write_presets(*group, json, error));
    kf_json_end_array(json);
    kf_json_end_object(json);
    return KF_OK;
}

kf_status kf_settings_describe(const char *learner, char **json, kf_error *error) {
    *json = NULL;
    kf_settings *defaults;
    KF_TRY(kf_settings_new(&defaults, error));
    kf_json text = {0};
    kf_status status = write_table(learner, defaults, &text, error);
    kf_settings_free(defaults);
    KF_TRY(kf_json_finish(&text, status == KF_OK ? json : NULL, error));
    return status;
}
