/* Whether the networks of a model of the mean add up amounts, or their logarithms.
 *
 * Under the squared loss a small category beside large ones hardly counts, and its level is lost
 * in their noise. With a log link each effect is a factor. It is learned with the Tweedie loss,
 * which predicts the mean too. A model keeps the link that its first rows chose. */
#ifndef KF_LEARNERS_BOOST_LINK_H
#define KF_LEARNERS_BOOST_LINK_H

#include "learners/boost/state.h"

/* Lets rows that are held back from a brief model of each kind decide. */
kf_status kf_choose_link(const kf_fit_input *input, kf_job *job, bool *log_link);

/* Whether the log link of these networks was chosen, and not asked for by the loss. */
static inline bool kf_chose_log_link(const kf_boost_settings *settings,
                                     const kf_ensemble *networks) {
    return settings->loss == KF_LOSS_SQUARED && networks->loss.kind == KF_TWEEDIE;
}

/* A stray negative target, such as a refund, is learned as 0. More end a log link. */
bool kf_rules_out_log_link(const kf_rows *rows);

#endif
