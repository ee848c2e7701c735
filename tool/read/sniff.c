#include "read/sniff.h"

#include <stdlib.h>
#include <strings.h>

enum { MOST_ROWS = 30 };

typedef struct {
    const char *start; /* without its quotes and the spaces before it */
    size_t length;
    bool is_quoted;
} field_span;

typedef struct {
    size_t line;   /* from 0 */
    size_t fields; /* with the empty ones at the end */
    size_t extent; /* without them */
    size_t gaps;   /* empty fields between others */
    field_span first;
    bool has_number, has_bare_field, has_needless_quotes;
} row_shape;

typedef struct {
    row_shape rows[MOST_ROWS]; /* but for empty ones */
    size_t count;
} sample;

static bool is_line_end(char c) {
    return c == '\n' || c == '\r' || c == '\0';
}

/* Counts one line for \r\n. */
static const char *step(const char *at, size_t *line) {
    *line += *at == '\n' || (*at == '\r' && at[1] != '\n');
    return at + 1;
}

static const char *skip_blanks(const char *at) {
    return at + strspn(at, " \t");
}

static bool ends_field(const dialect *how, char c) {
    return c == how->separator || is_line_end(c) || (how->is_aligned && c == '\t');
}

/* Only a quote at the start of a field opens anything. */
static const char *measure_field(const char *at, const dialect *how, size_t *line,
                                 field_span *field) {
    at += how->separator == ' ' ? 0 : strspn(at, " ");
    *field = (field_span){.start = at + (*at == '"'), .is_quoted = *at == '"'};
    if (field->is_quoted) {
        for (at++; *at && (*at != '"' || at[1] == '"'); at = step(at, line))
            at += *at == '"';
        field->length = (size_t)(at - field->start);
    }
    while (!ends_field(how, *at))
        at++;
    if (!field->is_quoted)
        field->length = (size_t)(at - field->start);
    return at;
}

static bool is_made_of(field_span field, const char *characters) {
    return field.length > 0 && strspn(field.start, characters) >= field.length;
}

static void add_field(row_shape *row, field_span field, char separator) {
    const char marks[] = {separator, '"', '\r', '\n', '\0'};
    if (row->fields++ == 0)
        row->first = field;
    if (field.length == 0)
        return;
    row->gaps += row->extent > 0 ? row->fields - 1 - row->extent : 0;
    row->extent = row->fields;
    row->has_number |= is_made_of(field, "+-.,0123456789eE") && *field.start <= '9' &&
                       !memchr(field.start + 1, '-', field.length - 1);
    row->has_bare_field |= !field.is_quoted;
    row->has_needless_quotes |= field.is_quoted && strcspn(field.start, marks) >= field.length;
}

static const char *measure_row(const char *at, const dialect *how, size_t *line, row_shape *row) {
    *row = (row_shape){.line = *line};
    for (bool has_more = true; has_more;) {
        field_span field;
        at = measure_field(how->is_aligned ? skip_blanks(at) : at, how, line, &field);
        add_field(row, field, how->separator);
        at = how->is_aligned ? skip_blanks(at) : at;
        has_more = !is_line_end(*at);
        at += has_more && !how->is_aligned;
    }
    return *at ? step(at, line) : at;
}

static sample measure_rows(const char *text, const dialect *how) {
    sample s = {0};
    for (size_t line = 0; *text && s.count < MOST_ROWS;) {
        text = measure_row(text, how, &line, &s.rows[s.count]);
        s.count += s.rows[s.count].extent > 0;
    }
    return s;
}

/* Whether every row from `first` on has so many fields. */
static bool has_width(const sample *s, size_t first, size_t fields) {
    for (size_t i = first; i < s->count; i++)
        if (s->rows[i].fields != fields)
            return false;
    return true;
}

/* The most rows that agree on a width above 1. One column with a few such marks in it scores 0. */
static size_t agreement(const sample *s) {
    size_t most = 0, parted = 0;
    for (size_t i = 0; i < s->count; i++) {
        size_t alike = 0;
        for (size_t k = 0; k < s->count; k++)
            alike += s->rows[i].fields > 1 && s->rows[k].fields == s->rows[i].fields;
        most = alike > most ? alike : most;
        parted += s->rows[i].fields > 1;
    }
    return most > 0 && (s->rows[0].fields > 1 || 2 * parted > s->count) ? most : 0;
}

/* Spaces also stand in text, so they part fields only if the rows agree, and hold numbers. A few
 * narrow lines at the top may be a title. */
static bool is_parted_by_spaces(const char *text, bool may_have_title) {
    sample s = measure_rows(text, &(dialect){' ', .is_aligned = true});
    if (s.count < 2)
        return false;
    const row_shape *last = &s.rows[s.count - 1];
    size_t header = 0;
    while (may_have_title && 4 * header < s.count && 2 * s.rows[header].fields <= last->fields)
        header++;
    size_t names = s.rows[header].fields;
    return names > 1 && last->has_number && has_width(&s, header + 1, last->fields) &&
           (last->fields == names || last->fields == names + 1);
}

/* The comma loses a tie, since it also turns up in numbers and names. */
static char find_separator(const char *text) {
    char best = ',';
    size_t best_score = 0;
    bool parts_first_row = false;
    for (const char *candidate = "\t;|,"; *candidate; candidate++) {
        sample s = measure_rows(text, &(dialect){*candidate});
        size_t score = agreement(&s);
        if (score > best_score) {
            best = *candidate;
            best_score = score;
            parts_first_row = s.rows[0].fields > 1;
        }
    }
    return (char)(!parts_first_row && is_parted_by_spaces(text, best_score == 0) ? ' ' : best);
}

/* Where single spaces give every row one width, two in a row stand around an empty field. */
static bool is_aligned(const char *text) {
    sample s = measure_rows(text, &(dialect){' '});
    const char *gap = strstr(text, "  "), *tab = strchr(text, '\t');
    const char *first_end = text + strcspn(text, "\r\n");
    return (gap && gap < first_end) || (tab && tab < first_end) ||
           !has_width(&s, 1, s.rows[0].fields);
}

static bool quotes_only_text(const sample *s, bool has_header) {
    bool has_bare_field = false, has_needless_quotes = false;
    for (size_t i = has_header; i < s->count; i++) {
        has_bare_field |= s->rows[i].has_bare_field;
        has_needless_quotes |= s->rows[i].has_needless_quotes;
    }
    return has_bare_field && has_needless_quotes;
}

static bool is_repeated(const sample *s, size_t row) {
    field_span name = s->rows[row].first;
    for (size_t i = 1; i < row; i++)
        if (s->rows[i].first.length == name.length &&
            memcmp(s->rows[i].first.start, name.start, name.length) == 0)
            return true;
    return false;
}

/* A row may also be too long for a comma in a value. So it takes quotes, a count of the rows, or a
 * separator that no value holds. */
static bool may_be_row_name(const sample *s, size_t row, char separator) {
    field_span name = s->rows[row].first;
    bool is_whole = is_made_of(name, "0123456789");
    if (name.length == 0 || is_repeated(s, row) ||
        (!is_whole && is_made_of(name, "+-.,0123456789eE")))
        return false;
    if (name.is_quoted && s->rows[0].first.is_quoted)
        return true;
    return separator == '\t' || separator == ' ' ||
           (s->count > 3 && is_whole && strtoul(name.start, NULL, 10) == row);
}

/* As R's write.table leaves them: the header is one name short. */
static bool has_row_names(const sample *s, char separator) {
    size_t width = s->rows[0].fields + 1;
    bool fills_last_field = false;
    for (size_t i = 1; i < s->count; i++) {
        if (s->rows[i].fields != width || !may_be_row_name(s, i, separator))
            return false;
        fills_last_field |= s->rows[i].extent == width;
    }
    return fills_last_field && s->rows[0].first.length > 0;
}

dialect sniff_dialect(const char *text, char separator, bool has_header) {
    dialect how = {(char)(separator ? separator : find_separator(text))};
    how.is_aligned = how.separator == ' ' && is_aligned(text);
    sample s = measure_rows(text, &how);
    how.quotes_text = quotes_only_text(&s, has_header);
    how.has_row_names = has_header && has_row_names(&s, how.separator);
    how.width = has_header ? 0 : s.rows[0].fields;
    return how;
}

size_t sniff_title_lines(const char *text, const dialect *how) {
    sample s = measure_rows(text, how);
    const row_shape *rows = s.rows;
    size_t table = 0;
    for (size_t i = 1; i < s.count; i++) /* the widest extent that two rows reach */
        for (size_t k = 0; k < i; k++) {
            size_t both = rows[i].extent < rows[k].extent ? rows[i].extent : rows[k].extent;
            table = both > table ? both : table;
        }
    /* Below a title, a line with a note at either end is no header either. */
    size_t first = 0;
    while (first < s.count &&
           2 * (rows[first].extent - (first ? rows[first].gaps : 0) + how->has_row_names) <= table)
        first++;
    return first > 0 && first < s.count ? rows[first].line : 0;
}

/* Whether a line such as "1 3:0.5 7:1" comes before any line that LIBSVM could not hold. */
bool sniff_libsvm(const char *text) {
    for (size_t lines = 0; *text && lines < MOST_ROWS; lines++) {
        text += strspn(text, " \t\r\n");
        size_t label = strspn(text, "+-.,0123456789eE");
        const char *rest = skip_blanks(text + label);
        if (label > 0 && rest > text + label && text[label - 1] != ',') {
            size_t index = strncmp(rest, "qid:", 4) == 0 ? 3 : strspn(rest, "0123456789");
            if (index > 0 && rest[index] == ':')
                return strcspn(rest, ",;|") >= strcspn(rest, "#\r\n");
        }
        if (*rest != '#' && !is_line_end(*rest))
            return false;
        text = rest + strcspn(rest, "\r\n");
    }
    return false;
}

/* Comments may fill all of the text that is in view. */
bool sniff_arff(const char *text) {
    size_t comments = 0;
    for (; *(text += strspn(text, " \t\r\n")) == '%'; text += strcspn(text, "\r\n"))
        comments++;
    return *text ? strncasecmp(text, "@relation", strlen("@relation")) == 0 : comments > 2;
}
