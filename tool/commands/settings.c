#include <stdlib.h>
#include <string.h>

#include "fail.h"
#include "summary.h"

enum { HELP_INDENT = 6 };

static char *range_text(const json_t *setting) {
    const char *type = text_at(setting, "type");
    if (strcmp(type, "choice") == 0)
        return join_names(json_object_get(setting, "choices"), SIZE_MAX);
    if (json_object_get(setting, "low"))
        return format_text("%s from %.16g to %.16g", type, number_at(setting, "low"),
                           number_at(setting, "high"));
    if (strcmp(type, "switch") == 0)
        return format_text("true, false");
    return format_text("%s", strcmp(type, "list") == 0 ? "text; may be repeated" : type);
}

static void print_setting(const json_t *setting) {
    const json_t *standard = json_object_get(setting, "default");
    bool unset = json_is_null(standard) || (json_is_array(standard) && !json_array_size(standard));
    char *value = setting_text(standard), *range = range_text(setting);
    print_line(stdout, "  %s%s%s  (%s%s%s)", text_at(setting, "name"), unset ? "" : "=",
               unset ? "" : value, range,
               json_is_true(json_object_get(setting, "fixed")) ? "; fixed once trained" : "",
               json_is_true(json_object_get(setting, "gene")) ? "; evolves" : "");
    print_hanging("", HELP_INDENT, text_at(setting, "help"));
    free(range);
    free(value);
}

static void print_preset(const json_t *preset) {
    print_line(stdout, "  %s  (%s)", text_at(preset, "name"), text_at(preset, "group"));
    print_hanging("", HELP_INDENT, text_at(preset, "help"));
}

static void print_summary(const arguments *args, const json_t *report) {
    (void)args;
    print_line(stdout, "Each setting is shown with its default. Change one with --set NAME=VALUE.");
    const char *group = "";
    for (size_t i = 0; i < length_at(report, "settings"); i++) {
        const json_t *setting = json_array_get(json_object_get(report, "settings"), i);
        if (strcmp(group, text_at(setting, "group")) != 0) {
            group = text_at(setting, "group");
            print_heading("%s:", group);
        }
        print_setting(setting);
    }
    if (length_at(report, "presets") > 0)
        print_heading("presets, for --preset NAME:");
    for (size_t i = 0; i < length_at(report, "presets"); i++)
        print_preset(json_array_get(json_object_get(report, "presets"), i));
}

static int settings(const arguments *args) {
    char *text;
    check(kf_settings_describe(option(args, "learner"), &text, &failure));
    show_result(args, parse_report(text), print_summary);
    return EXIT_SUCCESS;
}

static const option_spec OPTIONS[] = {
    {"learner", "NAME", "only the settings that apply to boost, dual or learnpp"},
    {0},
};

const command settings_command = {
    .name = "settings",
    .usage = "[--learner NAME]",
    .summary = "List every setting and preset, with its default and range.",
    .options = OPTIONS,
    .run = settings,
};
