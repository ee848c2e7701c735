#include "learners/boost/link.h"

#include <math.h>

#include "learners/boost/fit/scaling.h"

enum { FEWEST_ROWS = 200, MOST_TRIAL_ROWS = 8000, STRAY_ROWS = 3 };

/* Targets whose deviation is a smaller share of their mean are much the same under either link. */
static const double LEAST_VARIATION = 0.5;

/* In the deviance small values count too. The log link must lower its product with the squared
 * error by more than chance, which in its log is this over the root of the rows. The bar is high,
 * since a factor that follows drift errs by more than an offset does. */
static const double CHANCE = 10;
static const double MOST_SQUARES = 1.2; /* what it may cost the large values, as a ratio */

bool kf_rules_out_log_link(const kf_rows *rows) {
    size_t negative = 0;
    double below = 0, above = 0;
    for (size_t i = 0; i < rows->count; i++) {
        double target = kf_target(rows, i);
        negative += target < 0;
        *(target < 0 ? &below : &above) += fabs(target);
    }
    return negative > STRAY_ROWS && (negative > rows->count / 100 || below > above / 100);
}

static bool may_gain(const kf_fit_input *input) {
    const kf_boost_settings *settings = &input->settings->boost;
    const kf_rows *rows = input->rows;
    if (settings->link != KF_CHOSEN_LINK || settings->loss != KF_LOSS_SQUARED ||
        settings->memory_bytes == 0 || input->shape->classes || rows->count < FEWEST_ROWS)
        return false;
    for (size_t i = 0; i < rows->count; i++)
        if (kf_target(rows, i) < 0)
            return false;
    kf_loss plain = kf_loss_for(settings, false, input->shape, rows);
    return plain.centre > 0 && plain.scale > LEAST_VARIATION * plain.centre;
}

typedef struct {
    double squares, deviance;
} errors;

/* An amount that is predicted at 0 or below would have no deviance, so it counts as the least
 * target above 0. */
static errors errors_of(const kf_fit_input *trial, const kf_outcome *outcome) {
    const kf_rows *held = trial->valid;
    kf_loss loss = kf_loss_for(&trial->settings->boost, true, trial->shape, trial->rows);
    double least = loss.scale / 10;
    for (size_t i = 0; i < held->count; i++)
        least = kf_target(held, i) > 0 ? fmin(least, kf_target(held, i)) : least;
    errors sum = {0};
    for (size_t i = 0; i < outcome->held_count; i++) {
        double prediction = fmax(outcome->held_predictions[i], least);
        double target = kf_target(held, outcome->held_rows[i]);
        double weight = kf_weight(held, outcome->held_rows[i]);
        float score;
        kf_loss_scores(&loss, &prediction, &score);
        sum.squares += weight * pow(kf_loss_residual(&loss, prediction, target), 2);
        sum.deviance += weight * kf_loss_at(&loss, &score, target);
    }
    return sum;
}

typedef struct {
    const kf_fit_input *trial;
    errors found[2]; /* with the plain link, and with the log link */
} comparison;

static kf_status try_link(void *shared, size_t index, size_t worker, kf_job *job) {
    (void)worker;
    comparison *work = shared;
    kf_outcome outcome = {0};
    kf_arena arena = {0};
    kf_fit_context context;
    kf_status status = kf_fit_context_start(work->trial, &arena, &outcome, job->error, &context);
    context.log_link = index == 1;
    if (status == KF_OK)
        status = kf_build(&context, NULL, NULL, job);
    if (status == KF_OK)
        work->found[index] = errors_of(work->trial, &outcome);
    kf_arena_free(&context.scratch);
    kf_arena_free(&outcome.arena);
    kf_arena_free(&arena);
    return status;
}

static kf_status compare_links(const kf_fit_input *input, const kf_split *split, kf_job *job,
                               bool *log_link) {
    kf_settings settings = *input->settings;
    settings.boost.effort = KF_EFFORT_FAST;
    settings.boost.chains = settings.boost.max_networks = 1;
    kf_fit_input trial = {.settings = &settings,
                          .shape = input->shape,
                          .rows = &split->learned,
                          .valid = &split->held,
                          .seed = input->seed,
                          .direction = input->direction};
    comparison work = {&trial};
    KF_TRY(kf_parallel(job, 2, try_link, &work));
    errors plain = work.found[0], logged = work.found[1];
    double squares = logged.squares / plain.squares, deviance = logged.deviance / plain.deviance;
    *log_link = squares < MOST_SQUARES &&
                log(squares * deviance) < -CHANCE / sqrt((double)split->held.count);
    return KF_OK;
}

kf_status kf_choose_link(const kf_fit_input *input, kf_job *job, bool *log_link) {
    *log_link = false;
    if (!may_gain(input))
        return KF_OK;
    kf_arena arena = {0};
    kf_split split = kf_split_rows(input->rows, MOST_TRIAL_ROWS, 0.3, input->seed, &arena);
    kf_status status = kf_arena_check(&arena, job->error);
    if (status == KF_OK && split.learned.count > 0 && split.held.count > 0)
        status = compare_links(input, &split, job, log_link);
    kf_arena_free(&arena);
    return status;
}
