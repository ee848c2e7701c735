/* The labels that a schema has learned, for a column's categories or for the classes. */
#ifndef KF_SCHEMA_LABELS_H
#define KF_SCHEMA_LABELS_H

#include "cells/cell.h"

/* The index of the cell's label, KF_UNSEEN, or NaN if it is missing. */
double kf_index_of_label(const kf_dictionary *labels, kf_match match, const kf_entry *cell,
                         const kf_spelling *spelling);

/* Whether `labels` has one of those that were `found` in a table. */
bool kf_knows_label(const kf_dictionary *labels, const kf_dictionary *found, kf_span label,
                    const kf_spelling *spelling);

/* Sorts them into natural order first. */
void kf_append_labels(kf_dictionary *labels, const char **fresh, size_t count, kf_arena *arena);

#endif
