#include "model/checks.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/number.h"
#include "base/random.h"
#include "guards/contradiction.h"
#include "model/constraints.h"
#include "model/decision.h"
#include "table/table.h"

/* In fewer rows, a column may be blank by chance. So may one that usually is. */
enum { FEWEST_BLANK_ROWS = 10, RELIANCE_ROWS = 512, NAMES_LISTED = 5 };
static const double MOST_USUAL_MISSING = 0.5, GAP_FACTOR = 4, LONGEST_GAP = 0.01;

/* A model relies on a column if blanking it moves predictions by this share of the target's
 * variance. Near a sharp boundary even a column of noise moves probabilities, so classes take more.
 */
static const double VALUE_RELIANCE = 0.02, CLASS_RELIANCE = 0.05;

/* The message is in `refusal` already. */
static kf_status refuse(kf_updating *update, const char *check) {
    update->failed_check = check;
    if (!update->options.force)
        return KF_REFUSED;
    kf_notice(update->notices, "The update is forced, although %s.", update->refusal.message);
    return KF_OK;
}

static const char *column_name(const kf_model *model, size_t feature) {
    return kf_schema_column_name(model->schema, kf_schema_column_of(model->schema, feature));
}

/* A blank text has a score of 0 for every class. */
static bool has_values(const kf_model *model, const kf_profile *profile, size_t feature) {
    const kf_shape *shape = kf_model_shape(model);
    const kf_derived *derived = kf_schema_derived(model->schema, feature);
    if (derived && derived->source != KF_WORD_SCORE) /* its columns answer for it */
        return true;
    if (!shape->feature[feature].scorer)
        return profile->feature[feature].present > 0;
    bool found = false;
    for (size_t j = 0; j < shape->features; j++)
        found |= shape->feature[j].scorer == shape->feature[feature].scorer &&
                 profile->feature[j].high > 0;
    return found;
}

/* A column that has had gaps of about this length before may have another. */
static bool has_gone_missing(const kf_updating *update, size_t feature) {
    const kf_summary *past = &update->old->profile.feature[feature];
    const kf_schema *schema = update->old->schema;
    if (kf_schema_is_optional(schema, kf_schema_column_of(schema, feature)) ||
        has_values(update->model, &update->batch_profile, feature))
        return false;
    size_t rows = update->rows.count;
    bool is_a_gap = rows < FEWEST_BLANK_ROWS ||
                    (double)rows < fmin(GAP_FACTOR * past->missing, LONGEST_GAP * past->present);
    return kf_missing_share(past) < MOST_USUAL_MISSING &&
           (!is_a_gap || !kf_table_find(update->batch, column_name(update->old, feature)));
}

static double draw_value(const kf_summary *past, kf_random *random) {
    if (past->categories == 0) {
        double value = past->mean + sqrt(past->variance) * kf_random_normal(random);
        return fmax(past->low, fmin(value, past->high));
    }
    double left = kf_random_uniform(random) * past->present;
    size_t category = 0;
    for (; category + 1 < past->categories && left >= past->counts[category]; category++)
        left -= past->counts[category];
    return (double)category;
}

/* Rows like those of the past: recalled from the memory or, without one, taken from the batch with
 * each blank feature drawn from its past values. */
static kf_status make_typical_rows(kf_updating *update, double *cells, size_t *count) {
    const kf_model *old = update->old;
    const kf_learner *learner = kf_learner_of(old->settings);
    size_t features = old->profile.features;
    kf_rows recalled = {0};
    if (learner->recall)
        KF_TRY(learner->recall(old->state, RELIANCE_ROWS, 0, &update->scratch, update->job->error,
                               &recalled));
    *count = recalled.count ? recalled.count : RELIANCE_ROWS;
    kf_rows_gather(&recalled, 0, recalled.count, cells);
    kf_random random = {0};
    for (size_t i = recalled.count; i < *count; i++) {
        size_t row = kf_random_below(&random, update->rows.count);
        for (size_t j = 0; j < features; j++)
            cells[i * features + j] = has_values(update->model, &update->batch_profile, j)
                                          ? kf_cell(&update->rows, row, j)
                                          : draw_value(&old->profile.feature[j], &random);
    }
    return KF_OK;
}

static bool differ_markedly(const kf_answers *with, const kf_answers *without,
                            const kf_summary *target) {
    double change = 0;
    for (size_t i = 0; i < with->rows.count * with->outputs; i++)
        change += pow(without->predictions[i] - with->predictions[i], 2) / (double)with->rows.count;
    double share = target->categories ? CLASS_RELIANCE : VALUE_RELIANCE;
    return kf_variance_of(target) > 0 && change > share * kf_variance_of(target);
}

/* The missing columns are blanked together: of many, each may matter little. */
static kf_status relies_on_missing(kf_updating *update, bool *relies) {
    kf_arena *scratch = &update->scratch;
    kf_predictor predictor = kf_model_predictor(update->old);
    size_t features = predictor.shape->features;
    double *cells = kf_alloc(scratch, RELIANCE_ROWS, features * sizeof *cells);
    kf_rows rows = kf_rows_of_matrix(cells, RELIANCE_ROWS, features, scratch);
    KF_TRY(kf_arena_check(scratch, update->job->error));
    KF_TRY(make_typical_rows(update, cells, &rows.count));
    kf_answers with;
    kf_answers without;
    KF_TRY(kf_answer(predictor, &rows, scratch, update->job, &with));
    for (size_t j = 0; j < features; j++)
        if (has_gone_missing(update, j))
            for (size_t i = 0; i < rows.count; i++)
                cells[i * features + j] = kf_value_before(&predictor.shape->feature[j]);
    KF_TRY(kf_answer(predictor, &rows, scratch, update->job, &without));
    *relies = differ_markedly(&with, &without, &update->old->profile.target);
    return KF_OK;
}

/* Lists the first few in `names`, and gives the number of all. */
static size_t list_missing(const kf_updating *update, char *names, size_t capacity) {
    size_t count = 0;
    const char *last = NULL;
    for (size_t j = 0; j < update->old->profile.features; j++) {
        const char *name = column_name(update->old, j);
        if (name == last || !has_gone_missing(update, j))
            continue;
        last = name;
        size_t used = strlen(names);
        if (++count <= NAMES_LISTED && used + strlen(name) + sizeof ", \"\"" <= capacity)
            snprintf(names + used, capacity - used, "%s\"%s\"", used ? ", " : "", name);
    }
    return count;
}

static kf_status check_columns(kf_updating *update) {
    char names[512] = "";
    size_t count = list_missing(update, names, sizeof names);
    bool relies = false;
    if (count > 0)
        KF_TRY(relies_on_missing(update, &relies));
    if (!relies)
        return KF_OK;
    if (count == 1)
        kf_error_start(&update->refusal, KF_REFUSED,
                       "the column %s is wholly missing, and the model relies on it", names);
    else
        kf_error_start(&update->refusal, KF_REFUSED,
                       "%zu columns (%s%s) are wholly missing, and the model relies on them", count,
                       names, count > NAMES_LISTED ? " and others" : "");
    return refuse(update, "missing_column");
}

static kf_status check_signal(kf_updating *update) {
    bool lacks;
    kf_job probing = kf_job_part(update->job, 0.02, 0.05);
    KF_TRY(kf_lacks_signal(update->old->profile.signal, &update->old_answers,
                           update->old_association, &update->batch_profile.target,
                           kf_model_shape(update->model), update->screening.fingerprint, &probing,
                           &lacks));
    if (!lacks)
        return KF_OK;
    kf_error_start(&update->refusal, KF_REFUSED,
                   "a fresh fit finds no signal in \"%s\", where earlier batches had some; "
                   "the labels may be shuffled or misaligned",
                   kf_schema_target(update->model->schema));
    return refuse(update, "no_signal");
}

/* A history would keep the values of even a small batch, and forecast from them. */
static kf_status check_order(kf_updating *update) {
    if (!kf_are_permuted(&update->old_answers, update->old_association, &update->scratch))
        return kf_arena_check(&update->scratch, update->job->error);
    kf_error_start(&update->refusal, KF_REFUSED,
                   "the values of \"%s\" are those that were forecast, but for other rows; "
                   "they may be shuffled or misaligned",
                   kf_schema_target(update->model->schema));
    return refuse(update, "no_signal");
}

/* What was true before a forced change is no fault if it comes back. */
static kf_status check_target(kf_updating *update, const kf_batch_evidence *batch) {
    const kf_probation *probation = &update->old->probation;
    bool classifies = kf_model_shape(update->model)->classes > 0;
    bool is_faulty = classifies ? kf_is_relabelled(batch, &update->scratch, &update->refusal)
                                : kf_target_has_other_units(batch, &update->refusal);
    KF_TRY(kf_arena_check(&update->scratch, update->job->error));
    if (!is_faulty)
        return KF_OK;
    bool is_renamed = kf_model_outputs(update->model) > kf_model_outputs(update->old);
    update->contradicts_target = classifies ? !probation->was_forced || is_renamed
                                            : !kf_has_former_units(probation, batch->now);
    if (update->contradicts_target)
        return refuse(update, classifies ? "relabelled" : "other_units");
    kf_notice(update->notices, "Column \"%s\" is as it was before an update that was forced.",
              kf_schema_target(update->model->schema));
    return KF_OK;
}

static kf_status check_contradiction(kf_updating *update) {
    const kf_model *old = update->old;
    if (old->profile.target.present < KF_FEWEST_PAST_ROWS)
        return KF_OK;
    kf_batch_evidence batch = {update->model->schema,  &old->profile,
                               &update->batch_profile, kf_model_predictor(old),
                               &update->old_answers,   update->old_association};
    const char *check;
    KF_TRY(kf_find_broken_columns(&batch, &update->scratch, update->job, &check, &update->refusal));
    update->contradicts_columns = check != NULL;
    return check ? refuse(update, check) : check_target(update, &batch);
}

static void tell_new_classes(const kf_updating *update) {
    const kf_model *model = update->model;
    size_t known = kf_model_shape(update->old)->classes;
    size_t count = kf_model_shape(model)->classes - known;
    size_t rows = 0;
    for (size_t i = 0; i < update->rows.count; i++)
        rows += kf_target(&update->rows, i) >= (double)known;
    kf_notice(update->notices,
              "Column \"%s\" has %zu new %s \"%s\", in %zu of %zu rows. To refuse a stray label, "
              "set new_classes to refuse.",
              kf_schema_target(model->schema), count, count == 1 ? "class:" : "classes, such as",
              kf_schema_class(model->schema, known), rows, update->rows.count);
}

/* The user has asked for this, so force does not override it. It only makes it an error, since a
 * forced update is never refused. */
static kf_status check_classes(kf_updating *update) {
    const kf_model *model = update->model;
    size_t known = kf_model_shape(update->old)->classes;
    if (kf_model_shape(model)->classes == known)
        return KF_OK;
    bool is_constrained = kf_has_constraints(model->settings);
    bool is_third = kf_model_shape(model)->classes > 2 &&
                    (is_constrained || kf_wants_threshold(model->settings));
    if (model->settings->new_classes == KF_NEW_CLASSES_LEARN && !is_third) {
        tell_new_classes(update);
        return KF_OK;
    }
    kf_status status = update->options.force ? KF_BAD_DATA : KF_REFUSED;
    kf_error *error = update->options.force ? update->job->error : &update->refusal;
    kf_error_start(error, status, "\"%s\" has the new class \"%s\", and %s",
                   kf_schema_target(model->schema), kf_schema_class(model->schema, known),
                   !is_third        ? "new_classes is refuse"
                   : is_constrained ? "increasing and decreasing need two classes"
                                    : "a threshold needs two classes");
    if (!is_third || !is_constrained)
        kf_error_remedy(error, "If the class is sound", is_third ? "threshold" : "new_classes",
                        is_third ? "none" : "learn");
    update->failed_check = "new_class";
    return status;
}

kf_status kf_check_batch(kf_updating *update) {
    KF_TRY(check_classes(update));
    KF_TRY(check_contradiction(update));
    if (update->runs_checks && !update->failed_check)
        KF_TRY(check_columns(update));
    if (update->runs_checks && !update->failed_check && update->old->forecaster)
        KF_TRY(check_order(update));
    return update->runs_checks && !update->failed_check ? check_signal(update) : KF_OK;
}

/* Rows that a batch has passed, or brought within reach, would be forecast by different means
 * before and after it. Then the table models are compared. */
static kf_status figures_on_check_rows(kf_updating *update, const kf_model *model,
                                       kf_figures *figures) {
    kf_answers answers;
    KF_TRY(kf_answer(kf_table_predictor(model), &update->check_rows, &update->scratch, update->job,
                     &answers));
    if (model->forecaster &&
        kf_reach_alike(update->old->forecaster, update->model->forecaster, &update->check_rows))
        KF_TRY(kf_add_history(model->forecaster, &update->scratch, update->job, &answers));
    *figures = kf_figures_of(update, model, &answers);
    return kf_arena_check(&update->scratch, update->job->error);
}

static kf_status refuse_as_worse(kf_updating *update, const char *metric, double before,
                                 double after) {
    kf_error_start(&update->refusal, KF_REFUSED,
                   "the %s on the check rows %s from %s to %s, more than check_tolerance=%s allows",
                   metric, after > before ? "rises" : "falls", kf_format_rounded(before, 5).text,
                   kf_format_rounded(after, 5).text,
                   kf_format(update->model->settings->check_tolerance).text);
    return refuse(update, "worse_on_check");
}

kf_status kf_check_result(kf_updating *update) {
    if (!update->runs_checks || !update->options.check)
        return KF_OK;
    KF_TRY(figures_on_check_rows(update, update->old, &update->check_before));
    if (kf_schema_derives(update->model->schema)) /* those features have changed */
        KF_TRY(kf_read_check_rows(update));
    KF_TRY(figures_on_check_rows(update, update->model, &update->check_after));
    if (update->failed_check)
        return KF_OK;
    kf_figures before = update->check_before;
    kf_figures after = update->check_after;
    kf_metric metric = kf_metric_of(update->model->settings);
    double tolerance = update->model->settings->check_tolerance;
    if (kf_score_ranks(metric) && (isnan(before.score) || isnan(after.score)))
        return kf_fail(update->job->error, KF_BAD_DATA,
                       "metric=%s needs check rows of exactly two classes that the model knows",
                       kf_score_name(metric));
    if (metric.chosen == KF_METRIC_AUTO && after.error > before.error * (1 + tolerance))
        return refuse_as_worse(update, kf_metric_name(metric), before.error, after.error);
    if (kf_score_worsens(metric, before.score, after.score, tolerance))
        return refuse_as_worse(update, kf_score_name(metric), before.score, after.score);
    return KF_OK;
}
