/* kf_export, and what its writers share. */
#include "export/export.h"

#include <math.h>
#include <stdlib.h>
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

static int by_text(const void *a, const void *b) {
    return strcmp(((const kf_graph_label *)a)->text, ((const kf_graph_label *)b)->text);
}

static bool is_label(const kf_schema *schema, size_t column, size_t categories, const char *word) {
    const kf_spelling *spelling = kf_schema_spelling(schema);
    for (size_t c = 0; c < categories; c++)
        if (strcmp(kf_schema_category(schema, column, c), word) == 0)
            return true;
    return kf_dictionary_find(&spelling->kept, kf_span_of(word), KF_MATCH_EXACT) != KF_NOT_FOUND;
}

static size_t add_missing_labels(const kf_schema *schema, size_t column, size_t categories,
                                 kf_graph_label *labels) {
    const kf_spelling *spelling = kf_schema_spelling(schema);
    size_t count = 0;
    labels[count++] = (kf_graph_label){"", NAN};
    for (size_t i = 0; i < KF_USUAL_MISSING_WORDS; i++)
        if (!is_label(schema, column, categories, kf_usual_missing_words[i]))
            labels[count++] = (kf_graph_label){kf_usual_missing_words[i], NAN};
    for (size_t i = 0; i < spelling->missing.count; i++)
        labels[count++] = (kf_graph_label){spelling->missing.text[i], NAN};
    return count;
}

/* The number that a label spells, with true and false as 1 and 0. */
static double number_for(const char *text) {
    double number;
    if (kf_parse_double(text, &number) && isfinite(number))
        return number;
    kf_span word = kf_span_of(text);
    return kf_is_word(word, "true") ? 1 : kf_is_word(word, "false") ? 0 : NAN;
}

size_t kf_graph_labels(const kf_graph *graph, size_t feature, kf_arena *arena,
                       kf_graph_label **labels) {
    const kf_spelling *spelling = kf_schema_spelling(graph->schema);
    size_t column = kf_graph_column(graph, feature);
    size_t categories = graph->shape->feature[feature].categories;
    *labels = KF_NEW(arena, kf_graph_label,
                     1 + KF_USUAL_MISSING_WORDS + spelling->missing.count + categories);
    if (!*labels)
        return 0;
    const kf_graph_feature *own = &graph->feature[feature];
    size_t count = add_missing_labels(graph->schema, column, categories, *labels);
    for (size_t i = 0; i < count; i++) {
        (*labels)[i].level = kf_graph_level(own, 0);
        (*labels)[i].category = NAN;
    }
    for (size_t c = 0; c < categories; c++) {
        const char *text = kf_schema_category(graph->schema, column, c);
        if (!kf_is_named_missing(spelling, kf_span_of(text)))
            (*labels)[count++] = (kf_graph_label){text, number_for(text), own->position[c],
                                                  kf_graph_level(own, 1 + c), (double)c};
    }
    qsort(*labels, count, sizeof **labels, by_text);
    return count;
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
