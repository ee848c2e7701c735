/* The metric by which the memory tells which rows are alike.
 *
 * A cluster keeps its rows' means and their linear relations, and blurs the rest. So it should be
 * narrow along the features where the model bends, and may be wide along the others. */
#ifndef KF_LEARNERS_BOOST_UPDATE_METRIC_H
#define KF_LEARNERS_BOOST_UPDATE_METRIC_H

#include "learners/boost/fit/ensemble.h"
#include "memory/embedding.h"

/* Measures the ensemble on a sample of `rows`. The embedder lives in `arena`. */
kf_status kf_metric_embedder(const kf_ensemble *ensemble, const kf_rows *rows, uint64_t seed,
                             kf_arena *arena, kf_job *job, kf_embedder *embedder);

#endif
