/* Texts, numbered in the order in which they were added, and found by hashing. */
#ifndef KF_CELLS_DICTIONARY_H
#define KF_CELLS_DICTIONARY_H

#include "base/arena.h"
#include "cells/text.h"

/* Starts as {0}, and grows in one arena. */
typedef struct {
    size_t count, capacity;
    const char **text;
    struct kf_slot *slots; /* twice the capacity */
    char *pool;            /* room for further texts */
    size_t pool_left, pool_size;
} kf_dictionary;

/* What else may match when no entry is exactly the text. */
typedef enum {
    KF_MATCH_EXACT,
    KF_MATCH_WRITTEN, /* as the next, but 3.10 is not 3.1: for the labels of one table */
    KF_MATCH_LABEL,   /* one that is alike, but a code of one or two letters keeps its case */
    KF_MATCH_ALIKE    /* the only one that is alike */
} kf_match;

#define KF_NOT_FOUND SIZE_MAX

size_t kf_dictionary_find(const kf_dictionary *dictionary, kf_span text, kf_match match);

/* Finds the text, or else appends a copy. It gives KF_NOT_FOUND if the arena has failed. */
size_t kf_dictionary_add(kf_dictionary *dictionary, kf_span text, kf_match match, kf_arena *arena);

/* Adds the labels of `from` in their order, and notes in `map`, if given, where each went. Those
 * that are alike, but that `from` keeps apart, stay apart. */
void kf_dictionary_add_all(kf_dictionary *dictionary, const kf_dictionary *from, uint32_t *map,
                           kf_arena *arena);

/* It shares nothing with `from`. Check the arena afterwards. */
kf_dictionary kf_dictionary_copy(const kf_dictionary *from, kf_arena *arena);

/* How a label of `labels` is to be matched in another dictionary, so that it stays apart. */
kf_match kf_dictionary_match_for(const kf_dictionary *labels, kf_span label);

#endif
