/* Choosing the loss, and the scale at which it sees the target. */
#ifndef KF_LEARNERS_BOOST_FIT_SCALING_H
#define KF_LEARNERS_BOOST_FIT_SCALING_H

#include "metrics/loss.h"
#include "settings/settings.h"
#include "table/rows.h"

/* Fails if the loss cannot take these targets. */
kf_status kf_check_targets(const kf_boost_settings *settings, const kf_shape *shape,
                           const kf_rows *rows, kf_error *error);

/* A score of 0 is then the best constant for a value, and errors are of about size 1. With
 * `log_link`, the Tweedie loss takes the place of the squared one. */
kf_loss kf_loss_for(const kf_boost_settings *settings, bool log_link, const kf_shape *shape,
                    const kf_rows *rows);

#endif
