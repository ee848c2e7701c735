#include "read/header.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "read/sniff.h"

/* Excel's way to name the separator: sep=; on a line of its own, perhaps in quotes. */
static char declared_separator(const char *text) {
    text += *text == '"';
    if (strncasecmp(text, "sep=", 4) != 0 || strchr("\"\r\n", text[4]))
        return 0;
    const char padding[] = {text[4], '"', ' ', '\0'};
    bool stands_alone = strchr("\r\n", text[4 + strspn(text + 4, padding)]) != NULL;
    return (char)(stands_alone ? text[4] : 0);
}

static kf_status refuse_title(const reader *in, size_t title_lines, kf_error *error) {
    char skip[24];
    snprintf(skip, sizeof skip, "%zu", in->lines.number + title_lines);
    refusal_start(error, in->lines.number + 1,
                  "this is too narrow to be the header: the table seems to start on line %zu",
                  in->lines.number + title_lines + 1);
    refusal_remedy(error, "If a title or notes stand above it", "skip", skip);
    return KF_BAD_DATA;
}

kf_status header_find_dialect(reader *in, dialect *how, kf_error *error) {
    const char *text;
    READ_TRY(lines_peek(&in->lines, &text, error));
    char declared = declared_separator(text);
    if (declared) {
        READ_TRY(lines_next(&in->lines, error));
        READ_TRY(lines_peek(&in->lines, &text, error));
    }
    char separator = (char)(in->options.separator ? in->options.separator : declared);
    if (separator & 0x80 || (separator && strchr("\"\r\n", separator)))
        return refuse(error, 0,
                      "the separator must be an ASCII character, and no quote or line end");
    *how = sniff_dialect(text, separator, !in->options.no_header);
    size_t title_lines = in->options.no_header ? 0 : sniff_title_lines(text, how);
    return title_lines > 0 ? refuse_title(in, title_lines, error) : KF_OK;
}

bool looks_numeric(const char *cell) {
    return cell[strspn(cell, " +-.,0123456789eE")] == '\0' && cell[strspn(cell, " +-.,")] >= '0' &&
           cell[strspn(cell, " +-.,")] <= '9';
}

/* pandas numbers the columns of an unnamed matrix from 0, after the blank of the row names. */
static size_t count_numeric_names(const field_row *row) {
    size_t numeric = 0, counted = 0;
    const char *name = row->text.bytes;
    for (size_t j = 0; j < row->extent; j++, name = field_after(name)) {
        char next[24];
        snprintf(next, sizeof next, "%zu", counted);
        if (strcmp(name, next) == 0)
            counted++;
        else
            numeric += looks_numeric(name);
    }
    return numeric ? numeric + counted : 0;
}

static void suggest_no_header(kf_error *error) {
    refusal_remedy(error, "If the file has no header", "no-header", "");
}

static int by_text(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

kf_status header_refuse_repeats(const field_row *row, bool looks_like_data, kf_error *error) {
    const char **sorted = (const char **)malloc(row->extent * sizeof *sorted);
    if (!sorted)
        return refuse_for_memory(error);
    for (size_t j = 0; j < row->extent; j++)
        sorted[j] = j ? field_after(sorted[j - 1]) : row->text.bytes;
    qsort((void *)sorted, row->extent, sizeof *sorted, by_text);
    const char *repeated = NULL;
    for (size_t j = 1; j < row->extent && !repeated; j++)
        if (sorted[j][0] && strcmp(sorted[j - 1], sorted[j]) == 0)
            repeated = sorted[j];
    free((void *)sorted);
    if (!repeated)
        return KF_OK;
    refusal_start(error, row->line, "two columns are named \"%.*s\": rename one of them",
                  shown_length(repeated), repeated);
    if (looks_like_data)
        suggest_no_header(error);
    return KF_BAD_DATA;
}

static bool add_name(field_row *names, const char *name) {
    name += strspn(name, " \t");
    size_t length = strlen(name);
    while (length > 0 && strchr(" \t", name[length - 1]))
        length--;
    return buffer_add(&names->text, name, length) && buffer_add(&names->text, "", 1);
}

kf_status header_take_names(reader *in, const dialect *how, const field_row *first,
                            field_row *names, kf_error *error) {
    bool made_up = in->options.no_header;
    size_t given = made_up ? first->count : first->extent;
    names->count = names->extent = given + how->has_row_names;
    names->line = first->line;
    const char *field = first->text.bytes;
    bool has_gap = false;
    if (how->has_row_names) {
        reader_say(in,
                   "The header is one name short, so each row is taken to start with its name.");
        if (!add_name(names, ""))
            return refuse_for_memory(error);
    }
    for (size_t j = 0; j < given; j++, field = field_after(field)) {
        char numbered[24];
        snprintf(numbered, sizeof numbered, "x%zu", j);
        if (!add_name(names, made_up ? numbered : field))
            return refuse_for_memory(error);
        has_gap |= j > 0 && *field == '\0';
    }
    bool looks_like_data = 3 * count_numeric_names(names) >= names->count;
    if (looks_like_data && has_gap) {
        refusal_start(error, first->line, "the header looks like data, and a name is blank");
        suggest_no_header(error);
        return KF_BAD_DATA;
    }
    if (names->count == 1 && how->separator != ' ' &&
        strchr(names->text.bytes, ' ') != strrchr(names->text.bytes, ' '))
        reader_say(in,
                   "There is only one column. If spaces part the fields, pass --separator ' '.");
    if (looks_like_data)
        reader_say(in,
                   "Line %zu is taken for the header, but looks like data. If the file has no "
                   "header, pass --no-header: the columns are then called x0, x1 and so on.",
                   first->line);
    return header_refuse_repeats(names, looks_like_data, error);
}
