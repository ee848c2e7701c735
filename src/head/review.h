/* How the head's weights have fared on rows that it had not learned, and what follows from that.
 *
 * A filter takes each row for fresh evidence, but the rows of a stream err together, and the next
 * batch is further off than the next row. Only errors on whole batches show what really pays:
 *
 * - A group's fading variance grows while its contributions point the way of the errors, and
 * shrinks while they point against them.
 * - The errors are regressed on three gains: the sum of the lasting terms, that of the fading ones,
 *   and the networks' score. The weights are scaled by the result. */
#ifndef KF_HEAD_REVIEW_H
#define KF_HEAD_REVIEW_H

#include "head/errors.h"

/* Shifted rows and old ones take no part. The evidence of small batches adds up until there is
 * enough. Check the scratch afterwards. */
void kf_head_review(kf_head *head, const kf_errors *errors, kf_head_pass *pass, kf_arena *scratch);

#endif
