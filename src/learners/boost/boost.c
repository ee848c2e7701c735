#include "learners/boost/calibration.h"
#include "learners/boost/pilot.h"
#include "learners/boost/scaling.h"
#include "learners/boost/state.h"

static kf_status train(const kf_lesson *lesson, kf_arena *arena, kf_job *job, const void **state,
                       kf_outcome *outcome) {
    kf_course course;
    kf_boost_state *made = KF_NEW(arena, kf_boost_state, 1);
    KF_TRY(kf_arena_check(arena, job->error));
    KF_TRY(kf_check_targets(&lesson->settings->boost, lesson->shape, lesson->rows, job->error));
    KF_TRY(kf_course_of(lesson, NULL, (kf_inheritance){0}, &outcome->arena, job, &course));
    kf_style style = {.jagged = KF_NEW(arena, bool, lesson->shape->features)};
    KF_TRY(kf_find_style(&lesson->settings->boost, &course, job, &style));
    kf_recipe recipe =
        kf_recipe_for(&lesson->settings->boost, &style, lesson->shape, course.rows.count);
    kf_boosting boosting;
    kf_status status = kf_boosting_start(&course, &recipe, job->error, &boosting);
    if (status == KF_OK)
        status = kf_boosting_run(&boosting, job);
    if (status == KF_OK)
        status = kf_ensemble_of(&boosting, arena, job->error, &made->ensemble);
    kf_find_sharpness(&boosting, job->error, &made->ensemble.sharpness);
    kf_arena_free(&boosting.arena);
    *state = made;
    return status;
}

static size_t scratch_bytes(const void *state) {
    return kf_ensemble_scratch_bytes(&((const kf_boost_state *)state)->ensemble);
}

static void predict(const void *state, const double *features, size_t count, void *scratch,
                    double *out) {
    kf_ensemble_predict(&((const kf_boost_state *)state)->ensemble, features, count, scratch, out);
}

static void save(const void *state, bool slim, kf_writer *out) {
    (void)slim;
    kf_ensemble_save(&((const kf_boost_state *)state)->ensemble, out);
}

static kf_status load(kf_reader *in, const kf_shape *shape, kf_arena *arena, kf_error *error,
                      const void **state) {
    kf_boost_state *made = KF_NEW(arena, kf_boost_state, 1);
    KF_TRY(kf_arena_check(arena, error));
    *state = made;
    return kf_ensemble_load(in, shape, arena, error, &made->ensemble);
}

static kf_census census(const void *state) {
    const kf_ensemble *ensemble = &((const kf_boost_state *)state)->ensemble;
    return (kf_census){ensemble->chains * ensemble->rounds, 0};
}

const kf_learner kf_boost = {.name = "boost",
                             .train = train,
                             .scratch_bytes = scratch_bytes,
                             .predict = predict,
                             .save = save,
                             .load = load,
                             .census = census};
