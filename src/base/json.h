/* Writing JSON. `key` is NULL for an item of an array and for the outermost object. */
#ifndef KF_BASE_JSON_H
#define KF_BASE_JSON_H

#include "base/bytes.h"

/* Starts as {0}. */
typedef struct {
    kf_writer out;
    bool needs_comma;
} kf_json;

void kf_json_object(kf_json *json, const char *key);
void kf_json_end_object(kf_json *json);
void kf_json_array(kf_json *json, const char *key);
void kf_json_end_array(kf_json *json);

/* NULL text, and a number that is not finite, are written as null. */
void kf_json_text(kf_json *json, const char *key, const char *text);
void kf_json_number(kf_json *json, const char *key, double value);
void kf_json_numbers(kf_json *json, const char *key, const double *values, size_t count);
void kf_json_bool(kf_json *json, const char *key, bool value);

/* A value that is JSON already. */
void kf_json_raw(kf_json *json, const char *key, const char *value);

/* Hands the text over, to be released with kf_free, or discards it if `text` is NULL. */
kf_status kf_json_finish(kf_json *json, char **text, kf_error *error);

#endif
