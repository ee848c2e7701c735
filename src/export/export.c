/* kf_export, and what its writers share. */
#include "export/export.h"

#include <string.h>

#include "base/number.h"
#include "export/derived.h"
#include "model/format.h"

/* `panel` is NULL unless the predictor is a history model. */
static kf_status graph_of(const kf_schema *schema, kf_predictor predictor, const kf_panel *panel,
                          kf_arena *arena, kf_error *error, kf_graph *graph) {
    const kf_shape *shape = predictor.shape;
    kf_graph_feature *feature = KF_NEW(arena, kf_graph_feature, shape->features);
    KF_TRY(kf_arena_check(arena, error));
    KF_TRY(predictor.learner->graph(predictor.state, shape, feature, arena, error, graph));
    size_t inputs = panel ? kf_input_count(panel) : 0;
    for (size_t j = 0; j < shape->features; j++) {
        feature[j].index = j < inputs ? j : j - inputs;
        if (panel && (j < inputs || !kf_shows_feature(panel, j - inputs)))
            feature[j].source = j < inputs ? KF_FROM_HISTORY : KF_FROM_NOWHERE;
        else if (kf_schema_derived(schema, feature[j].index))
            feature[j].source = KF_FROM_MODEL;
    }
    graph->schema = schema;
    graph->shape = shape;
    graph->feature = feature;
    graph->bounds = predictor.bounds;
    return kf_arena_check(arena, error);
}

size_t kf_graph_column(const kf_graph *graph, size_t feature) {
    const kf_graph_feature *own = &graph->feature[feature];
    return own->source == KF_FROM_HISTORY ? own->index
                                          : kf_schema_column_of(graph->schema, own->index);
}

const char *kf_graph_reading(const kf_graph *graph, size_t feature) {
    static const char *const OF_DATE[KF_DATE_FEATURES] = {[KF_DATE_TREND] = "number",
                                                          [KF_DATE_MONTH] = "month",
                                                          [KF_DATE_WEEKDAY] = "weekday",
                                                          [KF_DATE_HOUR] = "hour"};
    const kf_graph_feature *own = &graph->feature[feature];
    if (own->source != KF_FROM_SCHEMA)
        return own->source == KF_FROM_MODEL     ? "derived"
               : own->source == KF_FROM_HISTORY ? "history"
                                                : "nothing";
    size_t column = kf_graph_column(graph, feature);
    kf_column_kind kind = kf_schema_column_kind(graph->schema, column);
    if (!own->knot)
        return "category";
    if (kind == KF_COLUMN_DATE)
        return OF_DATE[own->index - kf_schema_first_feature(graph->schema, column)];
    return kind == KF_COLUMN_TIME ? "hour" : "number";
}

enum { FLOAT_DIGITS = 9, STEPS_PER_LINE = 16, FLOATS_PER_LINE = 6 };

void kf_graph_write_numbers(const kf_graph *graph, size_t network, size_t layer, bool bias,
                            kf_writer *out) {
    const kf_graph_layer *own = &graph->layer[network * graph->layers + layer];
    const float *values = bias ? own->bias : own->weights;
    size_t count = bias ? own->outputs : own->inputs * own->outputs;
    bool in_steps = graph->step && layer == 0 && !bias;
    for (size_t i = 0; i < count; i++) {
        if (i > 0)
            kf_print(out, i % (in_steps ? STEPS_PER_LINE : FLOATS_PER_LINE) ? "," : ",\n");
        if (in_steps)
            kf_print(out, "%d", (int)(values[i] / graph->step[network]));
        else
            kf_print(out, "%s", kf_format_rounded(values[i], FLOAT_DIGITS).text);
    }
}

void kf_graph_write_rows(const kf_graph *graph, const float *table, size_t rows, kf_writer *out) {
    size_t count = rows * kf_shape_outputs(graph->shape);
    for (size_t i = 0; i < count; i++)
        kf_print(out, "%s%s",
                 i == 0                ? ""
                 : i % FLOATS_PER_LINE ? ","
                                       : ",\n",
                 kf_format_rounded(table[i], FLOAT_DIGITS).text);
}

static kf_status write_graph(const kf_model *model, const char *format, kf_arena *scratch,
                             kf_json *text, kf_error *error) {
    kf_graph graph;
    KF_TRY(graph_of(model->schema, kf_table_predictor(model), NULL, scratch, error, &graph));
    graph.decision = model->decision;
    kf_outlooks room, *outlooks = model->forecaster ? &room : NULL;
    if (outlooks) {
        KF_TRY(kf_tabulate_outlooks(model->forecaster, scratch, error, outlooks));
        KF_TRY(graph_of(model->schema, kf_history_predictor(model->forecaster), outlooks->panel,
                        scratch, error, &outlooks->graph));
    }
    if (strcmp(format, "c") == 0)
        kf_graph_write_c(&graph, outlooks, model->events, scratch, &text->out);
    else
        kf_graph_write_json(&graph, outlooks, scratch, text);
    return kf_arena_check(scratch, error);
}

kf_status kf_export(const kf_model *model, const char *format, void **bytes, size_t *size,
                    kf_error *error) {
    *bytes = NULL;
    if (strcmp(format, "slim") == 0)
        return kf_model_encode(model, true, bytes, size, error);
    if (strcmp(format, "c") != 0 && strcmp(format, "graph") != 0)
        return kf_fail(error, KF_BAD_ARGUMENT,
                       "\"%s\" is not a format to export to: choose c, slim or graph", format);
    KF_TRY(kf_check_derived(model->schema, model->events, strcmp(format, "c") == 0, error));
    kf_arena scratch = {0};
    kf_json text = {0};
    kf_status status = write_graph(model, format, &scratch, &text, error);
    if (status == KF_OK)
        status = kf_writer_finish(&text.out, bytes, size, error);
    kf_writer_free(&text.out);
    kf_arena_free(&scratch);
    return status;
}
