/* Dates as the patterns of Java's SimpleDateFormat spell them, which ARFF files declare. */
#ifndef KEEPFIT_TOOL_READ_DATE_PATTERN_H
#define KEEPFIT_TOOL_READ_DATE_PATTERN_H

#include <stdbool.h>

typedef struct {
    char format[96]; /* for strptime; "" if the cells are best left as they are */
} date_pattern;

/* False if it has a letter that is not supported, or is too long. */
bool date_pattern_of(const char *java, date_pattern *pattern);

typedef struct {
    char text[64];
} iso_date;

/* False if `cell` does not follow the pattern. */
bool date_pattern_read(const date_pattern *pattern, const char *cell, iso_date *date);

#endif
