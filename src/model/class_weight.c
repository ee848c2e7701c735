#include "model/class_weight.h"

#include <math.h>
#include <string.h>

#include "base/number.h"

/* A class that is to weigh nothing gets the least weight, since a row must have some. */
static const double LEAST_WEIGHT = 1e-9, MOST_WEIGHT = 1e9;

/* Gives every class that has occurred the same total weight, and all of them together the weight
 * that they had. The totals are those of the model's whole life, so a batch with only a rare class
 * in it still finds that class rare. */
static void balance(const kf_summary *target, double *factors) {
    double total = 0;
    double classes = 0;
    for (size_t c = 0; c < target->categories; c++) {
        total += target->counts[c];
        classes += target->counts[c] > 0;
    }
    for (size_t c = 0; c < target->categories; c++)
        if (target->counts[c] > 0)
            factors[c] *= total / (classes * target->counts[c]);
}

/* A class may itself hold "=", so the weight follows the last. */
static kf_status apply_item(const kf_model *model, const char *item, kf_arena *scratch,
                            kf_notices *notices, kf_error *error, double *factors) {
    const char *equals = strrchr(item, '=');
    double weight;
    if (!equals || !kf_parse_double(equals + 1, &weight) || !(weight >= 0 && weight <= MOST_WEIGHT))
        return kf_fail(error, KF_BAD_ARGUMENT,
                       "class_weight must be balanced, or CLASS=WEIGHT with a weight from 0 to "
                       "1e9, not \"%s\"",
                       item);
    char *name = kf_copy_text(scratch, item);
    if (!name)
        return kf_fail_no_memory(error);
    name[equals - item] = '\0';
    size_t class;
    if (kf_schema_find_class(model->schema, name, &class))
        factors[class] *= fmax(weight, LEAST_WEIGHT);
    else
        kf_notice(notices, "class_weight names the class \"%s\", which has not occurred.", name);
    return KF_OK;
}

static kf_status find_factors(const kf_model *model, kf_arena *scratch, kf_notices *notices,
                              kf_error *error, double *factors) {
    kf_text_list items = model->settings->class_weight;
    for (size_t c = 0; c < kf_model_outputs(model); c++)
        factors[c] = 1;
    for (size_t i = 0; i < items.count; i++)
        if (strcmp(items.items[i], "balanced") == 0)
            balance(&model->profile.target, factors);
        else
            KF_TRY(apply_item(model, items.items[i], scratch, notices, error, factors));
    return KF_OK;
}

kf_status kf_weigh_classes(const kf_model *model, kf_arena *scratch, kf_notices *notices,
                           kf_error *error, kf_rows *rows) {
    if (model->settings->class_weight.count == 0)
        return KF_OK;
    if (kf_model_shape(model)->classes == 0) {
        kf_error_start(error, KF_BAD_ARGUMENT, "class_weight is set, but the task is regression");
        kf_error_remedy(error, "If the target holds classes", "task", "classification");
        return KF_BAD_ARGUMENT;
    }
    double *factors = KF_NEW(scratch, double, kf_model_outputs(model));
    double *weights = KF_NEW(scratch, double, kf_rows_entries(rows));
    if (!factors || !weights)
        return kf_fail_no_memory(error);
    KF_TRY(find_factors(model, scratch, notices, error, factors));
    for (size_t i = 0; i < rows->count; i++)
        weights[kf_row_entry(rows, i)] = kf_weight(rows, i) * factors[(size_t)kf_target(rows, i)];
    rows->weight = weights;
    return KF_OK;
}
