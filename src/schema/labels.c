#include "schema/labels.h"

#include <math.h>
#include <stdlib.h>

#include "cells/numeral.h"
#include "table/rows.h"

enum { FLOAT_DIGITS = 9 };

/* A number may have been learned with other digits: 0.10000000149 is the float 0.1, and format 1
 * was handed some long integers as doubles. */
static size_t find_rounded(const kf_dictionary *labels, kf_span label,
                           const kf_spelling *spelling) {
    kf_numeral number = kf_read_numeral(label, '.');
    bool is_whole = number.value == floor(number.value);
    if (!number.valid || number.decorated || (is_whole && !spelling->format_1_labels))
        return KF_NOT_FOUND;
    kf_entry rounded = {.type = KF_FLOAT64, .number = number.value};
    if (!is_whole) {
        rounded.number = (float)number.value;
        rounded.type = rounded.number == number.value ? KF_FLOAT32 : KF_FLOAT64;
    }
    kf_label_room room;
    kf_span other = kf_entry_label(&rounded, spelling, &room);
    if (rounded.type == KF_FLOAT64 && other.length <= FLOAT_DIGITS) /* 0.50000001 is not 0.5 */
        return KF_NOT_FOUND;
    return kf_dictionary_find(labels, other, KF_MATCH_EXACT);
}

static size_t find(const kf_dictionary *labels, kf_span label, kf_match match,
                   const kf_spelling *spelling) {
    size_t index = kf_dictionary_find(labels, label, match);
    bool is_settled = index != KF_NOT_FOUND || match == KF_MATCH_EXACT;
    return is_settled ? index : find_rounded(labels, label, spelling);
}

double kf_index_of_label(const kf_dictionary *labels, kf_match match, const kf_entry *cell,
                         const kf_spelling *spelling) {
    if (cell->word != KF_NO_LABEL) {
        size_t index = kf_dictionary_find(labels, cell->text, KF_MATCH_EXACT);
        if (index != KF_NOT_FOUND)
            return (double)index;
        return cell->word == KF_LABEL_KEPT ? KF_UNSEEN : NAN;
    }
    kf_label_room room;
    kf_span label = kf_entry_written_label(cell, spelling, &room);
    if (label.length == 0)
        return NAN;
    size_t index = find(labels, label, match, spelling);
    return index == KF_NOT_FOUND ? KF_UNSEEN : (double)index;
}

/* A missing word that is a label is matched only as it is spelled. */
static kf_match match_for(const kf_dictionary *found, kf_span label) {
    return kf_missing_word(label.start, label.length) ? KF_MATCH_EXACT
                                                      : kf_dictionary_match_for(found, label);
}

static int in_natural_order(const void *a, const void *b) {
    return kf_compare_naturally(*(const char *const *)a, *(const char *const *)b);
}

bool kf_knows_label(const kf_dictionary *labels, const kf_dictionary *found, kf_span label,
                    const kf_spelling *spelling) {
    return find(labels, label, match_for(found, label), spelling) != KF_NOT_FOUND;
}

void kf_append_labels(kf_dictionary *labels, const char **fresh, size_t count, kf_arena *arena) {
    if (count > 0)
        qsort((void *)fresh, count, sizeof *fresh, in_natural_order);
    for (size_t i = 0; i < count && !arena->failed; i++)
        kf_dictionary_add(labels, kf_span_of(fresh[i]), KF_MATCH_EXACT, arena);
}
