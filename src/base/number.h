/* Numbers to and from text, whatever locale the host program has set. */
#ifndef KF_BASE_NUMBER_H
#define KF_BASE_NUMBER_H

#include <stdbool.h>

typedef struct {
    char text[32];
} kf_number_text;

/* Few digits that read back as the same double: `kf_format(0.1).text` is "0.1". */
kf_number_text kf_format(double value);

/* Rounded to `digits` significant digits, for messages. */
kf_number_text kf_format_rounded(double value, int digits);

/* Reads the whole of `text` as strtod does in the C locale. */
bool kf_parse_double(const char *text, double *value);

#endif
