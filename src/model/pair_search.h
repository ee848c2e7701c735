/* Finding the pairs of category columns that a model has missed.
 *
 * Among rows that were held back, those that share both categories then err alike. So each error is
 * compared with the shrunk mean of the others' in its group. */
#ifndef KF_MODEL_PAIR_SEARCH_H
#define KF_MODEL_PAIR_SEARCH_H

#include "learners/predictor.h"
#include "schema/pairs.h"

/* Writes up to KF_MOST_PAIRS, the most telling first. */
kf_status kf_find_pairs(const kf_schema *schema, const kf_answers *held, kf_job *job,
                        kf_column_pair *pairs, size_t *count);

#endif
