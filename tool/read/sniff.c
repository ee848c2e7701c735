#include "read/sniff.h"

#include <string.h>

enum { MOST_ROWS = 30 };

typedef struct {
    size_t line;   /* from 0 */
    size_t fields; /* with the empty ones at the end */
    size_t extent; /* without them */
} row_shape;

static bool is_line_end(char c) {
    return c == '\n' || c == '\r' || c == '\0';
}

/* Counts one line for \r\n. */
static const char *step(const char *at, size_t *line) {
    *line += *at == '\n' || (*at == '\r' && at[1] != '\n');
    return at + 1;
}

/* Only a quote at the start of a field, or one that doubles the closing quote, opens anything. */
static const char *measure_row(const char *at, char separator, size_t *line, row_shape *row) {
    *row = (row_shape){.line = *line, .fields = 1};
    bool quoted = false, may_open = true;
    for (; *at && (quoted || !is_line_end(*at)); at = step(at, line)) {
        if (*at == '"' && (quoted || may_open)) {
            quoted = !quoted;
            may_open = true;
        } else if (*at == separator && !quoted) {
            row->fields++;
            may_open = true;
        } else if (*at != ' ') {
            row->extent = row->fields;
            may_open = false;
        }
    }
    return *at ? step(at, line) : at;
}

/* Passes over empty rows. */
static size_t measure_rows(const char *text, char separator, row_shape rows[MOST_ROWS]) {
    size_t count = 0;
    for (size_t line = 0; *text && count < MOST_ROWS;) {
        text = measure_row(text, separator, &line, &rows[count]);
        count += rows[count].extent > 0;
    }
    return count;
}

/* The most rows that agree on a width above 1. One column with a few such marks in it scores 0. */
static size_t agreement(const char *text, char separator) {
    row_shape rows[MOST_ROWS];
    size_t count = measure_rows(text, separator, rows), most = 0, parted = 0;
    for (size_t i = 0; i < count; i++) {
        size_t alike = 0;
        for (size_t k = 0; k < count; k++)
            alike += rows[i].fields > 1 && rows[k].fields == rows[i].fields;
        most = alike > most ? alike : most;
        parted += rows[i].fields > 1;
    }
    return most > 0 && (rows[0].fields > 1 || 2 * parted > count) ? most : 0;
}

/* The comma loses a tie, since it also turns up in numbers and names. */
char sniff_separator(const char *text) {
    char best = ',';
    size_t best_score = 0;
    for (const char *candidate = "\t;|,"; *candidate; candidate++) {
        size_t score = agreement(text, *candidate);
        if (score > best_score) {
            best = *candidate;
            best_score = score;
        }
    }
    return best;
}

size_t sniff_title_lines(const char *text, char separator) {
    row_shape rows[MOST_ROWS];
    size_t count = measure_rows(text, separator, rows), table = 0;
    for (size_t i = 1; i < count; i++) /* the widest extent that two rows reach */
        for (size_t k = 0; k < i; k++) {
            size_t both = rows[i].extent < rows[k].extent ? rows[i].extent : rows[k].extent;
            table = both > table ? both : table;
        }
    size_t first = 0;
    while (first < count && 2 * rows[first].extent <= table)
        first++;
    return first > 0 && first < count ? rows[first].line : 0;
}

static const char *skip_blanks(const char *at) {
    return at + strspn(at, " \t");
}

/* Whether a line such as "1 3:0.5 7:1" comes before any line that LIBSVM could not hold. */
bool sniff_libsvm(const char *text) {
    for (size_t lines = 0; *text && lines < MOST_ROWS; lines++) {
        text += strspn(text, " \t\r\n");
        size_t label = strspn(text, "+-.0123456789eE");
        const char *rest = skip_blanks(text + label);
        if (label > 0 && rest > text + label) {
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
