/* The Kalman filter of the head: learning one row, and letting time pass. */
#ifndef KF_HEAD_FILTER_H
#define KF_HEAD_FILTER_H

#include "head/terms.h"

/* What a pass over rows works with. */
typedef struct {
    kf_head_row row;
    kf_parabola parabola; /* of the row's loss */
    float *step;          /* [outputs] */
    float *evidence;      /* [groups]: the sum over the slots, or NULL */
} kf_head_pass;

/* From here on, the steps of the pass leave the lasting level of all rows to the constant. */
void kf_count_evidence(const kf_head *head, kf_head_pass *pass, kf_arena *scratch);

/* Check the scratch afterwards. */
kf_head_pass kf_head_pass_new(const kf_head *head, kf_arena *scratch);

/* Finds the parabola at the scores of the row that was read. False if those have run away. */
bool kf_head_compare(const kf_head *head, double target, kf_head_pass *pass);

/* The weight of a row, in ordinary rows of the past. */
float kf_head_weight(const kf_head *head, const kf_rows *rows, size_t row);

/* Takes note of the weights of rows that are about to be learned. */
void kf_head_weigh(kf_head *head, const kf_rows *rows);

/* Learns the row that was read, from its parabola. */
void kf_head_step(kf_head *head, kf_head_pass *pass, float weight);

/* Lets time pass, which leaves a share of the fading weights. A group that is too long for a batch
 * of so many rows catches up at its next sweep. */
void kf_head_age(kf_head *head, float kept, size_t batch_rows);

/* To be called after each row. It sweeps the groups that are due: a wide one catches up with time,
 * and estimates the variance of its levels from them. In a new head, every column's group does. */
void kf_head_sweep(kf_head *head, bool is_new);

#endif
