/* Networks learn on top of the effects, and the effects then learn what the networks leave.
 *
 * A real row's offset never holds what an effect has learned from that row. So the networks see the
 * residuals that new rows will have, and the held-back loss stays honest. */
#ifndef KF_LEARNERS_BOOST_FIT_OFFSETS_H
#define KF_LEARNERS_BOOST_FIT_OFFSETS_H

#include "learners/boost/fit/ensemble.h"

/* An earlier ensemble whose effects live on. */
typedef struct {
    const kf_ensemble *ensemble;
    const kf_shape_map *map; /* or NULL */
    double kept;             /* the share of its past that is not forgotten */
} kf_predecessor;

/* Gives the set the effects of its predecessors, and the offsets that follow. `rebuilds` says that
 * its networks will be new. */
kf_status kf_inherit_effects(const kf_predecessor *predecessors, size_t count, bool rebuilds,
                             kf_arena *arena, kf_error *error, kf_training_set *set);

/* Fits effects, into `arena`, to what `ensemble` leaves of the set's rows, and gives them to it.
 * The set's offsets move to match, and so do the held-back scores of `boosting`, which made it. */
kf_status kf_learn_effects(const kf_boosting *boosting, kf_arena *arena, kf_job *job,
                           kf_ensemble *ensemble);

/* For networks that stay as they are. `ensemble` is a copy, whose effects are replaced. */
kf_status kf_learn_effects_alone(const kf_fit_input *input, double usual_loss, double kept,
                                 kf_arena *arena, kf_job *job, kf_ensemble *ensemble);

#endif
