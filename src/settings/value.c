#include "settings/value.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

static void *field_of(kf_settings *settings, const kf_setting *setting) {
    return (char *)settings + setting->field;
}

static const void *value_of(const kf_settings *settings, const kf_setting *setting) {
    return (const char *)settings + setting->field;
}

static bool allows_auto(const kf_setting *setting) {
    return strcmp(setting->standard, "auto") == 0;
}

static void store_number(kf_settings *settings, const kf_setting *setting, double value) {
    void *field = field_of(settings, setting);
    if (setting->type == KF_SETTING_REAL)
        *(double *)field = value;
    else if (setting->type == KF_SETTING_INTEGER)
        *(int64_t *)field = (int64_t)value;
    else if (setting->type == KF_SETTING_SWITCH)
        *(bool *)field = value != 0;
    else
        *(int *)field = (int)value;
}

double kf_setting_number(const kf_settings *settings, const kf_setting *setting) {
    const void *field = value_of(settings, setting);
    if (setting->type == KF_SETTING_REAL)
        return *(const double *)field;
    if (setting->type == KF_SETTING_INTEGER)
        return (double)*(const int64_t *)field;
    return setting->type == KF_SETTING_SWITCH ? *(const bool *)field : *(const int *)field;
}

static double highest_number(const kf_setting *setting) {
    if (setting->type != KF_SETTING_CHOICE)
        return setting->type == KF_SETTING_SWITCH ? 1 : setting->high;
    size_t last = 0;
    while (setting->choices[last + 1])
        last++;
    return (double)last;
}

void kf_setting_set_number(kf_settings *settings, const kf_setting *setting, double value) {
    value = fmin(fmax(value, setting->low), highest_number(setting));
    store_number(settings, setting, setting->type == KF_SETTING_REAL ? value : round(value));
    settings->source[setting->field] = KF_BY_NAME;
}

static kf_status parse_number(const kf_setting *setting, const char *text, double *value,
                              kf_error *error) {
    bool whole = setting->type == KF_SETTING_INTEGER;
    *value = KF_AUTO;
    if (allows_auto(setting) && strcasecmp(text, "auto") == 0)
        return KF_OK;
    if (kf_parse_double(text, value) && *value >= setting->low && *value <= setting->high &&
        (!whole || *value == floor(*value)))
        return KF_OK;
    return kf_fail(error, KF_BAD_ARGUMENT, "%s must be %s%s from %s to %s, not \"%s\"",
                   setting->name, allows_auto(setting) ? "auto or " : "",
                   whole ? "a whole number" : "a number", kf_format(setting->low).text,
                   kf_format(setting->high).text, text);
}

static int index_among(const char *const *words, const char *text) {
    for (int i = 0; words[i]; i++)
        if (strcasecmp(words[i], text) == 0)
            return i;
    return -1;
}

static kf_status parse_switch(const kf_setting *setting, const char *text, double *value,
                              kf_error *error) {
    static const char *const WORDS[] = {"false", "true", "no", "yes", "off", "on", "0", "1", NULL};
    int index = index_among(WORDS, text);
    *value = index % 2;
    if (index >= 0)
        return KF_OK;
    return kf_fail(error, KF_BAD_ARGUMENT, "%s must be true or false, not \"%s\"", setting->name,
                   text);
}

static kf_status parse_choice(const kf_setting *setting, const char *text, double *value,
                              kf_error *error) {
    *value = index_among(setting->choices, text);
    if (*value >= 0)
        return KF_OK;
    char list[256] = "";
    for (const char *const *choice = setting->choices; *choice; choice++) {
        size_t used = strlen(list);
        const char *joint = choice[1] ? ", " : " or ";
        snprintf(list + used, sizeof list - used, "%s%s", used ? joint : "", *choice);
    }
    return kf_fail(error, KF_BAD_ARGUMENT, "%s must be %s, not \"%s\"", setting->name, list, text);
}

/* A list has room up to the next power of two. */
static bool append(kf_text_list *list, const char *item, kf_arena *arena) {
    if ((list->count & (list->count - 1)) == 0) {
        const char **items = KF_NEW(arena, const char *, list->count ? 2 * list->count : 1);
        if (!items)
            return false;
        for (size_t i = 0; i < list->count; i++)
            items[i] = list->items[i];
        list->items = items;
    }
    list->items[list->count++] = item;
    return true;
}

static kf_status store_text(kf_settings *settings, const kf_setting *setting, const char *text,
                            kf_error *error) {
    const char *copy = kf_copy_text(&settings->arena, text);
    if (!copy)
        return kf_fail_no_memory(error);
    if (setting->type == KF_SETTING_TEXT)
        *(const char **)field_of(settings, setting) = copy;
    else if (!append(field_of(settings, setting), copy, &settings->arena))
        return kf_fail_no_memory(error);
    return KF_OK;
}

kf_status kf_value_parse(kf_settings *settings, const kf_setting *setting, const char *text,
                         kf_error *error) {
    if (kf_holds_text(setting))
        return store_text(settings, setting, text, error);
    double value;
    if (setting->type == KF_SETTING_SWITCH)
        KF_TRY(parse_switch(setting, text, &value, error));
    else if (setting->type == KF_SETTING_CHOICE)
        KF_TRY(parse_choice(setting, text, &value, error));
    else
        KF_TRY(parse_number(setting, text, &value, error));
    store_number(settings, setting, value);
    return KF_OK;
}

void kf_value_reset(kf_settings *settings, const kf_setting *setting) {
    if (setting->type == KF_SETTING_TEXT)
        *(const char **)field_of(settings, setting) = NULL;
    else if (setting->type == KF_SETTING_LIST)
        *(kf_text_list *)field_of(settings, setting) = (kf_text_list){0};
    else
        (void)kf_value_parse(settings, setting, setting->standard, NULL);
}

static const char *spell_number(const kf_setting *setting, double value, kf_number_text *number) {
    if (setting->type == KF_SETTING_SWITCH)
        return value != 0 ? "true" : "false";
    if (setting->type == KF_SETTING_CHOICE)
        return setting->choices[(size_t)value];
    if (value == KF_AUTO && allows_auto(setting))
        return "auto";
    *number = setting->type == KF_SETTING_REAL ? kf_format(value) : kf_format_rounded(value, 17);
    return number->text;
}

kf_text_list kf_value_texts(const kf_settings *settings, const kf_setting *setting,
                            kf_spelling *spelling) {
    if (setting->type == KF_SETTING_LIST)
        return *(const kf_text_list *)value_of(settings, setting);
    if (setting->type == KF_SETTING_TEXT)
        spelling->item = *(const char *const *)value_of(settings, setting);
    else
        spelling->item =
            spell_number(setting, kf_setting_number(settings, setting), &spelling->number);
    return (kf_text_list){&spelling->item, spelling->item != NULL};
}

bool kf_values_equal(const kf_settings *a, const kf_settings *b, const kf_setting *setting) {
    if (!kf_holds_text(setting))
        return kf_setting_number(a, setting) == kf_setting_number(b, setting);
    kf_spelling spellings[2];
    kf_text_list ours = kf_value_texts(a, setting, &spellings[0]);
    kf_text_list theirs = kf_value_texts(b, setting, &spellings[1]);
    bool equal = ours.count == theirs.count;
    for (size_t i = 0; equal && i < ours.count; i++)
        equal = strcmp(ours.items[i], theirs.items[i]) == 0;
    return equal;
}
