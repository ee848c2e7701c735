#include "forecast/lesson.h"

#include "base/random.h"
#include "settings/table.h"

/* What the history model spends at each effort. Its examples are noisy, so a mean of many brief
 * networks serves better than boosting. */
static const struct {
    size_t examples;
    int64_t chains;
} EFFORTS[] = {[KF_EFFORT_FAST] = {40000, 4},
               [KF_EFFORT_NORMAL] = {80000, 6},
               [KF_EFFORT_BEST] = {300000, 16}};

size_t kf_most_examples(const kf_lesson *lesson) {
    return EFFORTS[lesson->input->settings->boost.effort].examples;
}

/* The user's loss and limits on what is kept hold for the history model too. The shape of its
 * networks is its own: their inputs are smooth and scaled already, and follow the latest rows
 * without a fast layer. A scaled target may be negative, so a loss for counts gives way to the
 * squared one, which predicts the same mean. */
static kf_boost_settings history_settings(const kf_boost_settings *given) {
    kf_boost_settings own = *given;
    if (own.loss == KF_LOSS_POISSON || own.loss == KF_LOSS_TWEEDIE)
        own.loss = KF_LOSS_SQUARED;
    own.link = KF_IDENTITY_LINK;
    own.huber_delta = 1;
    own.effort = KF_EFFORT_FAST;
    own.chains = own.max_networks = EFFORTS[given->effort].chains;
    own.depth = own.width = own.epochs = own.epoch_patience = own.patience = KF_AUTO;
    own.shrinkage = KF_AUTO;
    own.first_layer = KF_FIRST_LAYER_DENSE;
    own.categories = KF_CATEGORIES_ONE_HOT;
    own.optimizer = KF_OPTIMIZER_ADAM;
    own.fit_to = KF_FIT_LOSS;
    own.learning_rate = 0.01;
    own.validation_share = 0.15;
    own.stop_error = 0;
    own.starts_smooth = true;
    own.fast_layer = KF_FAST_LAYER_OFF;
    own.pending_rows *= KF_MOST_ORIGINS;
    return own;
}

static kf_status move_history_on(kf_lesson *lesson, const kf_history *past, kf_job *job) {
    static const kf_rows NONE = {0};
    kf_timed_rows *timed = &lesson->timed;
    timed->rows = lesson->input->rows ? lesson->input->rows : &NONE;
    timed->places = KF_NEW(&lesson->scratch, kf_place, timed->rows->count);
    KF_TRY(kf_arena_check(&lesson->scratch, job->error));
    KF_TRY(
        kf_history_add(past, timed->rows, &lesson->scratch, job, &timed->history, timed->places));
    return kf_history_trim(&timed->history, lesson->arena, job->error, &lesson->made->history);
}

kf_status kf_lesson_start(const kf_history *past, const kf_fit_input *input, kf_predictor table,
                          kf_arena *arena, kf_job *job, kf_lesson *lesson) {
    *lesson =
        (kf_lesson){input, KF_NEW(arena, kf_forecaster, 1), arena, .settings = *input->settings};
    lesson->settings.boost = history_settings(&input->settings->boost);
    kf_shared_arena *shared = kf_shared_arena_new(arena);
    KF_TRY(kf_arena_check(arena, job->error));
    kf_arena *own = kf_shared_arena_get(shared);
    lesson->made->table = table;
    lesson->made->model =
        (kf_history_model){shared, .shape = kf_history_shape(&past->panel, input->shape, own),
                           .compresses = input->settings->boost.loss == KF_LOSS_QUANTILE};
    KF_TRY(kf_arena_check(own, job->error));
    return move_history_on(lesson, past, job);
}

kf_fit_input kf_history_input(kf_lesson *lesson, const kf_forecast_examples *examples) {
    const kf_fit_input *input = lesson->input;
    const kf_shape *shape = &lesson->made->model.shape;
    const kf_panel *panel = &lesson->made->history.panel;
    int8_t *direction = KF_NEW(&lesson->scratch, int8_t, shape->features);
    for (size_t j = 0; direction && input->direction && j < input->shape->features; j++)
        if (kf_shows_feature(panel, j))
            direction[kf_input_count(panel) + j] = input->direction[j];
    return (kf_fit_input){.settings = &lesson->settings,
                          .shape = shape,
                          .rows = examples ? &examples->rows : NULL,
                          .held_with = examples ? examples->stretch : NULL,
                          .seed = kf_seed_for(input->seed, 2),
                          .direction = direction};
}
