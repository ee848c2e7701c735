/* Merging forecasters. Their histories are joined value by value, so a series may lie in several
 * parts as long as those do not disagree about a date. */
#include <math.h>

#include "forecast/learning.h"
#include "forecast/lesson.h"

/* As when series are found, a few clashes are corrections or an hour that comes twice. */
enum { VALUES_FOR_A_CLASH = 40 };

typedef struct {
    const kf_part *parts;
    size_t count;
    const kf_fit_input *input;
    kf_job *job;
    kf_arena scratch;
    kf_history joined;
    const char *obstacle; /* or NULL */
} merging;

static const kf_forecaster *part_at(const merging *work, size_t index) {
    return work->parts[index].state;
}

static kf_panel mapped_panel(const kf_part *part) {
    kf_panel panel = ((const kf_forecaster *)part->state)->history.panel;
    panel.time = part->map.feature[panel.time];
    for (size_t k = 0; k < panel.labels; k++)
        panel.label[k] = part->map.feature[panel.label[k]];
    return panel;
}

static const char *difference_between(const kf_panel *ours, const kf_panel *theirs) {
    bool have_same_keys = ours->time == theirs->time && ours->keys == theirs->keys;
    for (size_t k = 0; k < theirs->keys; k++)
        have_same_keys = have_same_keys && !kf_shows_feature(ours, theirs->label[k]);
    if (!have_same_keys)
        return "they tell series apart by different columns";
    if (ours->calendar.period != theirs->calendar.period)
        return "their dates have different spacings";
    return ours->horizon != theirs->horizon ? "their horizons differ" : NULL;
}

/* A column describes the merged series only if it does so in every part. */
static void keep_shared_labels(kf_panel *ours, const kf_panel *theirs) {
    size_t kept = ours->keys;
    for (size_t k = ours->keys; k < ours->labels; k++)
        if (kf_is_label(theirs, ours->label[k]))
            ours->label[kept++] = ours->label[k];
    ours->labels = kept;
}

static void settle_panel(merging *work) {
    for (size_t i = 0; i < work->count && !work->obstacle; i++) {
        if (!part_at(work, i)) {
            work->obstacle = "one of them has no series";
            return;
        }
        kf_panel own = mapped_panel(&work->parts[i]);
        if (i == 0)
            work->joined.panel = own;
        work->obstacle = difference_between(&work->joined.panel, &own);
        keep_shared_labels(&work->joined.panel, &own);
    }
}

/* A row for each value of a part, in the merged shape. Check the arena afterwards. */
static kf_rows rows_of_part(const kf_part *part, size_t features, kf_arena *arena) {
    const kf_history *own = &((const kf_forecaster *)part->state)->history;
    size_t count = own->start[own->series], width = own->panel.labels;
    kf_history mapped = *own;
    mapped.panel = mapped_panel(part);
    mapped.labels = kf_copy(arena, own->labels, own->series, width * sizeof(double));
    kf_place *places = KF_NEW(arena, kf_place, count);
    double *values = KF_NEW(arena, double, count);
    if (arena->failed)
        return (kf_rows){0};
    for (size_t i = 0; i < own->series * width; i++) {
        const uint32_t *category = part->map.category[own->panel.label[i % width]];
        if (category && own->labels[i] >= 0)
            mapped.labels[i] = category[(size_t)own->labels[i]];
    }
    for (uint32_t series = 0; series < own->series; series++)
        for (size_t i = own->start[series]; i < own->start[series + 1]; i++) {
            places[i] = (kf_place){series, own->point[i].step};
            values[i] = own->point[i].value;
        }
    kf_rows rows = kf_history_rows(&mapped, places, count, features, arena);
    rows.target = values;
    return rows;
}

/* The rows at whose place `before` has another value. */
static size_t count_clashes(const kf_history *before, const kf_rows *rows, const kf_place *places) {
    size_t clashes = 0;
    for (size_t row = 0; row < rows->count; row++) {
        if (places[row].series >= before->series)
            continue;
        kf_timeline past =
            kf_timeline_until(kf_history_of(before, places[row].series), places[row].step);
        clashes += past.count > 0 && kf_origin(past) == places[row].step &&
                   past.point[past.count - 1].value != kf_target(rows, row);
    }
    return clashes;
}

/* The joined history moves to `arena`. */
static kf_status join_history(merging *work, const kf_part *part, kf_arena *arena) {
    kf_history before = work->joined;
    kf_rows rows = rows_of_part(part, work->input->shape->features, arena);
    kf_place *places = KF_NEW(arena, kf_place, rows.count);
    KF_TRY(kf_arena_check(arena, work->job->error));
    KF_TRY(kf_history_add(&before, &rows, arena, work->job, &work->joined, places));
    if (count_clashes(&before, &rows, places) > rows.count / VALUES_FOR_A_CLASH)
        work->obstacle = "two of them have different values for one series and date";
    return KF_OK;
}

static kf_status join_histories(merging *work) {
    kf_status status = KF_OK;
    for (size_t i = 0; i < work->count && status == KF_OK && !work->obstacle; i++) {
        kf_arena next = {0};
        status = join_history(work, &work->parts[i], &next);
        kf_arena_free(&work->scratch);
        work->scratch = next;
    }
    return status;
}

/* From a part's history model into the merged one. Check the arena afterwards. */
static kf_shape_map map_of_history_model(const kf_part *part, kf_arena *arena) {
    const kf_forecaster *own = part->state;
    const kf_shape *shape = &own->model.shape;
    uint32_t inputs = (uint32_t)kf_input_count(&own->history.panel);
    uint32_t *feature = KF_NEW(arena, uint32_t, shape->features);
    const uint32_t **category = KF_NEW(arena, const uint32_t *, shape->features);
    for (uint32_t j = 0; feature && category && j < shape->features; j++) {
        feature[j] = j < inputs ? j : inputs + part->map.feature[j - inputs];
        category[j] = shape->feature[j].categorical ? part->map.category[j - inputs] : NULL;
    }
    return (kf_shape_map){feature, category};
}

static kf_status merge_models(const merging *work, kf_lesson *lesson) {
    /* The series are numbered anew, so what the intervals know of each is left behind. */
    static const uint32_t SAME[KF_ERROR_FEATURES] = {0, 1, 2, 3, 4, UINT32_MAX};
    static const uint32_t *const NUMBERS[KF_ERROR_FEATURES];
    static const kf_shape_map ERROR_MAP = {SAME, NUMBERS};
    kf_forecaster *made = lesson->made;
    kf_error *error = work->job->error;
    kf_part *models = KF_NEW(&lesson->scratch, kf_part, work->count);
    kf_intervals_part *intervals = KF_NEW(&lesson->scratch, kf_intervals_part, work->count);
    for (size_t i = 0; models && intervals && i < work->count; i++) {
        const kf_forecaster *own = part_at(work, i);
        models[i] =
            (kf_part){own->model.state, map_of_history_model(&work->parts[i], &lesson->scratch)};
        intervals[i] = (kf_intervals_part){own->intervals, &ERROR_MAP, (double)own->model.examples};
        made->model.examples += own->model.examples;
        kf_trust_absorb(&made->trust, &own->trust);
    }
    kf_fit_input input = kf_history_input(lesson, NULL);
    KF_TRY(kf_arena_check(&lesson->scratch, error));
    KF_TRY(kf_intervals_merge((kf_intervals_context){kf_error_shape(), input.seed, lesson->arena},
                              intervals, work->count, error, &made->intervals));
    return made->table.learner->merge(models, work->count, &input,
                                      kf_shared_arena_get(made->model.arena), work->job,
                                      &made->model.state);
}

kf_status kf_forecaster_merge(const kf_part *parts, size_t count, const kf_fit_input *input,
                              kf_predictor table, kf_arena *arena, kf_job *job,
                              const kf_forecaster **made) {
    merging work = {parts, count, input, job};
    kf_lesson lesson = {0};
    settle_panel(&work);
    kf_status status = join_histories(&work);
    if (status == KF_OK && work.obstacle)
        kf_notice(input->notices,
                  "The merged model does not forecast from history: the models' series cannot be "
                  "joined, since %s. Train each part on whole series, with the same settings "
                  "series, time and horizon.",
                  work.obstacle);
    else if (status == KF_OK)
        status = kf_lesson_start(&work.joined, input, table, arena, job, &lesson);
    if (status == KF_OK && lesson.made)
        status = merge_models(&work, &lesson);
    kf_arena_free(&lesson.scratch);
    kf_arena_free(&work.scratch);
    *made = lesson.made;
    return status;
}
