/* The texts by which an export knows the categories of a feature, and its missing values. */
#ifndef KF_EXPORT_LABELS_H
#define KF_EXPORT_LABELS_H

#include "export/export.h"

typedef struct {
    const char *text;
    double number; /* that stands for it too, or NaN */
    float position;
    size_t level;    /* a row of the head's levels */
    double category; /* its index, or NaN if it is missing */
} kf_graph_label;

/* One for each category and missing word, in the order of strcmp. For a reader that cannot tell
 * which spellings are alike, `with_spellings` adds those that the model has met, and some likely
 * others. There are none if `arena` fails. */
size_t kf_graph_labels(const kf_graph *graph, size_t feature, bool with_spellings, kf_arena *arena,
                       kf_graph_label **labels);

#endif
