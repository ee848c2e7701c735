#include "models.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "fail.h"
#include "output.h"
#include "progress.h"
#include "result.h"
#include "signals.h"

enum { MOST_SETTINGS_BYTES = 1 << 20 };

/* The whole file in normal form C, less any byte-order mark. */
static char *read_settings_file(const char *path) {
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "r");
    char *text = need(calloc(MOST_SETTINGS_BYTES + 1, 1));
    size_t size = file ? fread(text, 1, MOST_SETTINGS_BYTES, file) : 0;
    if (!file || ferror(file))
        die("cannot read %s: %s.", path, strerror(errno));
    if (size == MOST_SETTINGS_BYTES)
        die("%s is too large to be a settings file.", path);
    const char *start = strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? text + 3 : text;
    char *normal = (char *)utf8proc_NFC((const utf8proc_uint8_t *)start);
    if (!normal || strlen(text) != size)
        die("%s is not UTF-8 text, as a settings file must be.", path);
    fclose(file);
    free(text);
    return normal;
}

static void apply_file(kf_settings *settings, const char *path) {
    char *text = read_settings_file(path);
    if (kf_settings_parse(settings, text, &failure) != KF_OK)
        die_of_failure(path, (size_t)(failure.row + 1));
    free(text);
}

static void apply(kf_settings *settings, const char *name, const char *value) {
    if (value)
        check(kf_settings_set(settings, name, value, &failure));
}

static void apply_assignment(kf_settings *settings, const char *assignment) {
    const char *equals = strchr(assignment, '=');
    if (!equals)
        die_usage("--set takes NAME=VALUE, not \"%s\".", assignment);
    char *name = format_text("%.*s", (int)(equals - assignment), assignment);
    apply(settings, name, equals + 1);
    free(name);
}

/* The value that an option gives to a setting, or NULL. */
static const char *value_for(const given_option *given, const char *name) {
    size_t length = strlen(name);
    if (strcmp(given->spec->name, "set") != 0)
        return strcmp(given->spec->name, name) == 0 ? given->value : NULL;
    bool is_named = strncmp(given->value, name, length) == 0 && given->value[length] == '=';
    return is_named ? given->value + length + 1 : NULL;
}

/* A later --set overrides an earlier one. But a column that lost its role would become a feature.
 */
static const char *only_column(const arguments *args, const char *role) {
    const char *found = NULL;
    for (size_t i = 0; i < args->given_count; i++) {
        const char *value = value_for(&args->given[i], role);
        if (value && found && strcmp(value, found) != 0)
            die_usage("there can be one %s, not both \"%s\" and \"%s\".", role, found, value);
        found = value ? value : found;
    }
    return found;
}

kf_settings *settings_from(const arguments *args) {
    kf_settings *settings;
    only_column(args, "target");
    only_column(args, "weight");
    only_column(args, "key");
    check(kf_settings_new(&settings, &failure));
    for (size_t i = 0; i < args->given_count; i++)
        if (strcmp(args->given[i].spec->name, "settings") == 0)
            apply_file(settings, args->given[i].value);
    for (size_t i = 0; i < args->given_count; i++) {
        const given_option *given = &args->given[i];
        if (given->spec->flags & SETTING)
            apply(settings, given->spec->name, given->value);
        else if (strcmp(given->spec->name, "set") == 0)
            apply_assignment(settings, given->value);
    }
    char *key;
    check(kf_settings_get(settings, "key", &key, &failure));
    data_name_key(key);
    kf_free(key);
    return settings;
}

void settings_for_data(kf_settings *settings, const arguments *args, const data *source) {
    apply(settings, "decimal", decimal_option(args));
    apply(settings, "date_order", date_order_option(args));
    for (const char **word = source->missing; *word; word++)
        apply(settings, "missing", *word);
    for (const char **word = source->not_missing; *word; word++)
        apply(settings, "not_missing", *word);
    if (option(args, "target"))
        return;
    apply(settings, "target", reader_target(source->in));
    bool may_be_set = option(args, "settings") || option(args, "set");
    if (!reader_target(source->in) && !may_be_set)
        die_usage("%s needs --target COL: the column to predict.", args->command->name);
}

kf_replay replay_from(const arguments *args) {
    kf_replay replay = {.size = sizeof replay,
                        .batch_by = option(args, "batch-by"),
                        .batches = option_count(args, "batches", 1, SIZE_MAX),
                        .horizon = option_count(args, "horizon", 1, SIZE_MAX)};
    if (!replay.batch_by == !replay.batches && (replay.batches || !replay.horizon))
        die_usage("%s needs either --batch-by COL or --batches N.", args->command->name);
    return replay;
}

kf_model *load_model(const char *path) {
    kf_model *model;
    check(kf_model_load(path, &model, &failure));
    return model;
}

json_t *describe_model(const kf_model *model) {
    char *text;
    check(kf_model_describe(model, &text, &failure));
    return parse_report(text);
}

void save_model(const kf_model *model, const char *path) {
    defer_interrupts();
    check(kf_model_replace(model, path, run_with_bar(), &failure));
    model_was_saved(path);
}

size_t rows_at_once(const json_t *description, size_t otherwise) {
    return length_at(json_object_get(description, "events"), "entities") ? READER_ALL_ROWS
                                                                         : otherwise;
}
