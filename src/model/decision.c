#include "model/decision.h"

#include <math.h>
#include <string.h>

#include "base/number.h"

bool kf_wants_threshold(const kf_settings *settings) {
    kf_threshold_goal goal;
    return kf_parse_threshold(settings->threshold, NULL, &goal) == KF_OK && goal.kind != KF_NO_GOAL;
}

/* A model that has met only one class may yet meet the positive one. */
kf_status kf_check_decision(const kf_model *model, kf_error *error) {
    const kf_settings *settings = model->settings;
    size_t classes = kf_model_shape(model)->classes;
    kf_threshold_goal goal;
    size_t class = 0;
    KF_TRY(kf_parse_threshold(settings->threshold, error, &goal));
    if (goal.kind != KF_NO_GOAL && (classes == 0 || classes > 2))
        return kf_fail(error, KF_BAD_ARGUMENT, "a threshold needs two classes, and \"%s\" has %zu",
                       kf_schema_target(model->schema), classes);
    if (settings->positive && classes != 1 &&
        (classes == 0 || !kf_schema_find_class(model->schema, settings->positive, &class) ||
         class > 1))
        return kf_fail(error, KF_BAD_ARGUMENT,
                       "positive must be one of two classes of \"%s\", and \"%s\" is not",
                       kf_schema_target(model->schema), settings->positive);
    return KF_OK;
}

static void add_odds(kf_odds_histogram *odds, const kf_answers *answers) {
    const kf_rows *rows = &answers->rows;
    size_t rows_of[2] = {0};
    for (size_t i = 0; i < rows->count; i++)
        rows_of[kf_target(rows, i) == 1]++;
    kf_odds_age(odds, rows_of);
    for (size_t i = 0; i < rows->count; i++)
        kf_odds_add(odds, answers->predictions + 2 * i, kf_target(rows, i) == 1,
                    kf_weight(rows, i));
}

size_t kf_named_positive(const kf_model *model) {
    size_t positive = 1;
    if (model->settings->positive && kf_model_shape(model)->classes == 2)
        kf_schema_find_class(model->schema, model->settings->positive, &positive);
    return positive;
}

static bool same_text(const char *a, const char *b) {
    return a && b ? strcmp(a, b) == 0 : a == b;
}

bool kf_same_positive(const kf_settings *a, const kf_settings *b) {
    return same_text(a->positive, b->positive);
}

kf_status kf_settle_decision(kf_model *model, const kf_answers *unlearned, kf_notices *notices,
                             kf_error *error) {
    const kf_settings *settings = model->settings;
    kf_decision *decision = &model->decision;
    kf_threshold_goal goal;
    KF_TRY(kf_check_decision(model, error));
    KF_TRY(kf_parse_threshold(settings->threshold, error, &goal));
    *decision = (kf_decision){0};
    if (kf_model_shape(model)->classes < 2)
        return KF_OK;
    size_t positive = kf_named_positive(model);
    *decision = (kf_decision){goal.kind == KF_GIVEN_THRESHOLD ? goal.value : 0, positive == 0};
    if (unlearned && kf_model_shape(model)->classes == 2 && unlearned->outputs == 2)
        add_odds(&model->odds, unlearned);
    if (goal.kind >= KF_GOAL_F1 &&
        !kf_find_threshold(&model->odds, goal, positive, &decision->threshold))
        kf_notice(notices, "On the rows so far, no threshold is known to reach %s, so it is %s.",
                  settings->threshold, kf_format_rounded(decision->threshold, 3).text);
    return KF_OK;
}

void kf_threshold_write(const kf_schema *schema, kf_decision decision, kf_json *json) {
    if (kf_schema_shape(schema)->classes == 2)
        kf_json_number(json, "threshold", decision.threshold > 0 ? decision.threshold : NAN);
}

void kf_decision_write(const kf_schema *schema, kf_decision decision, kf_json *json) {
    if (kf_schema_shape(schema)->classes == 2)
        kf_json_text(json, "positive", kf_schema_class(schema, kf_positive_class(decision)));
    kf_threshold_write(schema, decision, json);
}

size_t kf_model_decide(const kf_model *model, const double *probabilities) {
    return kf_decide(model->decision, probabilities, kf_model_outputs(model));
}
