/* The graph as a C file. Users' text goes only into string literals, never into a comment. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "base/sizes.h"
#include "export/c_text.h"
#include "export/derived.h"
#include "export/labels.h"

/* The bytes of some headers, which the build has spelled as numbers. */
static const unsigned char RULES[] = {
#include <cells/words.h.inc>
    '\n',
#include <cells/alike.h.inc>
    '\n',
#include <cells/numeral.h.inc>
    '\n',
#include <cells/numeral_scanner.h.inc>
};

/* Octal escapes have a fixed length. A question mark could start a trigraph. */
void kf_write_c_literal(const char *text, kf_writer *out) {
    kf_write_u8(out, '"');
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        if (*at < ' ' || *at > '~')
            kf_print(out, "\\%03o", *at);
        else
            kf_print(out, *at == '"' || *at == '\\' || *at == '?' ? "\\%c" : "%c", *at);
    kf_write_u8(out, '"');
}

/* With a point, since a long run of digits need not fit an integer. */
kf_number_text kf_c_real(double value) {
    kf_number_text number = isfinite(value) ? kf_format(value) : (kf_number_text){"NAN"};
    if (!strpbrk(number.text, ".eN"))
        memcpy(strchr(number.text, '\0'), ".0", sizeof ".0");
    return number;
}

static void write_names(const kf_schema *schema, const char *list, size_t count,
                        const char *(*name_of)(const kf_schema *, size_t), kf_writer *out) {
    kf_print(out, "\nconst char *const KEEPFIT_NAME(%s)[] = {\n", list);
    for (size_t i = 0; i < count; i++) {
        kf_print(out, "    /* %zu */ ", i);
        kf_write_c_literal(name_of(schema, i), out);
        kf_print(out, ",\n");
    }
    kf_print(out, "    NULL};\n");
}

static void write_sizes(const kf_graph *graph, kf_writer *out) {
    const kf_shape *shape = graph->shape;
    kf_print(out,
             "\nenum { FEATURE_COUNT = %zu, NETWORKS = %zu, LAYER_COUNT = %zu, UNITS = %zu, "
             "OUTPUTS = %zu };\nenum { FLOAT_POSITIONS = %d };\n",
             shape->features, graph->networks, graph->layers, graph->layer->outputs,
             kf_shape_outputs(shape), graph->float_positions);
    kf_print(out, "static const double FACTOR = %s;\nstatic const double BASE[] = {",
             kf_c_real(graph->factor).text);
    for (size_t k = 0; k < kf_shape_outputs(shape); k++)
        kf_print(out, "%s, ", kf_c_real(graph->base[k]).text);
    kf_print(out, "};\n");
}

static void write_missing_numbers(const kf_spelling *spelling, kf_writer *out) {
    kf_print(out, "\nstatic const double MISSING[] = {");
    for (size_t i = 0; i < spelling->missing.count; i++) {
        double number = spelling->missing_numbers[i];
        kf_print(out, "%s, ", kf_c_real(number).text);
        if (kf_is_missing_number(spelling, (float)number, false))
            kf_print(out, "%s, ", kf_c_real((float)number).text);
    }
    kf_print(out, "NAN};\n");
}

/* The next three arrays end in an unused item, since C has no empty ones. */
static void write_knots(const kf_graph *graph, size_t features, kf_writer *out) {
    kf_print(out, "\nstatic const double KNOTS[] = {");
    for (const kf_graph_feature *each = graph->feature; each < graph->feature + features; each++)
        for (size_t k = 0; k < each->knots; k++)
            kf_print(out, "%s%s,", k % 4 ? " " : "\n    ", kf_c_real(each->knot[k]).text);
    kf_print(out, "\n    0};\n");
}

static uint64_t hash_of(const kf_graph_label *label) {
    return kf_folded_hash(kf_span_of(label->text));
}

static int by_hash(const void *a, const void *b) {
    uint64_t x = hash_of(a), y = hash_of(b);
    return x != y ? (x > y) - (x < y)
                  : strcmp(((const kf_graph_label *)a)->text, ((const kf_graph_label *)b)->text);
}

static bool must_be_exact(const kf_graph_label *label) {
    kf_span text = kf_span_of(label->text);
    return isnan(label->category) &&
           (kf_missing_word(text.start, text.length) || kf_is_short_code(text));
}

static size_t write_labels_of(const kf_graph *graph, size_t feature, kf_arena *scratch,
                              kf_writer *out) {
    kf_graph_label *labels;
    size_t count = kf_graph_labels(graph, feature, false, scratch, &labels);
    if (count > 0)
        qsort(labels, count, sizeof *labels, by_hash);
    kf_print(out, "    /* column %zu */\n", kf_graph_column(graph, feature));
    for (size_t i = 0; i < count; i++) {
        kf_print(out, "    {%" PRIu64 "u, ", hash_of(&labels[i]));
        kf_write_c_literal(labels[i].text, out);
        kf_print(out, ", %s, {%s, %zu, %s}, %d},\n", kf_c_real(labels[i].number).text,
                 kf_c_real(labels[i].position).text, labels[i].level,
                 kf_c_real(labels[i].category).text, must_be_exact(&labels[i]));
    }
    return count;
}

static void write_features(const kf_graph *graph, kf_arena *scratch, kf_writer *out) {
    size_t features = graph->shape->features, used[2] = {0};
    size_t *count = KF_NEW(scratch, size_t, features);
    write_knots(graph, features, out);
    kf_print(out, "\nstatic const label LABELS[] = {\n");
    for (size_t j = 0; count && j < features; j++)
        count[j] = !graph->feature[j].knot && graph->feature[j].source == KF_FROM_SCHEMA
                       ? write_labels_of(graph, j, scratch, out)
                       : graph->feature[j].knots;
    kf_print(out, "    {0, \"\", NAN, {0, 0, 0}, 0}};\n\nstatic const feature FEATURES[] = {\n");
    for (size_t j = 0; count && j < features; j++) {
        const kf_graph_feature *feature = &graph->feature[j];
        size_t *first = &used[feature->knot != NULL];
        kf_print(out, "    {%zu, READS_%s, %zu, %zu, %zu, %s, %zu},\n",
                 feature->source == KF_FROM_MODEL ? feature->index : kf_graph_column(graph, j),
                 kf_graph_reading(graph, j), feature->first_slot, *first, count[j],
                 kf_c_real(feature->unseen_position).text, kf_graph_level(feature, 0));
        *first += count[j];
    }
    kf_print(out, "    {0, READS_number, 0, 0, 0, 0, 0}};\n");
}

/* Each layer's bias and then its weights, except for the table's. */
static void write_layers(const kf_graph *graph, kf_writer *out) {
    size_t size = 0;
    for (size_t l = 0; l < graph->layers; l++)
        size += graph->layer[l].outputs * (1 + (l ? graph->layer[l].inputs : 0));
    kf_print(out, "\nstatic const double LAYERS[NETWORKS][%zu] = {", size);
    for (size_t n = 0; n < graph->networks; n++) {
        kf_print(out, "{\n");
        kf_graph_write_numbers(graph, n, 0, true, out);
        for (size_t part = 2; part < 2 * graph->layers; part++) {
            kf_print(out, ",\n");
            kf_graph_write_numbers(graph, n, part / 2, part % 2 == 0, out);
        }
        kf_print(out, "\n},");
    }
    kf_print(out, "};\n");
}

static void write_tables(const kf_graph *graph, kf_writer *out) {
    kf_print(out, "\nstatic const double STEPS[NETWORKS] = {");
    for (size_t n = 0; n < graph->networks; n++)
        kf_print(out, "%s%s,", n % 4 ? " " : "\n    ",
                 kf_c_real(graph->step ? graph->step[n] : 1).text);
    kf_print(out, "};\n\ntypedef %s entry;\nstatic const entry TABLES[NETWORKS][%zu] = {",
             graph->step ? "short" : "double", graph->layer->inputs * graph->layer->outputs);
    for (size_t n = 0; n < graph->networks; n++) {
        kf_print(out, "{\n");
        kf_graph_write_numbers(graph, n, 0, false, out);
        kf_print(out, "\n},");
    }
    kf_print(out, "};\n");
}

static void write_table(const kf_graph *graph, const float *table, size_t rows, kf_writer *out) {
    kf_print(out, ", {\n");
    kf_graph_write_rows(graph, table, table ? rows : 0, out);
    kf_print(out, "%s\n}", table ? "" : "0");
}

/* A graph without a head gets one part of zeros. */
static void write_head(const kf_graph *graph, kf_writer *out) {
    const kf_graph_head *head = &graph->head;
    bool is_dated = head->parts == KF_PARTS && head->fade.feature != KF_NO_DATE;
    kf_fade fade = is_dated ? head->fade : (kf_fade){0};
    size_t parts = kf_most(head->parts, 1);
    kf_print(out, "\nenum { SLOW_NETWORKS = %zu, PARTS = %zu, DATE = %d };\n",
             graph->networks - head->networks, parts, is_dated ? (int)fade.feature : -1);
    kf_print(out, "static const double FROM = %s, TO = %s, RATE = %s;\n", kf_c_real(fade.from).text,
             kf_c_real(fade.to).text, kf_c_real(fade.rate).text);
    kf_print(out,
             "static const struct {\n    double slope, constant[OUTPUTS], levels[%zu * OUTPUTS], "
             "curves[%zu * OUTPUTS];\n} HEAD[PARTS] = {",
             kf_most(head->levels, 1), graph->layer->inputs);
    for (const kf_graph_part *part = head->part; part < head->part + parts; part++) {
        kf_print(out, "{%s", kf_c_real(part->slope).text);
        write_table(graph, part->constant, 1, out);
        write_table(graph, part->levels, head->levels, out);
        write_table(graph, part->curves, graph->layer->inputs, out);
        kf_print(out, "},");
    }
    kf_print(out, "};\n");
}

static void write_functions(const kf_graph *graph, kf_writer *out) {
    static const char *const ACTIVATIONS[] = {[KF_SILU] = "x / (1 + exp(-x))",
                                              [KF_SIGMOID] = "1 / (1 + exp(-x))",
                                              [KF_SMELU] =
                                                  "x < -2 ? 0 : x < 2 ? (x + 2) * (x + 2) / 8 : x"};
    kf_print(out, "\n%s\n%s\nstatic double activate(double x) {\n    return %s;\n}\n", POSITIONS,
             CELLS, ACTIVATIONS[graph->activation]);
    kf_print(out, "\nstatic void apply_link(double *out) {\n");
    if (graph->link == KF_LINK_SOFTMAX || graph->link == KF_LINK_SIGMOIDS)
        kf_print(out, "%s", graph->link == KF_LINK_SOFTMAX ? SOFTMAX : SIGMOIDS);
    else
        kf_print(out, "    *out = %s + %s * %s;\n", kf_c_real(graph->centre).text,
                 kf_c_real(graph->scale).text,
                 graph->link == KF_LINK_EXP ? "exp(fmax(-30, fmin(*out, 30)))" : "*out");
    if (graph->bounds.hold)
        kf_print(out, "    *out = fmax(%s, fmin(*out, %s));\n", kf_c_real(graph->bounds.least).text,
                 kf_c_real(graph->bounds.most).text);
    kf_print(out, "}\n\n%s\n%s", NETWORKS, EVALUATE);
}

static void write_arithmetic(const kf_graph *graph, kf_arena *scratch, kf_writer *out) {
    write_sizes(graph, out);
    write_missing_numbers(kf_schema_spelling(graph->schema), out);
    write_features(graph, scratch, out);
    write_layers(graph, out);
    write_tables(graph, out);
    write_head(graph, out);
    write_functions(graph, out);
}

static void write_rows(const char *declaration, const double *values, size_t rows, size_t width,
                       kf_writer *out) {
    kf_print(out, "\nstatic const %s[%zu][%zu] = {\n", declaration, rows, width);
    for (size_t i = 0; i < rows * width; i++)
        kf_print(out, "%s%s%s", i % width ? "," : "{", kf_c_real(values[i]).text,
                 (i + 1) % width ? "" : "},\n");
    kf_print(out, "};\n");
}

static void write_series(const kf_outlooks *outlooks, kf_writer *out) {
    const kf_panel *panel = outlooks->panel;
    kf_print(out, "\nenum { SERIES_COUNT = %zu, KEYS = %zu, TIME = %u, REACH = %zu, SINH = %d };\n",
             outlooks->count, panel->keys, (unsigned)panel->time, outlooks->reach,
             outlooks->forecaster->model.compresses);
    kf_print(out, "static const double ANCHOR = %s, PERIOD = %s, LEAST = %s;\n",
             kf_c_real(panel->calendar.anchor).text, kf_c_real(panel->calendar.period).text,
             kf_c_real(kf_forecaster_predictor(outlooks->forecaster).bounds.least).text);
    kf_print(out, "static const int KEY_FEATURES[] = {");
    for (size_t k = 0; k < panel->keys; k++)
        kf_print(out, "%u, ", (unsigned)panel->label[k]);
    kf_print(out, "0};\n\n/* The keys of each series, and then the step of its origin. */\n"
                  "static const double SERIES[SERIES_COUNT][KEYS + 1] = {\n");
    for (size_t index = 0; index < outlooks->count; index++) {
        kf_print(out, "{");
        for (size_t k = 0; k < panel->keys; k++)
            kf_print(out, "%s,", kf_c_real(outlooks->series[index].key[k]).text);
        kf_print(out, "%d},\n", (int)kf_origin(outlooks->series[index].past));
    }
    kf_print(out, "};\n");
}

static void write_history(const kf_outlooks *outlooks, kf_arena *scratch, kf_writer *out) {
    size_t rows = outlooks->count * outlooks->reach;
    write_series(outlooks, out);
    write_rows("double FRAMES", outlooks->frames, rows, KF_FRAME_NUMBERS, out);
    write_rows("double INPUTS", outlooks->values, rows, outlooks->inputs, out);
    kf_print(out, "\n%s\n/* The history model is a second one of the same kind. */\n",
             FIND_OUTLOOK);
    for (size_t i = 0; i < sizeof OWN_NAMES / sizeof *OWN_NAMES; i++)
        kf_print(out, "#define %s history_%s\n", OWN_NAMES[i], OWN_NAMES[i]);
    write_arithmetic(&outlooks->graph, scratch, out);
}

void kf_graph_write_c(const kf_graph *graph, const kf_outlooks *outlooks, const kf_events *events,
                      kf_arena *scratch, kf_writer *out) {
    const kf_schema *schema = graph->schema;
    const kf_spelling *spelling = kf_schema_spelling(schema);
    kf_print(out, "%s\n", OPENING);
    kf_write(out, RULES, sizeof RULES);
    kf_print(out, "\nenum { DECIMAL_MARK = '%c', MARKS_THOUSANDS = %d };\n",
             kf_decimal_mark(spelling), spelling->thousands);
    write_names(schema, "columns", kf_schema_columns(schema), kf_schema_column_name, out);
    write_names(schema, "classes", kf_schema_shape(schema)->classes, kf_schema_class, out);
    if (graph->decision.threshold > 0)
        kf_print(out,
                 "\nconst int KEEPFIT_NAME(positive) = %zu;\nconst double KEEPFIT_NAME(threshold) "
                 "= %s;\n",
                 kf_positive_class(graph->decision), kf_c_real(graph->decision.threshold).text);
    kf_print(out, "\nenum { DERIVED = %zu };\n\n%s",
             kf_schema_derives(schema) ? graph->shape->features : 1, DERIVE);
    write_arithmetic(graph, scratch, out);
    kf_write_c_derived(schema, events, scratch, out);
    if (outlooks)
        write_history(outlooks, scratch, out);
    kf_print(out, "\n%s", outlooks ? PREDICT_SERIES : PREDICT);
}
