/* A row as the head reads it, and what the head adds to the networks' scores. */
#ifndef KF_HEAD_TERMS_H
#define KF_HEAD_TERMS_H

#include "head/head.h"

/* A row, and what the networks make of it. */
typedef struct {
    const double *cells;
    const float *positions; /* on the grid */
    const float *scores;
    const float *hidden; /* KF_HEAD_UNITS values, or NULL */
} kf_network_row;

/* The same for many rows. Hidden units take much room, so only the last rows have theirs. */
typedef struct {
    kf_rows rows;
    float *scores; /* [count][outputs] */
    size_t first_hidden;
    float *hidden; /* [count - first_hidden][KF_HEAD_UNITS] */
} kf_scored_rows;

typedef struct {
    uint32_t group, slot;
    float input;
    const float *record;
} kf_term;

typedef struct {
    size_t terms;
    kf_term *term; /* those of one group stand together */
    float fade;
    bool has_units;
    float unit[KF_HEAD_UNITS]; /* already faded */
    float *lead;               /* the input of the group KF_SCORE, for each output */
    float *scores;             /* the networks', and the head's on top */
    double *cells;             /* room for a row that has to be gathered */
    float *positions;
} kf_head_row;

/* A row lies in so many bytes, which are aligned for a double. */
size_t kf_head_row_bytes(size_t features, size_t outputs);
kf_head_row kf_head_row_in(void *bytes, size_t features, size_t outputs);

/* Check the arena afterwards. */
kf_head_row kf_head_row_new(size_t features, size_t outputs, kf_arena *arena);

/* Finds the terms of a row, and its scores. The fading weights count by `fade`. */
void kf_head_read(const kf_head *head, kf_network_row source, float fade, kf_head_row *row);

/* The source for one of `scored`, whose cells and positions then lie in `row`. */
kf_network_row kf_gather_row(const kf_head *head, const kf_scored_rows *scored, size_t index,
                             kf_head_row *row);

/* Both of those, with the fade that the row's date gives. */
void kf_head_read_scored(const kf_head *head, const kf_scored_rows *scored, size_t index,
                         kf_head_row *row);

/* The term after the last of the group that `first` begins. */
const kf_term *kf_group_end(const kf_head_row *row, const kf_term *first);

/* The sum of some terms' inputs times the weights at an index of their records. */
static inline double kf_sum_terms(const kf_term *first, const kf_term *end, size_t index) {
    double sum = 0;
    for (const kf_term *term = first; term < end; term++)
        sum += (double)term->input * term->record[index];
    return sum;
}

/* A number's curve and slope together, at a slot of its axis. `index` is that of the weight in a
 * record. */
double kf_curve_at(const kf_head *head, size_t feature, size_t slot, size_t index);

/* The variance of a row's scores that comes from cells of a kind that the head has hardly met: a
 * new category, or a blank where there was none. Cells that it knows add nothing. */
double kf_head_uncertainty(const kf_head *head, const double *cells);

#endif
