#include "support/support.h"

kf_error last_error = {.size = sizeof last_error};

void check_contains(const char *text, const char *part, const char *file, int line) {
    if (text && strstr(text, part))
        return;
    print_error("expected \"%s\" in \"%s\"\n", part, text ? text : "(null)");
    _fail(file, line);
}

void check_status(kf_status status, kf_status expected, const char *part, const char *file,
                  int line) {
    if (status != expected) {
        print_error("status %d, not %d: %s\n", status, expected, status ? last_error.message : "");
        _fail(file, line);
    }
    check_contains(last_error.message, part, file, line);
}

void check_between(double value, double low, double high, const char *file, int line) {
    if (value >= low && value <= high)
        return;
    print_error("%.17g is not between %.17g and %.17g\n", value, low, high);
    _fail(file, line);
}

double number_at(const char *json, const char *path) {
    while (*path) {
        int length = (int)strcspn(path, ".");
        char key[64];
        snprintf(key, sizeof key, "\"%.*s\":", length, path);
        assert_contains(json, key);
        json = strstr(json, key) + strlen(key);
        path += length + (path[length] == '.');
    }
    if (strncmp(json, "null", 4) == 0)
        return NAN;
    char *end;
    double value = strtod(json, &end);
    assert_ptr_not_equal(end, json);
    return value;
}
