#include "read/dialect.h"

#include "keepfit.h"

static const char BLANKS[] = " \t";

static size_t count_of(char mark, const char *text, size_t length) {
    size_t count = 0;
    for (size_t i = 0; i < length; i++)
        count += text[i] == mark;
    return count;
}

/* "Heroes" by Bowie, say. The last cell of a line may instead go on in the next. */
static bool only_opens_with_quote(const char *cell, size_t length) {
    bool may_go_on = cell[length] == '\0' && count_of('"', cell, length) % 2 == 1;
    while (cell[length - 1] == ' ')
        length--;
    return !may_go_on && (length == 1 || cell[length - 1] != '"');
}

/* Most programs quote nothing in TSV. That shows in a line which has all its cells as it is. */
static bool has_plain_quotes(const dialect *how, const char *line, size_t length) {
    return how->separator == '\t' && count_of('\t', line, length) + 1 == how->width;
}

static char *quote_whole(const char *text, size_t length, char *out) {
    *out++ = '"';
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '"')
            *out++ = '"';
        *out++ = text[i];
    }
    *out++ = '"';
    return out;
}

/* The length of a quoted missing word at `at`, with its quotes, or 0. */
static size_t quoted_missing_word(const char *at) {
    size_t length = strcspn(at + 1, "\"");
    bool is_closed = at[length + 1] == '"' && at[length + 2] != '"';
    return is_closed && kf_missing_word(at + 1, length) ? length + 2 : 0;
}

/* The length of what starts a field at `at` and must keep its quotes, or 0. */
static size_t literal_length(const dialect *how, const char *at, bool plain_quotes) {
    size_t cell = plain_quotes ? strcspn(at, "\t") : 0;
    if (cell > 0 && only_opens_with_quote(at, cell))
        return cell;
    return how->quotes_text && how->width ? quoted_missing_word(at) : 0;
}

/* Copies up to and with the quote that closes a field, or else to the end. */
static char *copy_quoted(const char **at, char *out) {
    for (bool closed = false; **at && !closed;) {
        if (**at == '"' && (*at)[1] == '"')
            *out++ = *(*at)++;
        else
            closed = **at == '"';
        *out++ = *(*at)++;
    }
    return out;
}

static char *copy_field(const dialect *how, const char **at, bool in_quotes, bool plain_quotes,
                        char *out) {
    if (!in_quotes && how->separator != ' ')
        *at += strspn(*at, " ");
    size_t literal = !in_quotes && **at == '"' ? literal_length(how, *at, plain_quotes) : 0;
    if (literal > 0) {
        out = quote_whole(*at, literal, out);
        *at += literal;
    } else if (in_quotes || **at == '"') {
        if (!in_quotes)
            *out++ = *(*at)++;
        out = copy_quoted(at, out);
    }
    const char separator[] = {how->separator, '\0'};
    size_t rest = strcspn(*at, how->is_aligned ? BLANKS : separator);
    *at += rest;
    return (char *)memcpy(out, *at - rest, rest) + rest;
}

bool dialect_mend(const dialect *how, bool in_quotes, buffer *room, const char **line,
                  size_t *length) {
    bool minds_quotes = how->quotes_text || how->separator == '\t';
    if (!how->is_aligned && !(minds_quotes && memchr(*line, '"', *length)))
        return true;
    room->size = 0;
    if (!buffer_reserve(room, 4 * *length + 1)) /* a lone quote becomes four */
        return false;
    bool plain_quotes = !in_quotes && has_plain_quotes(how, *line, *length);
    const char *at = *line + (how->is_aligned && !in_quotes ? strspn(*line, BLANKS) : 0);
    char *out = copy_field(how, &at, in_quotes, plain_quotes, room->bytes);
    while (*at) {
        at += how->is_aligned ? strspn(at, BLANKS) : 1;
        if (*at || !how->is_aligned)
            *out++ = how->separator;
        out = copy_field(how, &at, false, plain_quotes, out);
    }
    *line = room->bytes;
    *length = (size_t)(out - room->bytes);
    return true;
}
