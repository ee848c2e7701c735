#include "base/json.h"

#include <math.h>

#include "base/number.h"

static void write_quoted(kf_writer *out, const char *text) {
    kf_write_u8(out, '"');
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (*at == '"' || *at == '\\')
            kf_print(out, "\\%c", *at);
        else if (*at < 0x20 || *at == 0x7F)
            kf_print(out, "\\u%04x", *at);
        else
            kf_write_u8(out, *at);
    }
    kf_write_u8(out, '"');
}

void kf_json_raw(kf_json *json, const char *key, const char *value) {
    if (json->needs_comma)
        kf_write_u8(&json->out, ',');
    if (key) {
        write_quoted(&json->out, key);
        kf_write_u8(&json->out, ':');
    }
    kf_print(&json->out, "%s", value);
    json->needs_comma = true;
}

void kf_json_object(kf_json *json, const char *key) {
    kf_json_raw(json, key, "{");
    json->needs_comma = false;
}

void kf_json_end_object(kf_json *json) {
    kf_write_u8(&json->out, '}');
    json->needs_comma = true;
}

void kf_json_array(kf_json *json, const char *key) {
    kf_json_raw(json, key, "[");
    json->needs_comma = false;
}

void kf_json_end_array(kf_json *json) {
    kf_write_u8(&json->out, ']');
    json->needs_comma = true;
}

void kf_json_text(kf_json *json, const char *key, const char *text) {
    kf_json_raw(json, key, text ? "" : "null");
    if (text)
        write_quoted(&json->out, text);
}

void kf_json_number(kf_json *json, const char *key, double value) {
    kf_number_text number = kf_format(value);
    kf_json_raw(json, key, isfinite(value) ? number.text : "null");
}

void kf_json_numbers(kf_json *json, const char *key, const double *values, size_t count) {
    kf_json_array(json, key);
    for (size_t i = 0; i < count; i++)
        kf_json_number(json, NULL, values[i]);
    kf_json_end_array(json);
}

void kf_json_bool(kf_json *json, const char *key, bool value) {
    kf_json_raw(json, key, value ? "true" : "false");
}

kf_status kf_json_finish(kf_json *json, char **text, kf_error *error) {
    if (!text) {
        kf_writer_free(&json->out);
        return KF_OK;
    }
    void *bytes;
    kf_status status = kf_writer_finish(&json->out, &bytes, NULL, error);
    *text = bytes;
    return status;
}
