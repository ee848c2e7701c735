#include "explain/change.h"

#include <string.h>

#include "base/sizes.h"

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

kf_status kf_change_between(const kf_model *earlier, const kf_model *model, kf_arena *arena,
                            kf_error *error, const kf_schema **schema, kf_predictor *change) {
    const kf_schema *schemas[SIDES] = {[LATER] = model->schema, [EARLIER] = earlier->schema};
    kf_shape_map maps[SIDES];
    KF_TRY(kf_schema_merge(schemas, SIDES, arena, error, schema, maps));
    size_t columns = kf_schema_columns(model->schema);
    if (kf_schema_columns(*schema) > columns)
        return kf_fail(error, KF_BAD_ARGUMENT,
                       "the earlier model reads the column \"%s\", which the later one does not, "
                       "so the change cannot be shared among the later one's columns",
                       kf_schema_column_name(*schema, columns));
    change_state *state = KF_NEW(arena, change_state, 1);
    KF_TRY(kf_arena_check(arena, error));
    state->shape = *kf_schema_shape(*schema);
    state->shape.classes = kf_model_shape(model)->classes;
    add_side(state, &state->side[LATER], model, maps[LATER], arena);
    add_side(state, &state->side[EARLIER], earlier, maps[EARLIER], arena);
    *change = (kf_predictor){&CHANGE, state, &state->shape};
    return kf_arena_check(arena, error);
}
