#include "read/date_pattern.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

/* The directive for `count` of one letter in a row, or NULL. */
static const char *directive_for(char letter, size_t count) {
    static const char LETTERS[] = "dHhmsaE";
    static const char *const DIRECTIVES[] = {"%d", "%H", "%I", "%M", "%S", "%p", "%a"};
    if (letter == 'y')
        return count == 2 ? "%y" : "%Y";
    if (letter == 'M')
        return count > 2 ? "%b" : "%m";
    const char *found = strchr(LETTERS, letter);
    return found ? DIRECTIVES[found - LETTERS] : NULL;
}

/* A fraction of a second and a zone at the end are left for the library to read. */
static bool is_tail(const char *at) {
    return strspn(at, ". SXZz") == strlen(at) && strpbrk(at, "SXZz");
}

bool date_pattern_of(const char *java, date_pattern *pattern) {
    *pattern = (date_pattern){""};
    if (!strchr(java, 'M') || strcmp(java, "yyyyMMdd") == 0)
        return true; /* a year or a time of day, or digits that are a date and a number alike */
    char *out = pattern->format;
    for (bool is_quoted = false; *java && (is_quoted || !is_tail(java)); java++) {
        if (out + sizeof "%%" > pattern->format + sizeof pattern->format)
            return false;
        size_t count = strspn(java, (char[]){*java, '\0'});
        if (*java == '\'') {
            is_quoted = !is_quoted;
        } else if (is_quoted || !isalpha((unsigned char)*java)) {
            out = stpcpy(out, *java == '%' ? "%%" : (char[]){*java, '\0'});
        } else if (directive_for(*java, count)) {
            out = stpcpy(out, directive_for(*java, count));
            java += count - 1;
        } else {
            return false;
        }
    }
    return true;
}

bool date_pattern_read(const date_pattern *pattern, const char *cell, iso_date *date) {
    struct tm parts = {.tm_mday = 1, .tm_year = 70};
    const char *tail = strptime(cell, pattern->format, &parts);
    if (!tail)
        return false;
    int length = snprintf(date->text, sizeof date->text, "%04d-%02d-%02d %02d:%02d:%02d%s",
                          1900 + parts.tm_year, 1 + parts.tm_mon, parts.tm_mday, parts.tm_hour,
                          parts.tm_min, parts.tm_sec, tail);
    return length < (int)sizeof date->text && !isdigit((unsigned char)*tail);
}
