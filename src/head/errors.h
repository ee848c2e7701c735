/* The head's errors on rows that it has yet to learn. */
#ifndef KF_HEAD_ERRORS_H
#define KF_HEAD_ERRORS_H

#include "head/filter.h"

#define KF_NO_SLOT UINT32_MAX

typedef struct {
    uint32_t row;
    float weight;    /* 0 for a row that is not to be learned */
    float curvature; /* not weighted, like the next two */
    float square;
    float *descent;
    bool is_old;    /* it lies more than one stride before the present */
    uint32_t *slot; /* [groups]: the one that it reads most, or KF_NO_SLOT */
    bool is_shifted;
} kf_row_error;

typedef struct {
    const kf_scored_rows *scored;
    size_t count;
    kf_row_error *error;
    double *expected; /* [outputs]: the rows that the head expected of each class */
    bool *has_class;  /* [outputs] */
} kf_errors;

/* On `count` of the rows. Check the scratch afterwards. */
kf_errors kf_find_errors(const kf_head *head, const kf_scored_rows *scored, const uint32_t *rows,
                         size_t count, kf_head_pass *pass, kf_arena *scratch);

/* Rows that lack classes of which many were expected were picked by their class, as from a sorted
 * file. They say nothing of how often each class will come next. */
bool kf_are_picked_by_class(const kf_head *head, const kf_errors *errors);

/* Where the columns tell the classes apart, none of those rows seems to be of a lacking class. A
 * few near its border would still push it down, with none to push back. So the classes that are
 * usually common, but lacking here, are taken out of the contest for a row with these `scores`. */
void kf_rule_out_lacking(const kf_head *head, const kf_errors *errors, float *scores);

#endif
