/* Writing a model's graph as C or as JSON. */
#ifndef KF_EXPORT_EXPORT_H
#define KF_EXPORT_EXPORT_H

#include "base/number.h"
#include "export/series.h"
#include "model/model.h"

/* The row of the head's levels for a feature's missing value (0) or a category (from 1). */
static inline size_t kf_graph_level(const kf_graph_feature *feature, size_t slot) {
    return slot < feature->levels ? feature->first_level + slot : 0;
}

/* Writes so many rows of one of the head's tables, with commas and line breaks between numbers. */
void kf_graph_write_rows(const kf_graph *graph, const float *table, size_t rows, kf_writer *out);

/* The column that a feature reads, or the input that it takes from history. */
size_t kf_graph_column(const kf_graph *graph, size_t feature);

/* What it takes: "number", "category", "month", "weekday", "hour", "derived", "history" or
 * "nothing". */
const char *kf_graph_reading(const kf_graph *graph, size_t feature);

/* Writes the weights of a layer, or its `bias`, with commas and line breaks between them. */
void kf_graph_write_numbers(const kf_graph *graph, size_t network, size_t layer, bool bias,
                            kf_writer *out);

/* Text and a number as C spells them. */
void kf_write_c_literal(const char *text, kf_writer *out);
kf_number_text kf_c_real(double value);

/* `outlooks` is NULL for a model without series, and `events` without those. Check `out` and
 * `scratch` afterwards. */
void kf_graph_write_c(const kf_graph *graph, const kf_outlooks *outlooks, const kf_events *events,
                      kf_arena *scratch, kf_writer *out);
void kf_graph_write_json(const kf_graph *graph, const kf_outlooks *outlooks, kf_arena *scratch,
                         kf_json *json);

#endif
