#include "settings/table.h"

#include <string.h>

#include "base/sizes.h"

const kf_setting_group *const kf_setting_groups[] = {
    &kf_general_group, &kf_boost_group, &kf_dual_group, &kf_learnpp_group, &kf_evolve_group, NULL};

const kf_setting_group *kf_learner_group(const kf_settings *settings) {
    return kf_setting_groups[1 + settings->learner];
}

enum { LONGEST_NAME = 63 };

/* Levenshtein's distance, one row of its table at a time. */
static size_t edits_between(const char *typed, const char *name) {
    size_t length = strnlen(name, LONGEST_NAME);
    size_t row[LONGEST_NAME + 1];
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (size_t i = 0; typed[i] && i < LONGEST_NAME; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t replaced = diagonal + (typed[i] != name[j - 1]);
            diagonal = row[j];
            row[j] = kf_least(replaced, kf_least(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

typedef struct {
    const char *typed;
    const char *nearest; /* NULL while none is near enough to suggest */
    size_t edits;
} name_search;

static name_search search_for(const char *typed) {
    return (name_search){.typed = typed, .edits = strnlen(typed, LONGEST_NAME) / 3 + 2};
}

static void consider(name_search *search, const char *name) {
    size_t edits = edits_between(search->typed, name);
    if (edits < search->edits) {
        search->nearest = name;
        search->edits = edits;
    }
}

static kf_status fail_unknown(const name_search *search, const char *kind, kf_error *error) {
    if (!search->nearest)
        return kf_fail(error, KF_BAD_ARGUMENT, "there is no %s \"%s\"", kind, search->typed);
    return kf_fail(error, KF_BAD_ARGUMENT, "there is no %s \"%s\"; did you mean \"%s\"?", kind,
                   search->typed, search->nearest);
}

static kf_status fail_unknown_setting(const char *name, kf_error *error) {
    name_search search = search_for(name);
    consider(&search, "preset");
    for (const kf_setting_group *const *group = kf_setting_groups; *group; group++)
        for (const kf_setting *row = (*group)->settings; row->name; row++)
            consider(&search, row->name);
    return fail_unknown(&search, "setting", error);
}

kf_status kf_setting_find(const char *name, const kf_setting **setting, kf_error *error) {
    for (const kf_setting_group *const *group = kf_setting_groups; *group; group++)
        for (*setting = (*group)->settings; (*setting)->name; ++*setting)
            if (strcmp((*setting)->name, name) == 0)
                return KF_OK;
    return fail_unknown_setting(name, error);
}

kf_status kf_preset_find(const char *name, const kf_preset **preset, kf_error *error) {
    name_search search = search_for(name);
    for (const kf_setting_group *const *group = kf_setting_groups; *group; group++)
        for (*preset = (*group)->presets; *preset && (*preset)->name; ++*preset) {
            if (strcmp((*preset)->name, name) == 0)
                return KF_OK;
            consider(&search, (*preset)->name);
        }
    return fail_unknown(&search, "preset", error);
}
