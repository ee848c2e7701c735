#include "learners/boost/course.h"

#include <math.h>
#include <string.h>

#include "base/random.h"
#include "learners/boost/recipe.h"
#include "learners/boost/scaling.h"

static kf_status join_rows(const kf_rehearsal *past, const kf_rows *real, const kf_shape *shape,
                           kf_arena *arena, kf_error *error, kf_rows *joined) {
    size_t real_count = real ? real->count : 0;
    size_t count = past->count + real_count;
    double *cells = kf_alloc(arena, count, shape->features * sizeof *cells);
    double *target = KF_NEW(arena, double, count);
    double *weight = KF_NEW(arena, double, count);
    *joined = kf_rows_of_matrix(cells, count, shape->features, arena);
    KF_TRY(kf_arena_check(arena, error));
    memcpy(cells, past->cells, past->count * shape->features * sizeof *cells);
    memcpy(weight, past->weight, past->count * sizeof *weight);
    if (!shape->classes)
        memcpy(target, past->value, past->count * sizeof *target);
    if (real)
        kf_rows_gather(real, 0, real_count, cells + past->count * shape->features);
    for (size_t i = 0; i < real_count; i++) {
        target[past->count + i] = kf_target(real, i);
        weight[past->count + i] = kf_weight(real, i);
    }
    joined->target = target;
    joined->weight = weight;
    return KF_OK;
}

static double mean_weight(const kf_rows *rows) {
    double mean = 0;
    for (size_t i = 0; i < rows->count; i++)
        mean += (kf_weight(rows, i) - mean) / (double)(i + 1);
    return mean;
}

/* Weights get a mean of 1. A class that the model lacks can only be among the validation rows,
 * and counts for nothing there. */
static void label_rows(const kf_rows *rows, const kf_loss *loss, float *target, float *weight) {
    double unit = mean_weight(rows);
    for (size_t i = 0; i < rows->count; i++) {
        bool unknown = loss->kind == KF_SOFTMAX && kf_target(rows, i) == KF_UNSEEN;
        target[i] = unknown ? 0 : kf_scaled_target(loss, kf_target(rows, i));
        weight[i] = unknown ? 0 : (float)(kf_weight(rows, i) / unit);
    }
}

/* A value's best constant is its centre, which is a score of 0. */
static void find_class_base(const kf_course *course, double *tally, float *base) {
    const kf_labels *labels = &course->labels;
    size_t classes = course->shape->classes;
    for (size_t i = 0; i < labels->spread_count; i++)
        for (size_t k = 0; k < classes; k++)
            tally[k] += labels->weight[i] * labels->spread[i * classes + k];
    for (size_t i = labels->spread_count; i < course->rows.count; i++)
        tally[(size_t)labels->target[i]] += labels->weight[i];
    for (size_t k = 0; k < classes; k++)
        base[k] = (float)log((tally[k] + 0.1) / (double)course->rows.count);
}

/* Rehearsed rows of one origin share a lot. Apart, one would give the other away. */
static void draw_lots(const kf_course *course, const kf_rehearsal *past, uint32_t *order,
                      float *lot) {
    for (size_t i = 0; i < past->count; i++)
        lot[i] = (float)(kf_seed_for(course->seed, past->kin[i]) >> 40) * 0x1p-24F;
    size_t real = course->rows.count - course->rehearsed;
    kf_random random = {course->seed};
    kf_permutation(&random, order, real);
    for (size_t i = 0; i < real; i++)
        lot[course->rehearsed + i] = (float)((order[i] + 0.5) / (double)real);
}

static kf_status label_course(kf_course *course, const kf_rehearsal *past, kf_inheritance inherited,
                              kf_arena *arena, kf_error *error) {
    size_t count = course->rows.count;
    size_t all = count + (course->valid ? course->valid->count : 0);
    size_t classes = course->shape->classes;
    float *target = KF_NEW(arena, float, all);
    float *weight = KF_NEW(arena, float, all);
    float *spread = KF_NEW(arena, float, course->rehearsed *classes);
    float *base = KF_NEW(arena, float, course->loss.outputs);
    float *lot = KF_NEW(arena, float, count);
    uint32_t *order = KF_NEW(arena, uint32_t, count);
    double *tally = KF_NEW(arena, double, classes);
    KF_TRY(kf_arena_check(arena, error));
    label_rows(&course->rows, &course->loss, target, weight);
    if (course->valid)
        label_rows(course->valid, &course->loss, target + count, weight + count);
    for (size_t i = 0; i < past->count * classes; i++)
        spread[i] = (float)past->value[i];
    course->labels = (kf_labels){target, weight, spread, classes ? course->rehearsed : 0};
    if (classes)
        find_class_base(course, tally, base);
    if (inherited.loss)
        memcpy(base, inherited.base, inherited.loss->outputs * sizeof *base);
    draw_lots(course, past, order, lot);
    course->base = base;
    course->lot = lot;
    return KF_OK;
}

kf_status kf_course_of(const kf_lesson *lesson, const kf_rehearsal *past, kf_inheritance inherited,
                       kf_arena *arena, kf_job *job, kf_course *course) {
    static const kf_rehearsal NONE = {0};
    const kf_boost_settings *settings = &lesson->settings->boost;
    past = past ? past : &NONE;
    *course = (kf_course){.shape = lesson->shape,
                          .rehearsed = past->count,
                          .rows_seen = past->rows_seen,
                          .valid = lesson->valid && lesson->valid->count ? lesson->valid : NULL,
                          .seed = lesson->seed};
    if (past->count)
        KF_TRY(join_rows(past, lesson->rows, lesson->shape, arena, job->error, &course->rows));
    else
        course->rows = *lesson->rows;
    course->rows_seen += course->rows.count - past->count;
    course->loss =
        inherited.loss ? *inherited.loss : kf_loss_for(settings, lesson->shape, &course->rows);
    course->loss.outputs = kf_shape_outputs(lesson->shape);
    KF_TRY(label_course(course, past, inherited, arena, job->error));
    kf_grid_plan plan = kf_grid_plan_for(settings, lesson->shape);
    plan.keep_old = past->count == 0;
    KF_TRY(
        kf_grid_fit(&course->rows, lesson->shape, plan, inherited.grid, arena, job, &course->grid));
    return kf_examples_encode(&course->grid, plan.knots == 0, &course->rows, course->valid, arena,
                              job, &course->examples);
}
