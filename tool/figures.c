#include "figures.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "text.h"

static const figure UNKNOWN = {"-"};

PRINTF_LIKE(1) static figure written(const char *format, ...) {
    figure result;
    va_list values;
    va_start(values, format);
    vsnprintf(result.text, sizeof result.text, format, values);
    va_end(values);
    return result;
}

figure whole(double value) {
    if (isnan(value))
        return UNKNOWN;
    if (fabs(value) >= 1e15)
        return written("%.4g", value);
    figure digits = written("%.0f", fabs(value)), result = {"-"};
    char *end = result.text + (value < 0);
    for (const char *digit = digits.text; *digit; digit++) {
        if (digit > digits.text && strlen(digit) % 3 == 0)
            *end++ = ',';
        *end++ = *digit;
    }
    return result;
}

figure counted(double count, const char *one, const char *many) {
    return written("%s %s", whole(count).text, count == 1 ? one : many);
}

figure rounded(double value) {
    if (value == 0)
        return written("0");
    return fabs(value) < 999.95 ? written("%#.4g", value) : whole(value);
}

figure percent(double share) {
    if (isnan(share))
        return UNKNOWN;
    bool near_an_end = share > 0 && share < 1 && fabs(share - 0.5) > 0.49;
    return written("%.*f%%", near_an_end ? 2 : 1, 100 * share);
}

figure byte_size(double bytes) {
    if (bytes < 1e3)
        return counted(bytes, "byte", "bytes");
    return bytes < 1e6 ? written("%.1f kB", bytes / 1e3) : written("%.1f MB", bytes / 1e6);
}

const char *metric_name(const char *metric) {
    static const char *const NAMES[][2] = {
        {"error_rate", "error rate"},
        {"log_loss", "log loss"},
        {"f1", "F1"},
        {"auc", "AUC"},
        {"average_precision", "average precision"},
        {"one_minus_auc", "1 - AUC"},
        {"one_minus_average_precision", "1 - average precision"},
        {"rmse", "RMSE"},
        {"mae", "MAE"},
        {"r2", "R squared"},
        {"poisson_deviance", "Poisson deviance"},
        {"tweedie_deviance", "Tweedie deviance"},
        {"huber", "Huber loss"},
        {"pinball", "pinball loss"},
    };
    for (size_t i = 0; i < sizeof NAMES / sizeof *NAMES; i++)
        if (strcmp(NAMES[i][0], metric) == 0)
            return NAMES[i][1];
    return metric;
}

figure metric_value(const char *metric, double value) {
    bool is_share = strcmp(metric, "error_rate") == 0 || strcmp(metric, "accuracy") == 0 ||
                    strcmp(metric, "precision") == 0 || strcmp(metric, "recall") == 0;
    return is_share ? percent(value) : rounded(value);
}
