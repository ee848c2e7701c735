/* The paper's last step for a batch (Mohr et al. 2023, Algorithm 3): if retrained networks still do
 * not fit it, networks are added. A model with a memory rebuilds them instead. */
#ifndef KF_LEARNERS_MANN_EXTEND_H
#define KF_LEARNERS_MANN_EXTEND_H

#include "learners/boost/fit/boosting.h"

/* `usual_loss` is that of the old networks. They never suffice if the batch has `new_classes`. It
 * sets the outcome's action if it keeps any new network. */
kf_status kf_extend_unless_fit(kf_boosting *boosting, const kf_fit_input *input, double usual_loss,
                               bool new_classes, kf_job *job, kf_outcome *outcome);

#endif
