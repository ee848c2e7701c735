/* Comparing names and labels as people mean them. */
#ifndef KF_CELLS_TEXT_H
#define KF_CELLS_TEXT_H

#include "cells/alike.h"

/* Equal for texts that are alike. Model files hold some of these. */
uint64_t kf_hash_alike(kf_span text);

/* Numbers by size, then other text, in which runs of digits count by size. 0 only if equal. */
int kf_compare_naturally(const char *a, const char *b);

/* The start of a cell, short enough for a message. */
typedef struct {
    char text[84];
} kf_excerpt;

kf_excerpt kf_excerpt_of(kf_span text);

#endif
