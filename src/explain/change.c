#include "explain/change.h"

#include <string.h>

#include "base/sizes.h"
#include "model/reading.h"

enum { LATER, EARLIER, SIDES, SCRATCH_ALIGNMENT = 64 };

typedef struct {
    kf_predictor predictor;
    kf_shape_map map;
    double **own_category; /* [its feature][a joint category]; NULL for a number */
} side;

typedef struct {
    side side[SIDES];
    kf_shape shape;
    size_t learner_bytes, most_outputs; /* of either side */
} change_state;

static size_t scratch_bytes(const void *state) {
    const change_state *change = state;
    return change->learner_bytes +
           KF_PREDICT_BLOCK * (change->shape.features + change->most_outputs) * sizeof(double);
}

static void translate(const side *to, const double *joint, double *own) {
    for (size_t j = 0; j < to->predictor.shape->features; j++) {
        double cell = joint[to->map.feature[j]];
        own[j] = to->own_category[j] && cell >= 0 ? to->own_category[j][(size_t)cell] : cell;
    }
}

static void predict(const void *state, const double *features, size_t count, void *scratch,
                    double *out) {
    const change_state *change = state;
    size_t outputs = kf_shape_outputs(&change->shape);
    double *cells = (double *)((char *)scratch + change->learner_bytes);
    double *values = cells + KF_PREDICT_BLOCK * change->shape.features;
    memset(out, 0, count * outputs * sizeof *out);
    for (size_t s = 0; s < SIDES; s++) {
        const side *one = &change->side[s];
        const kf_shape *shape = one->predictor.shape;
        for (size_t i = 0; i < count; i++)
            translate(one, features + i * change->shape.features, cells + i * shape->features);
        kf_predict_cells(one->predictor, cells, count, scratch, values);
        for (size_t k = 0, own = kf_shape_outputs(shape); k < own; k++) {
            size_t output = shape->classes ? one->map.class[k] : 0;
            for (size_t i = 0; output < outputs && i < count; i++)
                out[i * outputs + output] +=
                    s == LATER ? values[i * own + k] : -values[i * own + k];
        }
    }
}

static const kf_learner CHANGE = {.scratch_bytes = scratch_bytes, .predict = predict};

static double *own_categories(const kf_feature *joint, const kf_feature *own, const uint32_t *map,
                              kf_arena *arena) {
    double *index = KF_NEW(arena, double, joint->categories);
    for (size_t c = 0; index && c < joint->categories; c++)
        index[c] = KF_UNSEEN;
    for (size_t c = 0; index && c < own->categories; c++)
        index[map[c]] = (double)c;
    return index;
}

static void add_side(change_state *change, side *one, const kf_model *model, kf_shape_map map,
                     kf_arena *arena) {
    const kf_shape *shape = kf_model_shape(model);
    *one = (side){kf_model_predictor(model), map, KF_NEW(arena, double *, shape->features)};
    for (size_t j = 0; one->own_category && j < shape->features; j++)
        if (shape->feature[j].categorical)
            one->own_category[j] = own_categories(&change->shape.feature[map.feature[j]],
                                                  &shape->feature[j], map.category[j], arena);
    size_t bytes = one->predictor.learner->scratch_bytes(one->predictor.state);
    change->learner_bytes =
        kf_most(change->learner_bytes, kf_blocks(bytes, SCRATCH_ALIGNMENT) * SCRATCH_ALIGNMENT);
    change->most_outputs = kf_most(change->most_outputs, kf_shape_outputs(shape));
}

static kf_status check_columns(const kf_schema *joint, const kf_model *model, kf_error *error) {
    size_t columns = kf_schema_columns(model->schema);
    if (kf_schema_columns(joint) == columns)
        return KF_OK;
    return kf_fail(error, KF_BAD_ARGUMENT,
                   "the earlier model reads the column \"%s\", which the later one does not, "
                   "so the change cannot be shared among the later one's columns",
                   kf_schema_column_name(joint, columns));
}

typedef struct {
    const kf_table *table;
    kf_arena *arena;
    kf_job *job;
    kf_shape shape; /* it grows, with these three */
    kf_feature *feature;
    kf_values *values;
    uint32_t *column_of;
} joining;

/* Each model derives features in its own way, so a side's are appended to the joint ones. */
static kf_status add_derived(joining *work, const kf_model *model, kf_shape_map *map) {
    size_t count = kf_model_shape(model)->features;
    uint32_t *feature = kf_copy(work->arena, map->feature, count, sizeof *feature);
    KF_TRY(kf_arena_check(work->arena, work->job->error));
    map->feature = feature;
    kf_rows own = {0};
    for (size_t j = 0; j < count; j++) {
        if (!kf_schema_derived(model->schema, j))
            continue;
        if (!own.feature)
            KF_TRY(kf_read_rows(model, work->table, KF_READ_FEATURES, work->arena, NULL, work->job,
                                &own));
        size_t at = work->shape.features++;
        work->values[at] = own.feature[j];
        work->column_of[at] = work->column_of[feature[j]];
        feature[j] = (uint32_t)at;
    }
    return KF_OK;
}

kf_status kf_change_between(const kf_model *earlier, const kf_model *model, const kf_table *table,
                            kf_arena *arena, kf_notices *notices, kf_job *job, kf_change *change) {
    const kf_schema *joint,
        *schemas[SIDES] = {[LATER] = model->schema, [EARLIER] = earlier->schema};
    kf_shape_map maps[SIDES];
    KF_TRY(kf_schema_merge(schemas, SIDES, arena, job->error, &joint, maps));
    KF_TRY(check_columns(joint, model, job->error));
    KF_TRY(kf_schema_read(joint, table, KF_READ_FEATURES, arena, notices, job, &change->rows));
    size_t features = change->rows.features, room = (1 + SIDES) * features;
    joining work = {table,
                    arena,
                    job,
                    *kf_schema_shape(joint),
                    KF_NEW(arena, kf_feature, room),
                    KF_NEW(arena, kf_values, room),
                    KF_NEW(arena, uint32_t, room)};
    change_state *state = KF_NEW(arena, change_state, 1);
    KF_TRY(kf_arena_check(arena, job->error));
    for (size_t j = 0; j < features; j++) {
        work.feature[j] = work.shape.feature[j];
        work.values[j] = change->rows.feature[j];
        work.column_of[j] = (uint32_t)kf_schema_column_of(joint, j);
    }
    KF_TRY(add_derived(&work, model, &maps[LATER]));
    KF_TRY(add_derived(&work, earlier, &maps[EARLIER]));
    state->shape = (kf_shape){work.shape.features, work.feature, kf_model_shape(model)->classes};
    add_side(state, &state->side[LATER], model, maps[LATER], arena);
    add_side(state, &state->side[EARLIER], earlier, maps[EARLIER], arena);
    *change = (kf_change){{&CHANGE, state, &state->shape},
                          {change->rows.count, work.shape.features, work.values},
                          work.column_of};
    return kf_arena_check(arena, job->error);
}
