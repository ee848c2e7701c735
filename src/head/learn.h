/* The ways in which the head learns rows. */
#ifndef KF_HEAD_LEARN_H
#define KF_HEAD_LEARN_H

#include "head/terms.h"

/* Learns new rows, in the order of time. First its errors on them find shifts, and review it. */
kf_status kf_head_learn(kf_head *head, const kf_shape *shape, const kf_scored_rows *batch,
                        kf_job *job);

/* Batches that were each picked by class may be a fair sample together. If so, it learns them now.
 * They are the last of `scored`. */
kf_status kf_head_catch_up(kf_head *head, const kf_scored_rows *scored, kf_job *job);

/* Learns rows that have no order in time into the lasting weights. `is_new` says that the levels
 * of wide columns have learned nothing before. */
kf_status kf_head_learn_lasting(kf_head *head, const kf_scored_rows *scored, bool is_new,
                                kf_job *job);

/* The same for a new head, which also estimates the variances of those weights as it goes. It
 * learns the `count` rows of `order`, and `before` gets each one's scores from before it was
 * learned. */
kf_status kf_head_fit(kf_head *head, const kf_scored_rows *scored, const uint32_t *order,
                      size_t count, kf_job *job, float *before);

/* For each of some rows that the head has learned, writes what the levels of wide columns would add
 * to its scores had they learned neither it nor its copies. */
kf_status kf_head_levels_left_out(const kf_head *head, const kf_scored_rows *scored, kf_job *job,
                                  float *levels);

#endif
