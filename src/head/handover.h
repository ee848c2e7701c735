/* Carrying a head from one set of networks to another. Check the head's arena after each call. */
#ifndef KF_HEAD_HANDOVER_H
#define KF_HEAD_HANDOVER_H

#include "head/terms.h"

/* Moves the weights onto the knots and the scale of new networks, and drops those on hidden units.
 */
void kf_head_rebase(kf_head *head, kf_basis basis);

/* Reads one of `probes`. Of those, the first `past` stand for the past, and the others for the
 * present. */
void kf_head_read_probe(const kf_head *head, const kf_scored_rows *probes, size_t index,
                        size_t past, kf_head_row *row);

/* What the old model gave the probes, in the scale of the new networks. Both are [probes][outputs],
 * and for classes they are log probabilities. The levels of wide columns count in both. */
typedef struct {
    const float *with_head, *without;
} kf_old_scores;

/* Takes from the weights what the new networks have learned of them, so that it does not count
 * twice. `probes` have the scores of the new networks. */
kf_status kf_head_hand_over(kf_head *head, const kf_shape *shape, const kf_scored_rows *probes,
                            size_t past, kf_old_scores old, kf_job *job);

/* Adds what `source` knows of each category: its evidence, and in a wide column its level. `map`
 * is NULL if its features, categories and classes keep their indices. */
void kf_head_absorb(kf_head *head, const kf_head *source, const kf_shape_map *map);

/* Keeps only a share of the evidence for the lasting weights. */
void kf_head_forget(kf_head *head, double kept);

#endif
