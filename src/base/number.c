#include "base/number.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#ifdef __APPLE__
#include <xlocale.h>
#endif

/* The C locale is built in, so asking for it allocates nothing and cannot fail. */
static locale_t enter_c_locale(void) {
    return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

static void leave_c_locale(locale_t hosts) {
    freelocale(uselocale(hosts));
}

kf_number_text kf_format_rounded(double value, int digits) {
    kf_number_text number;
    locale_t hosts = enter_c_locale();
    snprintf(number.text, sizeof number.text, "%.*g", digits < 17 ? digits : 17, value);
    leave_c_locale(hosts);
    return number;
}

kf_number_text kf_format(double value) {
    for (int digits = 15; digits < 17; digits++) {
        kf_number_text number = kf_format_rounded(value, digits);
        double read_back;
        if (kf_parse_double(number.text, &read_back) && read_back == value)
            return number;
    }
    return kf_format_rounded(value, 17);
}

bool kf_parse_double(const char *text, double *value) {
    char *end;
    locale_t hosts = enter_c_locale();
    *value = strtod(text, &end);
    leave_c_locale(hosts);
    return end != text && *end == '\0';
}
