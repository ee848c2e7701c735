/* A schema that has also seen a batch. */
#include "schema/builder.h"

/* Leaves open the columns that have been empty so far and, on request, the unknown ones. */
static kf_status match_columns(kf_builder *b) {
    const kf_schema *schema = b->schema;
    const bool *known = kf_schema_recognise(schema, b->inference.table, &b->scratch);
    if (!known)
        return kf_fail_no_memory(b->inference.job->error);
    for (size_t j = 0; j < kf_table_columns(b->inference.table); j++)
        b->role[j] = !known[j] && b->settings->extra_columns == KF_EXTRA_LEARN ? KF_ROLE_NEW
                                                                               : KF_ROLE_PASSED;
    for (size_t i = 0; i < schema->ignored.count; i++) {
        const kf_column *column =
            kf_schema_locate(schema, b->inference.table, schema->ignored.text[i]);
        if (column && schema->omission[i].reason != KF_ASKED) {
            b->omitted[kf_builder_index(b, column)] = i;
            b->role[kf_builder_index(b, column)] = KF_ROLE_OMITTED;
        }
    }
    for (size_t i = 0; i < schema->names.count; i++) {
        const kf_column *column =
            kf_schema_locate(schema, b->inference.table, schema->names.text[i]);
        if (column) {
            b->field[kf_builder_index(b, column)] = &schema->field[i];
            b->role[kf_builder_index(b, column)] =
                schema->field[i].kind == KF_COLUMN_EMPTY ? KF_ROLE_NEW : KF_ROLE_PASSED;
        }
    }
    return KF_OK;
}

/* The spelling of one batch is not remembered. */
static kf_status grow(kf_builder *b, kf_spelling *spelling) {
    KF_TRY(kf_builder_start(b));
    KF_TRY(kf_schema_adapt(b->schema, b->inference.table, &b->scratch, b->inference.job, spelling));
    KF_TRY(match_columns(b));
    const kf_column *target = kf_schema_locate(b->schema, b->inference.table, b->schema->target);
    if (!target && !kf_has_events(b->settings)) {
        kf_table_explain_absence(b->inference.table, b->schema->target, "the target",
                                 b->inference.job->error);
        return KF_BAD_DATA;
    }
    KF_TRY(kf_builder_survey(b, target));
    if (target && b->schema->classes.count > 0)
        KF_TRY(kf_builder_learn_classes(b, target));
    return kf_builder_take_columns(b);
}

kf_status kf_schema_grow(const kf_schema *old, const kf_table *batch, const kf_settings *settings,
                         kf_arena *arena, kf_notices *notices, kf_job *job,
                         const kf_schema **grown) {
    kf_spelling spelling = {0};
    kf_builder b = {
        .inference = {batch, &spelling, notices, job}, .settings = settings, .arena = arena};
    KF_TRY(kf_schema_unite(&old, 1, kf_table_columns(batch), arena, job->error, &b.schema, NULL));
    kf_status status = grow(&b, &spelling);
    kf_arena_free(&b.scratch);
    *grown = b.schema;
    return status;
}

kf_status kf_schema_respell(const kf_schema *old, const kf_settings *settings, kf_arena *arena,
                            kf_error *error, const kf_schema **respelled, kf_shape_map *map) {
    kf_schema *schema;
    KF_TRY(kf_schema_unite(&old, 1, 0, arena, error, &schema, map));
    kf_spelling_apply(&schema->spelling, settings, arena);
    KF_TRY(kf_arena_check(arena, error));
    *respelled = schema;
    return kf_schema_seal(schema, arena, error);
}

kf_status kf_schema_with_derived(const kf_derived *more, size_t count, kf_arena *arena,
                                 kf_error *error, const kf_schema **schema) {
    kf_schema *copy;
    KF_TRY(kf_schema_unite(schema, 1, 0, arena, error, &copy, NULL));
    for (size_t i = 0; i < count; i++)
        kf_schema_derive(copy, more[i], arena);
    *schema = copy;
    return kf_schema_seal(copy, arena, error);
}
