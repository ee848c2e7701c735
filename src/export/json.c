/* The graph as JSON. docs/exporting.md specifies it. */
#include <math.h>

#include "export/labels.h"
#include "model/decision.h"
#include "schema/pairs.h"

enum { GRAPH_VERSION = 3 };

static void write_labels(const kf_graph *graph, size_t feature, kf_arena *scratch, kf_json *json) {
    kf_graph_label *labels;
    size_t count = kf_graph_labels(graph, feature, true, scratch, &labels);
    kf_json_array(json, "labels");
    for (size_t i = 0; i < count; i++)
        kf_json_text(json, NULL, labels[i].text);
    kf_json_end_array(json);
    kf_json_array(json, "positions");
    for (size_t i = 0; i < count; i++)
        kf_json_number(json, NULL, labels[i].position);
    kf_json_end_array(json);
    kf_json_number(json, "unseen_position", graph->feature[feature].unseen_position);
    if (!graph->head.parts)
        return;
    kf_json_array(json, "level_rows");
    for (size_t i = 0; i < count; i++)
        kf_json_number(json, NULL, (double)labels[i].level);
    kf_json_end_array(json);
}

static void write_side(const kf_graph *graph, size_t column, kf_arena *scratch, kf_json *json) {
    size_t feature = kf_schema_first_feature(graph->schema, column);
    kf_graph_label *labels;
    size_t count = kf_graph_labels(graph, feature, true, scratch, &labels);
    kf_json_object(json, NULL);
    kf_json_number(json, "feature", (double)feature);
    kf_json_array(json, "codes");
    for (size_t i = 0; i < count; i++)
        kf_json_number(json, NULL, (double)kf_pair_code(labels[i].category));
    kf_json_end_array(json);
    kf_json_end_object(json);
}

static void write_items(const kf_pair *pair, size_t index, bool keys, kf_json *json) {
    kf_json_array(json, keys ? "keys" : "values");
    for (size_t place = 0; place < pair->items.count; place++) {
        const kf_item *item = kf_map_item(&pair->items, place);
        if (item->rank >= KF_FEWEST_IN_A_PAIR)
            kf_json_number(json, NULL, keys ? (double)item->key : kf_pair_input(pair, item, index));
    }
    kf_json_end_array(json);
}

/* A gap or a pair. A model of series has no pairs, so their features are the schema's. */
static void write_derived(const kf_graph *graph, const kf_derived *derived, kf_arena *scratch,
                          kf_json *json) {
    kf_json_text(json, "reads", derived->source == KF_GAP ? "gap" : "pair");
    kf_json_number(json, "other_column", derived->other);
    if (derived->source != KF_PAIR_INPUT || graph->shape != kf_schema_shape(graph->schema))
        return;
    kf_json_array(json, "sides");
    write_side(graph, derived->column, scratch, json);
    write_side(graph, derived->other, scratch, json);
    kf_json_end_array(json);
    write_items(kf_pair_of(graph->schema, derived), derived->index, true, json);
    write_items(kf_pair_of(graph->schema, derived), derived->index, false, json);
}

static void write_features(const kf_graph *graph, kf_arena *scratch, kf_json *json) {
    kf_json_array(json, "features");
    for (size_t j = 0; j < graph->shape->features; j++) {
        const kf_graph_feature *feature = &graph->feature[j];
        kf_json_object(json, NULL);
        kf_json_number(json, "column", (double)kf_graph_column(graph, j));
        if (feature->source == KF_FROM_MODEL)
            write_derived(graph, kf_schema_derived(graph->schema, feature->index), scratch, json);
        else
            kf_json_text(json, "reads", kf_graph_reading(graph, j));
        kf_json_number(json, "first_slot", (double)feature->first_slot);
        if (feature->knot)
            kf_json_numbers(json, "knots", feature->knot, feature->knots);
        else if (feature->source == KF_FROM_SCHEMA)
            write_labels(graph, j, scratch, json);
        kf_json_end_object(json);
    }
    kf_json_end_array(json);
}

static void write_missing_numbers(const kf_spelling *spelling, kf_json *json) {
    kf_json_array(json, "missing_numbers");
    for (size_t i = 0; i < spelling->missing.count; i++)
        if (isfinite(spelling->missing_numbers[i]))
            kf_json_number(json, NULL, spelling->missing_numbers[i]);
    kf_json_end_array(json);
}

static void write_network(const kf_graph *graph, size_t network, kf_json *json) {
    kf_json_array(json, NULL);
    for (size_t layer = 0; layer < graph->layers; layer++) {
        kf_json_object(json, NULL);
        kf_json_number(json, "step", graph->step && layer == 0 ? graph->step[network] : 1);
        for (int bias = 0; bias <= 1; bias++) {
            kf_json_array(json, bias ? "bias" : "weights");
            kf_graph_write_numbers(graph, network, layer, bias, &json->out);
            kf_json_end_array(json);
        }
        kf_json_end_object(json);
    }
    kf_json_end_array(json);
}

static void write_link(const kf_graph *graph, kf_json *json) {
    static const char *const LINKS[] = {[KF_LINK_LINEAR] = "linear",
                                        [KF_LINK_EXP] = "exp",
                                        [KF_LINK_SOFTMAX] = "softmax",
                                        [KF_LINK_SIGMOIDS] = "sigmoids"};
    kf_json_array(json, "base");
    for (size_t k = 0; k < kf_shape_outputs(graph->shape); k++)
        kf_json_number(json, NULL, graph->base[k]);
    kf_json_end_array(json);
    kf_json_number(json, "factor", graph->factor);
    kf_json_text(json, "link", LINKS[graph->link]);
    kf_json_number(json, "centre", graph->centre);
    kf_json_number(json, "scale", graph->scale);
    if (!graph->bounds.hold)
        return;
    kf_json_number(json, "least", graph->bounds.least);
    kf_json_number(json, "most", graph->bounds.most);
}

static void write_networks(const kf_graph *graph, size_t first, size_t end, kf_json *json) {
    kf_json_array(json, "networks");
    for (size_t n = first; n < end; n++)
        write_network(graph, n, json);
    kf_json_end_array(json);
}

static void write_table(const kf_graph *graph, const char *key, const float *table, size_t rows,
                        kf_json *json) {
    kf_json_array(json, key);
    kf_graph_write_rows(graph, table, rows, &json->out);
    kf_json_end_array(json);
}

static void write_fade(const kf_fade *fade, kf_json *json) {
    kf_json_object(json, "fade");
    kf_json_number(json, "feature", fade->feature);
    kf_json_number(json, "from", fade->from);
    kf_json_number(json, "to", fade->to);
    kf_json_number(json, "rate", fade->rate);
    kf_json_end_object(json);
}

static void write_part(const kf_graph *graph, size_t index, kf_json *json) {
    const kf_graph_head *head = &graph->head;
    const kf_graph_part *part = &head->part[index];
    kf_json_object(json, index == KF_LASTING ? "lasting" : "fading");
    kf_json_number(json, "slope", part->slope);
    write_table(graph, "constant", part->constant, 1, json);
    write_table(graph, "levels", part->levels, head->levels, json);
    write_table(graph, "curves", part->curves, graph->layer->inputs, json);
    if (index == KF_FADING)
        write_networks(graph, graph->networks - head->networks, graph->networks, json);
    if (index == KF_FADING && head->fade.feature != KF_NO_DATE)
        write_fade(&head->fade, json);
    kf_json_end_object(json);
}

static void write_arithmetic(const kf_graph *graph, kf_arena *scratch, kf_json *json) {
    static const char *const ACTIVATIONS[] = {
        [KF_SILU] = "silu", [KF_SIGMOID] = "sigmoid", [KF_SMELU] = "smelu"};
    write_missing_numbers(kf_schema_spelling(graph->schema), json);
    write_features(graph, scratch, json);
    kf_json_bool(json, "float_positions", graph->float_positions);
    kf_json_text(json, "activation", ACTIVATIONS[graph->activation]);
    write_link(graph, json);
    write_networks(graph, 0, graph->networks - graph->head.networks, json);
    for (size_t part = 0; part < graph->head.parts; part++)
        write_part(graph, part, json);
}

static void write_key(const kf_graph *graph, const kf_outlooks *outlooks, size_t key,
                      kf_arena *scratch, kf_json *json) {
    size_t feature = outlooks->panel->label[key];
    kf_json_object(json, NULL);
    kf_json_number(json, "feature", (double)feature);
    kf_json_array(json, "values");
    for (size_t index = 0; index < outlooks->count; index++)
        kf_json_number(json, NULL, outlooks->series[index].key[key]);
    kf_json_end_array(json);
    kf_graph_label *labels;
    size_t count =
        graph->feature[feature].knot ? 0 : kf_graph_labels(graph, feature, true, scratch, &labels);
    kf_json_array(json, "label_values");
    for (size_t i = 0; i < count; i++)
        kf_json_number(json, NULL, labels[i].category);
    kf_json_end_array(json);
    kf_json_end_object(json);
}

static void write_outlooks(const kf_outlooks *outlooks, kf_json *json) {
    size_t rows = outlooks->count * outlooks->reach;
    kf_json_array(json, "origins");
    for (size_t index = 0; index < outlooks->count; index++)
        kf_json_number(json, NULL, kf_origin(outlooks->series[index].past));
    kf_json_end_array(json);
    kf_json_number(json, "reach", (double)outlooks->reach);
    kf_json_numbers(json, "frames", outlooks->frames, KF_FRAME_NUMBERS * rows);
    kf_json_numbers(json, "inputs", outlooks->values, rows * outlooks->inputs);
}

static void write_series(const kf_graph *graph, const kf_outlooks *outlooks, kf_arena *scratch,
                         kf_json *json) {
    const kf_panel *panel = outlooks->panel;
    kf_json_object(json, "series");
    kf_json_number(json, "time", panel->time);
    kf_json_number(json, "anchor", panel->calendar.anchor);
    kf_json_number(json, "period", panel->calendar.period);
    kf_json_array(json, "keys");
    for (size_t key = 0; key < panel->keys; key++)
        write_key(graph, outlooks, key, scratch, json);
    kf_json_end_array(json);
    write_outlooks(outlooks, json);
    kf_json_bool(json, "sinh", outlooks->forecaster->model.compresses);
    kf_json_number(json, "least", kf_forecaster_predictor(outlooks->forecaster).bounds.least);
    kf_json_object(json, "graph");
    write_arithmetic(&outlooks->graph, scratch, json);
    kf_json_end_object(json);
    kf_json_end_object(json);
}

void kf_graph_write_json(const kf_graph *graph, const kf_outlooks *outlooks, kf_arena *scratch,
                         kf_json *json) {
    kf_json_object(json, NULL);
    kf_json_number(json, "graph_version", GRAPH_VERSION);
    kf_schema_describe(graph->schema, json);
    kf_decision_write(graph->schema, graph->decision, json);
    write_arithmetic(graph, scratch, json);
    if (outlooks)
        write_series(graph, outlooks, scratch, json);
    kf_json_end_object(json);
}
