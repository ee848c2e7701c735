#include "model/constraints.h"

#include <string.h>

#include "model/decision.h"

bool kf_has_constraints(const kf_settings *settings) {
    return settings->increasing.count + settings->decreasing.count > 0;
}

static bool includes(const kf_text_list *list, const kf_text_list *part) {
    for (size_t i = 0; i < part->count; i++) {
        size_t at = 0;
        while (at < list->count && strcmp(list->items[at], part->items[i]) != 0)
            at++;
        if (at == list->count)
            return false;
    }
    return true;
}

bool kf_constrained_alike(const kf_settings *a, const kf_settings *b) {
    return includes(&a->increasing, &b->increasing) && includes(&b->increasing, &a->increasing) &&
           includes(&a->decreasing, &b->decreasing) && includes(&b->decreasing, &a->decreasing) &&
           (kf_same_positive(a, b) || !kf_has_constraints(a));
}

static kf_status check_model(const kf_model *model, kf_error *error) {
    if (model->settings->learner != KF_LEARNER_BOOST)
        return kf_fail(error, KF_BAD_ARGUMENT, "increasing and decreasing need the learner boost");
    if (kf_model_shape(model)->classes > 2)
        return kf_fail(error, KF_BAD_ARGUMENT,
                       "increasing and decreasing need a number or two classes to predict, and "
                       "\"%s\" has %zu",
                       kf_schema_target(model->schema), kf_model_shape(model)->classes);
    return KF_OK;
}

/* A column that has had no value yet is constrained once it has. */
static kf_status direct(const kf_schema *schema, const char *name, const char *setting,
                        int8_t direction, kf_error *error, int8_t *directions) {
    size_t column = kf_schema_find_column(schema, name);
    if (column == KF_NOT_FOUND)
        return kf_fail(error, KF_BAD_ARGUMENT,
                       "%s names \"%s\", which is no column that the model learns from", setting,
                       name);
    kf_column_kind kind = kf_schema_column_kind(schema, column);
    if (kind == KF_COLUMN_EMPTY)
        return KF_OK;
    if (kind != KF_COLUMN_NUMBER)
        return kf_fail(error, KF_BAD_ARGUMENT, "%s needs a column of numbers, and \"%s\" is a %s",
                       setting, name, kf_kind_name(kind));
    int8_t *own = &directions[kf_schema_first_feature(schema, column)];
    if (*own == -direction)
        return kf_fail(error, KF_BAD_ARGUMENT,
                       "column \"%s\" cannot be both increasing and decreasing", name);
    *own = direction;
    return KF_OK;
}

kf_status kf_find_directions(const kf_model *model, kf_arena *arena, kf_error *error,
                             const int8_t **directions) {
    const kf_settings *settings = model->settings;
    int8_t *found = KF_NEW(arena, int8_t, kf_model_shape(model)->features);
    *directions = found;
    KF_TRY(kf_arena_check(arena, error));
    if (!kf_has_constraints(settings))
        return KF_OK;
    KF_TRY(check_model(model, error));
    int8_t up = kf_named_positive(model) == 0 ? -1 : 1;
    for (size_t i = 0; i < settings->increasing.count; i++)
        KF_TRY(
            direct(model->schema, settings->increasing.items[i], "increasing", up, error, found));
    for (size_t i = 0; i < settings->decreasing.count; i++)
        KF_TRY(direct(model->schema, settings->decreasing.items[i], "decreasing", (int8_t)-up,
                      error, found));
    if (model->events)
        kf_events_direct(model->events, found);
    return KF_OK;
}
