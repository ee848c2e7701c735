/* Building a state from nothing. Updates and merges share these steps. */
#include "learners/boost/calibration.h"
#include "learners/boost/pilot.h"
#include "learners/boost/scaling.h"
#include "learners/boost/state.h"

kf_status kf_making_start(const kf_lesson *lesson, kf_arena *arena, kf_outcome *outcome,
                          kf_error *error, kf_making *making) {
    *making = (kf_making){lesson, arena, outcome, KF_NEW(arena, kf_boost_state, 1)};
    bool *jagged = KF_NEW(arena, bool, lesson->shape->features);
    KF_TRY(kf_arena_check(arena, error));
    making->state->features = lesson->shape->features;
    making->state->style.jagged = jagged;
    return lesson->rows
               ? kf_check_targets(&lesson->settings->boost, lesson->shape, lesson->rows, error)
               : KF_OK;
}

kf_status kf_conclude(kf_making *making, const kf_boosting *boosting, kf_error *error) {
    kf_boost_state *state = making->state;
    double sharpness;
    KF_TRY(kf_find_sharpness(boosting, error, &sharpness));
    KF_TRY(kf_ensemble_of(boosting, sharpness, making->arena, error, &state->ensemble));
    state->usual_loss = kf_real_loss(boosting).mean;
    return kf_report_held_back(boosting, sharpness, error, making->outcome);
}

static kf_status boost_course(kf_making *making, const kf_course *course, kf_job *job) {
    const kf_boost_settings *settings = &making->lesson->settings->boost;
    kf_job piloting = kf_job_part(job, 0, 0.2);
    kf_job growing = kf_job_part(job, 0.2, 1);
    kf_style style = making->state->style;
    KF_TRY(kf_find_style(settings, course, &making->scratch, &piloting, &style));
    making->state->style = (kf_style){style.bend, style.stamina, style.jagged};
    kf_recipe recipe = kf_recipe_for(settings, &style, course);
    if (!course->rehearsed)
        kf_recipe_stretch(settings, course->rows.count, &recipe);
    kf_boosting boosting;
    kf_status status = kf_boosting_start(course, &recipe, job->error, &boosting);
    if (status == KF_OK)
        status = kf_boosting_run(&boosting, &growing);
    if (status == KF_OK)
        status = kf_conclude(making, &boosting, job->error);
    kf_arena_free(&boosting.arena);
    return status;
}

kf_status kf_build(kf_making *making, const kf_rehearsal *past, kf_job *job) {
    kf_arena arena = {0};
    kf_course course;
    kf_status status =
        kf_course_of(making->lesson, past, (kf_inheritance){0}, &arena, job, &course);
    if (status == KF_OK)
        status = boost_course(making, &course, job);
    kf_arena_free(&arena);
    return status;
}

/* Says so once, when the class arrives. */
static void notice_small_classes(const kf_lesson *lesson, const kf_clumps *before,
                                 const kf_clumps *now) {
    for (const kf_head *head = now->head; head < now->head + now->count; head++) {
        bool known = head->rows >= KF_FEWEST_IN_A_CLUMP;
        for (size_t i = 0; i < before->count && !known; i++)
            known = before->head[i].class == head->class;
        if (known)
            continue;
        const char *name =
            lesson->shape->classes && lesson->class_names ? lesson->class_names[head->class] : NULL;
        kf_notice(lesson->notices,
                  "%s%s%s only %u row%s so far, so the memory holds a summary of fewer than %d.",
                  name ? "The class \"" : "The model", name ? name : "",
                  name ? "\" has" : " has seen", head->rows, head->rows == 1 ? "" : "s",
                  KF_FEWEST_IN_A_CLUMP);
    }
}

kf_status kf_remember(kf_making *making, const kf_memory *past, kf_job *job) {
    const kf_lesson *lesson = making->lesson;
    const kf_boost_settings *settings = &lesson->settings->boost;
    kf_boost_state *state = making->state;
    kf_budget budget = {(size_t)settings->memory_bytes, (size_t)settings->keep_rows};
    KF_TRY(kf_memory_add(past, lesson->rows, budget, kf_space_of(&state->ensemble), ~lesson->seed,
                         making->arena, job, &state->memory));
    notice_small_classes(lesson, &past->clumps, &state->memory.clumps);
    return KF_OK;
}

static kf_status train(kf_making *making, kf_job *job) {
    kf_job building = kf_job_part(job, 0, 0.95);
    kf_job remembering = kf_job_part(job, 0.95, 1);
    kf_memory nothing = kf_memory_empty(making->lesson->shape, &making->scratch);
    KF_TRY(kf_arena_check(&making->scratch, job->error));
    KF_TRY(kf_build(making, NULL, &building));
    return kf_remember(making, &nothing, &remembering);
}

kf_status kf_boost_train(const kf_lesson *lesson, kf_arena *arena, kf_job *job, const void **state,
                         kf_outcome *outcome) {
    kf_making making;
    kf_status status = kf_making_start(lesson, arena, outcome, job->error, &making);
    if (status == KF_OK)
        status = train(&making, job);
    kf_arena_free(&making.scratch);
    *state = making.state;
    return status;
}
