/* Fitting effects to what networks leave unexplained.
 *
 * Each column in turn takes a Newton step (backfitting), and its ridge follows from the spread of
 * its effects (MacKay's evidence update). */
#ifndef KF_LEARNERS_BOOST_FIT_EFFECTS_FIT_H
#define KF_LEARNERS_BOOST_FIT_EFFECTS_FIT_H

#include "learners/boost/fit/effects.h"
#include "metrics/loss.h"

typedef struct {
    const kf_rows *rows;
    /* So many come first. They teach only the categories without evidence, which have lost a slot.
     */
    size_t rehearsed;
    const float *soft_labels; /* [rehearsed][classes], in a classifier */
    const kf_loss *loss;
    const kf_grid *grid;
    double usual_loss;
    float *scores; /* [rows][outputs], of the networks alone; they are used up */
} kf_effects_problem;

/* `effects` hold the past, and learn the rows too. Unless `left_out` is NULL, each row's effects
 * are added to it, as they would be had that row not been learned. */
kf_status kf_effects_fit(const kf_effects_problem *problem, kf_job *job, kf_effects *effects,
                         float *left_out);

#endif
