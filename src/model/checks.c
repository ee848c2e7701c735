/* The reasons to refuse an update. */
#include <math.h>

#include "base/number.h"
#include "base/random.h"
#include "model/update.h"
#include "table/table.h"

/* In fewer rows, a column may be blank by chance. So may one that usually is. */
enum { FEWEST_BLANK_ROWS = 10, RELIANCE_ROWS = 512 };
static const double MOST_USUAL_MISSING = 0.5;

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

static bool has_gone_missing(const kf_updating *update, size_t feature, const char *name) {
    bool plainly = update->rows.count >= FEWEST_BLANK_ROWS || !kf_table_find(update->batch, name);
    return update->batch_profile.feature[feature].present == 0 && plainly &&
           kf_missing_share(&update->old->profile.feature[feature]) < MOST_USUAL_MISSING;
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
            cells[i * features + j] = update->batch_profile.feature[j].present > 0
                                          ? kf_cell(&update->rows, row, j)
                                          : draw_value(&old->profile.feature[j], &random);
    }
    return KF_OK;
}

/* For classes, the summed variances of their indicators. */
static double variance_of(const kf_summary *target) {
    double total = 0;
    double squares = 0;
    for (size_t c = 0; c < target->categories; c++) {
        total += target->counts[c];
        squares += target->counts[c] * target->counts[c];
    }
    return target->categories ? 1 - squares / (total * total) : target->variance;
}

static kf_status answer_cells(const kf_model *model, const double *cells, size_t count,
                              kf_arena *arena, kf_job *job, kf_answers *answers) {
    kf_rows rows = kf_rows_of_matrix(cells, count, model->profile.features, arena);
    KF_TRY(kf_arena_check(arena, job->error));
    return kf_answer(kf_model_predictor(model), &rows, arena, job, answers);
}

/* `typical` has the answers for `cells`. */
static kf_status relies_on(const kf_model *model, size_t column, const double *cells,
                           const kf_answers *typical, kf_arena *arena, kf_job *job, bool *relies) {
    size_t count = typical->rows.count;
    size_t features = model->profile.features;
    double *blanked = kf_copy(arena, cells, count * features, sizeof *cells);
    if (!blanked)
        return kf_fail_no_memory(job->error);
    for (size_t j = 0; j < features; j++)
        for (size_t i = 0; kf_schema_column_of(model->schema, j) == column && i < count; i++)
            blanked[i * features + j] = NAN;
    kf_answers without;
    KF_TRY(answer_cells(model, blanked, count, arena, job, &without));
    double change = 0;
    for (size_t i = 0; i < count * without.outputs; i++)
        change += pow(without.predictions[i] - typical->predictions[i], 2) / (double)count;
    double variance = variance_of(&model->profile.target);
    double share = model->profile.target.categories ? CLASS_RELIANCE : VALUE_RELIANCE;
    *relies = variance > 0 && change > share * variance;
    return KF_OK;
}

static kf_status answer_typical_rows(kf_updating *update, double **cells, kf_answers *typical) {
    size_t count;
    *cells = KF_NEW(&update->scratch, double, (RELIANCE_ROWS * update->old->profile.features));
    if (!*cells)
        return kf_fail_no_memory(update->job->error);
    KF_TRY(make_typical_rows(update, *cells, &count));
    return answer_cells(update->old, *cells, count, &update->scratch, update->job, typical);
}

static kf_status check_columns(kf_updating *update) {
    const kf_model *old = update->old;
    double *cells = NULL;
    kf_answers typical;
    for (size_t j = 0; j < old->profile.features; j++) {
        size_t column = kf_schema_column_of(old->schema, j);
        const char *name = kf_schema_column_name(old->schema, column);
        if (!has_gone_missing(update, j, name))
            continue;
        if (!cells)
            KF_TRY(answer_typical_rows(update, &cells, &typical));
        bool relies;
        kf_arena arena = {0};
        kf_status status = relies_on(old, column, cells, &typical, &arena, update->job, &relies);
        kf_arena_free(&arena);
        KF_TRY(status);
        if (relies) {
            kf_error_start(&update->refusal, KF_REFUSED,
                           "the column \"%s\" is wholly missing, and the model relies on it", name);
            return refuse(update, "missing_column");
        }
    }
    return KF_OK;
}

static kf_status check_signal(kf_updating *update) {
    bool lacks;
    kf_job probing = kf_job_part(update->job, 0.02, 0.05);
    KF_TRY(kf_lacks_signal(update->old->profile.signal, update->old_association,
                           kf_model_shape(update->model), &update->rows, update->fingerprint,
                           &probing, &lacks));
    if (!lacks)
        return KF_OK;
    kf_error_start(&update->refusal, KF_REFUSED,
                   "a fresh fit finds no signal in \"%s\", where earlier batches had some; "
                   "the labels may be shuffled or misaligned",
                   kf_schema_target(update->model->schema));
    return refuse(update, "no_signal");
}

kf_status kf_check_batch(kf_updating *update) {
    if (!update->runs_checks)
        return KF_OK;
    KF_TRY(check_columns(update));
    return update->failed_check ? KF_OK : check_signal(update);
}

static kf_status error_on_check_rows(kf_updating *update, const kf_model *model, double *error) {
    kf_answers answers;
    KF_TRY(kf_answer(kf_model_predictor(model), &update->check_rows, &update->scratch, update->job,
                     &answers));
    *error = kf_answers_error(&answers, kf_metric_of(model->settings));
    return KF_OK;
}

kf_status kf_check_result(kf_updating *update) {
    if (!update->runs_checks || !update->options.check)
        return KF_OK;
    KF_TRY(error_on_check_rows(update, update->old, &update->check_before));
    KF_TRY(error_on_check_rows(update, update->model, &update->check_after));
    const kf_settings *settings = update->model->settings;
    bool worse = update->check_after > update->check_before * (1 + settings->check_tolerance);
    if (!worse || update->failed_check)
        return KF_OK;
    kf_error_start(
        &update->refusal, KF_REFUSED,
        "the %s on the check rows rises from %s to %s, more than check_tolerance=%s "
        "allows",
        kf_metric_name(kf_metric_of(settings)), kf_format_rounded(update->check_before, 5).text,
        kf_format_rounded(update->check_after, 5).text, kf_format(settings->check_tolerance).text);
    return refuse(update, "worse_on_check");
}
