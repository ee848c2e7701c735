#include "base/number.h"

#include "system/system.h"

kf_number_text kf_format_rounded(double value, int digits) {
    kf_number_text number;
    kf_print_real(number.text, sizeof number.text, digits < 17 ? digits : 17, value);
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
    const char *end;
    *value = kf_scan_real(text, &end);
    return end != text && *end == '\0';
}
