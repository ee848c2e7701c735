#include "read/known.h"

#include <jansson.h>
#include <strings.h>

#include "keepfit.h"

/* Takes over `text`, which may be NULL. */
static json_t *parsed(char *text) {
    json_t *report = text ? json_loads(text, 0, NULL) : NULL;
    kf_free(text);
    return report;
}

static bool is_reported_as_new(const kf_model *model, const char *name, const char *text) {
    kf_column column = {sizeof column, name, KF_TEXT, (const void *)&text};
    kf_table *table;
    char *found = NULL;
    if (kf_table_new(1, &table, NULL) == KF_OK &&
        kf_table_add_column(table, &column, NULL) == KF_OK)
        kf_new_categories(model, table, NULL, &found, NULL);
    kf_table_free(table);
    json_t *report = parsed(found);
    bool is_new = json_array_size(json_object_get(report, "columns")) > 0;
    json_decref(report);
    return is_new;
}

/* Only a column of categories can have a new one, and no model has learned a control code. */
static bool is_category(const kf_model *model, const char *column, const char *text) {
    return is_reported_as_new(model, column, "\x01") && !is_reported_as_new(model, column, text);
}

static bool is_class(const kf_model *model, const char *column, const char *text) {
    size_t k = 0;
    while (kf_model_class(model, k) && strcasecmp(kf_model_class(model, k), text) != 0)
        k++;
    char *described = NULL;
    if (kf_model_class(model, k))
        kf_model_describe(model, &described, NULL);
    json_t *description = parsed(described);
    const char *target = json_string_value(json_object_get(description, "target"));
    bool is_target = target && strcasecmp(target, column) == 0;
    json_decref(description);
    return is_target;
}

bool is_known_label(const char *model_path, const char *column, const char *text) {
    kf_model *model;
    if (kf_model_load(model_path, &model, NULL) != KF_OK)
        return false;
    bool is_known = is_category(model, column, text) || is_class(model, column, text);
    kf_model_free(model);
    return is_known;
}
