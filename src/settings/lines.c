/* Settings files: a `name=value` on each line, with blank lines and `#` comments between them.
 * Spaces around either part are dropped. A value in double quotes keeps its spaces, and may hold
 * \n, \r, \" and \\. */
#include <string.h>

#include "settings/value.h"

static const char BLANKS[] = " \t";
static const char BYTE_ORDER_MARK[] = "\xEF\xBB\xBF";
static const char ESCAPED[] = "\n\r\"\\", ESCAPES[] = "nr\"\\";

static char *trim(char *text) {
    text += strspn(text, BLANKS);
    size_t length = strlen(text);
    while (length > 0 && strchr(BLANKS, text[length - 1]))
        length--;
    text[length] = '\0';
    return text;
}

static char *unquote(char *value) {
    size_t length = strlen(value);
    if (length < 2 || value[0] != '"' || value[length - 1] != '"')
        return value;
    char *to = value;
    for (size_t i = 1; i + 1 < length; i++) {
        bool has_next = i + 2 < length;
        const char *escape = value[i] == '\\' && has_next ? strchr(ESCAPES, value[i + 1]) : NULL;
        *to++ = *(escape ? &ESCAPED[escape - ESCAPES] : &value[i]);
        i += escape != NULL;
    }
    *to = '\0';
    return value;
}

static kf_status visit_line(char *line, kf_line_visitor *visit, void *context, kf_error *error) {
    line = trim(line);
    if (*line == '\0' || *line == '#')
        return KF_OK;
    char *equals = strchr(line, '=');
    if (!equals)
        return kf_fail(error, KF_BAD_ARGUMENT, "expected name=value, not \"%s\"", line);
    *equals = '\0';
    return visit(context, trim(line), unquote(trim(equals + 1)), error);
}

/* Ends the line that starts at `line`, and gives the start of the next. */
static char *cut_line(char *line) {
    char *end = line + strcspn(line, "\r\n");
    char *next = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
    *end = '\0';
    return next;
}

kf_status kf_settings_each_line(const char *text, kf_line_visitor *visit, void *context,
                                kf_error *error) {
    if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        text += strlen(BYTE_ORDER_MARK);
    kf_arena scratch = {0};
    char *line = kf_copy_text(&scratch, text);
    kf_status status = line ? KF_OK : kf_fail_no_memory(error);
    for (int64_t number = 0; status == KF_OK && *line; number++) {
        char *next = cut_line(line);
        status = visit_line(line, visit, context, error);
        if (status != KF_OK)
            kf_error_place(error, NULL, number, NULL);
        line = next;
    }
    kf_arena_free(&scratch);
    return status;
}

static bool needs_quotes(const char *value) {
    size_t length = strlen(value);
    return length == 0 || strpbrk(value, ESCAPED) || strchr(BLANKS, value[0]) ||
           strchr(BLANKS, value[length - 1]);
}

static void write_line(kf_writer *out, const char *name, const char *value) {
    if (!needs_quotes(value)) {
        kf_print(out, "%s=%s\n", name, value);
        return;
    }
    kf_print(out, "%s=\"", name);
    for (; *value; value++) {
        const char *escaped = strchr(ESCAPED, *value);
        if (escaped)
            kf_print(out, "\\%c", ESCAPES[escaped - ESCAPED]);
        else
            kf_write(out, value, 1);
    }
    kf_print(out, "\"\n");
}

static void write_setting(const kf_settings *settings, const kf_setting *row, kf_writer *out) {
    kf_spelling spelling;
    kf_text_list texts = kf_value_texts(settings, row, &spelling);
    for (size_t i = 0; i < texts.count; i++)
        write_line(out, row->name, texts.items[i]);
}

static void write_group(const kf_settings *settings, const kf_setting_group *group, kf_source least,
                        kf_writer *out) {
    for (const kf_setting *row = group->settings; row->name; row++)
        if (kf_setting_source(settings, row) >= least)
            write_setting(settings, row, out);
}

void kf_settings_write(const kf_settings *settings, const kf_setting_group *group, kf_source least,
                       kf_writer *out) {
    for (const kf_setting_group *const *each = kf_setting_groups; *each; each++)
        if (!group || group == *each)
            write_group(settings, *each, least, out);
}

void kf_settings_write_identity(const kf_settings *settings, const kf_setting_group *group,
                                kf_writer *out) {
    for (const kf_setting *row = group->settings; row->name; row++)
        if (row->since <= 1 || kf_setting_source(settings, row) > KF_BY_DEFAULT)
            write_setting(settings, row, out);
}
