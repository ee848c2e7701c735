/* The labels that a schema has learned, for a column's categories or for the classes. */
#ifndef KF_SCHEMA_LABELS_H
#define KF_SCHEMA_LABELS_H

#include "cells/cell.h"

/* The index of the cell's label, KF_UNSEEN, or NaN if it is missing. */
double kf_index_of_label(const kf_dictionary *labels, kf_match match, const kf_entry *cell,
                         const kf_spelling *spelling);

/* Appends those of a table's labels that are new, in natural order. */
void kf_learn_labels(kf_dictionary *labels, const kf_dictionary *found, const kf_spelling *spelling,
                     kf_arena *arena);

#endif
